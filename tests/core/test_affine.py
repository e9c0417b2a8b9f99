"""Expressions in normal form have the values of the arithmetic that built them."""

import itertools
import operator

from hypothesis import given
from hypothesis import strategies as st

from eggfuse.model.affine import ZERO, constant, tightened, variable
from support.values import value_of

NAMES = ("i0", "i1", "p0")
small, positive = st.integers(-9, 9), st.integers(1, 6)
points = st.fixed_dictionaries(dict.fromkeys(NAMES, st.integers(-30, 30)))
boxes = st.fixed_dictionaries(
    dict.fromkeys(NAMES, st.builds(lambda low, n: (low, low + n), small, st.integers(0, 3)))
)
trees = st.recursive(
    st.sampled_from(NAMES),
    lambda inner: (
        st.tuples(st.sampled_from([operator.add, operator.sub]), inner, inner | small)
        | st.tuples(st.just(operator.mul), inner, small)
        | st.tuples(st.sampled_from([operator.floordiv, operator.mod]), inner, positive)
    ),
    max_leaves=5,
)


def evaluate(tree, values):
    """On integers, or on expressions."""
    if isinstance(tree, tuple):
        return tree[0](evaluate(tree[1], values), evaluate(tree[2], values))
    return values.get(tree, tree)


def normal(tree):
    return evaluate(tree, {name: variable(name) for name in NAMES})


def points_in(box):
    spans = (range(low, high + 1) for low, high in box.values())
    return [dict(zip(box, values, strict=True)) for values in itertools.product(*spans)]


expressions = trees.map(normal)


@given(trees, points)
def test_the_normal_form_has_the_value_of_its_arithmetic(tree, point):
    assert value_of(normal(tree), point) == evaluate(tree, point)


@given(expressions, expressions, positive)
def test_equal_spellings_compare_equal(a, b, k):
    assert a + b == b + a
    assert a - a == ZERO
    assert (a + b) * k == a * k + b * k
    assert a * k // k == a


@given(expressions, positive, points)
def test_ceildiv_rounds_up(e, k, point):
    assert value_of(e.ceildiv(k), point) == -(-value_of(e, point) // k)


@given(expressions, expressions, points)
def test_substitution_is_composition(outer, inner, point):
    assert value_of(outer.substitute({"i0": inner}), point) == value_of(
        outer, point | {"i0": value_of(inner, point)}
    )


@given(expressions, points)
def test_only_its_variables_matter(e, point):
    assert e.substitute({name: constant(point[name]) for name in e.variables()}) == constant(
        value_of(e, point)
    )


@given(expressions, boxes)
def test_an_interval_holds_every_value_and_simplifying_keeps_it(e, box):
    (low, high), simple = e.interval(box), e.simplified(box)
    for point in points_in(box):
        assert low <= value_of(e, point) == value_of(simple, point) <= high


@given(expressions, positive, small, points)
def test_a_tightened_constraint_holds_at_the_same_points(e, k, offset, point):
    constraint = e * k + offset
    assert (value_of(tightened(constraint), point) >= 0) == (value_of(constraint, point) >= 0)
