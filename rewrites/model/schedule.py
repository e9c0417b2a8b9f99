"""Schedules: trees of loops that say when each instance of each statement runs."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import groupby
from operator import attrgetter
from typing import TypeAlias

from eggfuse.frontend.ir import Op
from eggfuse.model.band import Band as Band
from eggfuse.model.band import Path as Path
from eggfuse.model.inverse import unplaced_axes
from eggfuse.model.statement import PARALLEL, Attributes, Axis, Statement

Paths: TypeAlias = Mapping[Statement, Path]


@dataclass(eq=False, slots=True)
class Loop:
    """Never changed once it is made. Freezing it would double the time to make one."""

    kind: str
    bands: Mapping[Statement, Band]  # of every statement below it
    body: tuple[Node, ...]
    rules: tuple[str, ...] = ()  # those that made it
    merged: bool = False  # its only child is the next dimension of the same op
    unrolled: bool = False
    vector: bool = False  # its iterations run at once, in the lanes of vectors
    peeled: bool = False  # iterations that need guards, or a partial strip, get a loop of their own
    totals: bool = False  # each iteration has its own copy of the totals that cross the loop
    annotations: Attributes = ()  # that rules have set
    marked: bool = False  # a rule has chosen its kind by name, which need not be the input's
    lineage: frozenset[str] = frozenset()  # the rules that gave it, or a loop that it comes from, a form
    forwarded: tuple[str, ...] = ()  # of an outermost loop: the rules that let loads take stored values
    promoted: tuple[str, ...] = ()  # and those that keep running totals in registers

    @property
    def parallel(self) -> bool:
        return self.kind in PARALLEL

    @property
    def style(self) -> Hashable:
        """How it is printed."""
        return self.kind, self.merged, self.unrolled, self.vector, self.peeled, self.totals, self.annotations

    def axes(self) -> list[Axis]:
        """The loops of the input that it stands for."""
        return list(dict.fromkeys([s.axes[k] for s, band in self.bands.items() for k in band.axes]))

    def enter(self, outer: Paths) -> dict[Statement, Path]:
        return {s: (*outer.get(s, ()), band) for s, band in self.bands.items()}

    def changed(self, **values: object) -> Loop:
        """As `dataclasses.replace`, which is too slow for trying out forms."""
        loop = Loop(*_values_of(self))
        for name, value in values.items():
            setattr(loop, name, value)
        return loop


_values_of = attrgetter(*(field.name for field in fields(Loop)))
Node: TypeAlias = Loop | Statement
Chain: TypeAlias = tuple[Loop, ...]  # the loops around a leaf of the tree, outermost first
Leaves: TypeAlias = Mapping[Statement, Sequence[Chain]]


def statements_of(node: Node) -> Collection[Statement]:
    return node.bands if isinstance(node, Loop) else (node,)


def statements_in(nodes: Iterable[Node]) -> list[Statement]:
    """In the program's order. A loop keeps its bands in that order, since the first names its index."""
    return sorted({s for node in nodes for s in statements_of(node)}, key=lambda statement: statement.order)


def top_of(node: Node) -> Op:
    """The op of the region that its first statement comes from."""
    return next(iter(statements_of(node))).top


def loops_in(nodes: Iterable[Node], outer: Paths | None = None) -> Iterator[tuple[Loop, Paths]]:
    """Every loop, outer before inner, with the paths of its statements down to it."""
    for node in nodes:
        if isinstance(node, Loop):
            paths = node.enter(outer or {})
            yield node, paths
            yield from loops_in(node.body, paths)


def chains(nodes: Iterable[Node], around: Chain = ()) -> Iterator[tuple[Statement, Chain]]:
    """Every leaf in the order of the tree. A statement whose range is cut has one for each part."""
    for node in nodes:
        if isinstance(node, Loop):
            yield from chains(node.body, (*around, node))
        else:
            yield node, around


def common_prefix(first: Sequence[object], second: Sequence[object]) -> int:
    depth = 0
    for a, b in zip(first, second, strict=False):
        if a is not b:
            break
        depth += 1
    return depth


def leaves(nodes: Iterable[Node], around: Chain = ()) -> Leaves:
    found: dict[Statement, list[Chain]] = {}
    for statement, chain in chains(nodes, around):
        found.setdefault(statement, []).append(chain)
    return found


def path_of(statement: Statement, chain: Iterable[Loop]) -> Path:
    return tuple([loop.bands[statement] for loop in chain])


def depth_of(paths: Paths) -> int:
    """How many loops they go through, which is the same for all."""
    return len(next(iter(paths.values())))


def remaining_axes(statement: Statement, path: Path) -> Sequence[int]:
    return unplaced_axes(statement.shape.domain, path)


def as_written(statements: Iterable[Statement], depth: int = 0) -> tuple[Node, ...]:
    """The schedule that the input spells."""
    nodes: list[Node] = []
    for axis, group in groupby(statements, lambda s: s.axes[depth] if depth < len(s.axes) else None):
        members = list(group)
        if axis is None:
            nodes += members
        else:
            bands = dict.fromkeys(members, Band.along(depth))
            nodes.append(rejoined(Loop(axis.header.kind, bands, as_written(members, depth + 1))))
    return tuple(nodes)


def rejoined(loop: Loop) -> Loop:
    """With its child as a further dimension, if the two were dimensions of one op for every statement."""
    child = loop.body[0]
    if len(loop.body) > 1 or not isinstance(child, Loop) or not loop.parallel or child.kind != loop.kind:
        return loop
    if any(s.axes[band.axis].op is not s.axes[child.bands[s].axis].op for s, band in loop.bands.items()):
        return loop
    return loop.changed(merged=True)


def layout(node: Node) -> object:
    """Equal for trees that print the same loops."""
    if isinstance(node, Statement):
        return node
    return node.style, frozenset(node.bands.items()), tuple(map(layout, node.body))


def relabelled(node: Node, twins: Mapping[Statement, Statement]) -> Node:
    """The same schedule for other statements of the same shapes."""
    if isinstance(node, Statement):
        return twins[node]
    bands = {twins[statement]: band for statement, band in node.bands.items()}
    return node.changed(bands=bands, body=tuple([relabelled(child, twins) for child in node.body]))
