"""Checking what Python passes against what a compiled function takes. Messages complete "argument 0 ..."."""

from __future__ import annotations

import numbers
from typing import Any

import numpy as np

from eggfuse.compiler.signature import ELEMENTS, Operand
from eggfuse.execution.outcome import Array


def dtype_of(element: str) -> np.dtype[Any]:
    """NumPy has no bfloat16 of its own; JAX's comes from ml_dtypes."""
    if element == "bf16":
        __import__("ml_dtypes")
    return np.dtype(ELEMENTS[element].dtype)


def _number(value: object, dtype: np.dtype[Any], signless: bool) -> Array:
    """A number as an array of rank 0. A float is rounded; an integer has to fit."""
    kinds = {"b": (bool, np.bool_), "i": numbers.Integral, "u": numbers.Integral, "c": numbers.Complex}
    if not isinstance(value, kinds.get(dtype.kind, numbers.Real)):  # type: ignore[arg-type]
        raise TypeError(f"is of type {type(value).__name__}, but must be of type {dtype}")
    if dtype.kind not in "iu":
        return np.array(value, dtype)
    limits, whole = np.iinfo(dtype), int(value)  # type: ignore[call-overload]
    if not limits.min <= whole <= (2 * limits.max + 1 if signless else limits.max):
        raise ValueError(f"is {whole}, which does not fit in {dtype}")
    return np.array(whole - (1 << limits.bits) * (whole > limits.max), dtype)


def _exported(value: Any) -> Array:
    """A view of another library's array."""
    if not hasattr(value, "__dlpack__"):
        raise TypeError(f"is of type {type(value).__name__}, but must be a NumPy array or support DLPack")
    try:
        return np.from_dlpack(value)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        if str(getattr(value, "dtype", "")) == "bfloat16":
            return np.asarray(value)
        raise TypeError(f"cannot be read through DLPack: {error}") from None


class Parameter:
    def __init__(self, operand: Operand) -> None:
        self.operand, self._dtype = operand, dtype_of(operand.element)
        self._signless = operand.element[0] == "i" and self._dtype.kind == "i"
        self._open = [k for k, extent in enumerate(operand.shape or ()) if extent is None]

    def scalar(self, value: object) -> object:
        if isinstance(value, np.ndarray) or hasattr(value, "__dlpack__"):
            if (array := _exported(value)).shape:
                raise TypeError(f"has the shape {array.shape}, but must be a number")
            value = array[()]
        return _number(value, self._dtype, self._signless).item()

    def array(self, value: object) -> Array:
        """`value` itself, or a view of it. Nothing is converted or copied behind the caller's back."""
        operand = self.operand
        if isinstance(value, np.ndarray):
            array = value
        elif operand.shape == () and not operand.written and isinstance(value, numbers.Number | np.generic):
            array = np.asarray(value)
            array = array if array.dtype == self._dtype else _number(value, self._dtype, self._signless)
        else:
            array = _exported(value)
        if array.dtype != self._dtype and not (self._signless and array.dtype == f"u{self._dtype.itemsize}"):
            raise TypeError(f"has the type {array.dtype}, but must have {self._dtype}")
        if array.shape != operand.shape:
            self._check_shape(array.shape)
        flags = array.flags
        if operand.strides is None and not flags.c_contiguous:
            raise ValueError(
                f"has the strides {array.strides}, but must be contiguous in row-major order; "
                "copy it with numpy.ascontiguousarray"
            )
        if not flags.aligned:
            raise ValueError("is not aligned to the size of its elements")
        if operand.written and not flags.writeable:
            raise ValueError("is read-only, but the function writes to it")
        return array

    def extents(self, array: Array) -> list[int]:
        """The sizes and then the strides that its type leaves open."""
        sizes = [array.shape[k] for k in self._open]
        return sizes if self.operand.strides is None else sizes + self._strides(array)

    def _check_shape(self, shape: tuple[int, ...]) -> None:
        wanted = self.operand.shape or ()
        if len(shape) != len(wanted) or any(w not in (None, n) for w, n in zip(wanted, shape, strict=True)):
            raise ValueError(f"has the shape {shape}, but must have {str(wanted).replace('None', '?')}")

    def _strides(self, array: Array) -> list[int]:
        wanted, size = self.operand.strides or (), array.itemsize
        stepped = [k for k, extent in enumerate(array.shape) if extent > 1 and array.size]
        if any(array.strides[k] % size or wanted[k] not in (None, array.strides[k] // size) for k in stepped):
            spelled = str(tuple(stride and stride * size for stride in wanted)).replace("None", "?")
            raise ValueError(f"has the strides {array.strides}, but must have {spelled}, in bytes")
        reach = size
        for stride, extent in sorted((abs(array.strides[k]), array.shape[k]) for k in stepped):
            if stride < reach and self.operand.written:
                raise ValueError(f"has the strides {array.strides}, with which its elements may overlap")
            reach += stride * (extent - 1)
        return [array.strides[k] // size for k, stride in enumerate(wanted) if stride is None]
