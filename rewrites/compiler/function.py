"""`eggfuse.compile`: a program as a Python function."""

from __future__ import annotations

import _ctypes
import ctypes
import warnings
import weakref
from itertools import combinations
from tempfile import NamedTemporaryFile
from typing import Any, Unpack

import numpy as np

from eggfuse.compiler import cache
from eggfuse.compiler.arguments import Parameter, dtype_of
from eggfuse.compiler.signature import Operand, Signature, c_name, must_not_overlap
from eggfuse.execution.outcome import Array
from eggfuse.fingerprint import fingerprint
from eggfuse.frontend.source import Source
from eggfuse.listing import counted
from eggfuse.lock import exclusively
from eggfuse.lowering import stablehlo
from eggfuse.machines import host_figures
from eggfuse.options import Settings, options_from

_PREFIX = "compiled"
_free = ctypes.CDLL(None).free
_free.argtypes, _free.restype = [ctypes.c_void_p], None


class _Block:
    """The memory of a result, which is freed with the last array that views it."""

    __slots__ = ("__array_interface__", "_allocated")

    def __init__(self, allocated: int, data: int, shape: tuple[int, ...], typestr: str) -> None:
        self._allocated = allocated
        self.__array_interface__ = {"data": (data, False), "shape": shape, "typestr": typestr, "version": 3}

    def __del__(self, free: Any = _free) -> None:
        free(self._allocated)


class _Result:
    def __init__(self, operand: Operand) -> None:
        self._dtype, self._scalar = dtype_of(operand.element), operand.shape is None
        self._typestr = self._dtype.str
        words = 2 + len(operand.shape or ())
        self.slot: Any = (
            np.ctypeslib.as_ctypes_type(self._dtype) * 1 if self._scalar else ctypes.c_int64 * words
        )

    def read(self, slot: Any) -> Any:
        if self._scalar:
            return self._dtype.type(slot[0])
        allocated, data, *shape = slot[:]
        array = np.asarray(_Block(allocated, data, tuple(shape), self._typestr))
        return array if array.dtype is self._dtype else array.view(self._dtype)


def _c_types(operand: Operand) -> list[Any]:
    if operand.shape is None:
        return [np.ctypeslib.as_ctypes_type(dtype_of(operand.element))]
    return [ctypes.c_void_p] + [ctypes.c_int64] * (*operand.shape, *(operand.strides or ())).count(None)


class Function:
    """Takes arrays and numbers, and returns None, one result, or a tuple of them. Threads may share it."""

    def __init__(self, binary: bytes) -> None:
        # From a file of its own, so that it has its own globals, whatever else this process has loaded.
        with NamedTemporaryFile(prefix="eggfuse-", suffix=".so") as file:
            file.write(binary)
            file.flush()
            library = ctypes.CDLL(file.name)
        weakref.finalize(self, _ctypes.dlclose, library._handle).atexit = False
        self._binary = binary
        self.signature = Signature.from_json(
            ctypes.c_char_p.in_dll(library, f"{_PREFIX}__signature").value or b""
        )
        name, parameters, results = self.signature
        self._parameters, self._results = list(map(Parameter, parameters)), list(map(_Result, results))
        self._apart = [
            (j, k)
            for (j, a), (k, b) in combinations(enumerate(parameters), 2)
            if None not in (a.shape, b.shape) and must_not_overlap(a, b)
        ]
        self._native = library[c_name(_PREFIX, name)]
        self._native.argtypes = [t for p in parameters for t in _c_types(p)] + [ctypes.c_void_p] * len(
            results
        )
        self._native.restype = ctypes.c_char_p

    def __repr__(self) -> str:
        return f"<eggfuse function {self.signature}>"

    def __reduce__(self) -> tuple[type[Function], tuple[bytes]]:
        return Function, (self._binary,)

    def __call__(self, *values: object) -> Any:
        name, wanted = self.signature.name, len(self._parameters)
        if len(values) != wanted:
            hint = "; JAX leaves out unused ones, unless `keep_unused=True`" * (len(values) > wanted)
            raise TypeError(f"{self.signature} takes {counted(wanted, 'argument')}, not {len(values)}{hint}")
        passed: list[object] = []
        arrays: dict[int, Array] = {}  # which also keeps them alive
        for k, parameter in enumerate(self._parameters):
            try:
                if parameter.operand.shape is None:
                    passed.append(parameter.scalar(values[k]))
                else:
                    array = arrays[k] = parameter.array(values[k])
                    passed += (array.ctypes.data, *parameter.extents(array))
            except (TypeError, ValueError) as error:
                raise type(error)(f"argument {k} of @{name} ({parameter.operand.type}) {error}") from None
        for j, k in self._apart:
            if np.may_share_memory(arrays[j], arrays[k]):
                raise ValueError(f"arguments {j} and {k} of @{name} overlap, but were promised not to")
        slots = [result.slot() for result in self._results]
        if (failure := self._native(*passed, *slots)) is not None:
            shapes = ", ".join(str(array.shape) for array in arrays.values())
            kind = MemoryError if failure == b"out of memory" else ValueError
            raise kind(f"@{name} failed on the shapes {shapes or '()'}: {failure.decode(errors='replace')}")
        found = [result.read(slot) for result, slot in zip(self._results, slots, strict=True)]
        return found[0] if len(found) == 1 else tuple(found) or None


@exclusively()
def compile(
    text: str, *, function: str | None = None, filename: str = "<input>", **settings: Unpack[Settings]
) -> Function:
    """Lower, optimize and compile `function`: by default the only public one, or `main`.

    Raises `InputError` for a program that cannot be compiled, and if LLVM is missing.
    """
    if not isinstance(text, str):
        raise TypeError(f"expected MLIR text, not a {type(text).__name__}; pass its `as_text()` or its `str`")
    source, options = Source.of(filename, text), options_from(settings)

    def make() -> bytes:
        from eggfuse.compiler.library import build

        library = build(source, options, _PREFIX, function, every=False)
        for warning in library.report.warnings:
            warnings.warn(f"{warning.place}: {warning.message}", stacklevel=5)
        return library.binary

    key = fingerprint(options, source.text, function, cache.host(), host_figures(), stablehlo.version())
    return Function(cache.cached(key, make))
