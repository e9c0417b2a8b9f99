"""Fusions that must happen, and traps. A case states what its output must look like in lines such as

// expect: loops <= 1
// expect: allocs <= 0
// expect: text >= 2 my.tag
"""

from pathlib import Path

import pytest

from eggfuse import optimize
from eggfuse.execution.toolchain import run_tool
from support.programs import assert_expected, optimized

CASES = sorted(Path(__file__).parent.glob("*/*.mlir"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.parent.name}/{case.stem}")
def test_the_output_computes_the_same_and_is_as_expected(case):
    program = case.read_text()
    assert_expected(program, optimized(program).text)


@pytest.mark.llvm
def test_mlir_opt_accepts_every_output():
    outputs = "// -----\n".join(optimize(case.read_text()).text for case in CASES)
    printed = run_tool("mlir-opt", ["--split-input-file"], outputs)
    assert printed.count("// -----") == len(CASES) - 1
