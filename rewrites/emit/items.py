"""A plan as the sequence of things that will stand in the region's block."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from eggfuse.analysis.dependences import Overlaps
from eggfuse.check.proof import Proof
from eggfuse.emit import registers
from eggfuse.emit.code import Allocate, Array, Instruction, Release
from eggfuse.emit.lower import Lowering
from eggfuse.frontend.ir import Op, Value
from eggfuse.model.memory import Buffer
from eggfuse.model.program import Program
from eggfuse.model.schedule import Loop, Plan, statements_of
from eggfuse.model.statement import Statement
from eggfuse.ruleset.ops import OpTable


@dataclass(eq=False)
class Item:
    """An op of the input as it is, or new code."""

    op: Op | None
    statements: list[Statement]
    code: list[Instruction] = field(default_factory=list)
    preamble: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    uses: set[Value] = field(default_factory=set)
    early_uses: set[Value] = field(default_factory=set)


def _lifetimes(plan: Plan, buffers: Collection[Buffer]) -> dict[Buffer, tuple[int, int]]:
    """The first and the last of the plan's nodes that touch each."""
    place = {statement: k for k, node in enumerate(plan.nodes) for statement in statements_of(node)}
    places = {
        buffer: [place[statement] for statement in plan.program.accessors[buffer]] for buffer in buffers
    }
    return {buffer: (min(found), max(found)) for buffer, found in places.items()}


def _evicted(plan: Plan) -> list[Buffer]:
    """Live ranges of a split buffer take turns in its allocation. These are live while another has it."""
    split = {buffer.first for buffer in plan.program.accessors if buffer.first}
    versions = [b for b in plan.program.accessors if (b.first or b) in split and b not in plan.folds]
    busy: dict[Buffer, int] = {}
    evicted = []
    for buffer, (first, last) in sorted(_lifetimes(plan, versions).items(), key=lambda entry: entry[1]):
        if busy.get(buffer.first or buffer, -1) < first:
            busy[buffer.first or buffer] = last
        else:
            evicted.append(buffer)
    return evicted


def arrange(proof: Proof) -> list[Item]:
    plan, program = proof.plan, proof.plan.program
    evicted = _evicted(plan)
    untouched = plan.untouched - {
        statement.top for buffer in evicted for statement in program.accessors[buffer]
    }
    cells = [
        b
        for b, found in program.accessors.items()
        if b.cell and b not in plan.folds and found[0].top not in untouched
    ]
    arrays = {buffer: Array(buffer, tuple(filter(None, buffer.extents))) for buffer in evicted + cells}
    arrays |= {buffer: Array(buffer, fold.extents) for buffer, fold in plan.folds.items() if not fold.depth}
    affine = any(axis.header.kind.startswith("affine.") for s in program.statements for axis in s.axes)
    lowering, overlaps = Lowering(proof, arrays, "affine.for" if affine else "scf.for"), Overlaps(program)
    items: list[Item] = []
    at_node = []
    for node in plan.nodes:
        statements = list(statements_of(node))
        if statements[0].top not in untouched:
            code = lowering.lower(node)
            items.append(
                Item(
                    None,
                    statements,
                    registers.promote(code, overlaps) if isinstance(node, Loop) and node.promoted else code,
                )
            )
        elif items and items[-1].op is statements[0].top:
            items[-1].statements += statements
        else:
            items.append(Item(statements[0].top, statements))
        at_node.append(items[-1])
    for buffer, (first, last) in _lifetimes(plan, arrays).items():
        at_node[first].code.insert(0, Allocate(arrays[buffer]))
        at_node[last].code.append(Release(arrays[buffer]))
    registers.scalarize([item.code for item in items if item.code])
    for node, item in zip(plan.nodes, at_node, strict=True):
        if item.code:
            code = (
                registers.forward(item.code, overlaps)
                if isinstance(node, Loop) and node.forwarded
                else item.code
            )
            item.code = registers.sweep(code, set())
            item.code = registers.hoist_arrays(item.code)
    return items


def without_dead(
    items: Sequence[Item], program: Program, table: OpTable, place: Mapping[Op, int]
) -> list[Item]:
    """Drop the allocations and views that rewriting left unused, and such pure ops between rewritten ones."""
    rewritten = [place[s.top] for item in items if not item.op for s in item.statements]
    start, end = program.ops[0].start, program.ops[-1].end

    def is_removable(op: Op) -> bool:
        behaviour, users = table[op.name], [user for result in op.results for user in result.users]
        about_memory = "allocates" in behaviour.flags or (behaviour.movable and bool(behaviour.roles))
        between = behaviour.movable and bool(rewritten) and min(rewritten) < place[op] < max(rewritten)
        plain = not op.regions and op.attributes.keys() <= {"alignment"}
        had_work = any(user not in program.frees for user in users)
        return (
            (about_memory or between)
            and plain
            and had_work
            and all(start <= user.start < end for user in users)
        )

    def survivors(frees: Collection[Op]) -> list[Item]:
        needed: set[Value] = set()
        kept = []
        for item in reversed(items):
            op = item.op
            if (
                op is None
                or op in frees
                or (op not in program.frees and not (needed.isdisjoint(op.results) and is_removable(op)))
            ):
                needed |= item.uses | item.early_uses
                kept.append(item)
        return kept[::-1]

    rewritten = [min(rewritten), max(rewritten)] if rewritten else []
    alive = {item.op for item in survivors(())}
    return survivors(
        {
            op
            for op, origin in program.frees.items()
            if origin.allocation in alive or origin.allocation not in place
        }
    )
