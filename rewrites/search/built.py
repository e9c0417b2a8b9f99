"""The facts about a `Built` loop. Each public method answers the one of its name in `schema.egg`."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from eggfuse.analysis.dependences import Dependence
from eggfuse.analysis.distances import carries, distance
from eggfuse.cost import sizes
from eggfuse.cost.objectives import is_strided
from eggfuse.cost.vectors import tile_vectors
from eggfuse.model.affine import Quotient, constant, variables_of
from eggfuse.model.band import Band
from eggfuse.model.bounds import ranges
from eggfuse.model.inverse import counters
from eggfuse.model.schedule import Loop, Node, Paths, chains, common_prefix, depth_of, loops_in, statements_of
from eggfuse.model.statement import STRIDED, Statement
from eggfuse.search.bodies import in_order, is_narrow
from eggfuse.search.facts import BodyFacts
from eggfuse.search.session import Level
from eggfuse.search.terms import Subject, Term

MOST_COUNTED = 1 << 20  # copies of a statement; any more count as unknown
STEEPEST_SKEW = 8
# Ops that can run in the lanes of a vector, by the start of their names.
_LANE_WISE = (
    *("arith.", "math.", "index.", "memref.load", "memref.store", "scf.if", "scf.yield"),
    *("affine.apply", "affine.m", "affine.load", "affine.store", "affine.if", "affine.yield"),
)


def holds_reduction(node: Node, outer: Paths) -> bool:
    return any(sizes.reduces(statement.shape, outer.get(statement, ())) for statement in statements_of(node))


def numbered_loops(nest: Loop) -> dict[Term, Loop]:
    """The nest and the loops inside it, by the bodies that stand for them in its e-graph."""
    found = [nest]
    for loop in found:
        found += [child for child in loop.body if isinstance(child, Loop)]
    return {("Leaf", 0, k): loop for k, loop in enumerate(found)}


def holds_transposition(node: Node) -> bool:
    return any(sizes.transposes(statement.shape) for statement in statements_of(node))


def is_rectangular(body: Sequence[Node], paths: Paths) -> bool:
    """Whether the op that is all of `body` has bounds that are free of the last loop of `paths`."""
    depth, used = depth_of(paths) - 1, set[str]()
    while len(body) == 1 and isinstance(child := body[0], Loop):
        paths = child.enter(paths)
        starts = [
            s.axes[band.axis].header.start.substitute(counters(s.shape.domain, paths[s]))
            for s, band in child.bands.items()
        ]
        used |= variables_of([*starts, *(e for r in ranges(paths) for e in (*r.lower, *r.upper))])
        body = child.body if child.merged else ()
    return all(name[0] == "p" or (name[0] == "t" and int(name[1:]) < depth) for name in used)


@dataclass
class _FormFacts:
    legal: Callable[[], bool]


class BuiltFacts(BodyFacts):
    def __init__(
        self,
        level: Level,
        loop: Loop,
        paths: Paths,
        edges: Sequence[Dependence],
        root: Loop | None = None,
        nested_anew: bool = False,
        is_legal: Callable[[Term], bool] = lambda _: False,
    ) -> None:
        """`root` is the loop whose e-graph asks, if that is one further out."""
        among = [edge for edge in edges if edge.source in loop.bands and edge.sink in loop.bands]
        super().__init__(replace(level, outer={s: path[:-1] for s, path in paths.items()}), loop.bands, among)
        self._loop, self._root, self._nested_anew, self._is_legal = loop, root or loop, nested_anew, is_legal
        self._child = loop.body[0] if len(loop.body) == 1 and isinstance(loop.body[0], Loop) else None

    @cached_property
    def _inner(self) -> Mapping[Term, tuple[Loop, Paths]]:
        """The loops inside it."""
        below = dict(loops_in(self._loop.body, self.paths))
        return {
            leaf: (loop, below[loop]) for leaf, loop in numbered_loops(self._root).items() if loop in below
        }

    def about(self, subject: Subject) -> BuiltFacts | _FormFacts | None:
        """The facts of a loop inside it, or of a form."""
        term = subject[0]
        if term[0] != "Leaf":
            return _FormFacts(lambda: self._is_legal(term))
        return (
            BuiltFacts(self.level, *self._inner[term], self.edges, self._root)
            if term in self._inner
            else None
        )

    def child(self) -> list[tuple[Term]]:
        return [(leaf,) for leaf, (loop, _) in self._inner.items() if loop in self._loop.body]

    def encloses(self) -> list[tuple[Term]]:
        return [(leaf,) for leaf in self._inner]

    def skew(self) -> Iterator[tuple[Term, int]]:
        for leaf, (loop, _) in self._inner.items():
            edges = [edge for edge in self.edges if edge.source in loop.bands and edge.sink in loop.bands]
            for factor in range(STEEPEST_SKEW + 1):
                times = {s: band.time + self.bands[s].time * factor for s, band in loop.bands.items()}
                if not all(time.terms for time in times.values()):
                    continue
                if distance(edges, {s: (*self.level.outer[s], Band(t)) for s, t in times.items()})[0] >= 0:
                    yield leaf, factor
                    break

    def one_cpu_thread(self) -> bool:
        target = self.level.problem.target
        return target.vectors and target.threads == 1

    def nested_parallel(self) -> bool:
        return self._nested_anew

    def any_kind(self) -> bool:
        return not any(a.header.attributes or a.header.reduces or a.header.waits for a in self.axes)

    def _calls(self, statements: Collection[Statement]) -> int:
        return sum(sizes.calls_along(s.shape, self.bands[s].axis) for s in statements)

    def library_calls(self) -> int:
        return self._calls(self.bands)

    def _lanes(self, statements: Collection[Statement]) -> int | None:
        target = self.level.problem.target
        if not (target.vectors and statements):
            return None
        slots = [slot for statement in statements for slot in statement.shape.slots]
        data = [slot.element_bytes for slot in slots if slot.floating] or [s.element_bytes for s in slots]
        calls = self._calls(statements)
        width = min(target.vector_bytes, sizes.WIDEST_CALL) if calls else target.vector_bytes
        return int(width // max(data, default=4)) or None

    def lanes(self) -> int | None:
        return self._lanes(self.bands)

    def sum_lanes(self) -> int | None:
        return self._lanes(in_order([loop.bands for loop in numbered_loops(self._loop).values()]))

    def tile_width(self) -> int | None:
        loops = (loop for loop, _ in loops_in([self._loop]))
        totals = max(sum(sizes.stays(s.shape, band.axis) for s, band in loop.bands.items()) for loop in loops)
        lanes, vectors = self.lanes(), tile_vectors(self.level.problem.target)
        return lanes and lanes * max(vectors // max(totals, 1), 1)

    def polynomials(self) -> int:
        target = self.level.problem.target
        return sum(sizes.is_polynomial(work, target) for s in self.bands for work in s.shape.work)

    def registers(self) -> int:
        return int(self.level.problem.target.registers)

    def along_rows(self) -> bool:
        return not any(
            f"i{band.axis}" in variables_of(access.pattern.index[:-1])
            for statement, band in self.bands.items()
            for access in statement.accesses
            if not access.buffer.cell and access.buffer.extents[-1:] != (constant(1),)
        )

    def repeats_math(self) -> bool:
        target, around = self.level.problem.target, self.level.outer
        return any(
            f"i{band.axis}" in work.varies
            and f"i{outer.axis}" not in work.varies
            and sizes.cycles_of(work, target)[-1] > 2 * target.vector_load
            for statement, band in self.bands.items()
            for outer in around[statement][-1:]
            for work in statement.shape.work
        )

    def vectorizable(self) -> bool:
        ops = {work.op for statement in self.bands for work in statement.shape.work} - {STRIDED}
        inner = (loop for loop, _ in self._inner.values())
        if self._loop.vector or any(
            loop.vector or any(a.header.pinned for a in loop.axes()) for loop in inner
        ):
            return False
        ordered = [edge for edge in self.edges if not edge.reorderable]
        return all(op.startswith(_LANE_WISE) for op in ops) and not carries(ordered, self.paths)

    def accumulates(self) -> list[tuple[Term]]:
        def stays(loop: Loop) -> bool:
            return all(sizes.stays(statement.shape, self.bands[statement].axis) for statement in loop.bands)

        return [(leaf,) for leaf, (loop, _) in self._inner.items() if stays(loop)]

    def shares_operand(self) -> bool:
        return any(
            sizes.reduces(s.shape, self.paths[s]) and sizes.rereads(s.shape, band.axis)
            for s, band in self.bands.items()
        )

    def shares_rows(self) -> bool:
        return any(sizes.overlaps_along(s.shape, band.axis) for s, band in self.bands.items())

    def arrays(self) -> int:
        return len(
            {
                b
                for s, band in self.bands.items()
                for b, slot in s.slots
                if any(f"i{band.axis}" in p.variables for p in slot.patterns)
            }
        )

    def perfect(self) -> bool:
        child = self._child
        return child is not None and child.kind == self._loop.kind and not (self._loop.merged or child.peeled)

    def rectangular(self) -> bool:
        return is_rectangular(self._loop.body, self.paths)

    def attributes_merge(self) -> bool:
        if self._child is None or any(axis.header.reduces for axis in self.axes + self._child.axes()):
            return False
        attributes = [[axis.header.attributes for axis in loop.axes()] for loop in (self._loop, self._child)]
        if any(self.policies.conflict("fuse", own) for own in attributes if len(own) > 1):
            return False
        fused = [self.policies.apply("fuse", own) if len(own) > 1 else own[0] for own in attributes]
        return self.policies.conflict("merge", fused) is None

    def guarded(self) -> bool:
        ends = {(len(r.lower), len(r.upper)) for r in self.ranges}
        return len(self.ranges) > 1 and ends == {(1, 1)}

    def uniform(self) -> bool:
        (lower, upper), *others = self.ranges
        if others or len(lower) != 1 or len(upper) != 1 or lower[0].terms:
            return False
        if any(abs(band.scale) != 1 or not band.whole for band in self.bands.values()):
            return False
        inner = [r for _, paths in loops_in(self._loop.body, self.paths) for r in ranges(paths)]
        return f"t{self.level.depth}" not in variables_of(e for r in inner for e in r.lower + r.upper)

    def sinkable(self) -> bool:
        if any(axis.header.pinned for inner, _ in loops_in(self._loop.body) for axis in inner.axes()):
            return False
        if self.independent():
            return True
        below = dict(chains(self._loop.body))
        place = {statement: k for k, statement in enumerate(below)}
        for edge in (edge for edge in self.edges if carries([edge], self.paths)):
            paths = {s: self.level.outer[s] for s in (edge.source, edge.sink)}
            for inner in below[edge.source][: common_prefix(below[edge.source], below[edge.sink])]:
                paths = {s: (*path, inner.bands[s]) for s, path in paths.items()}
                least, most = distance([edge], paths)
                if least < 0 or (inner.parallel and most > 0):
                    return False
            if place[edge.source] > place[edge.sink]:
                return False
        return True

    def reuses(self) -> bool:
        narrow = (s for node in self._loop.body if is_narrow(node) for s in statements_of(node))
        return holds_reduction(self._loop, self.level.outer) or any(sizes.revisits(s.shape) for s in narrow)

    def sums_in_order(self) -> bool:
        innermost = ((s, around[-1]) for s, around in chains(self._loop.body) if around)
        return any(sizes.is_ordered(s.shape, loop.bands[s].axis) for s, loop in innermost)

    def transposes(self) -> bool:
        return not holds_reduction(self._loop, self.level.outer) and holds_transposition(self._loop)

    def strided(self) -> bool:
        return self.outermost() and any(map(is_strided, self.bands))

    def height(self) -> int:
        def long_loops(statement: Statement, around: Sequence[Loop]) -> int:
            axes = [loop.bands[statement].axis for loop in around]
            domain = statement.shape.domain
            return next(k for k in range(len(axes) + 1) if sizes.unrollable(domain, tuple(axes[k:])))

        return max(long_loops(statement, around) for statement, around in chains(self._loop.body))

    def copies(self) -> int | None:
        def runs(statement: Statement, around: Sequence[Loop]) -> float:
            counts = []
            for band in (loop.bands[statement] for loop in around):
                low, high = statement.shape.domain.box[f"i{band.axis}"]
                counts.append(
                    band.radix or math.ceil(min(high - low + 1, MOST_COUNTED * band.unit) / band.unit)
                )
            return math.prod(counts) * max([1, *(work.times for work in statement.shape.work)])

        most = max(runs(statement, around) for statement, around in chains([self._loop]))
        return int(most) if most < MOST_COUNTED else None

    def period(self) -> int | None:
        divisors = {
            atom.divisor
            for statement, band in self.bands.items()
            for slot in statement.shape.slots
            for pattern in slot.patterns
            for subscript in filter(None, pattern.index)
            for atom, _ in subscript.terms
            if isinstance(atom, Quotient) and f"i{band.axis}" in atom.dividend.variables()
        }
        return math.lcm(*divisors) if divisors else None
