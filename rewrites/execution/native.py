"""The native engine: calls compiled functions in a child process, so that a crash is only an answer."""

from __future__ import annotations

import ctypes
import faulthandler
import os
import pickle
import signal
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from eggfuse.execution import toolchain
from eggfuse.execution.difference import equal
from eggfuse.execution.elements import element_of
from eggfuse.execution.inputs import Call, Descriptor
from eggfuse.execution.outcome import Array, Fault, Observed, Outcome, OverBudget, Undecided
from eggfuse.execution.program import Program
from eggfuse.frontend.ir import Type

T = TypeVar("T")

CALL_SECONDS = 300
ARGUMENT_BYTES = 8 << 30
PAGE, FENCE = 4096, 0x5A
M_PERTURB = -6  # of glibc's mallopt: fills fresh and freed memory
GARBAGE = (0x3B, 0xC2)

# glibc does not fill the blocks of up to 1,032 bytes that it caches, so every block is made larger.
PADDED_MALLOC = """
define internal ptr @padded.malloc(i64 %bytes) {
  %padded = add i64 %bytes, 1040
  %block = call ptr @malloc(i64 %padded)
  ret ptr %block
}
"""


def in_child(job: Callable[[], T], seconds: int = CALL_SECONDS) -> T:
    """What `job` returns or raises in a forked process. A crash there is a `Fault` here."""
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        try:
            faulthandler.disable()
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(seconds)
            answer: T | Exception
            try:
                answer = job()
            except Exception as error:
                answer = error
            with open(writer, "wb") as pipe:
                pickle.dump(answer, pipe)
            os._exit(0)
        finally:
            os._exit(1)
    os.close(writer)
    try:
        with open(reader, "rb") as received:
            data = received.read()
    except BaseException:
        os.kill(child, signal.SIGKILL)
        raise
    finally:
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status in (-signal.SIGALRM, -signal.SIGKILL):
        raise OverBudget(f"the call takes over {seconds} s or all the memory")
    if status:
        raise Fault(f"crashes: {signal.strsignal(-status) if status < 0 else f'exit status {status}'}")
    result: T | Exception = pickle.loads(data)
    if isinstance(result, Exception):
        raise result
    return result


def _c_type(type: Type) -> Any:
    if type.kind == "memref" and type.shape is not None:
        return ctypes.c_int64 * (3 + 2 * len(type.shape))
    if type.kind not in ("index", "integer") and type.text not in ("f32", "f64"):
        raise Undecided(f"the native engine cannot pass a value of type {type.text}")
    return np.ctypeslib.as_ctypes_type(element_of(type).dtype)


def _read(buffer: Descriptor) -> Array:
    """A copy of a memref whose `pointer` is an address."""
    memory = memoryview((ctypes.c_char * (buffer.end - buffer.start)).from_address(buffer.start))
    strides = [stride * buffer.element.size for stride in buffer.strides]
    return buffer.element.decode(np.ndarray(buffer.shape, buffer.element.dtype, memory, 0, strides).copy())


class Invocation:
    """The arguments of a call, ready for any compiled version of the function. Only a child process calls."""

    def __init__(self, program: Program, symbol: str, call: Call) -> None:
        if sum(call.pool_bytes().values()) > ARGUMENT_BYTES:
            raise OverBudget(f"the arguments take over {ARGUMENT_BYTES >> 30} GB")
        self.program, self.form = program, program.functions[symbol]
        self.data, scalars = call.data()
        self.fenced = {k: np.full(len(data) + 3 * PAGE, FENCE, np.int8) for k, data in self.data.items()}
        self.starts = {k: PAGE + -fenced.ctypes.data % PAGE for k, fenced in self.fenced.items()}
        self.buffers = {
            k: replace(b, pointer=self.fenced[b.pool].ctypes.data + self.starts[b.pool] + b.pointer)
            for k, b in call.buffers().items()
        }
        self.arguments = [
            _c_type(type)(b.pointer, b.pointer, b.offset, *b.shape, *b.strides)
            if (b := self.buffers.get(position))
            else _c_type(type)(scalars[position].item())
            for position, type in enumerate(self.form.parameters)
        ]
        fields = [(f"r{k}", _c_type(type)) for k, type in enumerate(self.form.results)]
        self.results = type("Results", (ctypes.Structure,), {"_fields_": fields})()
        self.returned: Any = None
        self.return_type = None
        if len(fields) == 1 and self.form.results[0].kind != "memref":
            self.return_type = fields[0][1]
        elif fields:
            self.arguments.insert(0, ctypes.byref(self.results))

    def bind(self, library: Path) -> None:
        try:
            self.library = ctypes.CDLL(str(library))
            self.function = self.library[f"_mlir_ciface_{self.form.symbol}"]
        except (OSError, AttributeError) as error:
            raise Undecided(str(error).removeprefix(f"{library}: ")) from None
        self.function.restype = self.return_type

    def reset(self) -> None:
        for k, data in self.data.items():
            self.fenced[k][self.starts[k] :][: len(data)] = data

    def has_changed(self) -> bool:
        """Whether a call has left other data in the arguments than `reset` puts there."""
        pools = ((self.fenced[k][self.starts[k] :][: len(data)], data) for k, data in self.data.items())
        return not all(np.array_equal(*both) for both in pools)

    def __call__(self) -> None:
        self.returned = self.function(*self.arguments)

    def _result(self, position: int, type: Type) -> Array:
        element = element_of(type)
        value = self.returned if self.return_type else getattr(self.results, f"r{position}")
        if type.kind != "memref":
            return element.decode(np.array(value, element.dtype))
        _, pointer, offset, *rest = value
        rank = len(rest) // 2
        return _read(Descriptor(element, tuple(rest[:rank]), tuple(rest[rank:]), offset, pointer=pointer))

    def outcome(self, variables: Iterable[str]) -> Outcome:
        for k, fenced in self.fenced.items():
            before, after = fenced[: self.starts[k]], fenced[self.starts[k] + len(self.data[k]) :]
            if (before != FENCE).any() or (after != FENCE).any():
                raise Fault(f"writes out of the bounds of argument {k}")
        arrays = {f"argument {k}": _read(buffer) for k, buffer in self.buffers.items()}
        arrays |= {f"result {k}": self._result(k, type) for k, type in enumerate(self.form.results)}
        for symbol in variables:
            type = self.program.globals[symbol].type
            address = ctypes.addressof(ctypes.c_char.in_dll(self.library, symbol))
            arrays[f"global @{symbol}"] = _read(replace(Descriptor.of(type, iter(())), pointer=address))
        return Outcome({name: Observed(a, np.ones(a.shape, bool)) for name, a in arrays.items()})

    def free_results(self) -> None:
        """Those that the function allocated; a global's descriptor holds a marker instead of a pointer."""
        memrefs = [k for k, type in enumerate(self.form.results) if type.kind == "memref"]
        borrowed = {0xDEADBEEF, *(buffer.pointer for buffer in self.buffers.values())}
        for pointer in {getattr(self.results, f"r{k}")[0] for k in memrefs} - borrowed:
            ctypes.CDLL(None).free(ctypes.c_void_p(pointer))


def _padding_allocations(llvm: str) -> str:
    padded = llvm.replace("call ptr @malloc(", "call ptr @padded.malloc(")
    return llvm if padded == llvm else padded + PADDED_MALLOC


def call_once(
    library: Path, program: Program, symbol: str, call: Call, variables: Iterable[str] = (), garbage: int = 0
) -> Outcome:
    invocation = Invocation(program, symbol, call)
    invocation.bind(library)
    invocation.reset()
    ctypes.CDLL(None).mallopt(M_PERTURB, garbage)
    invocation()
    return invocation.outcome(variables)


class NativeEngine:
    """Compiles a program into `library` when it is first run."""

    def __init__(self, program: Program, text: str, library: Path) -> None:
        self.program, self.text, self.library = program, text, library
        self.failure: Undecided | None = None

    def run(self, symbol: str, call: Call, variables: Iterable[str], budget: int) -> Outcome:
        """Runs twice on different heap garbage: what differs depends on uninitialised memory.

        Time bounds a native call, so `budget` is not used.
        """
        if not self.failure and not self.library.exists():
            try:
                toolchain.link(_padding_allocations(toolchain.lower(self.text)), self.library, ["-O1"])
            except Undecided as failure:
                self.failure = failure
        if self.failure:
            raise self.failure
        once = partial(call_once, self.library, self.program, symbol, call, variables)
        first, second = (in_child(partial(once, byte)).observed for byte in GARBAGE)
        if any(first[name].values.shape != second[name].values.shape for name in first):
            raise Fault("returns a memref whose shape is uninitialised")
        observed = {
            name: Observed(values, equal(values, second[name].values)) for name, (values, _) in first.items()
        }
        return Outcome(observed, steps=sum(values.size for values, _ in first.values()))
