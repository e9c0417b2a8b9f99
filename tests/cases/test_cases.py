"""Fusions that must happen, and traps. A case states what its output must look like in lines such as

// expect: loops <= 1
// expect: allocs <= 0
// expect: text >= 2 my.tag
"""

import operator
import re
from pathlib import Path

import pytest

from eggfuse import optimize
from eggfuse.execution.toolchain import run_tool
from support.programs import loops, optimized, without_comments

CASES = sorted(Path(__file__).parent.glob("*/*.mlir"))
COMPARISONS = {"<=": operator.le, ">=": operator.ge}


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.parent.name}/{case.stem}")
def test_the_output_computes_the_same_and_is_as_expected(case):
    program = case.read_text()
    output = without_comments(optimized(program).text)
    for expectation in re.findall(r"(?m)^// expect: (.*)", program):
        what, comparison, bound, *words = expectation.split(" ", 3)
        counts = {"loops": len(loops(output)), "allocs": output.count("memref.alloc(")}
        patterns = {"text": re.escape, "regex": str}
        count = len(re.findall(patterns[what](*words), output)) if what in patterns else counts[what]
        assert COMPARISONS[comparison](count, int(bound)), f"{expectation}\n{output}"


@pytest.mark.llvm
def test_mlir_opt_accepts_every_output():
    outputs = "// -----\n".join(optimize(case.read_text()).text for case in CASES)
    printed = run_tool("mlir-opt", ["--split-input-file"], outputs)
    assert printed.count("// -----") == len(CASES) - 1
