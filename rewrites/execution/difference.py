"""The first element in which two outcomes differ."""

from __future__ import annotations

from collections.abc import Container

import numpy as np

from eggfuse.execution.outcome import Array, Outcome


def equal(left: Array, right: Array) -> Array:
    """Bit for bit, except that all NaNs are alike: MLIR leaves their sign and payload open."""
    if left.dtype.kind == "c":
        return np.asarray(equal(left.real, right.real) & equal(left.imag, right.imag))
    if left.dtype.kind == "f":
        same = (left == right) & (np.signbit(left) == np.signbit(right))
        return np.asarray(same | np.isnan(left) & np.isnan(right))
    return np.asarray(left == right)


def first_difference(
    original: Outcome, candidate: Outcome, tolerance: float = 0, inexact: Container[str] | None = None
) -> str:
    """Empty if there is none. `tolerance` is relative to the largest finite value of each float array.

    If `inexact` names some arrays, it holds only for those.
    """
    if original.ending != candidate.ending:
        return f"the original {original.ending} and the candidate {candidate.ending}"
    for name, (expected, defined) in original.observed.items():
        if name not in candidate.observed:
            return f"{name} is gone in the candidate"
        found, found_defined = candidate.observed[name]
        if expected.shape != found.shape:
            return f"{name} has shape {expected.shape} in the original and {found.shape} in the candidate"
        same = equal(expected, found)
        may_round = expected.dtype.kind in "fc" and (inexact is None or name in inexact)
        if tolerance and may_round and not same.all():
            scale = np.abs(expected[np.isfinite(expected)]).max(initial=0)
            same = same | np.isclose(expected, found, rtol=0, atol=tolerance * scale)
        wrong = defined & ~(same & found_defined)
        if wrong.any():
            index = tuple(map(int, np.unravel_index(wrong.argmax(), wrong.shape)))
            where = f"{name} at {list(index)}" if index else name
            value = found[index] if found_defined[index] else "uninitialised"
            return f"{where} is {expected[index]!s} in the original and {value!s} in the candidate"
    return ""
