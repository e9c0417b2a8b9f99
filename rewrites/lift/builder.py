"""A statement while its steps are being collected."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from eggfuse.frontend.ir import Op, Value
from eggfuse.model.affine import Affine, numbered
from eggfuse.model.powers import is_exponential
from eggfuse.model.reductions import liberties, reductions
from eggfuse.model.statement import (
    SKIPPABLE,
    Axis,
    Combine,
    Domain,
    Move,
    Part,
    Run,
    Statement,
    Step,
    Work,
    domain_of,
)

_NOTHING: frozenset[str] = frozenset()


@dataclass(eq=False, slots=True)
class StatementBuilder:
    axes: tuple[Axis, ...]
    steps: list[Step] = field(default_factory=list)
    guards: tuple[Affine, ...] = ()
    defined: set[Value] = field(default_factory=set)
    indices: dict[Value, Affine] = field(default_factory=dict)
    uses: set[Value] = field(default_factory=set)
    opaque_work: list[Work] = field(default_factory=list)
    affine_only: bool = False
    traps: bool = False
    needed: bool = False  # it does more than work out values that their users work out again
    domain: Domain = field(init=False)

    def __post_init__(self) -> None:
        self.domain = domain_of(self.axes, self.guards)

    @property
    def counters(self) -> frozenset[str]:
        return frozenset(self.domain.box)

    def finish(self, top: Op, order: int) -> Statement:
        part = Part(
            key=(order, numbered("i", len(self.axes))),
            steps=tuple(self.steps),
            indices=tuple(self.indices.items()),
            work=(*self._work(), *self.opaque_work) if self.axes else tuple(self.opaque_work),
            uses=frozenset(self.uses),
            affine_only=self.affine_only,
            traps=self.traps,
            guards=self.guards,
        )
        return Statement(top, order, self.axes, (part,))

    def _work(self) -> Iterator[Work]:
        """Follows each value from the loads: what it varies with, and whether it is a running total."""
        counters = self.counters
        accesses = [step.access for step in self.steps if isinstance(step, Move)]
        updated = {(access.buffer, access.pattern.index) for access in accesses if access.write}
        varies = {value: counters & index.variables() for value, index in self.indices.items()}
        running: set[Value] = set()
        combiners = reductions(self.steps).values()
        for step in self.steps:
            match step:
                case Move(value, access):
                    if not access.write and (access.buffer, access.pattern.index) in updated:
                        varies[value] = counters
                        running.add(value)
                    elif not access.write:
                        varies[value] = counters & access.pattern.variables
                    if access.type and access.type.kind == "vector":
                        yield Work("vector", counters, times=0)
                case Combine():
                    yield Work("arith.addf", counters, accumulates=True)
                case Run(ops, inputs, pure=pure):
                    op, accumulates = ops[-1], not running.isdisjoint(inputs)
                    own = _NOTHING.union(*[varies.get(v, _NOTHING) for v in inputs]) if pure else counters
                    varies.update(dict.fromkeys(op.results, own))
                    if accumulates:
                        running.update(op.results)
                    tested = varies.get(op.operands[0]) if op.name == "scf.if" else None
                    if tested and f"i{len(self.axes) - 1}" not in tested:
                        yield Work(SKIPPABLE, tested, times=0)
                    if pure and own and self._computes_data(op):
                        reorderable = accumulates and op in combiners
                        for name in _priced_as(op, varies):
                            yield Work(name, own, 1, accumulates, reorderable, "afn" in liberties(op))

    def _computes_data(self, op: Op) -> bool:
        """As opposed to an address, which costs next to nothing."""
        if not op.results or op.results[0] in self.indices:
            return False
        type = op.results[0].type
        return type is None or type.kind not in ("index", "memref")


def _priced_as(op: Op, varies: Mapping[Value, frozenset[str]]) -> tuple[str, ...]:
    """A division by an invariant may become a product with its reciprocal, which is worked out once."""
    if op.name == "arith.divf" and not varies.get(op.operands[1]) and "arcp" in liberties(op):
        return ("arith.mulf",)
    return ("math.log", "math.exp") if is_exponential(op) else (op.name,)
