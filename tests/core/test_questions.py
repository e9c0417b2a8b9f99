"""A fact is worked out only if the premises before it hold."""

from eggfuse import Source
from eggfuse.optimizer import prepare
from eggfuse.options import options_from
from support.rules import only

RULE = "(rule ((= n (Built k x)) (= t (trips x)) (<= t 8) (independent x)) ((offer n (Unroll x))))"


class Facts:
    def __init__(self, trips):
        self.trips, self.asked = lambda: trips, False

    def independent(self):
        self.asked = True
        return True


def test_a_fact_behind_a_false_premise_is_never_computed():
    session = prepare(options_from({"rules": [Source("my.egg", RULE)], "disabled_rules": only()}))
    for trips, holds in ((8, True), (9, False), (None, False)):
        facts = Facts(trips)
        assert (bool(session.forms("scf.for", facts)), facts.asked) == (holds, holds)
