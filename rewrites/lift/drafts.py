"""A statement while its steps are being collected."""

from __future__ import annotations

from dataclasses import dataclass, field

from eggfuse.frontend.ir import Op, Value
from eggfuse.model.affine import Affine, variable
from eggfuse.model.statement import Axis, Combine, Move, Part, Run, Statement, Step, Work

_NOTHING: frozenset[str] = frozenset()


@dataclass(eq=False, slots=True)
class Draft:
    axes: tuple[Axis, ...]
    steps: list[Step] = field(default_factory=list)
    defined: set[Value] = field(default_factory=set)
    indices: dict[Value, Affine] = field(default_factory=dict)
    uses: set[Value] = field(default_factory=set)
    opaque_work: list[Work] = field(default_factory=list)
    affine_only: bool = False
    traps: bool = False
    needed: bool = False  # it does more than work out values that their users work out again

    def finish(self, top: Op, order: int) -> Statement:
        counters = tuple([variable(f"i{k}") for k in range(len(self.axes))])
        work = (*self._work(), *self.opaque_work) if self.axes else tuple(self.opaque_work)
        indices, uses = tuple(self.indices.items()), frozenset(self.uses)
        part = Part((order, counters), tuple(self.steps), indices, work, uses, self.affine_only, self.traps)
        return Statement(top, order, self.axes, (part,))

    def _work(self) -> list[Work]:
        everything = frozenset([f"i{k}" for k in range(len(self.axes))])
        moves = [step for step in self.steps if isinstance(step, Move)]
        updated = {(m.access.buffer, m.access.pattern.index) for m in moves if m.access.pattern.write}
        varies = {value: everything & index.variables() for value, index in self.indices.items()}
        running: set[Value] = set()
        work = []
        for step in self.steps:
            if isinstance(step, Move):
                if not step.access.pattern.write:
                    varies[step.value] = everything & step.access.pattern.variables
                    if (step.access.buffer, step.access.pattern.index) in updated:
                        varies[step.value] = everything
                        running.add(step.value)
                if step.access.type and step.access.type.kind == "vector":
                    work.append(Work("vector", everything, 0))
            elif isinstance(step, Combine):
                work.append(Work("arith.addf", everything, 1, True))
            elif isinstance(step, Run):
                op = step.ops[-1]
                counters = (
                    _NOTHING.union(*[varies.get(v, _NOTHING) for v in step.inputs])
                    if step.pure
                    else everything
                )
                varies.update(dict.fromkeys(op.results, counters))
                accumulates = not running.isdisjoint(step.inputs)
                if accumulates:
                    running.update(op.results)
                if step.pure and counters and op.results and op.results[0] not in self.indices:
                    type = op.results[0].type
                    if type is None or type.kind not in ("index", "memref"):
                        work.append(Work(op.name, counters, 1, accumulates))
        return work
