"""A few words on each schedule of a listing, which tell it from the others."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from eggfuse.alternatives.listing import Alternative, Code, LoopTree
from eggfuse.alternatives.wording import source_lines
from eggfuse.listing import counted

AS_WRITTEN = "as written"
MOST_MARKS = 3
MOST_LINES = 3  # in one list


def _walk(nodes: Iterable[LoopTree | Code]) -> Iterator[LoopTree | Code]:
    for node in nodes:
        yield node
        yield from _walk(node.body if isinstance(node, LoopTree) else ())


def _lines(loop: LoopTree) -> str:
    lines = {line for node in _walk([loop]) if isinstance(node, Code) for line in node.lines}
    return source_lines(sorted(lines), MOST_LINES)


def _summary(regions: Sequence[Alternative]) -> str:
    """Such as "2 nests, %i strips of 32, 1 recomputed"."""
    if all(region.as_written for region in regions):
        return AS_WRITTEN
    nests = [loop for region in regions for loop in region.loops]
    nodes = list(_walk(nests))
    marks = (f"{node.index} {mark}" for node in nodes if isinstance(node, LoopTree) for mark in node.marks)
    recomputed = {line for node in nodes if isinstance(node, Code) for line in node.recomputed}
    words = [counted(len(nests), "nest"), *list(dict.fromkeys(marks))[:MOST_MARKS]]
    return ", ".join(words + [f"{len(recomputed)} recomputed"] * bool(recomputed))


def _traits(regions: Sequence[Alternative]) -> list[str]:
    """True statements about its loops, the most telling first."""
    nests = [loop for region in regions for loop in region.loops]
    nodes = list(_walk(nests))
    loops = [node for node in nodes if isinstance(node, LoopTree)]
    return [
        *(f"one loop for {_lines(loop)}" for loop in nests),
        *(f"{loop.index} outermost for {_lines(loop)}" for loop in nests),
        *(f"{loop.index} {mark} for {_lines(loop)}" for loop in loops for mark in loop.marks),
        *(f"recomputing line {line}" for node in nodes if isinstance(node, Code) for line in node.recomputed),
        *(
            f"{inner.index} in {loop.index} for {_lines(inner)}"
            for loop in loops
            for inner in loop.body
            if isinstance(inner, LoopTree)
        ),
        *(f"by {rule}" for region in regions for rule in region.rules),
    ]


def labels(schedules: Sequence[Sequence[Alternative]]) -> Iterator[str]:
    """Each schedule is given by its regions. Where summaries are equal, traits are added that differ."""
    summaries, traits = list(map(_summary, schedules)), list(map(_traits, schedules))
    for k, summary in enumerate(summaries):
        added: list[str] = []
        for j, other in enumerate(map(set, traits)):
            if j != k and summaries[j] == summary and other.issuperset(added):
                fallback = [f"a variant of #{j + 1}"] * (j < k)
                added += [*(trait for trait in traits[k] if trait not in other), *fallback][:1]
        yield "; ".join([summary, *added])
