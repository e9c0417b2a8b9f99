"""A fault in the making of loop bounds and guards does not reach the output."""

from unittest.mock import patch

import pytest

from eggfuse import optimize
from eggfuse.emit import lower
from eggfuse.model.affine import variable
from eggfuse.model.bounds import Range
from eggfuse.model.scan import Guard, Pieces, Visit
from support.programs import kernel, optimized
from support.rules import only, rule_file

PROGRAM = kernel("""
    affine.for i in 0..n, j in 0..m: y[i, j] = x[i, j] * 2
    affine.for i in 0..n - 1, j in 0..m: z[i, j] = y[i + 1, j] + z[i, j]
""")
PEEL = rule_file('(rule ((= n (Built k x)) (nested x)) ((union n (Jam x 2)) (penalty x -90)) :name "pairs")')
SETTINGS = {"rules": [PEEL], "disabled_rules": only("fuse-producer", "shift")}


def with_ranges(scan, change):
    pieces = [p._replace(times=change(p.times)) if isinstance(p.times, Range) else p for p in scan.pieces]
    return scan._replace(pieces=tuple(pieces))


FAULTS = {
    "a short loop": (Pieces, lambda s: with_ranges(s, lambda r: r._replace(upper=(r.upper[0] - 2,)))),
    "an early start": (Pieces, lambda s: with_ranges(s, lambda r: r._replace(lower=(r.lower[0] - 1,)))),
    "a lost piece": (Pieces, lambda s: s._replace(pieces=s.pieces[:1])),
    "a repeated piece": (Pieces, lambda s: s._replace(pieces=s.pieces + s.pieces[-1:])),
    "pieces out of order": (Pieces, lambda s: s._replace(pieces=s.pieces[::-1])),
    "a body out of order": (
        Pieces,
        lambda s: s._replace(pieces=tuple(p._replace(body=p.body[::-1]) for p in s.pieces)),
    ),
    "a loose guard": (Guard, lambda s: s._replace(constraints=tuple(c + 1 for c in s.constraints))),
    "a wrong index": (Visit, lambda s: s._replace(counters={k: e + 1 for k, e in s.counters.items()})),
    "an unbound index": (Visit, lambda s: s._replace(counters=dict.fromkeys(s.counters, variable("t9")))),
}


def everywhere(scans, kind, fault):
    def rebuilt(scan):
        if isinstance(scan, Guard):
            scan = scan._replace(body=everywhere(scan.body, kind, fault))
        elif isinstance(scan, Pieces):
            pieces = (piece._replace(body=everywhere(piece.body, kind, fault)) for piece in scan.pieces)
            scan = scan._replace(pieces=tuple(pieces))
        return fault(scan) if isinstance(scan, kind) else scan

    return tuple(map(rebuilt, scans))


def test_the_program_has_guards_and_pieces():
    text, _ = optimized(PROGRAM, **SETTINGS)
    assert "affine.if" in text and "step 2" in text


@pytest.mark.parametrize("name", FAULTS)
def test_the_fault_is_caught(name):
    scan, printed = lower.scan, optimize(PROGRAM, **SETTINGS).text
    with patch.object(lower, "scan", lambda nodes: everywhere(scan(nodes), *FAULTS[name])):
        text, report = optimize(PROGRAM, **SETTINGS)
    assert text != printed
    assert any("is printed" in warning.message for warning in report.warnings)
