import pytest

from eggfuse.commands.main import main


def program(op):
    return f"func.func @f(%x: i32) -> i32 {{\n  %y = {op}\n  return %y : i32\n}}\n"


@pytest.mark.parametrize(
    ("candidate", "status", "printed"),
    [
        (program("arith.addi %x, %x overflow<nsw> : i32"), 0, "same: "),
        (program("arith.muli %x, %x : i32"), 1, "different: @f(6): result 0 is 12 in the original and 36 in"),
        ("func.func @f(", 2, "b.mlir:1:"),
        (program('"my.double"(%x) : (i32) -> i32'), 3, "undecided: @f: "),
    ],
)
def test_exit_status(tmp_path, capsys, candidate, status, printed):
    (tmp_path / "a.mlir").write_text(program("arith.addi %x, %x : i32"))
    (tmp_path / "b.mlir").write_text(candidate)
    assert main(["verify", str(tmp_path / "a.mlir"), str(tmp_path / "b.mlir")]) == status
    assert printed in "".join(capsys.readouterr())


def test_native_without_llvm_says_what_to_install(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("MLIR_BIN", str(tmp_path))
    (tmp_path / "a.mlir").write_text(program("arith.addi %x, %x : i32"))
    (tmp_path / "b.mlir").write_text(program("arith.muli %x, %x : i32"))
    assert main(["verify", "--native", str(tmp_path / "a.mlir"), str(tmp_path / "b.mlir")]) == 2
    assert "MLIR_BIN" in capsys.readouterr().err
