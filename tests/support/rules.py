"""What the tests of a rule assert: that it fires, or that one of its guards keeps it from firing."""

from collections import Counter
from unittest.mock import patch

from eggfuse import Source
from eggfuse.optimizer import run
from eggfuse.options import options_from
from eggfuse.ruleset.loader import load
from eggfuse.search.session import Session
from support.programs import assert_same, optimized

BUILT_IN = load().rules
FUSION = ["fuse-producer", "fuse-siblings", "fuse-parallel"]


def only(*names):
    """For `disabled_rules`: every rewriting rule but these."""
    return [name for name, rule in BUILT_IN.items() if rule.premises and name not in names]


def rule_file(text):
    return Source("user.egg", text)


# With it, a form that a rule offers for a finished loop is chosen whatever the cost model predicts.
DISCOUNT = rule_file('(rule ((Built k x)) ((penalty x -90)) :name "discount")')


def weakened(rule, guard, instead=""):
    """A copy of a built-in rule, named `unguarded`, with `instead` in place of one premise."""
    premises = list(map(str, BUILT_IN[rule].premises))
    premises[premises.index(guard)] = instead
    actions = map(str, BUILT_IN[rule].actions)
    return rule_file(f'(rule ({" ".join(premises)}) ({" ".join(actions)}) :name "unguarded")')


def _watched(program, *, probe=False, **settings):
    """The report of a run whose output is right, and the rules that put anything into an e-graph.

    With `probe`, the third result has the most premises of each rule that held at once.
    """
    matched, passed, saturate = set(), Counter(), Session.saturate

    def watch(*arguments, **keywords):
        saturation = saturate(*arguments, **keywords | ({"probe": True} if probe else {}))
        matched.update(rule for alternative in saturation.alternatives for rule in alternative.rules)
        for rule, count, _ in saturation.progress:
            passed[rule] = max(passed[rule], count)
        return saturation

    with patch.object(Session, "saturate", watch):
        # Finding reasons would also try the rules that are disabled.
        text, report = run(Source("<input>", program), options_from(settings), reasons=False)
    assert_same(program, text)
    return report, matched, passed


def assert_fires(rule, program, *, disabled_rules=(), **settings):
    """Returns the output with the rule, and the output without it."""
    text, report = optimized(program, disabled_rules=disabled_rules, **settings)
    assert rule in report.rules, text
    other, report = optimized(program, disabled_rules=[*disabled_rules, rule], **settings)
    assert rule not in report.rules
    assert other != text
    return text, other


def assert_refuses(rule, guard, program, *, instead="", rules=(), disabled_rules=(), **settings):
    """The rule does not match, and without `guard` it would. Returns the report of that second run.

    A guard that binds a variable cannot just go, and `instead` is a premise that binds it blindly.
    """
    report, matched, _ = _watched(program, rules=rules, disabled_rules=disabled_rules, **settings)
    assert rule not in matched
    assert not report.warnings
    rules, disabled_rules = [*rules, weakened(rule, guard, instead)], [*disabled_rules, rule]
    report, matched, _ = _watched(program, rules=rules, disabled_rules=disabled_rules, **settings)
    assert "unguarded" in matched, "something other than this guard keeps the rule from matching"
    return report


def assert_protects(rule, guard, program, *, rules=(), **settings):
    """Also, without `guard` the rule is wrong: the checker stops it, names it, and the output is right."""
    report = assert_refuses(rule, guard, program, rules=[*rules, DISCOUNT], **settings)
    assert [(warning.cause, warning.rules) for warning in report.warnings] == [("unsound", ("unguarded",))]
    assert "`unguarded`" in report.warnings[0].message
    assert "unguarded" not in report.rules


def assert_unused(rule, guard, program, **settings):
    """The premises before `guard` hold somewhere, and it never does. For a guard that binds a variable."""
    report, matched, passed = _watched(program, probe=True, **settings)
    assert rule not in matched
    assert not report.warnings
    assert [str(premise) for premise in BUILT_IN[rule].premises[passed[rule] :]][:1] == [guard]
