"""`eggfuse compile`, as docs/compile.md shows it."""

import re
import subprocess
from pathlib import Path

import pytest

from eggfuse.commands.main import main
from eggfuse.execution.toolchain import path_of
from support.manual import page
from support.tensors import ROWS

pytestmark = pytest.mark.llvm


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("model.mlir").write_text(ROWS)


def test_the_c_program_of_the_manual_runs():
    declaration, program = re.findall(r"(?s)```c\n(.*?)```", page("docs/compile.md"))
    Path("main.c").write_text(program)
    assert main(["compile", "model.mlir", "-o", "libmodel.so"]) == 0
    assert set(declaration.splitlines()) <= set(Path("libmodel.h").read_text().splitlines())
    flags = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "-L.", "-lmodel", "-Wl,-rpath,$ORIGIN"]
    subprocess.run([path_of("clang"), "main.c", *flags], check=True)
    assert subprocess.run(["./a.out"], capture_output=True, text=True, check=True).stdout == "15\n"


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["-o", "model.mlir"], "is not overwritten"),
        (["-o", "model.h"], "the name of a library"),
        (["-o", "a.so", "--function", "other"], "no public function @other"),
        (["-o", "missing/a.so"], "cannot write"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(capsys, words, complaint):
    assert main(["compile", "model.mlir", *words]) == 2
    assert complaint in capsys.readouterr().err
    assert [path.name for path in Path().iterdir()] == ["model.mlir"]
