"""`tune`. Most tests put a stand-in for the clock, so that no result depends on a real timing."""

import re
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

import eggfuse
from eggfuse.commands.main import main
from eggfuse.execution.outcome import Fault
from eggfuse.execution.timing import Stopwatch
from eggfuse.options import options_from
from eggfuse.tuning import agenda, tuner
from eggfuse.tuning.results import RESUME
from eggfuse.tuning.versions import searched
from support.programs import kernel
from support.steps import time_loop
from support.tensors import ROWS

PROGRAM = kernel(
    "affine.for i in 0..8192: y[i] = x[i] * 2\naffine.for i in 0..4000: z[i] = sqrt(y[8191 - i])"
)
SETTINGS = {"target": "x86-64-v3"}
WORDS = ["tune", "a.mlir", "--target", "x86-64-v3", "--seconds", "inf", "-o", "a.egg"]
VARIATIONS = tuner.variations


class Simulated(Stopwatch):
    """A machine on which vectors of 16 lanes are twice as fast as any other code."""

    def compile(self, version):
        return version.text

    def check(self, library):
        pass

    def seconds(self, text):
        return 1 if "vector<16xf32>" in text else 2

    def race(self, libraries, rounds):
        return [[self.seconds(text)] * rounds for text in libraries]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.mlir").write_text(PROGRAM)


@pytest.fixture
def machine(monkeypatch, folder):
    monkeypatch.setattr(tuner, "variations", lambda *arguments: islice(VARIATIONS(*arguments), 2))
    monkeypatch.setattr(agenda, "NOTABLE", 0.2)
    return lambda kind: monkeypatch.setattr(tuner, "Stopwatch", kind)


def test_the_fastest_schedule_is_saved_and_replays(machine):
    machine(Simulated)
    found = eggfuse.tune(PROGRAM, seconds=float("inf"), **SETTINGS)
    assert (
        "vector<16xf32>" in found.text and "vector<16xf32>" not in eggfuse.optimize(PROGRAM, **SETTINGS).text
    )
    assert found.speedup == 2 and [trial.verdict for trial in found.trials].count("kept") == 1
    assert (
        eggfuse.optimize(PROGRAM, rules=[eggfuse.Source("s", found.schedule)], **SETTINGS).text == found.text
    )
    assert eggfuse.verify(PROGRAM, found.text).status == "same"


def test_a_search_without_a_rule_gives_candidates(machine, monkeypatch):
    class Scalar(Simulated):
        def seconds(self, text):
            return 1 + ("vector<" in text)

    machine(Scalar)
    monkeypatch.setattr("eggfuse.tuning.versions.RUNNERS_UP", 0)
    found = eggfuse.tune(PROGRAM, seconds=float("inf"), **SETTINGS)
    assert [t.change for t in found.trials if t.verdict == "kept"] == ["@kernel region 1: without vectorize"]


class Wrong(Simulated):
    def check(self, library):
        if self.seconds(library) == 1:
            raise Fault("argument 1 differs")


class Erratic(Simulated):
    """Those vectors win just over half of the rounds."""

    def race(self, libraries, rounds):
        erratic = [1 if k % 20 < 11 else 3 for k in range(rounds)]
        return [erratic if self.seconds(text) == 1 else [2] * rounds for text in libraries]


def lucky(races):
    class Lucky(Simulated):
        won = 0

        def seconds(self, text):
            self.won += super().seconds(text) == 1
            return super().seconds(text) if self.won <= races else 2

    return Lucky


@pytest.mark.parametrize(
    "kind", [Wrong, Erratic, lucky(1), lucky(2)], ids=["wrong", "erratic", "once", "twice"]
)
def test_neither_a_wrong_result_nor_noise_wins(machine, kind):
    machine(kind)
    found = eggfuse.tune(PROGRAM, seconds=float("inf"), **SETTINGS)
    assert (found.speedup, found.text) == (1, eggfuse.optimize(PROGRAM, **SETTINGS).text)
    assert ("argument 1 differs" in str(found)) == (kind is Wrong)


def test_ctrl_c_keeps_the_best_and_the_next_run_goes_on_from_it(machine, capsys):
    class Interrupted(Simulated):
        def race(self, libraries, rounds):
            if self.seconds(libraries[0]) == 1:
                raise KeyboardInterrupt
            return super().race(libraries, rounds)

    machine(Interrupted)
    assert main(WORDS) == 130
    first, complaint = capsys.readouterr()
    assert "resumes" in complaint
    assert "vector<16xf32>" in eggfuse.optimize(PROGRAM, rules=["a.egg"], **SETTINGS).text
    tried = set(Path("a.egg").read_text().partition(RESUME)[2].split()[2:])
    machine(Simulated)
    assert main(WORDS) == 0
    second = capsys.readouterr().out
    assert re.search("kept +the earlier schedule", second) and "2.00x" in second
    assert "kept" in first and tried < set(Path("a.egg").read_text().partition(RESUME)[2].split()[2:])


@pytest.mark.parametrize(
    ("file", "text", "complaint"),
    [("a.egg", "(rule ...)", "is not overwritten"), ("a.mlir", ROWS, "no loops to tune; .*--lower")],
)
def test_what_cannot_be_tuned_is_an_error(folder, capsys, file, text, complaint):
    Path(file).write_text(text)
    assert main(WORDS) == 2
    assert re.search(complaint, capsys.readouterr().err) and Path(file).read_text() == text


def test_a_loop_of_unknown_length_does_not_crowd_out_those_that_take_the_time():
    helper = kernel("affine.for i in 0..n, j in 0..n, k in 0..n: y[i, j] += x[i, k] * x[k, j]")
    both = eggfuse.Source("a", PROGRAM + helper.replace("@kernel", "@helper"))
    default = searched(both, options_from(SETTINGS))
    measured = sum(default.regions["@kernel", 1].nanoseconds.values()) / 1e9
    plan = agenda.Agenda(default, measured, {"@kernel", "@helper"})
    assert plan.predicted(default) == pytest.approx(measured, rel=0.02)
    assert next(plan.ranked()).change.startswith("@kernel")


def test_the_body_of_a_time_loop_counts_once_for_each_step():
    def nanoseconds(steps):
        program = eggfuse.Source("a", time_loop(steps, rows=256))
        body = searched(program, options_from(SETTINGS)).regions["@run", 1]
        assert body.is_step and not body.is_guess
        return sum(body.nanoseconds.values())

    assert nanoseconds(30) == pytest.approx(10 * nanoseconds(3))


@pytest.mark.llvm
def test_a_tuned_batch_gives_schedules_that_opt_and_compile_take(folder):
    Path("a.mlir").write_text(ROWS)
    assert main(["batch", "a.mlir", "--lower", "--tune", "--seconds", "0.01", "--out", "out", "-j", "1"]) == 0
    assert "(require (Region" in Path("out/a.mlir.egg").read_text()
    replayed = eggfuse.optimize(ROWS, lower=True, target="native", rules=["out/a.mlir.egg"])
    assert replayed.text == Path("out/a.mlir").read_text()
    x = np.arange(24, dtype="f4").reshape(3, 8)
    assert np.array_equal(eggfuse.compile(ROWS, rules=["out/a.mlir.egg"])(x, x), 2 * x * x)
