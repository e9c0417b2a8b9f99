"""Writing the chosen schedules of a file as a rule file."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from eggfuse.frontend.source import Source
from eggfuse.model.plan import Plan
from eggfuse.model.schedule import Loop, Node, statements_of
from eggfuse.region import Choice, Region
from eggfuse.ruleset.schedules import DEFAULTS
from eggfuse.ruleset.sexpr import printable
from eggfuse.saved.decisions import Decision, of_memory, of_region, of_variant
from eggfuse.saved.loops import arranged
from eggfuse.saved.spelling import Spelling, block, string, term

HEADER = """\
; The schedule of {name}. `eggfuse opt --rules` with this file replays it.
; A region whose `require` is deleted is searched again. With `prefer`, so is one that no longer fits.
"""


def _argument(value: object) -> str:
    if isinstance(value, tuple):
        return term(value[0], *map(_argument, value[1:]))
    return string(value) if isinstance(value, str) else str(value)


def _decisions(region: Region, plan: Plan) -> Iterator[Decision]:
    """Without what goes without saying, so that it need not be edited along with the loops."""
    ruleset = region.base.session.ruleset
    yield from of_region((*plan.program.assumptions.rules, *plan.rules), ruleset)
    for change, decision in zip(plan.variant.changes, of_variant(plan.variant), strict=True):
        accessors = plan.variant.lifted.accessors.get(change.buffer, ())
        writers = [s for s in accessors if any(access.write for access in s.accesses_to(change.buffer))]
        yield decision._replace(statement="") if writers == list(change.statements) else decision
    credit = (rule for fold in plan.folds.values() for rule in fold.rules)
    smallest = region.base.session.are_built_in(credit)
    for decision in of_memory(plan):
        yield decision._replace(arguments=()) if smallest and decision.kind in DEFAULTS else decision


def _listed(choice: Choice, nodes: Sequence[Node]) -> Sequence[Node]:
    """Code outside loops is left out, if it finds its place by itself."""
    looping = {statement for node in nodes if isinstance(node, Loop) for statement in node.bands}
    listed = [node for node in nodes if not looping.isdisjoint(statements_of(node))]
    rest = [statement for statement in choice.proof.plan.program.statements if statement not in looping]
    found = arranged(listed, rest, choice.analysis.dependences.edges)
    return listed if found == list(nodes) or (found and not choice.emitted) else nodes


def _items(region: Region, choice: Choice) -> Iterator[str]:
    plan = choice.proof.plan
    for kind, buffer, statement, arguments in dict.fromkeys(_decisions(region, plan)):
        yield term(kind, *map(string, filter(None, (buffer, statement))), *map(_argument, arguments))
    yield from Spelling(plan.variant).lines(_listed(choice, plan.nodes))


def saved_region(source: Source, name: tuple[str, int], region: Region, choice: Choice) -> str:
    function, number = name
    opening = f"(require {term('Region', string(function), number)}"
    steps = [term("Steps", choice.steps.number)] if choice.steps else []
    lines = block(opening, [*steps, *_items(region, choice if choice.emitted else region.as_written())])
    return "\n".join([f"; From line {source.place(region.first_loop.start).line}.", *lines, ""])


def saved_file(source: Source, regions: Sequence[str]) -> str:
    return "\n".join([HEADER.format(name=printable(source.name)), *regions])
