"""`eggfuse batch` with the real optimizer."""

from pathlib import Path

import pytest

from eggfuse.batch import optimize_files, read_records
from eggfuse.batch.job import Optimize
from eggfuse.commands.main import main
from eggfuse.frontend.source import Source
from eggfuse.options import Options
from eggfuse.report import Report
from support.batch import pipeline, statuses, write_tree


@pytest.fixture(autouse=True)
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pieces = f"{pipeline(8)}// -----\n{pipeline(9)}".replace("\n", "\r\n")
    write_tree(Path("in"), {"one.mlir": pipeline(64), "sub/two.mlir": pieces, "empty.mlir": ""})


def test_outputs_are_those_of_opt_and_a_bad_file_fails_alone(capsys):
    write_tree(Path("in"), {"bad.mlir": "func.func @f( {"})
    assert main(["batch", "in", "--out", "out", "--split-input-file"]) == 1
    printed = capsys.readouterr()
    assert printed.err.startswith("in/bad.mlir:1:")
    assert "\x1b" not in printed.out + printed.err
    rows = [" ".join(line.split()) for line in printed.out.splitlines()]
    assert {"files 4", "optimized 2", "unchanged 1", "failed 1"} <= set(rows)
    for name in ("one.mlir", "sub/two.mlir", "empty.mlir"):
        assert main(["opt", f"in/{name}", "--split-input-file", "-o", "alone"]) == 0
        assert Path("out", name).read_bytes() == Path("alone").read_bytes()


def test_compare_shows_what_a_rule_was_worth(capsys):
    first = optimize_files(["in/one.mlir"], "out").records["one.mlir"]
    assert (first.loops_before, first.loops_after) == (2, 1)
    without = [word for rule in first.rules for word in ("--disable-rule", rule)]
    assert main(["batch", "in/one.mlir", "--out", "out", "--compare", "out", *without]) == 0
    assert capsys.readouterr().out.endswith("1 dearer\n")


def test_a_bad_rule_file_is_one_error(capsys):
    Path("bad.egg").write_text("(rule (")
    assert main(["batch", "in", "--out", "out", "--rules", "bad.egg"]) == 2
    assert capsys.readouterr().err.count("error:") == 1
    assert not Path("out").exists()


@pytest.mark.parametrize("words", [["--jobs", "0"], ["--timeout", "nan"], ["-j1", "--scheduler", "x"]])
def test_bad_options(words):
    with pytest.raises(SystemExit, match="2"):
        main(["batch", "in", "--out", "out", *words])


@pytest.mark.parametrize(("words", "cause"), [(["--out", "out"], "give a PATH"), (["in", "--out="], "empty")])
def test_missing_names(capsys, words, cause):
    assert main(["batch", *words]) == 2
    assert cause in capsys.readouterr().err


@pytest.mark.llvm
def test_verify_records_its_verdict():
    assert statuses(optimize_files(["in/one.mlir"], "out", verify=True)) == {"one": "optimized"}
    assert read_records("out")["one.mlir"].verdict == "same"


@pytest.mark.llvm
def test_a_wrong_result_is_a_failure_without_output(monkeypatch):
    def miscompile(source, options, reasons):
        return source.text.replace("mulf", "addf"), Report(source.name)

    monkeypatch.setattr("eggfuse.optimizer.run", miscompile)
    outcome = Optimize(Options(), verify=True)(Source("a.mlir", pipeline(8)))
    assert (outcome.status, outcome.text) == ("different", None)
