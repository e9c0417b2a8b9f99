"""Putting finished loops to the rules, and the forms that they offer to the checker."""

from __future__ import annotations

import math
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from eggfuse.analysis.dependences import Dependence
from eggfuse.analysis.parallelism import dimensions
from eggfuse.check.attributes import AttributeCheck
from eggfuse.check.instances import check_instances
from eggfuse.check.order import check_dependences
from eggfuse.check.violation import Violation
from eggfuse.model.schedule import Chain, Loop, Node, Paths, chains, loops_in, path_of
from eggfuse.model.statement import PARALLEL, Statement
from eggfuse.ruleset.signature import Wish
from eggfuse.search.bodies import Meaningless
from eggfuse.search.built import BuiltFacts
from eggfuse.search.forms import Forms, apply_forms
from eggfuse.search.session import Level
from eggfuse.search.terms import Alternative, Term

LONGEST_LINEAGE = 4  # rules that may reshape a loop one after the other
MOST_WISHES = 64  # that are tried on one nest
MOST_NEW_LOOPS = 96  # that forms may add to it
MOST_COPIES = 1024  # of one statement


def copies(nodes: Sequence[Node]) -> int:
    """The most that unrolled strips make of a statement."""
    return max(
        math.prod(loop.bands[statement].radix or 1 for loop in chain if loop.unrolled)
        for statement, chain in chains(nodes)
    )


@dataclass
class Site:
    """Where a nest stands: its statements, the dependences among them, and the loops around it."""

    level: Level
    edges: Sequence[Dependence]
    statements: Collection[Statement]
    around: Chain = ()

    @cached_property
    def outer(self) -> Paths:
        return {statement: path_of(statement, self.around) for statement in self.statements}

    def inside(self, loop: Loop, child: Loop) -> Site:
        level = replace(self.level, caches=self.level.problem.objective.caches(loop.enter(self.outer)))
        edges = [edge for edge in self.edges if edge.source in child.bands and edge.sink in child.bands]
        return Site(level, edges, child.bands.keys(), (*self.around, loop))

    def signature(self, loop: Loop) -> Hashable:
        """Equal for loops that differ only in names, here or at another site, and so take the same forms."""
        statements = list(loop.bands)
        numbers = {statement: k for k, statement in enumerate(statements)}

        def tree(node: Node) -> Hashable:
            if isinstance(node, Statement):
                return numbers[node]
            return node.style, node.marked, node.lineage, *node.bands.values(), *map(tree, node.body)

        around = [(outer.style, *map(outer.bands.get, statements)) for outer in self.around]
        return replace(self.level, outer=self.outer).signature(statements, self.edges), tree(loop), *around

    def is_built_in(self, form: Alternative) -> bool:
        return self.level.problem.session.are_built_in(form.rules)

    def is_users(self, loop: Loop) -> bool:
        """Whether a user's rule has given it its form."""
        return not self.level.problem.session.are_built_in(loop.lineage)

    def facts(
        self, nodes: Sequence[Node], loop: Loop, paths: Paths, *, nested_anew: bool = False
    ) -> BuiltFacts:
        """About one loop of `nodes`."""

        def is_legal(form: Term) -> bool:
            return not isinstance(self._formed(nodes, loop, Alternative(form, ())), str)

        return BuiltFacts(self.level, loop, paths, self.edges, nested_anew=nested_anew, is_legal=is_legal)

    def offered(
        self, nodes: Sequence[Node], loop: Loop, paths: Paths, *, nested_anew: bool = False
    ) -> list[Alternative]:
        """No rule sees a loop that it has made. Built-in ones leave alone what strips or users have made."""
        session = self.level.problem.session
        whole = not loop.unrolled and all(band.whole for band in loop.bands.values())
        is_open = nested_anew or (whole and not self.is_users(loop))
        if len(loop.lineage) >= LONGEST_LINEAGE or not (is_open or session.has_users("Built")):
            return []
        facts = self.facts(nodes, loop, paths, nested_anew=nested_anew)
        return [
            form
            for form in session.forms(loop.kind, facts)
            if form.term[0] not in ("Forward", "Promote")
            if (is_open if self.is_built_in(form) else loop.lineage.isdisjoint(form.rules))
        ]

    def apply(self, nodes: Sequence[Node], forms: Forms) -> list[Node]:
        """Raises `Meaningless`."""
        return [
            formed
            for node in nodes
            for formed in (
                apply_forms(node, self.outer, self._parameter, forms) if isinstance(node, Loop) else [node]
            )
        ]

    def _parameter(self, name: str) -> str | None:
        return self.level.problem.program.parameter_for(name, self.statements)

    def objection(self, nodes: Sequence[Node]) -> str | None:
        """What the checker would say against them. It completes "the schedule ..."."""
        policies = self.level.problem.session.policies
        room = MOST_NEW_LOOPS + sum(len(statement.axes) for statement in self.statements)
        if copies(nodes) > MOST_COPIES or len(list(loops_in(nodes))) > room:
            return "makes too much code"
        try:
            check_instances(self.statements, nodes, self.around)
            check_dependences(self.edges, nodes, policies, self.around)
            AttributeCheck(nodes, policies, self.around)
        except Violation as violation:
            return violation.message
        return None

    def _formed(self, nodes: Sequence[Node], loop: Loop, form: Alternative) -> list[Node] | str:
        """With one loop in this form, or else what is wrong with it."""
        try:
            formed = self.apply(nodes, {loop: [form]})
        except Meaningless as reason:
            return str(reason)
        return self.objection(formed) or formed

    def attempt(self, nodes: Sequence[Node], loop: Loop, form: Alternative) -> list[Node] | None:
        """With one loop in this form, if that is legal. If not, a rule that claimed so is retired."""
        session, formed = self.level.problem.session, self._formed(nodes, loop, form)
        if not isinstance(formed, str):
            return formed
        if form.wish is Wish.UNION and (rule := session.culprit(form.rules)):
            session.retire(rule, "unsound", f"offers a form that {formed}")
        else:
            session.refuse(form, loop.axes()[0].op, f"it {formed}")
        return None


def granted(site: Site, nest: Loop) -> Sequence[Node] | None:
    """The nest with every legal form that a rule prefers or requires, outer loops first. None if it has none.

    The loops that one wish makes are offered to the other rules.
    """
    session = site.level.problem.session
    if not session.has_users("Built"):
        return None
    nodes: Sequence[Node] = [nest]
    tried: set[object] = set()

    def untried() -> Iterator[tuple[Loop, Alternative]]:
        for loop, paths in loops_in(nodes, site.outer):
            wishes = [form for form in site.offered(nodes, loop, paths) if form.wish.insists]
            for form in sorted(wishes, key=lambda form: -form.wish):
                if (case := (form, *paths.items())) not in tried:
                    tried.add(case)
                    yield loop, form

    wishes = untried()
    while len(tried) < MOST_WISHES + len(nest.bands) and (wish := next(wishes, None)):
        loop, form = wish
        if formed := site.attempt(nodes, loop, form):
            session.grant(form, loop.axes()[0].op)
            nodes, wishes = formed, untried()
    return None if nodes == [nest] else nodes


def _nested_anew(nest: Loop) -> list[Loop]:
    """The parallel ops inside more others than the input has around some statement."""
    found: dict[Loop, None] = {}
    for statement, chain in chains([nest]):
        given = len({axis.op for axis in statement.axes if axis.header.kind in PARALLEL})
        starts = [b for a, b in zip((None, *chain), chain, strict=False) if not (a and a.merged)]
        for loop in [loop for loop in starts if loop.parallel][max(given, 1) :]:
            found.update(dict.fromkeys(dimensions(loop)))
    return list(found)


def finished(level: Level, nest: Loop) -> Loop:
    """Whether a parallel loop ends up inside another is known only once every loop has its form."""
    nested = [loop for loop in _nested_anew(nest) if not (loop.marked or loop.annotations)]
    if not nested:
        return nest
    site = Site(level, list(level.problem.dependences.among(nest.bands)), nest.bands.keys())
    paths = dict(loops_in([nest]))
    forms = {}
    for loop in nested:
        anyway = site.offered([nest], loop, paths[loop])
        forms[loop] = [
            f for f in site.offered([nest], loop, paths[loop], nested_anew=True) if f not in anyway
        ][:1]
    (result,) = site.apply([nest], forms)
    assert isinstance(result, Loop)
    return result
