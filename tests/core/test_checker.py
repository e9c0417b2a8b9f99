"""Whatever plan the checker is handed, a wrong program does not get past it.

The tests of each rule show that it also stops rules whose guards were removed.
"""

from dataclasses import replace
from random import Random
from unittest.mock import patch

import pytest

from eggfuse import optimize, region
from eggfuse.execution.generate import generate
from eggfuse.model.affine import constant
from eggfuse.model.band import Band
from eggfuse.model.schedule import Loop, layout, loops_in, statements_of
from eggfuse.search.completion import complete
from support.pipelines import EXAMPLES, pipeline
from support.programs import assert_same, kernel
from support.rules import rule_file


def in_one_loop(change):
    """A mutation of plans, from one of loops."""

    def mutate(plan, random):
        victim, _ = random.choice(list(loops_in(plan.nodes)))

        def rebuilt(node):
            if node is victim:
                return change(node, random)
            return replace(node, body=tuple(map(rebuilt, node.body))) if isinstance(node, Loop) else node

        return replace(plan, nodes=tuple(map(rebuilt, plan.nodes)))

    mutate.__name__ = change.__name__
    return mutate


@in_one_loop
def shift_a_band(loop, random):
    statement, band = random.choice(list(loop.bands.items()))
    moved = Band(band.time + random.choice([-2, -1, 1, 2]))
    return replace(loop, bands={**loop.bands, statement: moved})


@in_one_loop
def reverse_a_loop(loop, random):
    bands = {s: Band(-band.time) for s, band in loop.bands.items()}
    return replace(loop, bands=bands)


@in_one_loop
def swap_two_bands(loop, random):
    """Of one statement, between a loop and the next one around it."""
    k, child = random.choice(list(enumerate(loop.body)))
    if not isinstance(child, Loop):
        return loop
    statement = random.choice(list(child.bands))
    child, bands = (
        replace(child, bands={**child.bands, statement: loop.bands[statement]}),
        {**loop.bands, statement: child.bands[statement]},
    )
    return replace(loop, bands=bands, body=(*loop.body[:k], child, *loop.body[k + 1 :]))


@in_one_loop
def drop_a_statement(loop, random):
    return replace(loop, body=loop.body[1:] or loop.body)


@in_one_loop
def repeat_a_statement(loop, random):
    return replace(loop, body=(*loop.body, random.choice(loop.body)))


@in_one_loop
def reorder_a_body(loop, random):
    return replace(loop, body=tuple(random.sample(loop.body, len(loop.body))))


@in_one_loop
def make_a_loop_parallel(loop, random):
    return replace(loop, kind="affine.parallel" if loop.kind.startswith("affine.") else "scf.parallel")


def neighbours(plan, random):
    """The plan's nodes, cut around two loops that follow each other."""
    nodes = plan.nodes
    places = [k for k in range(len(nodes) - 1) if all(isinstance(node, Loop) for node in nodes[k : k + 2])]
    k = random.choice(places) if places else len(nodes)
    return nodes[:k], nodes[k : k + 2], nodes[k + 2 :]


def swap_two_nests(plan, random):
    before, pair, after = neighbours(plan, random)
    return replace(plan, nodes=before + pair[::-1] + after)


def join_two_nests(plan, random):
    before, pair, after = neighbours(plan, random)
    bands = {statement: band for loop in pair for statement, band in loop.bands.items()}
    body = tuple(node for loop in pair for node in loop.body)
    return replace(plan, nodes=(*before, *(Loop(loop.kind, bands, body) for loop in pair[:1]), *after))


def shrink_a_fold(plan, random):
    if not plan.folds:
        return plan
    buffer, fold = random.choice(list(plan.folds.items()))
    extents = tuple(e if e == constant(1) or random.random() < 0.3 else e - 1 for e in fold.extents)
    return replace(plan, folds={**plan.folds, buffer: fold._replace(extents=extents)})


def deepen_a_fold(plan, random):
    return replace(plan, folds={buffer: f._replace(depth=f.depth + 1) for buffer, f in plan.folds.items()})


def sabotaged(program, mutate, random):
    """The result when the first plan with loops is mutated on its way to the checker."""
    pending = [mutate]

    def complete_badly(base, proposal):
        plan = complete(base, proposal)
        if not pending or not any(loops_in(plan.nodes)):
            return plan
        mutant = pending.pop()(plan, random)
        kept = set(map(layout, plan.nodes))
        changed = {s.top for node in mutant.nodes if layout(node) not in kept for s in statements_of(node)}
        return replace(mutant, untouched=plan.untouched - changed)

    with patch.object(region, "complete", complete_badly):
        return optimize(program, disabled_rules=["recompute"])


def small(random):
    return generate(random, 3, plain=random.random() < 0.4)


@pytest.mark.parametrize(
    ("mutate", "make"),
    [
        (shift_a_band, small),
        (reverse_a_loop, small),
        (swap_two_bands, pipeline),
        (drop_a_statement, small),
        (repeat_a_statement, small),
        (reorder_a_body, small),
        (make_a_loop_parallel, small),
        (swap_two_nests, small),
        (join_two_nests, small),
        (shrink_a_fold, pipeline),
        (deepen_a_fold, pipeline),
    ],
)
def test_a_mutated_plan_is_rejected_or_computes_the_same(mutate, make):
    rejected = 0
    for seed in range(max(EXAMPLES // 2, 12)):
        random = Random(f"{mutate.__name__} {seed}")
        program = make(random)
        text, report = sabotaged(program, mutate, random)
        assert_same(program, text)
        rejected += bool(report.warnings)
    assert rejected


def assert_stopped(rule, complaint, program, **settings):
    text, report = optimize(program, **settings)
    [warning] = report.warnings
    assert (warning.cause, warning.rules) == ("unsound", (rule,))
    assert complaint in warning.message
    assert_same(program, text)


def test_a_window_that_is_one_slice_short_is_rejected():
    program = kernel("""
        affine.for i in 0..12: t[i] = x[i] * 2
        affine.for i in 2..12: y[i] = t[i - 2] + t[i]
    """)
    short = rule_file(
        '(rule ((= s (Stored b)) (= w (live-slices b))) ((union s (Window b (- w 1)))) :name "short")'
    )
    assert_stopped(
        "short", "below what is live", program, rules=[short], disabled_rules=["recompute", "slide-window"]
    )


def test_a_rule_that_loses_a_loop_is_rejected():
    program = kernel("""
        affine.for i in 0..8: a[i] = x[i] * 2
        affine.for i in 0..8: y[i] = a[7 - i]
    """)
    lossy = rule_file('(rule ((= s (Seq (Loop k x) (Loop k y)))) ((union s (Loop k x))) :name "lossy")')
    assert_stopped("lossy", "each instance once", program, rules=[lossy])
