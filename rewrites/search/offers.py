"""Putting one nest, or a row of two or three, to the rules, and reading back the loops that they allow."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from eggfuse.analysis.dependences import Dependence
from eggfuse.frontend.ir import Op
from eggfuse.model.inverse import is_settled
from eggfuse.model.schedule import Band, common_prefix, remaining_axes
from eggfuse.model.statement import KINDS, Statement
from eggfuse.ruleset.signature import Wish
from eggfuse.search.bodies import Bands, Bodies, Meaningless
from eggfuse.search.facts import BodyFacts, PairFacts
from eggfuse.search.graph import Candidate, Group
from eggfuse.search.ledger import standing
from eggfuse.search.legality import objection, pinning
from eggfuse.search.names import array_facts
from eggfuse.search.session import Level
from eggfuse.search.terms import (
    THE_LOOP,
    Alternative,
    Saturation,
    Subject,
    Term,
    subterms,
    text,
    union,
    weight_of,
)

MOST_LOOPS = 4  # kept for each group
# A quick search keeps one runner-up, unless the group has over so many statements and it is so much dearer.
FEW_STATEMENTS, FAR_DEARER = 3, 1.3
_PAIR: Term = ("Seq", ("Unit", 0), ("Unit", 1))


class _Found(NamedTuple):
    """A candidate without its statements, so that it serves every group with the same signature."""

    kind: str
    bands: tuple[Band, ...]
    leaves: tuple[tuple[int, int], ...]
    rules: tuple[str, ...]
    estimate: float
    weight: float
    insisting: tuple[str, ...]  # those of the rules that prefer or require it


class UnitQuery:
    """The e-graph of one, two or three units. `Leaf(u, k)` stands for `leaves[u][k]`."""

    def __init__(
        self,
        level: Level,
        units: Sequence[Group],
        leaves: Sequence[Sequence[Bands]],
        crossing: Sequence[Dependence],
    ) -> None:
        self._level, self._units, self._leaves, self._crossing = level, units, leaves, crossing
        self._bodies: dict[Term, BodyFacts | None] = {}
        self._flaws: dict[Term, str] = {}  # of the terms that are no body
        self._spellings: dict[object, Subject] = {}

    @cached_property
    def group(self) -> Group:
        if len(self._units) == 1:
            return self._units[0]
        units = self._units
        statements = sorted(
            [s for unit in units for s in unit.statements], key=lambda statement: statement.order
        )
        edges = [*chain.from_iterable([unit.edges for unit in units]), *self._crossing]
        origins = frozenset[Group]().union(*[unit.origins for unit in units])
        return Group(statements, edges, [], units, origins, sum([unit.refusals for unit in units], ()))

    @cached_property
    def ops(self) -> list[Op]:
        """A loop of the input for each unit, the last first."""
        firsts = [next(iter(leaves[0].items())) for leaves in reversed(self._leaves)]
        return [statement.axes[band.axis].op for statement, band in firsts]

    @cached_property
    def _meanings(self) -> Bodies:
        leaves = {("Leaf", u, k): bands for u, own in enumerate(self._leaves) for k, bands in enumerate(own)}
        return Bodies(dict(leaves), self._level.outer)

    def _bands(self, term: Term) -> Bands | None:
        """None for a body that says nothing about some statement of its units."""
        try:
            bands = self._meanings.bands(term)
        except Meaningless as reason:
            self._flaws[term] = f"it {reason}"
            return None
        touched = [unit for unit in self._units if not bands.keys().isdisjoint(unit.statements)]
        return bands if len(bands) == sum(len(unit.statements) for unit in touched) else None

    def _among(self, bands: Bands) -> list[int]:
        """The units that it has."""
        return [k for k, unit in enumerate(self._units) if unit.statements[0] in bands]

    def body(self, term: Term) -> BodyFacts | None:
        if term not in self._bodies:
            bands = self._bands(term) or {}
            units = self._among(bands)
            edges = self._units[units[0]].edges if len(units) == 1 else self.group.edges
            if 1 < len(units) < len(self._units):
                edges = [edge for edge in edges if edge.source in bands and edge.sink in bands]
            self._bodies[term] = BodyFacts(self._level, bands, edges) if bands else None
        return self._bodies[term]

    def pair(self, subject: Subject) -> PairFacts | None:
        x, y = map(self.body, subject)
        if x is None or y is None or self._among(x.bands)[-1] >= self._among(y.bands)[0]:
            return None
        if len(self._units) == 2:
            return PairFacts(x, y, self._crossing)
        return PairFacts(x, y, [e for e in self._crossing if e.source in x.bands and e.sink in y.bands])

    def facts(self, subject: Subject) -> object:
        """Only for the first spelling of each schedule, which stops rules that undo each other."""
        if subject[0][0] == "Array":
            return array_facts(subject, self.group.statements)
        found = self.body(subject[0]) if len(subject) == 1 else self.pair(subject)
        if found is None or (isinstance(found, PairFacts) and not found.lined_up()):
            return None
        bodies = [found] if isinstance(found, BodyFacts) else [found.x, found.y]
        meaning = tuple([tuple(body.bands.items()) for body in bodies])
        # Matching rates scales one side by 1, and the fusion rules still have to ask about that side.
        idle = len(subject) == 1 and any(part[::2] == ("Scale", 1) for part in subterms(subject[0]))
        return found if self._spellings.setdefault((meaning, idle), subject) == subject else None

    def _joined(self, term: Term) -> Iterator[PairFacts]:
        for _, *sides in (part for part in subterms(term) if part[0] == "Join"):
            if pair := self.pair(tuple(sides)) or self.pair(tuple(reversed(sides))):
                yield pair

    def _admitted(self, alternative: Alternative) -> BodyFacts | None:
        """Its body, if it is to be priced. What a `union` claims is left to the checker."""
        _, kind, term = alternative.term
        level, body, session = self._level, self.body(term), self._level.problem.session
        if body is None or len(body.bands) != len(self.group.statements) or kind not in KINDS:
            if alternative.wish is not Wish.UNION:
                why = self._flaws.get(term, "its loop would leave out some of the statements")
                session.refuse(alternative, self.ops[0], why, void=term in self._flaws)
            elif (rule := session.culprit(alternative.rules)) and not session.are_built_in([rule]):
                session.retire(rule, "unsound", "makes a loop that does not run each instance once")
            return None
        if alternative.forbidden_by and alternative.rules:
            session.refuse(alternative, self.ops[0], f"rule `{alternative.forbidden_by}` forbids it")
            return None
        if session.are_built_in(alternative.rules) and all(band.whole for band in body.bands.values()):
            return body if body.range else None
        if any(is_settled(s.shape.domain, level.outer[s], band) for s, band in body.bands.items()):
            return None  # a loop around it has the same iterations
        if alternative.wish is not Wish.UNION and (why := objection(kind, body, self._joined(term))):
            session.refuse(alternative, self.ops[0], why)
            return None
        return body

    def _price(self, alternative: Alternative, body: BodyFacts) -> _Found:
        _, kind, term = alternative.term
        level, group, problem = self._level, self.group, self._level.problem
        estimate = problem.objective.estimate(kind, body.paths, group.edges, level.caches)
        weight = weight_of(alternative.penalty) / (problem.target.reorder_gain if body.overtaken else 1)
        leaves = tuple(dict.fromkeys([part[1:] for part in subterms(term) if part[0] == "Leaf"]))
        bands = tuple([body.bands[statement] for statement in group.statements])
        insisting = tuple([rule for rule in alternative.rules if rule in problem.session.ruleset.wishes])
        return _Found(kind, bands, leaves, alternative.rules, estimate, weight, insisting)

    def best(self, alternatives: Iterable[Alternative]) -> list[_Found]:
        """The loops among them, cheapest first. Of those that differ only by a common shift, one is kept."""
        distinct: dict[object, _Found] = {}
        for alternative in sorted(alternatives, key=lambda alternative: not alternative.wish.insists):
            if alternative.term[0] == "Loop" and (body := self._admitted(alternative)):
                found = self._price(alternative, body)
                key = (found.kind, *[band.time - found.bands[0].offset for band in found.bands])
                known = distinct.setdefault(key, found)
                if more := tuple([rule for rule in found.insisting if rule not in known.insisting]):
                    distinct[key] = known._replace(rules=known.rules + more, insisting=known.insisting + more)
        return sorted(distinct.values(), key=lambda found: found.estimate * found.weight)

    def promising(self, ranked: Sequence[_Found]) -> list[_Found]:
        """Those that are worth keeping. If rules insist on some, only those that meet the most wishes are."""
        session, op = self._level.problem.session, self.ops[0]
        wishes = session.ruleset.wishes
        best = max(
            ranked, key=lambda f: sorted((wishes.get(r, 0) for r in f.insisting), reverse=True), default=None
        )
        kept = [found for found in ranked if best and set(found.insisting) == set(best.insisting)]
        settled = len(kept) > 1 and len(kept[0].bands) > FEW_STATEMENTS
        hopeless = settled and kept[1].estimate > kept[0].estimate * FAR_DEARER
        kept = kept[: MOST_LOOPS if self._level.problem.thorough else 1 if hopeless else 2]
        for found in ranked if session.by_name else ():
            if found in kept:
                session.grant(found, op)
            elif kept[0].insisting:
                session.refuse(found, op, f"rule `{kept[0].insisting[0]}` insists on another loop")
            else:
                session.outbid(found, op, found.estimate * found.weight, kept[0].estimate * kept[0].weight)
        return kept


def _candidate(found: _Found, statements: Sequence[Statement], inherited: tuple[str, ...]) -> Candidate:
    bands = dict(zip(statements, found.bands, strict=True))
    return Candidate(found.kind, bands, inherited + found.rules, found.estimate, found.weight)


def _distribution(level: Level, query: UnitQuery, alternatives: Iterable[Alternative]) -> Alternative | None:
    session, body = level.problem.session, query.body(THE_LOOP)
    found = next((a for a in alternatives if a.term == ("Distribute", THE_LOOP) and not a.forbidden_by), None)
    if found and body and found.wish is not Wish.UNION:
        whole = "it has one statement" if len(body.bands) == 1 else "its statements all depend on each other"
        if why := whole if body.parts() < 2 else pinning(body, "distribute"):
            session.refuse(found, query.ops[0], why, void=len(body.bands) == 1)
            return None
    return found


def _orientations(level: Level, unit: Group) -> tuple[list[_Found], Alternative | None]:
    """The loops that could lead a unit, and its distribution if a rule allows that."""
    remaining = {s: remaining_axes(s, level.outer[s]) for s in unit.statements}
    axes = [[s.axes[k] for k in own] for s, own in remaining.items()]
    shared = max(min(common_prefix(axes[0], other) for other in axes), 1)
    leaves = [{s: Band.along(own[k]) for s, own in remaining.items()} for k in range(shared)]
    kinds = [max((own[k].header.kind for own in axes), key=KINDS.index) for k in range(shared)]
    root = ("Loop", kinds[0], THE_LOOP)
    seed = "".join(text(("inner-axis", THE_LOOP, ("Leaf", 0, k), kinds[k])) for k in range(1, shared))
    query = UnitQuery(level, [unit], [leaves], ())
    saturation = level.problem.session.saturate("Loop", root, seed, query.facts, query.ops)
    others = [a for a in saturation.alternatives if a.term != root or a.wish.insists]
    ranked = query.best([Alternative(root, ()), *others])
    kept = query.promising(ranked)
    if not any(found.insisting for found in kept):
        kept += [found for found in ranked[len(kept) :] if not found.rules]  # the input's stays
    return kept, _distribution(level, query, others)


def orient(level: Level, unit: Group, inherited: tuple[str, ...] = ()) -> Alternative | None:
    """Give a unit the loops that could lead it. Returns its distribution, if a rule allows that."""
    session, key = level.problem.session, ("orient", level.signature(unit.statements, unit.edges))
    with session.ledger.recording() as rulings:
        loops, distribution = session.remembered(key, lambda: _orientations(level, unit))
    unit.loops = [_candidate(found, unit.statements, inherited) for found in loops]
    unit.refusals = standing(rulings)
    return distribution


def sequence(level: Level, row: Sequence[Group], crossing: Sequence[Dependence]) -> UnitQuery:
    return UnitQuery(level, row, [[loop.bands for loop in unit.loops] for unit in row], crossing)


def saturate_sequence(
    level: Level, row: Sequence[Group], query: UnitQuery, *, probe: bool = False
) -> Saturation:
    seed = [
        union(("Unit", u), ("Loop", loop.kind, ("Leaf", u, k)))
        for u, unit in enumerate(row)
        for k, loop in enumerate(unit.loops)
    ]
    stage, root = "Seq", _PAIR
    if len(row) == 3:
        stage, root = "Triple", ("Seq", _PAIR, ("Unit", 2))
        seed.append(union(root, ("Seq", ("Unit", 0), ("Seq", ("Unit", 1), ("Unit", 2)))))
    return level.problem.session.saturate(stage, root, "".join(seed), query.facts, query.ops, probe=probe)


def fuse(level: Level, row: Sequence[Group], crossing: Sequence[Dependence]) -> Group | None:
    """Two or three as one group, if the rules find a loop that runs them all."""
    query = sequence(level, row, crossing)
    group, owner = query.group, {s: u for u, unit in enumerate(row) for s in unit.statements}
    loops = tuple([tuple([(c.kind, *c.bands.values()) for c in unit.loops]) for unit in row])
    key = (level.signature(group.statements, group.edges), tuple([owner[s] for s in group.statements]), loops)
    answer = level.problem.session.remembered(
        key, lambda: query.promising(query.best(saturate_sequence(level, row, query).alternatives))
    )
    if answer and answer[0].insisting:
        group.halves = ()
    elif len(group.origins) < sum(len(unit.origins) for unit in row):
        return None
    for found in answer:
        inherited = tuple([rule for unit, k in found.leaves for rule in row[unit].loops[k].rules])
        group.loops.append(_candidate(found, group.statements, inherited))
    return group if group.loops else None
