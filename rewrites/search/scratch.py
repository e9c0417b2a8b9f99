"""egglog's e-graphs, in a process that has threads and may fork.

egglog 13 sets two conditions. An e-graph may be used and freed only by the thread that made it. And freeing
one, which `(pop)` does too, waits for a thread of egglog's own, which a forked process does not have. So each
thread has its own e-graphs, they are emptied by deleting their rows, and a forked process never frees one.
"""

from __future__ import annotations

import ctypes
import os
import threading
from collections.abc import Callable, Container, Hashable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any
from weakref import WeakSet

from egglog.bindings import ActionCommand, EGraph

from eggfuse.lock import before_fork

MOST_KEPT = 64  # by one thread
MOST_USES = 5000  # of one e-graph, in which each use leaves a few kilobytes behind


class Scratch:
    """An e-graph that is set back between uses to what its program made."""

    def __init__(self, program: Iterable[str], constant: Container[str]) -> None:
        """`constant` are the tables to which no use adds a row."""
        self.graph = EGraph()
        self.uses = 0
        _process.adopt(self)
        self._parsed = cache(self.graph.parse_program)
        self._rows: list[ActionCommand] = []
        for line in program:
            commands = self.graph.parse_program(line)
            self.graph.run_program(*commands)
            rows = (command for command in commands if isinstance(command, ActionCommand))
            self._rows += [row for row in rows if str(row)[1:].partition(" ")[0] not in constant]
        self.run("(ruleset emptying)")
        for name, table in self.graph.freeze().functions.items():
            if name in constant:
                continue
            row = f"({name} {' '.join(f'a{k}' for k in range(len(table.input_sorts)))})"
            self.run(f"(rule ((= value {row})) ((delete {row})) :ruleset emptying)")

    def run(self, commands: str) -> None:
        self.graph.run_program(*self.graph.parse_program(commands))

    def step(self, ruleset: str) -> Any:
        """Apply each rule of `ruleset` once, and return egglog's report."""
        output: Any = self.graph.run_program(*self._parsed(f"(run {ruleset} 1)"))[0]
        return output.report

    def reset(self) -> None:
        self.uses += 1
        self.step("emptying")
        self.graph.run_program(*self._rows)


class _Process:
    """Keeps alive for ever, once it is a forked one, every e-graph that it inherits or makes."""

    def __init__(self) -> None:
        self._forked = False
        self._alive: WeakSet[Scratch] = WeakSet()
        self._held: list[Scratch] = []  # while forking, which drops the other threads' variables
        before_fork.append(self._hold)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_parent=self._held.clear, after_in_child=self._inherit)

    def adopt(self, scratch: Scratch) -> None:
        self._alive.add(scratch)
        if self._forked:
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(scratch))

    def _hold(self) -> None:
        self._held.extend(self._alive)

    def _inherit(self) -> None:
        self._forked = True
        while self._held:
            self.adopt(self._held.pop())


class _Thread(threading.local):
    def __init__(self) -> None:
        self.idle: dict[Hashable, Scratch] = {}  # the least recently used first


_process, _thread = _Process(), _Thread()


@contextmanager
def borrowed(
    key: Hashable, program: Callable[[], Iterable[str]], constant: Container[str] = ()
) -> Iterator[Scratch]:
    """An e-graph that has run `program` and nothing else. Equal keys stand for equal programs."""
    idle = _thread.idle
    scratch = idle.pop(key, None) or Scratch(program(), constant)
    try:
        yield scratch
    finally:
        scratch.reset()
        if scratch.uses < MOST_USES:
            idle[key] = scratch
        if len(idle) > MOST_KEPT:
            del idle[next(iter(idle))]
