"""What rules make of a subject, as the stages receive it."""

import pytest

from eggfuse import Source
from eggfuse.optimizer import prepare
from eggfuse.options import options_from
from eggfuse.ruleset.signature import Wish
from eggfuse.search.terms import THE_LOOP


class Facts:
    """A loop of 8 iterations with `math.exp` in it. Scaled, it has as many as the factor says."""

    def __init__(self, count=8):
        self.trips = lambda: count

    def has_op(self):
        return [("math.exp",)]

    def hot(self):
        return False

    def about(self, subject):
        return Facts(subject[0][2]) if subject[0][0] == "Scale" else None


def forms(text):
    return prepare(options_from({"rules": [Source("my.egg", text)]})).forms("scf.for", Facts())


def test_definitions_nest_and_arrive_written_out():
    (found,) = forms(
        '(define (Late x n) (Shift x (* n 2))) (define (Own x n) (For "serial" (Late x n) (Inside x)))'
        '(rule ((= n (Built k x))) ((prefer n (Only (Not (All)) (Own x 3))) (penalty x 5)) :name "r")'
    )
    loop = ("For", "serial", ("Shift", THE_LOOP, 6), ("Inside", THE_LOOP))
    assert found == (("Only", ("Not", ("All",)), loop), ("r",), 5, "", Wish.PREFER)


def test_a_definition_is_a_pattern_too_and_each_rule_answers_for_its_own_form():
    found = forms(
        '(define (Own x n) (For "serial" (Shift x n) (Inside x)))'
        '(rewrite (Built k x) (Own x 1) :name "a")'
        '(rule ((= n (Own x d)) (< d 2)) ((offer n (Own x (+ d 1)))) :name "b")'
    )
    assert [(a.term[2][2], a.rules, a.wish) for a in found] == [(1, ("a",), 0), (2, ("b",), 1)]


@pytest.mark.parametrize(
    ("premises", "holds"),
    [
        ("(not (hot x))", True),
        ('(not (has-op x "math.exp"))', False),
        ('(not (has-op x "math.log"))', True),
        ("(not (has-op x _))", False),
        ("(not (not (hot x)))", False),
        ("(not (and (has-op x _) (> (trips x) 8)))", True),
        ("(not (independent x))", False),  # nothing is known about that
        ("(or (hot x) (= (trips x) 8))", True),
        ("(or (hot x) (= (trips x) 9))", False),
        ("(or (hot x) (not (or (hot x) (< (trips x) 8))))", True),
        ("(or (= t 3) (= t (trips x))) (> t 5)", True),
        ("(= (trips (Scale x 3)) 3)", True),
        ("(not (= (trips (Scale x 3)) 3))", False),
        ("(not (= (trips (Scale x 3)) 4))", True),
        ("(longer x 7) (longer (Scale x 3) 2)", True),
        ("(not (longer x 8))", True),
        ("(cold x)", True),
        ("(not (cold x))", False),
    ],
)
def test_premises_combine(premises, holds):
    found = forms(
        "(define (longer b n) (and (= t (trips b)) (> t n)))"
        "(relation cold (Body)) (rule ((Built _ x) (not (hot x))) ((cold x)))"
        f"(rule ((= n (Built k x)) {premises}) ((offer n (Inside x))))"
    )
    assert bool(found) == holds


@pytest.mark.parametrize("name", ["hot", "trips", "prefer", "not", "define", "Inside"])
def test_a_name_of_the_users_hides_the_built_in_one(name):
    found = forms(
        f"(relation {name} (Body)) (rule ((Built _ x)) (({name} x))) (let All 2)"
        f'(rule ((= n (Built k x)) ({name} x)) ((union n (Jam x All))) :name "r")'
    )
    assert [alternative.rules for alternative in found] == [("r",)]
