"""Running a function as Python, with exact arithmetic and checked memory."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from eggfuse.execution.elements import BYTE, element_of
from eggfuse.execution.embedded import memory
from eggfuse.execution.embedded.control_ops import origin, translate
from eggfuse.execution.embedded.machine import MOST_HANDOVERS, Machine
from eggfuse.execution.embedded.memory import View
from eggfuse.execution.embedded.writer import shape_of
from eggfuse.execution.inputs import Call, Descriptor
from eggfuse.execution.outcome import Exit, Fault, Observed, Outcome, OverBudget, Undecided
from eggfuse.execution.program import Program
from eggfuse.frontend.types import scalar_of

BUDGET = 50_000_000  # steps, each about one scalar op
STEPS_PER_INPUT = 4


def _arguments(machine: Machine, call: Call) -> list[Any]:
    """A pool holds elements if all its memrefs agree on their type, and bytes otherwise."""
    buffers = call.buffers().values()
    machine.spend(STEPS_PER_INPUT * sum(buffer.offset + buffer.span for buffer in buffers))
    pools, scalars = call.data()
    elements = {buffer.pool: buffer.element for buffer in buffers}
    elements |= {buffer.pool: BYTE for buffer in buffers if buffer.element != elements[buffer.pool]}
    allocations = {
        pool: machine.place(element.cells(pools[pool].view(element.dtype)), element, "argument")
        for pool, element in elements.items()
    }

    def view(buffer: Descriptor) -> View:
        allocation, element = allocations[buffer.pool], buffer.element
        if allocation.element != element:
            whole = memory.punned(allocation, buffer.pointer, element, ())
            return whole.restrided(buffer.offset, buffer.shape, buffer.strides)
        base = buffer.pointer // element.size
        return View(
            allocation, element, allocation.cells, buffer.shape, buffer.strides, base + buffer.offset, base
        )

    return [
        view(argument) if isinstance(argument, Descriptor) else argument.element.cells(scalars[position])[0]
        for position, argument in enumerate(call.arguments)
    ]


def _explain(error: Exception) -> Exception:
    """What a Python error in translated code means for the program."""
    if isinstance(error, Fault | Undecided):
        return error
    if isinstance(error, IndexError):
        return Fault("accesses memory that is freed or outside its allocation")
    if isinstance(error, ZeroDivisionError):
        return Fault("divides by zero")
    if isinstance(error, OverflowError | RecursionError | MemoryError):
        return OverBudget("it runs too long or recurses too deeply")
    if "NoneType" in str(error):
        return Fault("uses an uninitialised value as an index, a size or a bound")
    return Undecided(f"the op is ill-typed or malformed ({error})")


class EmbeddedEngine:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.functions: dict[tuple[str, bool], Any] = {}

    def _function(self, symbol: str, parallel: bool) -> Any:
        if (symbol, parallel) not in self.functions:
            if symbol not in self.program.functions or not self.program.body(symbol):
                raise Undecided(f"@{symbol} has no body to run")
            self.functions[symbol, parallel] = translate(self.program, symbol, parallel)
        return self.functions[symbol, parallel]

    def _observe(self, symbol: str, arguments: list[Any], results: Iterable[Any]) -> dict[str, Observed]:
        observed = {
            f"argument {position}": argument.observe()
            for position, argument in enumerate(arguments)
            if isinstance(argument, View) and not argument.allocation.freed
        }
        for position, (type, result) in enumerate(
            zip(self.program.functions[symbol].results, results, strict=True)
        ):
            if type.kind != "memref":
                lanes = result if type.kind == "vector" else [result]
                observed[f"result {position}"] = element_of(scalar_of(type)).observe(lanes, shape_of(type))
            elif result.allocation.freed:
                raise Fault("returns memory that is freed")
            else:
                observed[f"result {position}"] = result.observe()
        return observed

    def run(self, symbol: str, call: Call, variables: Iterable[str], budget: int = BUDGET) -> Outcome:
        machine, place = Machine(self.program, budget, self._function), self.program.module.source.place
        ending = "returns"
        try:
            with np.errstate(all="ignore"):
                arguments = _arguments(machine, call)
                globals = {f"global @{name}": machine.get_global(name) for name in variables}
                if call.contended:
                    machine.shared = {f"argument {k}": arguments[k] for k in call.buffers()} | globals
                    machine.handovers = MOST_HANDOVERS
                observed = self._observe(symbol, arguments, machine.call(symbol, *arguments))
                observed = machine.seen | observed | {name: view.observe() for name, view in globals.items()}
        except Exit as exit:
            observed, ending = {}, str(exit)
        except Exception as error:
            meaning, op = _explain(error), origin(error) or self.program.symbols[symbol]
            raise type(meaning)(f"{meaning} at {place(op.start)}") from error
        race = machine.races.first
        where = (
            f"between the write at {place(race.write)} and the access at {place(race.other)}" if race else ""
        )
        return Outcome(observed, where, machine.promise_broken, machine.steps, ending, machine.usage)
