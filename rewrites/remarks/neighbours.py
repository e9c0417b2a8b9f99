"""The pairs of loops that a reader would expect to fuse, and the loops of the input that stand for them."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence

from eggfuse.frontend.ir import Op
from eggfuse.model.memory import Buffer
from eggfuse.model.schedule import Band, Loop, Node, leaves, path_of
from eggfuse.model.statement import Statement
from eggfuse.search.graph import Graph, Group

ALL_PAIRS = 12  # loops in a level; beyond it, each is paired only with the last to touch each of its buffers


def unstripped(loop: Loop) -> dict[Statement, Band]:
    """Its bands as they were before it was cut into strips."""
    return {statement: band.undivided() for statement, band in loop.bands.items()}


def contents(loop: Loop) -> Iterator[Node]:
    """Its body as it was before the loop over a strip was sunk into it."""
    for node in loop.body:
        if isinstance(node, Loop) and next(iter(node.bands.values())).radix:
            yield from contents(node)
        else:
            yield node


def _inner_loops(loop: Loop) -> list[Loop]:
    return [node for node in contents(loop) if isinstance(node, Loop)]


def buffers_of(group: Group) -> dict[Buffer, None]:
    return dict.fromkeys([buffer for statement in group.statements for buffer in statement.buffers])


def pairs(graph: Graph, loops: Sequence[Group]) -> Iterator[tuple[Group, Group]]:
    few = len(loops) <= ALL_PAIRS
    recent: dict[Buffer, deque[Group]] = defaultdict(lambda: deque(maxlen=ALL_PAIRS if few else 1))
    for position, group in enumerate(loops):
        awaited = sorted(
            (other for other in graph.predecessors[group] if other.loops), key=graph.place.__getitem__
        )
        partners = dict.fromkeys(awaited if few else awaited[-1:])
        for buffer in buffers_of(group):
            partners.update(dict.fromkeys(recent[buffer]))
            recent[buffer].append(group)
        if few and position and not partners:
            partners[loops[position - 1]] = None
        yield from ((partner, group) for partner in sorted(partners, key=graph.place.__getitem__))


def representatives(first: Group, second: Group, culprits: Sequence[Statement] = ()) -> tuple[Op, Op]:
    """Of the input's loops in each, a culprit's, or else one that touches what the other touches."""

    def representative(statements: Sequence[Statement], bands: Mapping[Statement, Band], other: Group) -> Op:
        theirs = buffers_of(other).keys()
        sharing = (s for s in statements if not theirs.isdisjoint(s.buffers))
        chosen = next((s for s in culprits if s in bands), None) or next(sharing, statements[0])
        return chosen.axes[bands[chosen].axis].op

    return (
        representative(first.statements[::-1], first.loops[0].bands, second),
        representative(second.statements, second.loops[0].bands, first),
    )


def _is_plain(loop: Loop) -> bool:
    """Whether, strips aside, each index of each statement has one loop in it at most."""
    for statement, below in leaves([loop]).items():
        axes = [axis for band in path_of(statement, below[0]) if not band.radix for axis in band.axes]
        if len(below) > 1 or len(set(axes)) < len(axes):
            return False
    return all(len(band.axes) == 1 and not band.radix for band in loop.bands.values())


def is_worth_entering(loop: Loop) -> bool:
    """Whether two loops stand side by side in it, or two parallel ones one inside the other."""
    children = _inner_loops(loop)
    unmerged = any(child.parallel and not child.merged and _inner_loops(child) for child in children)
    return (len(children) > 1 or unmerged or any(map(is_worth_entering, children))) and _is_plain(loop)
