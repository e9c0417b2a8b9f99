"""A variant of a program computes what the program does.

Its certificate is the key of each part: a statement of the input, and a map to that statement's instances.
Whatever made the variant, the same three things are proved:

- the code of each part is the input's under its map;
- whatever others can see happens once for each instance, in the same order;
- each read, and whoever reads a buffer after the region, finds the value that it finds in the input.

By induction over time, every instance then computes the values of the instance that it stands for.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import pairwise, product

from eggfuse.check.certificate import Certificate, Original, itself
from eggfuse.check.history import Site
from eggfuse.check.images import Pair, cover_once, keep_order, race
from eggfuse.check.reads import Reads
from eggfuse.frontend.ir import Op
from eggfuse.model.memory import Buffer
from eggfuse.model.plan import Variant
from eggfuse.model.statement import Combine, Move, Run, Statement, Step
from eggfuse.model.steps import accesses_of, results_of


def check_variant(variant: Variant, untouched: Collection[Op]) -> None:
    """`untouched` are the ops whose text stays. The work is in proportion to what the variant changes."""
    if variant.program is variant.lifted:
        return
    known = Certificate(variant)
    changed: dict[Buffer, None] = {}  # the buffers that are written otherwise than in the input
    for top in known.rewritten:
        old, new = known.old.nests[top], known.new.nests[top]
        _check_races(known, new, in_order=_check_effects(known, old, new, changed))
        if top in untouched and not (len(old) == len(new) and all(map(_reads_as, new, old))):
            known.fail("keeps the text of code that it changes", old[0])
    reads = Reads(known, changed)
    for statement in variant.program.statements:
        affected = statement.top in known.rewritten or not changed.keys().isdisjoint(statement.buffers)
        if affected and statement.top not in variant.lifted.frees:
            reads.check(statement)
    for buffer in changed:
        reads.check_final_values(buffer)


def _reads_as(new: Statement, old: Statement) -> bool:
    """Whether they have the same text. Live ranges of one buffer have the same name."""
    parts = [p.map_accesses(lambda a: a._replace(buffer=a.buffer.first or a.buffer)) for p in new.parts]
    return new.axes == old.axes and tuple(parts) == old.parts


def _is_visible(known: Certificate, statement: Statement, step: Step) -> bool:
    """Whether it does more than pass values on through memory that nothing else overlaps."""
    if isinstance(step, Combine) or (isinstance(step, Run) and not (step.pure and statement.axes)):
        return True
    if any(value in statement.top.results for value in results_of(step)):
        return True
    return isinstance(step, Move) and step.access.write and bool(known.overlaps.of(step.access.buffer))


def _check_effects(
    known: Certificate, old: Sequence[Statement], new: Sequence[Statement], changed: dict[Buffer, None]
) -> bool:
    """For one nest. Adds to `changed`, and returns whether the statements that are left run as they did."""
    heirs: dict[Statement, list[tuple[Statement, Original]]] = defaultdict(list)
    for statement in new:
        for original in known.originals[statement][-1]:
            heirs[original.statement].append((statement, original))
    in_order = heirs.keys() <= set(old) and _run_as_before(heirs)
    for statement in dict.fromkeys([*old, *heirs]):
        for position, step in enumerate(statement.parts[0].steps):
            kept = [
                heir.parts[-1].steps[original.steps.index(position)] if position in original.steps else None
                for heir, original in heirs.get(statement, ())
            ]
            written = [access.buffer for access in accesses_of(step) if access.write]
            if in_order and kept and all(s and _written_by(s) == written for s in kept):
                continue
            if _is_visible(known, statement, step):
                known.fail("loses, repeats or reorders an effect that others can see", statement)
            changed.update(dict.fromkeys(written))
    for statement in new:  # the input's own cells must not gain stores either
        theirs = {b for o in known.originals[statement][-1] for b, s in o.statement.slots if s.written}
        changed.update({b: None for b, s in statement.slots if s.written and b not in theirs})
    return in_order


def _check_races(known: Certificate, nest: Sequence[Statement], in_order: bool) -> None:
    """Accesses that keep their memory and their order race only if they did."""

    def is_new(site: Site) -> bool:
        fresh = site.access.buffer.cell and site.access.buffer not in known.lifted.accessors
        return fresh or not in_order or site.part < len(site.statement.parts) - 1

    by_buffer: dict[Buffer, list[Site]] = defaultdict(list)
    for statement in nest:
        for site in known.new.sites(statement) if statement.axes else ():
            by_buffer[site.access.buffer].append(site)
    for buffer, sites in by_buffer.items():
        for write, other in product([site for site in sites if site.access.write], sites):
            pair = Pair.of(write.statement, other.statement)
            suspect = any(pair.parallel) and (is_new(write) or is_new(other))
            if suspect and race(write.footprint, other.footprint, pair):
                known.fail("lets the iterations of a parallel loop race", other.statement, buffer)


def _written_by(step: Step) -> list[Buffer]:
    return [access.buffer for access in accesses_of(step) if access.write]


def _run_as_before(heirs: dict[Statement, list[tuple[Statement, Original]]]) -> bool:
    """Whether each instance runs once, after all that it waited for."""
    members = [member for found in heirs.values() for member in found]
    if all(new.axes == old.statement.axes and old.image == itself(new) for new, old in members):
        orders = [old.statement.order for _, old in sorted(members, key=lambda member: member[0].order)]
        return all(a < b for a, b in pairwise(orders))
    if not all(cover_once(tuple([(s.shape.domain, o.image) for s, o in found])) for found in heirs.values()):
        return False
    return all(
        keep_order(
            (a.shape.domain, first.image),
            (b.shape.domain, second.image),
            Pair.of(first.statement, second.statement),
            Pair.of(a, b),
        )
        for (a, first), (b, second) in product(members, members)
    )
