"""A lower bound on the time of a program: its arithmetic at the peak, or moving its data once."""

from __future__ import annotations

import math
import re
import time
from collections.abc import Sequence

import numpy as np

from eggfuse.execution.timing import Build, time_programs
from eggfuse.frontend.ir import Application, ConstantForm, Dim, LoopForm, Op, Value
from eggfuse.frontend.parser import parse
from eggfuse.frontend.source import Source

_ARITHMETIC = re.compile(r"arith\.(add|sub|mul|div|max\w+|min\w+)f|math\.\w+")
STEPS, CHAINS = 1_000_000, 10


def peak_flops(lanes: int) -> float:
    """Of one core, on independent chains of fused multiply-adds."""
    vector, chains = f"vector<{lanes}xf32>", range(CHAINS)
    types = ", ".join([vector] * CHAINS)
    text = "\n".join(
        [
            f"func.func @peak(%m: memref<{CHAINS}x{lanes}xf32>) {{",
            *(
                f"%first{k} = affine.vector_load %m[{k}, 0] : memref<{CHAINS}x{lanes}xf32>, {vector}"
                for k in chains
            ),
            f"%half = arith.constant dense<0.5> : {vector}",
            f"%last:{CHAINS} = affine.for %i = 0 to {STEPS}",
            f"iter_args({', '.join(f'%a{k} = %first{k}' for k in chains)}) -> ({types}) {{",
            *(f"%b{k} = vector.fma %a{k}, %half, %first0 : {vector}" for k in chains),
            f"affine.yield {', '.join(f'%b{k}' for k in chains)} : {types} }}",
            *(
                f"affine.vector_store %last#{k}, %m[{k}, 0] : memref<{CHAINS}x{lanes}xf32>, {vector}"
                for k in chains
            ),
            "return }",
        ]
    )
    return 2 * lanes * CHAINS * STEPS / time_programs({"peak": Build(text)}).seconds["peak"]


def _constant(bound: Application | Value | int) -> int | None:
    if isinstance(bound, Application):
        result = bound.results[0]
        return _constant(bound.operands[result.position] if isinstance(result, Dim) else result)
    form = getattr(bound.owner, "form", None) if isinstance(bound, Value) else None
    return form.value if isinstance(form, ConstantForm) else bound if isinstance(bound, int) else None


def _flops(op: Op) -> int:
    """A loop whose trip count is not a constant may not run at all."""
    inside = sum(_flops(inner) for block in op.blocks() for inner in block.ops)
    if isinstance(op.form, LoopForm):
        ranges = [[_constant(part) for part in each[1:]] for each in op.form.ranges]
        return inside * math.prod(0 if None in each else len(range(*each)) for each in ranges)
    return 0 if op.name.endswith(".if") else inside + bool(_ARITHMETIC.fullmatch(op.name))


def _moving(arguments: Sequence[np.ndarray], results: Sequence[np.ndarray]) -> float:
    """Reading and writing go on at once, so only the longer counts."""

    def fastest(touch, arrays: Sequence[np.ndarray]) -> float:
        seconds = []
        for _ in range(5):
            start = time.thread_time()
            for array in arrays:
                touch(array)
            seconds.append(time.thread_time() - start)
        return min(seconds)

    read = fastest(lambda array: array.view(np.int32).max(), [np.ravel(array) for array in arguments])
    return max(read, fastest(lambda array: array.fill(0), [np.array(result) for result in results]))


def lower_bound(
    loops: str, arguments: Sequence[np.ndarray], results: Sequence[np.ndarray], peak: float
) -> float:
    """In seconds, on one core."""
    flops = sum(map(_flops, parse(Source("loops", loops)).body.ops))
    return max(flops / peak, _moving(arguments, results))
