import pytest

from eggfuse.execution.timing import POLLY, Build, time_programs
from eggfuse.frontend.source import InputError

pytestmark = pytest.mark.llvm

PROGRAM = """// time: dims=1000
func.func @f(%a: memref<?xf32>) -> memref<?xf32> {
  %c0 = arith.constant 0 : index
  %n = memref.dim %a, %c0 : memref<?xf32>
  %b = memref.alloc(%n) : memref<?xf32>
  affine.for %i = 0 to %n {
    %x = affine.load %a[%i] : memref<?xf32>
    %y = math.exp %x : f32
    affine.store %y, %b[%i] : memref<?xf32>
  }
  return %b : memref<?xf32>
}
"""


def test_wrong_and_invalid_versions_are_left_out():
    builds = {
        "written": Build(PROGRAM),
        "polly": Build(PROGRAM, POLLY),
        "wrong": Build(PROGRAM.replace("math.exp", "math.sqrt")),
        "invalid": Build(PROGRAM.replace("%x :", "%z :")),
    }
    seconds, failures = time_programs(builds, rounds=1)
    assert list(seconds) == ["written", "polly"]
    assert "result 0 at [0]" in failures["wrong"]
    assert "mlir-opt failed" in failures["invalid"]


def test_reference_must_run():
    with pytest.raises(InputError, match="cannot time @f"):
        time_programs({"written": Build(PROGRAM.replace("math.exp", "my.exp"))})
