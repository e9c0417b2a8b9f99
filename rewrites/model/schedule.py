"""Schedules: trees of loops that say when each instance of each statement runs."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple, TypeAlias

from eggfuse.frontend.ir import Op
from eggfuse.model.affine import Affine, variable
from eggfuse.model.memory import SHAPES_KEPT
from eggfuse.model.statement import PARALLEL, Axis, Statement


class Band(NamedTuple):
    """In which iteration of one loop an instance runs: `scale * counter + offset`.

    A strip-mined axis has two bands. The outer takes that value's quotient by `strip`, and the inner, its
    `point` band, takes the remainder. With a `gap`, that many strips are interleaved: each takes every
    `gap`-th value of one block.
    """

    axis: int
    scale: int = 1
    offset: int = 0
    strip: int = 0
    point: bool = False
    gap: int = 1

    @property
    def places(self) -> bool:
        """Whether the counter is known inside this loop."""
        return self.point or not self.strip

    def time(self) -> Affine:
        time = variable(f"i{self.axis}") * self.scale + self.offset
        if not self.strip:
            return time
        if self.point:
            return time // self.gap % self.strip
        return time // self.block * self.gap + time % self.gap

    @property
    def block(self) -> int:
        """How many consecutive values a set of interleaved strips covers."""
        return self.strip * self.gap

    @property
    def whole(self) -> Band:
        """As it was before strip-mining."""
        return Band(self.axis, self.scale, self.offset)

    def value(self, strip: Affine, point: Affine) -> Affine:
        """The inverse of `time`, for both bands of a strip-mined axis."""
        return strip // self.gap * self.block + strip % self.gap + point * self.gap


Path: TypeAlias = tuple[Band, ...]  # a statement's bands in the loops around it, outermost first
Paths: TypeAlias = Mapping[Statement, Path]


@dataclass(frozen=True, eq=False, slots=True)
class Loop:
    kind: str
    bands: Mapping[Statement, Band]  # of every statement below it
    body: tuple[Node, ...]
    rules: tuple[str, ...] = ()  # those that made it
    merged: bool = False  # its only child is the next dimension of the same op
    unrolled: bool = False
    peeled: bool = False  # iterations that need guards, or a partial strip, get a loop of their own
    forwarded: tuple[str, ...] = ()  # of an outermost loop: the rules that let loads take stored values
    promoted: tuple[str, ...] = ()  # and those that keep running totals in registers

    @property
    def parallel(self) -> bool:
        return self.kind in PARALLEL

    def axes(self) -> list[Axis]:
        """The loops of the input that it stands for."""
        return list(dict.fromkeys([s.axes[band.axis] for s, band in self.bands.items()]))

    def enter(self, outer: Paths) -> dict[Statement, Path]:
        return {s: (*outer.get(s, ()), band) for s, band in self.bands.items()}


Node: TypeAlias = Loop | Statement
Chains: TypeAlias = Mapping[Statement, Sequence[Loop]]  # the loops around each statement, outermost first


def statements_of(node: Node) -> Collection[Statement]:
    return node.bands if isinstance(node, Loop) else (node,)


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


def chains(
    nodes: Iterable[Node], around: tuple[Loop, ...] = ()
) -> Iterator[tuple[Statement, tuple[Loop, ...]]]:
    """Every statement in the order of the tree, with the loops around it."""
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


@lru_cache(SHAPES_KEPT)
def relative(path: Path, to: Path) -> Path:
    """Shifted so that `to` has no offsets. Where only distances matter, this lets answers be shared."""
    return tuple(
        [b if b.strip else Band(b.axis, b.scale, b.offset - o.offset) for b, o in zip(path, to, strict=True)]
    )


@lru_cache(SHAPES_KEPT)
def unplaced_axes(rank: int, path: Path) -> Sequence[int]:
    placed = [band.axis for band in path if band.places]
    return [axis for axis in range(rank) if axis not in placed]


def strip_loop(path: Path) -> int:
    """The depth of the first band on the axis of the last: of a point band, the loop over its strips."""
    return next(depth for depth, band in enumerate(path) if band.axis == path[-1].axis)


def remaining_axes(statement: Statement, path: Path) -> Sequence[int]:
    return unplaced_axes(len(statement.axes), path)


def as_written(statements: Iterable[Statement], depth: int = 0) -> tuple[Node, ...]:
    """The schedule that the input spells."""
    nodes: list[Node] = []
    for axis, group in groupby(statements, lambda s: s.axes[depth] if depth < len(s.axes) else None):
        members = list(group)
        if axis is None:
            nodes += members
        else:
            bands = dict.fromkeys(members, Band(depth))
            nodes.append(rejoined(Loop(axis.header.kind, bands, as_written(members, depth + 1))))
    return tuple(nodes)


def rejoined(loop: Loop) -> Loop:
    """With its child as a further dimension, if the two were dimensions of one op for every statement."""
    child = loop.body[0]
    if len(loop.body) > 1 or not isinstance(child, Loop) or not loop.parallel or child.kind != loop.kind:
        return loop
    if any(s.axes[band.axis].op is not s.axes[child.bands[s].axis].op for s, band in loop.bands.items()):
        return loop
    return replace(loop, merged=True)


def layout(node: Node) -> object:
    """Equal for trees that print the same loops."""
    if isinstance(node, Statement):
        return node
    style = (node.kind, node.merged, node.unrolled, node.peeled)
    return style, frozenset(node.bands.items()), tuple(map(layout, node.body))


def relabelled(node: Node, twins: Mapping[Statement, Statement]) -> Node:
    """The same schedule for other statements of the same shapes."""
    if isinstance(node, Statement):
        return twins[node]
    bands = {twins[statement]: band for statement, band in node.bands.items()}
    return replace(node, bands=bands, body=tuple([relabelled(child, twins) for child in node.body]))
