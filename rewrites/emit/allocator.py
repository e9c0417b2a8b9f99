"""Where new arrays live: on the stack, on the heap, or in fast memory."""

from __future__ import annotations

import math
from functools import lru_cache

from eggfuse.emit.code import Array, Unprintable
from eggfuse.emit.syntax import location
from eggfuse.emit.writer import Writer
from eggfuse.frontend.ir import FunctionForm, Op, Type
from eggfuse.frontend.text import attribute_dictionary
from eggfuse.frontend.types import memref_of
from eggfuse.model.affine import ZERO, Affine
from eggfuse.model.memory import Buffer, size_in_bytes
from eggfuse.options import Options

STACK_BYTES = 4096  # for one buffer
STACK_BUDGET = 16384  # for one region
_ALIGNED = {"alignment": "64 : i64"}


@lru_cache(1)
def _may_recur(function: Op) -> bool:
    return any("call" in op.name or "invoke" in op.name for op in function.walk())


def _runs_once(op: Op) -> bool:
    """At most once in each call of a function that cannot be entered again before it returns."""
    block = op.parent
    while block.parent and block.parent.name in ("scf.if", "affine.if"):
        block = block.parent.parent
    owner = block.parent
    if owner is None or not isinstance(owner.form, FunctionForm):
        return False
    return block is owner.regions[0][0] and not _may_recur(owner)


def _bytes(array: Array) -> float:
    sizes = (math.inf if extent.terms else extent.constant for extent in array.extents)
    return math.prod(sizes) * (size_in_bytes(array.buffer.element) or math.inf)


class Allocator:
    """The stack only grows until the function returns, so code that may run again never uses it."""

    def __init__(self, writer: Writer, options: Options) -> None:
        self._out, self._options = writer, options
        self._stack = STACK_BUDGET if _runs_once(writer.program.ops[0]) else 0
        self._on_heap: set[Array] = set()

    def type(self, array: Array) -> Type:
        element, options = array.buffer.element, self._options
        assert element is not None
        fast = options.fast_memory_space and _bytes(array) <= options.local_buffer_bytes
        shape = tuple(None if extent.terms else extent.constant for extent in array.extents)
        return memref_of(shape, element, str(options.fast_memory_space) if fast else "")

    def _size(self, buffer: Buffer, extent: Affine) -> str:
        """An extent that the input did not allocate can be negative where its loops do not run."""
        allocated = not buffer.cell and extent in buffer.extents
        return self._out.extremum("max", [extent] if allocated else [extent, ZERO])

    def allocate(self, array: Array, *, in_loop: bool) -> None:
        out, size = self._out, _bytes(array)
        if out.program.device:
            raise Unprintable("device code would need a new allocation")
        if in_loop or size > min(STACK_BYTES, self._stack):
            op = "memref.alloc"
            self._on_heap.add(array)
        else:
            op = "memref.alloca"
            self._stack -= int(size)
        sizes = ", ".join(self._size(array.buffer, extent) for extent in array.extents if extent.terms)
        original = array.buffer.origin.allocation
        attributes = attribute_dictionary((original and original.attributes) or _ALIGNED)
        where = location(out.document.module, [original])
        text = f"{op}({sizes}) {attributes} : {self.type(array).text}{where}"
        out.bound[array] = out.define(array.buffer.name, text)

    def release(self, array: Array) -> None:
        if array in self._on_heap:
            self._out.line(f"memref.dealloc {self._out.name(array)} : {self.type(array).text}")
