"""Why loops of the chosen schedule stay apart: each pair is put to the rules again, with probes on."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from eggfuse.analysis.effort import TooHard
from eggfuse.frontend.ir import LoopForm, Op, StructuredForm
from eggfuse.frontend.source import Source
from eggfuse.model.memory import Provenance
from eggfuse.model.schedule import Loop, Node, remaining_axes, statements_of
from eggfuse.model.statement import Statement
from eggfuse.region import Choice, Region
from eggfuse.remarks.applied import is_over_strips
from eggfuse.remarks.conflicts import in_between
from eggfuse.remarks.guards import UNRELATED, Stop, crosswise, not_fused, not_merged, stops
from eggfuse.remarks.neighbours import (
    ALL_PAIRS,
    buffers_of,
    contents,
    is_worth_entering,
    pairs,
    representatives,
    unstripped,
)
from eggfuse.remarks.reason import Reason, Reporter, duration, last_store, noun
from eggfuse.report import Note, Remark
from eggfuse.ruleset.loader import RuleSet
from eggfuse.search.built import BuiltFacts
from eggfuse.search.graph import Candidate, Graph, Group, grouped
from eggfuse.search.ledger import Ledger
from eggfuse.search.levels import finish, inside
from eggfuse.search.offers import UnitQuery, fuse, orient, saturate_sequence, sequence
from eggfuse.search.session import Level, Session
from eggfuse.search.terms import THE_LOOP, Alternative, Saturation, subterms

# How many statements of a region are put to the rules again, in all and for each that it has.
FREE_WORK, WORK_PER_STATEMENT = 6000, 10
_AS_CHOSEN = (("Leaf", 0, 0), ("Leaf", 1, 0))


def _with_session(level: Level, session: Session) -> Level:
    return replace(level, problem=replace(level.problem, session=session))


def _holds_loops(op: Op) -> bool:
    if isinstance(op.form, StructuredForm | LoopForm):
        return isinstance(op.form, StructuredForm)
    return bool(op.regions) and any(isinstance(inner.form, LoopForm) for inner in op.walk())


class MissedRemarks:
    """For one region. `enabled` is a session that also has the rules which the user turned off."""

    def __init__(self, region: Region, choice: Choice, source: Source, enabled: Session | None) -> None:
        self._region, self._choice, self._enabled = region, choice, enabled
        self._session = region.base.session.fork()
        self._session.ledger = Ledger(region.first_loop, barred=region.ledger.barred)
        if enabled:
            enabled.ledger = self._session.ledger
        self._reporter = Reporter(source, choice.analysis.program, self._session.options)
        self._work = FREE_WORK + WORK_PER_STATEMENT * len(choice.analysis.program.statements)
        self._skipped: list[Op] = []

    def remarks(self) -> Iterator[Remark]:
        base, reporter = self._region.base, self._reporter
        level = self._choice.analysis.outermost(base)
        level, nodes = _with_session(level, self._session), self._choice.proof.plan.nodes
        yield from self._level(level, nodes)
        start = reporter.place(self._region.first_loop)
        for clause in dict.fromkeys(self._region.unprintable):
            yield Reason("unprintable", clause).remark(start, "a cheaper schedule could not be printed")
        if self._skipped:
            reason = Reason("effort", "the region is too large", "explain a smaller part of it")
            subject = (
                f"{len(self._skipped)} more pairs of loops from here on stay apart, and are not explained"
            )
            yield reason.remark(reporter.place(self._skipped[0]), subject)

    def _level(self, level: Level, nodes: Sequence[Node], where: str = "") -> Iterator[Remark]:
        groups = grouped([sorted(statements_of(node), key=lambda s: s.order) for node in nodes], level.edges)
        loops = {g: n for g, n in zip(groups, nodes, strict=True) if isinstance(n, Loop)}
        for group, loop in loops.items():
            bands = unstripped(loop)
            group.loops = [Candidate(loop.kind, {s: bands[s] for s in group.statements}, (), 0)]
        if len(loops) > 1:
            yield from self._neighbours(level, Graph(groups, level.edges), list(loops), where)
        if not level.depth:
            yield from self._enclosed(groups)
        for group, loop in loops.items():
            yield from self._nested(level, group, loop)
            if is_worth_entering(loop):
                paths = {s: (*level.outer[s], band) for s, band in group.loops[0].bands.items()}
                body = inside(level, loop.kind, paths, group.edges)
                in_strips = is_over_strips(self._choice.proof.plan.variant, loop)
                yield from self._level(body, list(contents(loop)), " within a strip" if in_strips else where)

    def _neighbours(self, level: Level, graph: Graph, loops: Sequence[Group], where: str) -> Iterator[Remark]:
        oriented: set[Group] = set()
        for first, second in pairs(graph, loops):
            if self._work < 0:
                self._skipped.append(second.statements[0].op)
                continue
            self._work -= len(first.statements) + len(second.statements)
            try:
                if obstacle := graph.detour(first, second)[0]:
                    reason = in_between(self._reporter, graph, first, second, obstacle)
                else:
                    for group in (group for group in (first, second) if group not in oriented):
                        _offer_again(level, group)
                        oriented.add(group)
                    reason = self._refusal(level, first, second, graph)
            except TooHard as failure:
                reason = Reason("effort", str(failure))
            earlier, later = representatives(first, second, reason.culprits)
            if earlier is not later:  # otherwise it was distributed
                subject = (
                    f"not fused with {noun(earlier)} on line {self._reporter.place(earlier).line}{where}"
                )
                parts = [_part(own, group, loops) for own, group in ((earlier, first), (later, second))]
                notes = [self._reporter.note(op, "of its loop, this part is meant") for op in parts if op]
                yield reason.noting(*notes).remark(self._reporter.place(later), subject)

    def _refusal(self, level: Level, first: Group, second: Group, graph: Graph) -> Reason:
        crossing = graph.between(first, second)
        related = crossing or not buffers_of(first).keys().isdisjoint(buffers_of(second))
        if level.problem.objective.hot and not related:
            return UNRELATED
        if both := fuse(level, (first, second), crossing):
            reason = self._not_chosen(level, first, second, both)
            return reason if related or reason.cause != "cost" else UNRELATED
        query = sequence(level, (first, second), crossing)
        saturation = saturate_sequence(level, (first, second), query, probe=True)
        if veto := self._veto(saturation, "Join"):
            return veto
        found = [s for s in stops(self._session.ruleset, saturation.progress) if _is_about_chosen(s)]
        own = [stop for stop in found if not stop.rule.built_in and stop.applicable]
        reason = self._by_guard(query, [stop for stop in found if "Join" in stop.rule.makes()])
        if self._enabled and (both := fuse(_with_session(level, self._enabled), (first, second), crossing)):
            disabled = self._disabled(both.loops[0].rules, self._enabled.ruleset)
            if reason.rules and any(stop.rule.name == reason.rules[0] for stop in own):
                reason = reason.noting(*disabled.notes)
            else:
                reason = disabled
        furthest = {stop.rule.name: stop for stop in sorted(own, key=lambda stop: stop.passed)}
        return reason.noting(*(stop.note() for stop in furthest.values()))

    def _by_guard(self, query: UnitQuery, found: Sequence[Stop]) -> Reason:
        """The rule that came closest on the loops as they stand, or on shifted or scaled copies of them."""
        pair, reporter = query.pair(_AS_CHOSEN), self._reporter
        if pair and not pair.lined_up():
            return crosswise(reporter, pair)
        plain = [stop for stop in found if stop.bodies == _AS_CHOSEN]
        if not plain:
            return Reason("guard", "no rule matches these two loops")
        stop = max(plain, key=lambda stop: stop.closeness)
        moved = [other for other in found if other.rule is stop.rule and other.passed > stop.passed]
        furthest = max(moved, key=lambda other: other.passed, default=stop)
        if furthest.fact != "ranges-meet" or furthest is stop:
            return not_fused(reporter, furthest, query.pair(furthest.bodies))
        reason = not_fused(reporter, stop, pair)
        if pair and reason.cause == "dependence" and (lag := pair.lag()):
            note = f"a delay of {lag} iterations keeps the order, but leaves too few iterations to share"
            return reason.noting(reporter.note(pair.y.axes[0].op, note)) if pair.y.trips() else reason
        return reason

    def _veto(self, saturation: Saturation, constructor: str) -> Reason | None:
        def makes(alternative: Alternative) -> bool:
            return any(part[0] == constructor for part in subterms(alternative.term))

        for name in (a.forbidden_by for a in saturation.alternatives if a.forbidden_by and makes(a)):
            note = _definition(self._region.base.session.ruleset, name, "the rule is here")
            return Reason("veto", f"rule `{name}` forbids it", f"pass --disable-rule {name}", note, (name,))
        return None

    def _disabled(self, used: Sequence[str], everything: RuleSet) -> Reason:
        off = [name for name in everything.rules if name not in self._session.ruleset.rules]
        policies = [name for name in off if not everything.rules[name].premises]
        names = [name for name in off if name in used] or policies or off
        notes = _definition(everything, names[0], f"rule `{names[0]}` is turned off")
        listed = " and ".join(f"`{name}`" for name in names)
        clause = f"it takes rule {listed}, which is turned off"
        return Reason("disabled", clause, "turn it on again", notes, tuple(names))

    def _not_chosen(self, level: Level, first: Group, second: Group, both: Group) -> Reason:
        def price(group: Group, loops: Sequence[Candidate]) -> float | None:
            finished = [(finish(level, group, loop), loop.weight) for loop in loops]
            return min((found[0] * weight for found, weight in finished if found), default=None)

        fused: float | None = both.estimate
        apart = first.estimate + second.estimate
        if level.problem.thorough or both.estimate < apart:
            self._work -= 4 * len(both.statements)
            fused = price(both, both.loops)
            apart = sum(price(group, group.loops[:1]) or 0 for group in (first, second))
        rules = tuple(dict.fromkeys(both.loops[0].rules))
        if fused is None:
            return Reason(
                "dependence", "the loops inside them would be left with no legal order", rules=rules
            )
        if level.problem.objective.hot:
            times = [duration(cycles / self._session.target.gigahertz) for cycles in (fused, apart)]
            figures = f"predicted {times[0]} fused, {times[1]} apart"
        else:
            figures = f"counted as {fused:.3g} loops fused, {apart:.3g} apart"
        if fused >= apart * (1 - 1e-9):
            remedy = "`eggfuse explore` lists the alternatives; --target and `penalty` change the costs"
            return Reason("cost", f"it is legal, but does not pay ({figures})", remedy, rules=rules)
        return self._passed_over(f"it is legal and would pay ({figures})")._replace(rules=rules)

    def _passed_over(self, opening: str) -> Reason:
        if self._session.options.pick > 1:
            return Reason("cost", f"{opening}, but --pick asks for another schedule")
        if self._region.unprintable:
            return Reason("unprintable", f"{opening}, but {self._region.unprintable[0]}")
        if self._region.rejections:
            return Reason("unsound", f"{opening}, but the checker refused a schedule of this region")
        remedy = "`eggfuse explore` lists the alternatives"
        return Reason("effort", f"{opening}, but the search is not exhaustive, and passed it over", remedy)

    def _nested(self, level: Level, group: Group, loop: Loop) -> Iterator[Remark]:
        """Parallel loops, one inside the other, that remain two ops."""
        children = [child for child in loop.body if isinstance(child, Loop) and child.parallel]
        if not loop.parallel or loop.merged or not children or unstripped(loop) != loop.bands:
            return
        inner, outer = children[0].axes()[0].op, loop.axes()[0].op
        if any(axis.op is inner for axis in loop.axes()):
            return
        facts = BuiltFacts(level, loop, loop.enter(level.outer), group.edges)
        saturation = self._session.ask(("Built", loop.kind, THE_LOOP), facts, probe=True)
        found = [s for s in stops(self._session.ruleset, saturation.progress) if "Merge" in s.rule.makes()]
        if any(alternative.term[0] == "Merged" for alternative in saturation.alternatives):
            clause = "it is legal, but the inner loop is unrolled or cut into strips instead"
            styled = any(
                child.unrolled or child.peeled or unstripped(child) != child.bands for child in children
            )
            reason = self._veto(saturation, "Merged") or (
                Reason("cost", clause) if styled else self._passed_over("it is legal")
            )
        elif found:
            closest = max(found, key=lambda stop: stop.closeness)
            reason = not_merged(self._reporter, closest, loop, children[0], facts)
        elif self._enabled:
            merging = [name for name, rule in self._enabled.ruleset.rules.items() if "Merge" in rule.makes()]
            reason = self._disabled(merging, self._enabled.ruleset)
        else:
            reason = Reason("guard", "no rule matches these two loops")
        subject = f"not merged into the parallel loop on line {self._reporter.place(outer).line}"
        yield reason.remark(self._reporter.place(inner), subject)

    def _enclosed(self, groups: Sequence[Group]) -> Iterator[Remark]:
        """Ops that stand for loops, or hold some, and share a buffer with a loop outside."""
        users = {buffer: group for group in reversed(groups) if group.loops for buffer in buffers_of(group)}
        for statement in (group.statements[0] for group in groups if not group.loops):
            op = statement.top
            shared = [
                b for b in statement.buffers if b in users and b.origin.provenance is not Provenance.WORLD
            ]
            if shared and self._session.ruleset.ops[op.name].known and _holds_loops(op):
                reason = Reason("region", "loops do not move into or out of its regions")
                if isinstance(op.form, StructuredForm):
                    reason = Reason("kind", "it is not written as loops", "add `--lower`")
                line = self._reporter.place(users[shared[0]].statements[0].op).line
                subject = (
                    f"`{op.name}` is not fused with the loop on line {line}, which uses {shared[0].name}"
                )
                yield reason.remark(self._reporter.place(op), subject)


def _definition(ruleset: RuleSet, name: str, message: str) -> tuple[Note, ...]:
    form = ruleset.rules[name].form
    return (Note(form.source.place(form.offset), message),)


def _is_about_chosen(stop: Stop) -> bool:
    """Not about another order of their loops."""
    return all(part in _AS_CHOSEN for body in stop.bodies for part in subterms(body) if part[0] == "Leaf")


def _part(loop: Op, group: Group, loops: Sequence[Group]) -> Op | None:
    """If a loop of the input is distributed among `loops`, a statement of it that `group` has."""

    def runs(other: Group) -> list[Statement]:
        return [s for s in other.statements if any(axis.op is loop for axis in s.axes)]

    if len(loops) > ALL_PAIRS or not any(runs(other) for other in loops if other is not group):
        return None
    return last_store(runs(group)[0])


def _offer_again(level: Level, group: Group) -> None:
    """Price its chosen loop, and put beside it the other loops that could lead a single nest."""
    (chosen,) = group.loops
    others: list[Candidate] = []
    if len({(level.outer[s], s.axes[remaining_axes(s, level.outer[s])[0]]) for s in group.statements}) == 1:
        orient(level, group)
        others = group.loops
    same = [loop for loop in others if (loop.kind, loop.bands) == (chosen.kind, chosen.bands)]
    if not same:
        paths = {s: (*level.outer[s], band) for s, band in chosen.bands.items()}
        estimate = level.problem.objective.estimate(chosen.kind, paths, group.edges, level.caches)
        same = [replace(chosen, estimate=estimate)]
    group.loops = [*same, *(loop for loop in others if loop not in same)]
