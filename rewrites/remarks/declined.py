"""Forms that a user's rule offers for a finished loop, and that extraction does not take."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from eggfuse.model.schedule import Node, loops_in
from eggfuse.remarks.reason import Reason, Setting
from eggfuse.report import Remark
from eggfuse.search.built import BuiltFacts
from eggfuse.search.session import Level


def declined(setting: Setting, level: Level, nodes: Sequence[Node]) -> Iterator[Remark]:
    session = level.problem.session
    own = {
        name for name, rule in session.ruleset.rules.items() if not rule.built_in and "Built" in rule.stages
    }
    for loop, paths in loops_in(nodes) if own else ():
        if loop.unrolled or not all(band.whole for path in paths.values() for band in path):
            continue
        facts = BuiltFacts(level, loop, paths, list(level.problem.dependences.among(list(loop.bands))))
        offered = session.forms(loop.kind, facts)
        forms = {name: option.term[0] for option in offered for name in option.rules if name in own}
        for name, form in forms.items():
            if name not in loop.rules and form not in ("Merged", "Forward", "Promote"):
                hot = level.problem.objective.hot
                clause = (
                    "it is not predicted to pay" if hot else "so small a region is not scheduled for time"
                )
                remedy = "give the rule a discount, with an action such as (penalty x -50)"
                reason = Reason("cost", clause, remedy, rules=(name,))
                subject = f"rule `{name}` offers `{form}` for this loop, which is not chosen"
                yield reason.remark(setting.place(loop.axes()[0].op), subject)
