"""Putting each finished nest to the rules that place parallel loops, for threads or for a GPU."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import cached_property, reduce
from typing import NamedTuple

from eggfuse.analysis.parallelism import cross_sections, is_free, may_change_threads, summed_totals
from eggfuse.cost import sizes
from eggfuse.cost.threads import EVEN, OnThreads
from eggfuse.frontend.ir import ancestors
from eggfuse.model.schedule import Loop, Node, Paths, loops_in
from eggfuse.model.statement import PARALLEL, parallel_kind
from eggfuse.search.bodies import Meaningless
from eggfuse.search.built import BuiltFacts, numbered_loops
from eggfuse.search.forms import Forms, apply_forms
from eggfuse.search.session import Level
from eggfuse.search.shaping import Site
from eggfuse.search.terms import Alternative, Term, subterms, weight_of

PLACING = frozenset({"idle-threads", "grain", "on-gpu"})  # the rules that ask for one of these run here
GUESSED_CHUNKS = 4  # for each thread, of an inner loop whose length is known only at run time
PER_TERM = 0.001  # on the time of a form, so that the plainest wins among its equals


class _ThreadFacts(BuiltFacts):
    """About a loop of a nest that has its form. Each public method answers the fact of its name."""

    cycles = math.inf  # for one run of it on one thread

    @cached_property
    def _is_open(self) -> bool:
        """Whether it may become parallel, as far as ops and kinds go."""
        if self._loop.unrolled or self._loop.vector or not all(map(may_change_threads, self.bands)):
            return False
        return not any(loop.parallel for loop, _ in loops_in([self._loop]))

    def idle_threads(self) -> int | None:
        target = self.level.problem.target
        return target.threads if self._is_open and not target.gpu else None

    def grain(self) -> int | None:
        if not self.idle_threads() or self.trips() is not None:
            return None
        return math.ceil(self.level.problem.target.region * self.expected_trips() / self.cycles) + 1

    def one_piece(self) -> bool:
        return not self._loop.peeled

    def only_sums(self) -> bool:
        named = self.level.problem.target.vectors
        return (
            named and self.outermost() and not self.race_free() and summed_totals(self.edges, self.paths) > 0
        )

    def on_gpu(self) -> bool:
        return self._is_open and self.level.problem.target.gpu

    def scratch_free(self) -> bool:
        program, body = self.level.problem.program, self._loop.body
        shared = (b for s in self.bands for b in s.buffers if b in program.temporaries)
        own = (program.accessors[b] for b in shared if all(s in self.bands for s in program.accessors[b]))
        innermost = [loop.bands.keys() for loop, _ in loops_in([self._loop]) if not any(loops_in(loop.body))]
        return any(loops_in(body)) and all(any(set(users) <= found for found in innermost) for users in own)

    def across(self) -> Iterator[tuple[Term, int]]:
        time, names = self.level.problem.objective, {v: k for k, v in numbered_loops(self._root).items()}
        for loops, paths, span in cross_sections(self._loop, self.level.outer):
            pinned = any(axis.header.pinned for loop in loops for axis in loop.axes())
            if (
                isinstance(time, OnThreads)
                and time.is_wide(paths)
                and not pinned
                and is_free(self.edges, paths)
            ):
                body = reduce(lambda left, right: ("Join", left, right), [names[loop] for loop in loops])
                chunks = time.target.threads * (1 if span.trips() else GUESSED_CHUNKS)
                yield body, math.ceil((span.trips() or sizes.loop_trips(paths, time.target)) / chunks)

    def next_dimension(self) -> bool:
        child = self._child
        if (
            child is None
            or child.annotations
            or child.marked
            or parallel_kind(child.kind) != parallel_kind(self._loop.kind)
        ):
            return False
        facts = _ThreadFacts(self.level, child, child.enter(self.paths), self.edges)
        plain = facts._is_open and facts.any_kind() and not child.peeled
        return plain and self.rectangular() and facts.race_free()


class _Placed(NamedTuple):
    cycles: float
    forms: Forms


class _Placing:
    def __init__(self, level: Level, nest: Loop) -> None:
        problem = level.problem
        self._level, self._nest, self._target = level, nest, problem.target
        self._site = Site(level, list(problem.dependences.among(nest.bands)), nest.bands.keys())
        rules = problem.session.ruleset.rules.values()
        self._session = problem.session.fork(
            rule.name
            for rule in rules
            if "Built" in rule.stages and rule.wish is not None
            if PLACING.isdisjoint(rule.asks())
        )

    def _offered(self, loop: Loop, outer: Paths, cycles: float = math.inf) -> list[Alternative]:
        """A loop keeps the kind or the attributes that a user's rule gave it."""
        if loop.annotations or (loop.marked and self._site.is_users(loop)):
            return []

        def is_legal(form: Term) -> bool:
            return self._is_legal(loop, Alternative(form, ()))

        facts = _ThreadFacts(self._level, loop, loop.enter(outer), self._site.edges, is_legal=is_legal)
        facts.cycles = cycles
        return self._session.forms(loop.kind, facts)

    def _is_legal(self, loop: Loop, form: Alternative) -> bool:
        return self._site.attempt([self._nest], loop, form) is not None

    def _time(self, time: OnThreads, loop: Loop, outer: Paths, cycles: float, form: Alternative) -> float:
        try:
            nodes = apply_forms(loop, outer, lambda _: None, {loop: [form]})
        except Meaningless:
            return cycles
        own = sum(time.as_it_stands(n, outer, cycles / len(nodes)) for n in nodes if isinstance(n, Loop))
        plainness = 1 + PER_TERM * len(list(subterms(form.term)))
        return own * weight_of(form.penalty) * plainness

    def for_threads(self, time: OnThreads, loop: Loop, outer: Paths, cycles: float) -> _Placed:
        """One run of `loop` takes so many cycles on one thread. It, or loops inside it, become parallel."""
        best, target = _Placed(cycles, {}), self._target
        if loop.parallel or cycles < target.region:
            return best
        timed = [
            (self._time(time, loop, outer, cycles, form), form) for form in self._offered(loop, outer, cycles)
        ]
        for own, form in sorted(timed, key=lambda both: both[0]):
            if own < cycles * target.clear_gain and self._is_legal(loop, form):
                best = _Placed(own, {loop: [form]})
                break
        if best.cycles <= EVEN * (cycles / target.threads + target.region):
            return best
        paths, saved, forms = loop.enter(outer), 0.0, dict[Loop, Sequence[Alternative]]()
        for child, own in time.parts(loop, paths, cycles):
            inner = self.for_threads(time, child, paths, own)
            saved += (own - inner.cycles) * sizes.loop_trips(paths, target)
            forms.update(inner.forms)
        return _Placed(cycles - saved, forms) if cycles - saved < best.cycles * target.some_gain else best

    def for_gpu(self, loop: Loop, outer: Paths) -> Forms:
        """The dimensions of one kernel. A form that is `Merged` makes the next loop one too."""
        forms = sorted(self._offered(loop, outer), key=lambda form: form.term[0] != "Merged")
        if not forms:
            return {}
        child = loop.body[0]
        if forms[0].term[0] == "Merged" and isinstance(child, Loop):
            return {loop: forms[:1], **self.for_gpu(child, loop.enter(outer))}
        return {loop: forms[:1]}

    def placed(self) -> Sequence[Node]:
        time, nest, site = self._level.problem.objective, self._nest, self._site
        if isinstance(time, OnThreads):
            forms = self.for_threads(time, nest, {}, time.on_one_thread(nest, self._level.caches)).forms
        else:
            forms = self.for_gpu(nest, {})
        if not forms:
            return [nest]
        nodes = site.apply([nest], forms)
        return [nest] if site.objection(nodes) else nodes


def with_threads(level: Level, nest: Loop) -> Sequence[Node]:
    """An outermost loop with the parallel loops that the target is to run."""
    problem = level.problem
    if not (problem.target.gpu or isinstance(problem.objective, OnThreads)) or problem.program.device:
        return [nest]
    if any(op.name in PARALLEL for op in ancestors(problem.program.ops[0])):
        return [nest]
    return _Placing(level, nest).placed()
