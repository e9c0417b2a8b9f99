"""Every built-in rule has a test in which it fires, and each of its guards has one in which it does not."""

import ast
from functools import cache
from pathlib import Path

import pytest

from support.rules import BUILT_IN

REFUSALS = ("assert_refuses", "assert_protects", "assert_unused")


@cache
def calls(file):
    """The function and the literal arguments of each call in the tests for a rule file."""
    files = Path(__file__).parent.glob(f"test_{Path(file).stem}*.py")
    nodes = (node for tests in files for node in ast.walk(ast.parse(tests.read_text())))
    return [
        (node.func.id, *(a.value for a in node.args if isinstance(a, ast.Constant)))
        for node in nodes
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)
    ]


@pytest.mark.parametrize("name", BUILT_IN)
def test_the_rule_has_a_firing_test(name):
    assert ("assert_fires", name) in {call[:2] for call in calls(BUILT_IN[name].form.source.name)}


@pytest.mark.parametrize("name", [name for name, rule in BUILT_IN.items() if rule.premises])
def test_each_guard_has_a_refusal(name):
    _pattern, *guards = map(str, BUILT_IN[name].premises)
    tested = {
        call[2] for call in calls(BUILT_IN[name].form.source.name) if call[0] in REFUSALS and call[1] == name
    }
    assert [guard for guard in guards if guard not in tested] == []
