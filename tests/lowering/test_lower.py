"""`--lower`, and what is said without it."""

import json
from pathlib import Path

import pytest

import eggfuse
from eggfuse.commands.main import main
from eggfuse.lowering.loops import lowered
from support.programs import assert_same, kernel, loops
from support.tensors import LOOP, ON_MEMREFS, ROWS, STABLEHLO, TOSA

FROM_FRONT_ENDS = sorted(Path(__file__).with_name("programs").glob("*.mlir"))


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.mlir").write_text(TOSA)
    return "a.mlir"


@pytest.mark.parametrize("text", [ROWS, TOSA, ON_MEMREFS, LOOP, STABLEHLO])
def test_without_the_flag_a_remark_names_it(text):
    result = eggfuse.optimize(text)
    assert result.text == text
    assert "--lower" in result.report.summary()


@pytest.mark.parametrize("command", ["opt", "explain", "explore"])
def test_each_command_prints_that_remark(file, capsys, command):
    assert main([command, file]) == 0
    assert "--lower" in "".join(capsys.readouterr())


def test_loops_on_memrefs_draw_no_such_remark():
    assert "--lower" not in str(eggfuse.explain(kernel("affine.for i in 0..8: y[i] = x[i]")))


@pytest.mark.llvm
@pytest.mark.parametrize(("text", "depth"), [(ROWS, 2), (TOSA, 2), (ON_MEMREFS.replace("?", "8"), 1)])
def test_lowered_ops_become_one_nest(text, depth):
    before = lowered(eggfuse.Source("a.mlir", text)).text
    after = eggfuse.optimize(text, lower=True, assume_noalias=True, maximal=True).text
    assert "tensor" not in before and "linalg" not in before
    assert len(loops(after)) == depth
    assert_same(before, after, assume_noalias=True)


@pytest.mark.llvm
@pytest.mark.parametrize("path", FROM_FRONT_ENDS, ids=lambda path: path.stem)
def test_what_front_ends_print_is_optimized(path):
    text, report = eggfuse.optimize(path.read_text(), lower=True)
    assert "tensor<" not in text and "linalg." not in text
    assert report.cost_after < report.cost_before and not report.warnings


@pytest.mark.llvm
def test_every_command_takes_the_flag(file, capsys):
    assert main(["opt", file, "--lower", "--verify", "-o", "out.mlir"]) == 0
    expected = Path("out.mlir").read_text()
    assert len(loops(expected)) == 2
    assert main(["explain", file, "--lower", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["loops_after"] == 2
    assert main(["explore", file, "--lower", "--out", "all"]) == 0
    assert main(["batch", file, "--lower", "--verify", "--out", "batch", "-j", "1"]) == 0
    assert Path("all/a.1.mlir").read_text() == Path("batch/a.mlir").read_text() == expected


@pytest.mark.llvm
def test_pieces_are_lowered_apart_and_an_error_has_its_line_in_the_file():
    text = eggfuse.optimize(f"{TOSA}// -----\n{TOSA}", lower=True, split_input_file=True).text
    assert [len(loops(piece)) for piece in text.split("// -----")] == [2, 2]
    bad = TOSA.replace("tosa.add", "tosa.plus")
    with pytest.raises(eggfuse.InputError, match=r"^a.mlir:9:8: error: .*tosa.plus.*\n.*tosa.plus.*\n +\^$"):
        eggfuse.optimize(f"{TOSA}// -----\n{bad}", filename="a.mlir", lower=True, split_input_file=True)


@pytest.mark.parametrize(
    "words", [["opt", "--lower"], ["batch", "--lower", "--out=o"], ["compile", "-o", "a.so"]]
)
def test_without_llvm_it_says_how_to_install_it(file, capsys, monkeypatch, words):
    monkeypatch.delenv("MLIR_BIN", raising=False)
    monkeypatch.setenv("PATH", "")
    assert main([*words, file]) == 2
    assert "apt-get install mlir-22-tools clang-22" in capsys.readouterr().err
    assert main(["opt", file]) == 0


def test_without_its_extra_stablehlo_is_an_error_that_names_it(monkeypatch):
    monkeypatch.setattr("eggfuse.lowering.stablehlo.version", lambda: None)
    with pytest.raises(eggfuse.InputError, match=r"eggfuse\[stablehlo\]"):
        eggfuse.optimize(STABLEHLO, lower=True)
