"""A step may write its new state over the old one if each old element is read before its place is written."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

from eggfuse.analysis.dependences import Dependence, Relation
from eggfuse.analysis.effort import question
from eggfuse.analysis.sets import names, relation, touched, widened
from eggfuse.check.order import check_dependences
from eggfuse.check.violation import Violation
from eggfuse.frontend.ir import Value
from eggfuse.model.affine import numbered
from eggfuse.model.memory import Buffer, Pattern
from eggfuse.model.plan import Plan
from eggfuse.model.program import Program, Renewal
from eggfuse.model.statement import Domain, Statement
from eggfuse.ruleset.policies import Policies


def buffer_of(program: Program, memref: Value) -> Buffer | None:
    """If all accesses to its memory are plain, and in the memref's own subscripts."""
    found = [buffer for buffer in program.accessors if (buffer.first or buffer).origin.value is memref]
    if len(found) != 1 or found[0].name != memref.name:
        return None
    accesses = (access for s in _users(program, found[0]) for access in s.accesses_to(found[0]))
    return found[0] if all(access.plain for access in accesses) else None


def _users(program: Program, buffer: Buffer) -> list[Statement]:
    releases = {renewal.release for renewal in program.renewals}
    return [statement for statement in program.accessors[buffer] if statement.top not in releases]


@question
def _same_element(first: tuple[Domain, Pattern], second: tuple[Domain, Pattern], distinct: bool) -> Relation:
    """`distinct` leaves out each instance's pair with itself."""
    ranks = len(first[0].headers), len(second[0].headers)
    pairs = touched(*first).apply_range(touched(*second).reverse())
    if distinct:
        pairs = pairs.subtract(relation(names("i", ranks[0]), numbered("i", ranks[0]), ()))
    return Relation(pairs, pairs, ranks, False)


def _overwrites(program: Program, old: Buffer, new: Buffer) -> Iterator[Dependence]:
    for reader, writer in product(_users(program, old), _users(program, new)):
        order = [access.buffer is new for access in reader.accesses if access.buffer in (old, new)]
        reads_first = reader is writer and order == sorted(order)
        reads, writes = (
            [(s.shape.domain, p) for p in widened(s.shape.slots[s.buffers.index(buffer)].patterns)]
            for s, buffer in ((reader, old), (writer, new))
        )
        for read, write in product(reads, writes):
            if not (found := _same_element(read, write, reads_first)).pairs.is_empty():
                yield Dependence(reader, writer, found, (old, new))


def objection(plan: Plan, renewal: Renewal, policies: Policies) -> str:
    """Empty if it is right to recycle. Loads only ever move up and stores down, so emitting keeps it so."""
    program = plan.program
    old, new = (buffer_of(program, memref) for memref in (renewal.old, renewal.new))
    if not (old and new and old.extents == new.extents and renewal in program.renewals):
        return "the old state or the new is reached by more than plain loads and stores"
    if program.assumptions.tests:
        return "the loops stand behind a runtime check"
    if any(access.write for s in _users(program, old) for access in s.accesses_to(old)):
        return f"{old.name} is written too"
    if any(s.top in plan.untouched and new in s.buffers for s in _users(program, old)):
        return "an op that keeps its text would use both"
    try:
        check_dependences(_overwrites(program, old, new), plan.nodes, policies)
    except Violation:
        return f"an element of {old.name} is still needed when {new.name} gets its own"
    return ""


def check_recycling(plan: Plan, policies: Policies) -> None:
    for renewal, rules in plan.recycled.items():
        if why := objection(plan, renewal, policies):
            raise Violation(f"updates {renewal.old.name} in place, although {why}", renewal.allocation, rules)
