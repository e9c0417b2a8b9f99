"""A plan as the sequence of things that will stand in the region's block."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from eggfuse.analysis.dependences import Overlaps
from eggfuse.check.proof import Proof
from eggfuse.emit.code import Allocate, Array, Fetch, For, Instruction, Read, Release, Write, count, walk
from eggfuse.emit.document import escapes
from eggfuse.emit.lower import Lowering
from eggfuse.emit.passes import registers
from eggfuse.emit.passes.forwarding import forward
from eggfuse.emit.passes.invariants import hoist, share
from eggfuse.emit.passes.prefetching import prefetch
from eggfuse.emit.passes.promotion import promote
from eggfuse.emit.vectors.loops import Vectorizer
from eggfuse.emit.vectors.stores import split_stores
from eggfuse.emit.vectors.strided import take_apart
from eggfuse.emit.vectors.totals import keep_partial_totals
from eggfuse.frontend.ir import Op, Value
from eggfuse.model.memory import Buffer
from eggfuse.model.plan import Plan
from eggfuse.model.program import Program
from eggfuse.model.schedule import Loop, statements_of, top_of
from eggfuse.model.statement import Statement
from eggfuse.ruleset.ops import OpTable


@dataclass(eq=False)
class Item:
    """An op of the input as it is, or new code."""

    op: Op | None
    statements: list[Statement]
    code: list[Instruction] = field(default_factory=list)
    nest: Loop | None = None  # that the code stands for
    rules: tuple[str, ...] = ()  # about registers and prefetching, that changed the code
    has_vectors: bool = False
    replaced: dict[Value, Value] = field(
        default_factory=dict
    )  # operands of the op, with what it gets instead
    # What printing fills in, as `Writer` has it:
    preamble: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    uses: set[Value] = field(default_factory=set)
    early_uses: set[Value] = field(default_factory=set)


def _outer_arrays(plan: Plan) -> dict[Buffer, Array]:
    """The new storage that is allocated outside every loop."""
    arrays = {buffer: Array(buffer, fold.extents) for buffer, fold in plan.folds.items() if not fold.depth}
    cells = [
        (buffer,)
        for buffer, accessors in plan.program.accessors.items()
        if buffer.cell and buffer not in plan.folds and accessors[0].top not in plan.untouched
    ]
    for tenants in (*(allocation.tenants for allocation in plan.allocations), *cells):
        arrays |= dict.fromkeys(tenants, Array(tenants[0], tuple(filter(None, tenants[0].extents))))
    return arrays


def _lifetimes(plan: Plan, arrays: Mapping[Buffer, Array]) -> dict[Array, tuple[int, int]]:
    """The first and the last of the plan's nodes that touch each."""
    found: dict[Array, tuple[int, int]] = {}
    for buffer, array in arrays.items():
        ends = (*plan.lifetime(buffer), *found.get(array, ()))
        found[array] = min(ends), max(ends)
    return found


def _promote(item: Item, overlaps: Overlaps) -> None:
    if item.nest and item.nest.promoted:
        before = count(item.code, Allocate)
        item.code = promote(item.code, overlaps)
        if count(item.code, Allocate) > before:
            item.rules += item.nest.promoted


def _forward(item: Item, overlaps: Overlaps) -> None:
    if item.nest and item.nest.forwarded:
        before = count(item.code, Read | Write)
        item.code = forward(item.code, overlaps)
        if count(item.code, Read | Write) < before:
            item.rules += item.nest.forwarded


def _vectorize(item: Item, vectorizer: Vectorizer, overlaps: Overlaps, table: OpTable) -> None:
    if any(isinstance(step, For) and step.vector for step in walk(item.code)):
        item.code, item.has_vectors = keep_partial_totals(vectorizer.vectorize(item.code), overlaps), True
        if item.nest and item.nest.promoted:
            item.code = share(hoist(item.code, overlaps, table))


def _finish_vectors(item: Item, overlaps: Overlaps) -> list[Instruction]:
    """Taking strided vectors apart gives new loads to forward."""
    code = take_apart(item.code, overlaps)
    return share(forward(code, overlaps) if item.nest and item.nest.forwarded else code)


def _prefetch(item: Item, plan: Plan, arrays: Mapping[Buffer, Array]) -> None:
    own = {
        buffer: asked
        for statement in item.statements
        for buffer in statement.buffers
        if (asked := plan.prefetches.get(buffer)) and statement in asked.statements
    }
    if own:
        prefetch(item.code, {arrays.get(b, b.first or b): asked.distance for b, asked in own.items()})
        if count(item.code, Fetch):
            item.rules += tuple({rule: None for asked in own.values() for rule in asked.rules})


def arrange(proof: Proof, vectorizer: Vectorizer, table: OpTable) -> list[Item]:
    """Lower each node that is rewritten, and give its values their storage."""
    plan, program = proof.plan, proof.plan.program
    arrays = _outer_arrays(plan)
    lowering, overlaps = Lowering(proof, arrays), Overlaps(program)
    items: list[Item] = []
    at_node = []
    for node in plan.nodes:
        statements, top = list(statements_of(node)), top_of(node)
        if top not in plan.untouched:
            items.append(
                Item(None, statements, lowering.lower(node), node if isinstance(node, Loop) else None)
            )
            _vectorize(items[-1], vectorizer, overlaps, table)
            _promote(items[-1], overlaps)
        elif items and items[-1].op is top:
            items[-1].statements += statements
        else:
            items.append(Item(top, statements))
        at_node.append(items[-1])
    for start in plan.borrowed:
        next(item for item in items if item.op is start.loop).replaced[start.target] = start.source
        items = [item for item in items if item.op is not start.copy]
    for array, (first, last) in _lifetimes(plan, arrays).items():
        at_node[first].code.insert(0, Allocate(array))
        at_node[last].code.append(Release(array))
    lowered = [item for item in items if item.code]
    registers.scalarize([item.code for item in lowered])
    for item in lowered:
        _forward(item, overlaps)
        if item.has_vectors:
            item.code = split_stores(_finish_vectors(item, overlaps), vectorizer.register_bits)
        item.code = registers.hoist_arrays(registers.drop_unused(item.code, set()))
        _prefetch(item, plan, arrays)
    return items


def without_dead(
    items: Sequence[Item], program: Program, table: OpTable, place: Mapping[Op, int]
) -> list[Item]:
    """Drop the allocations and views that rewriting left unused, and such pure ops between rewritten ones."""
    rewritten = [place[s.top] for item in items if not item.op for s in item.statements]
    between = range(min(rewritten, default=0) + 1, max(rewritten, default=0))

    def is_removable(op: Op) -> bool:
        behaviour = table[op.name]
        expendable = behaviour.movable and (bool(behaviour.roles) or place[op] in between)
        if not (expendable or "allocates" in behaviour.flags):
            return False
        if op.regions or op.attributes.keys() - {"alignment"}:
            return False
        had_work = any(user not in program.frees for result in op.results for user in result.users)
        return had_work and not any(escapes(result, program.ops) for result in op.results)

    def survivors(frees: Collection[Op]) -> list[Item]:
        needed: set[Value] = set()
        kept = []
        for item in reversed(items):
            if item.op in program.frees:
                dead = item.op not in frees
            else:
                dead = item.op is not None and needed.isdisjoint(item.op.results) and is_removable(item.op)
            if not dead:
                needed |= item.uses | item.early_uses
                kept.append(item)
        return kept[::-1]

    # Being freed does not keep an allocation alive, so the first pass goes without any free.
    dropped = place.keys() - {item.op for item in survivors(())}
    return survivors({op for op, origin in program.frees.items() if origin.allocation not in dropped})
