"""Putting one nest, or a sequence of two, to the rules, and reading back the loops that they allow."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from eggfuse.analysis.dependences import Dependence
from eggfuse.model.inverse import is_settled
from eggfuse.model.schedule import Band, common_prefix, remaining_axes
from eggfuse.model.statement import KINDS, Statement
from eggfuse.search.bodies import Bands, Bodies, Meaningless
from eggfuse.search.facts import BodyFacts, PairFacts
from eggfuse.search.graph import Candidate, Group
from eggfuse.search.session import Level
from eggfuse.search.terms import Alternative, Outcome, Subject, Term, subterms, text, union, weight_of

MOST_LOOPS = 4  # kept for each group
# A quick search keeps one runner-up, unless the group has over so many statements and it is so much dearer.
SETTLED, HOPELESS = 3, 1.3
REORDERED = 1.03  # a different order of loops has to be better by this much


class _Found(NamedTuple):
    """A candidate without its statements, so that it serves every group with the same signature."""

    kind: str
    bands: tuple[Band, ...]
    leaves: tuple[tuple[int, int], ...]
    rules: tuple[str, ...]
    estimate: float
    weight: float


class Offer:
    """The e-graph of one or two units. `Leaf(u, k)` stands for `leaves[u][k]`."""

    def __init__(
        self,
        level: Level,
        units: Sequence[Group],
        leaves: Sequence[Sequence[Bands]],
        crossing: Sequence[Dependence],
    ) -> None:
        self._level, self._units, self._leaves, self._crossing = level, units, leaves, crossing
        self._bodies: dict[Term, BodyFacts | None] = {}
        self._spellings: dict[object, Subject] = {}

    @cached_property
    def group(self) -> Group:
        if len(self._units) == 1:
            return self._units[0]
        first, second = self._units
        statements = sorted([*first.statements, *second.statements], key=lambda statement: statement.order)
        return Group(statements, [*first.edges, *second.edges, *self._crossing], halves=self._units)

    @cached_property
    def _meanings(self) -> Bodies:
        leaves = {("Leaf", u, k): bands for u, own in enumerate(self._leaves) for k, bands in enumerate(own)}
        return Bodies(dict(leaves), self._level.outer)

    def _bands(self, term: Term) -> Bands | None:
        """None for a body that says nothing about some statement of its units."""
        try:
            bands = self._meanings.bands(term)
        except Meaningless:
            return None
        touched = [unit for unit in self._units if not bands.keys().isdisjoint(unit.statements)]
        return bands if len(bands) == sum(len(unit.statements) for unit in touched) else None

    def body(self, term: Term) -> BodyFacts | None:
        if term not in self._bodies:
            bands = self._bands(term)
            units = [unit for unit in self._units if bands and unit.statements[0] in bands]
            edges = units[0].edges if len(units) == 1 else self.group.edges
            self._bodies[term] = BodyFacts(self._level, bands, edges) if bands else None
        return self._bodies[term]

    def pair(self, subject: Subject) -> PairFacts | None:
        x, y = map(self.body, subject)
        first, second = self._units[0].statements, self._units[-1].statements
        if x is None or y is None or not x.bands.keys().isdisjoint(y.bands):
            return None
        return PairFacts(x, y, self._crossing) if first[0] in x.bands and second[0] in y.bands else None

    def facts(self, subject: Subject) -> BodyFacts | PairFacts | None:
        """Only for the first spelling of each schedule, which stops rules that undo each other."""
        found = self.body(subject[0]) if len(subject) == 1 else self.pair(subject)
        if found is None or (isinstance(found, PairFacts) and not found.lined_up()):
            return None
        bodies = [found] if isinstance(found, BodyFacts) else [found.x, found.y]
        meaning = tuple([tuple(body.bands.items()) for body in bodies])
        # Matching rates scales one side by 1, and the fusion rules still have to ask about that side.
        idle = len(subject) == 1 and any(part[::2] == ("Scale", 1) for part in subterms(subject[0]))
        return found if self._spellings.setdefault((meaning, idle), subject) == subject else None

    def _price(self, alternative: Alternative) -> _Found | None:
        _, kind, term = alternative.term
        level, group, body = self._level, self.group, self.body(term)
        session = level.problem.session
        if body is None or len(body.bands) != len(group.statements) or kind not in KINDS:
            if rule := session.culprit(alternative.rules):
                session.retire(rule, "unsound", "makes a loop that does not run each instance once")
            return None
        if alternative.forbidden_by and alternative.rules:
            return None
        divided = [(s, band) for s, band in body.bands.items() if not band.whole]
        if any(is_settled(s.shape.domain, level.outer[s], band) for s, band in divided):
            return None  # a loop around it has the same iterations
        if body.range is None and session.are_built_in(alternative.rules):
            return None
        estimate = level.problem.objective.estimate(kind, body.paths, group.edges, level.caches)
        weight = weight_of(alternative.penalty) * (REORDERED if body.overtaken else 1)
        leaves = tuple([part[1:] for part in subterms(term) if part[0] == "Leaf"])
        bands = tuple([body.bands[statement] for statement in group.statements])
        return _Found(kind, bands, leaves, alternative.rules, estimate, weight)

    def best(self, alternatives: Iterable[Alternative]) -> list[_Found]:
        """The loops among them, cheapest first. Of those that differ only by a common shift, one is kept."""
        distinct: dict[object, _Found] = {}
        for alternative in alternatives:
            if alternative.term[0] == "Loop" and (found := self._price(alternative)):
                start = found.bands[0].offset
                bands = [band.time - start for band in found.bands]
                distinct.setdefault((found.kind, *bands), found)
        return sorted(distinct.values(), key=lambda found: found.estimate * found.weight)


def _promising(level: Level, ranked: Sequence[_Found]) -> list[_Found]:
    if level.problem.thorough:
        return list(ranked[:MOST_LOOPS])
    settled = len(ranked) > 1 and len(ranked[0].bands) > SETTLED
    return list(ranked[: 1 if settled and ranked[1].estimate > ranked[0].estimate * HOPELESS else 2])


def _candidate(found: _Found, statements: Sequence[Statement], inherited: tuple[str, ...]) -> Candidate:
    bands = dict(zip(statements, found.bands, strict=True))
    return Candidate(found.kind, bands, inherited + found.rules, found.estimate, found.weight)


def _orientations(level: Level, unit: Group) -> tuple[list[_Found], tuple[str, ...]]:
    """The loops that could lead a unit, and the rules that allow it to be distributed."""
    remaining = {s: remaining_axes(s, level.outer[s]) for s in unit.statements}
    axes = [[s.axes[k] for k in own] for s, own in remaining.items()]
    shared = max(min(common_prefix(axes[0], other) for other in axes), 1)
    leaves = [{s: Band.along(own[k]) for s, own in remaining.items()} for k in range(shared)]
    kinds = [max((own[k].header.kind for own in axes), key=KINDS.index) for k in range(shared)]
    written = ("Leaf", 0, 0)
    root = ("Loop", kinds[0], written)
    seed = "".join(text(("inner-axis", written, ("Leaf", 0, k), kinds[k])) for k in range(1, shared))
    offer = Offer(level, [unit], [leaves], ())
    outcome = level.problem.session.saturate("Loop", root, seed, offer.facts)
    others = [a for a in outcome.alternatives if a.term != root]
    ranked = offer.best([Alternative(root, ()), *others])
    kept = _promising(level, ranked)
    kept += [found for found in ranked[len(kept) :] if not found.rules]  # the input's always stays
    splits = (a.rules for a in others if a.term == ("Distribute", written) and not a.forbidden_by)
    return kept, next(splits, ())


def orient(level: Level, unit: Group, inherited: tuple[str, ...] = ()) -> tuple[str, ...]:
    """Give a unit the loops that could lead it. Returns the rules that allow it to be distributed."""
    memo, key = level.problem.session.memo, ("orient", level.signature(unit.statements, unit.edges))
    answer: tuple[list[_Found], tuple[str, ...]] | None = memo.get(key)
    if answer is None:
        answer = memo[key] = _orientations(level, unit)
    loops, distributing = answer
    unit.loops = [_candidate(found, unit.statements, inherited) for found in loops]
    return distributing


def sequence(level: Level, first: Group, second: Group, crossing: Sequence[Dependence]) -> Offer:
    leaves = [[loop.bands for loop in unit.loops] for unit in (first, second)]
    return Offer(level, [first, second], leaves, crossing)


def saturate_sequence(
    level: Level, first: Group, second: Group, offer: Offer, *, probe: bool = False
) -> Outcome:
    seed = [
        union(("Unit", u), ("Loop", loop.kind, ("Leaf", u, k)))
        for u, unit in enumerate((first, second))
        for k, loop in enumerate(unit.loops)
    ]
    root = ("Seq", ("Unit", 0), ("Unit", 1))
    return level.problem.session.saturate("Seq", root, "".join(seed), offer.facts, probe=probe)


def fuse(level: Level, first: Group, second: Group, crossing: Sequence[Dependence]) -> Group | None:
    """The two as one group, if the rules find a loop that runs both."""
    offer, memo = sequence(level, first, second, crossing), level.problem.session.memo
    group, own = offer.group, set(first.statements)
    loops = tuple([tuple([(c.kind, *c.bands.values()) for c in unit.loops]) for unit in (first, second)])
    key = (level.signature(group.statements, group.edges), tuple([s in own for s in group.statements]), loops)
    if (answer := memo.get(key)) is None:
        answer = offer.best(saturate_sequence(level, first, second, offer).alternatives)
        answer = memo[key] = _promising(level, answer)
    for found in answer:
        parents = [(first, second)[unit].loops[k] for unit, k in found.leaves]
        inherited = tuple([rule for parent in parents for rule in parent.rules])
        group.loops.append(_candidate(found, group.statements, inherited))
    return group if group.loops else None
