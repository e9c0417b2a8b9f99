"""What `explain` says about the user's rules, and the facts that it lists."""

import re

import pytest

from eggfuse import Source, explain, optimize
from support.programs import kernel

ROWS = kernel("affine.for i in 0..80, j in 0..80: y[i, j] = x[i, j] * 2")
SWEEP = kernel("affine.for i in 1..80, j in 0..79: y[i, j] = y[i - 1, j + 1] * 2")
SCRATCH = kernel("affine.for i in 0..8: t[i] = x[i] * 2\naffine.for i in 0..8: y[i] = t[7 - i]")
SWAP = '((= n (Loop k x)) (index x "%i")) (({} n (Loop k (Index x "%j"))))'
J = '(Index x "%j")'
INNER = "((= n (Built k x)) (innermost x) {})"


@pytest.mark.parametrize(
    ("program", "rule", "summary", "note"),
    [
        (ROWS, SWAP.format("prefer"), "is applied in 1 place", "it is applied here"),
        (
            ROWS,
            SWAP.format("offer").replace(J, f"(Scale {J} -1)"),
            "applied nowhere",
            r"legal here, but .* cost \d+% of",
        ),
        (
            SWEEP,
            SWAP.format("prefer"),
            "applied nowhere",
            "not legal here: it would reverse a dependence on %y",
        ),
        (
            ROWS,
            INNER.format("(> (trips x) 99)") + "((prefer n (Unroll x)))",
            r"past \(> \(trips x\) 99\)",
            "stops here",
        ),
        (
            ROWS,
            INNER.format("") + "((offer n (Jam x 7)))",
            "applied nowhere",
            r"legal here, but .* cost \d+% of",
        ),
        (
            SWEEP,
            '((= n (Built k x)) (outermost x)) ((prefer n (Mark "parallel" x)))',
            "nowhere",
            "not legal here",
        ),
        (
            SCRATCH,
            '((= s (Stored b)) (named b "%u")) ((prefer s (Recompute b)))',
            "matches nowhere",
            r'\(named b "%u"\)',
        ),
        (
            SCRATCH,
            '((= s (Stored b)) (named b "%t")) ((prefer s (Recompute b)))',
            "is applied in 1",
            "applied here",
        ),
        (
            SCRATCH,
            "((= v (Always r)) (may-overlap r)) ((offer v (IfDistinct r)))",
            "matches nowhere",
            "may-overlap",
        ),
        (
            SCRATCH,
            "((Seq (Loop _ x) (Loop _ y))) ((forbid (Join x y)))",
            "matches in 1 place$",
            "it matches here",
        ),
    ],
)
def test_a_rule_is_accounted_for_in_every_stage(program, rule, summary, note):
    report = explain(program, rules=[Source("my.egg", f'\n(rule {rule} :name "r")')])
    (account,) = report.accounts
    assert (account.place, account.rules) == (("my.egg", 2, 1), ("r",))
    assert re.search(summary, account.message), str(report)
    assert any(re.search(note, own.message) for own in account.notes), str(report)
    assert account.message in str(report)


def test_every_listed_fact_is_a_premise_that_holds():
    report = explain(SCRATCH, facts=True, disabled_rules=["recompute"])
    subjects = [remark.message.partition(": ") for remark in report.facts]
    (pair,) = [rows for about, _, rows in subjects if "this loop y" in about]
    first = next(rows for about, _, rows in subjects if "loop x over" in about)
    buffer = next(rows for about, _, rows in subjects if about.endswith("%t"))
    assert (
        '(passes x y (Array "%t"))' in pair and "(= (trips x) 8)" in first and "(pure-producer b)" in buffer
    )
    rule = f'(rule ((Seq (Loop _ x) (Loop _ y)) {pair}) ((forbid x)) :name "r")'
    assert "matches in" in explain(SCRATCH, rules=[Source("my.egg", rule)]).accounts[0].message
    assert not optimize(SCRATCH).report.facts


def test_the_parts_of_a_distributed_loop_are_told_apart():
    program = kernel("affine.for i in 0..8: y[i] = x[i]; z[i] = a[i]")
    report = explain(
        program, rules=[Source("my.egg", "(rule ((= n (Loop k x))) ((prefer n (Distribute x))))")]
    )
    lines = [program.splitlines()[note.place.line - 1] for r in report.remarks for note in r.notes]
    assert [re.search(r"store.*(%\w)\[", line)[1] for line in lines] == ["%y", "%z"]
