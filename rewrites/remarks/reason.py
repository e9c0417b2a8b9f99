"""Why something was not done, before it is said about what."""

from __future__ import annotations

import re
from typing import NamedTuple

from eggfuse.frontend.ir import LoopForm, Op, SymbolForm
from eggfuse.frontend.source import Place, Source
from eggfuse.lift.cuts import is_storable
from eggfuse.model.affine import Affine
from eggfuse.model.program import Program
from eggfuse.model.statement import Statement
from eggfuse.options import Options
from eggfuse.report import Note, Remark
from eggfuse.ruleset.loader import load
from eggfuse.ruleset.ops import OpTable


class Reason(NamedTuple):
    cause: str
    clause: str  # follows a colon
    remedy: str = ""
    notes: tuple[Note, ...] = ()
    rules: tuple[str, ...] = ()
    guard: str = ""
    culprits: tuple[Statement, ...] = ()  # the remark is about their loops, if several nests were fused

    def noting(self, *notes: Note) -> Reason:
        return self._replace(notes=self.notes + notes)

    def remark(self, place: Place, subject: str) -> Remark:
        message = f"{subject}: {self.clause}"
        return Remark("missed", place, message, self.rules, self.cause, self.guard, self.remedy, self.notes)


class Reporter(NamedTuple):
    """Gives places, notes and expressions in the terms of the program's author."""

    source: Source
    program: Program
    options: Options

    @property
    def ops(self) -> OpTable:
        return load(self.options.rules).ops

    def place(self, op: Op) -> Place:
        return self.source.place(op.start)

    def note(self, op: Op, message: str) -> Note:
        return Note(self.place(op), message)

    def spell(self, expression: Affine) -> str:
        def name(match: re.Match[str]) -> str:
            parameter = self.program.parameters.get(match[0])
            if parameter and parameter.value:
                return parameter.value.name
            if parameter and parameter.extent_of:
                return f"dim({parameter.extent_of[0].name}, {parameter.extent_of[1]})"
            return "an outer index"

        return re.sub(r"\b[pit]\d+\b", name, str(expression)).replace("+ -", "- ")


def last_store(statement: Statement) -> Op:
    """It tells the statement from the others of its loop."""
    return next((access.op for access in reversed(statement.accesses) if access.write), statement.op)


def noun(op: Op) -> str:
    if isinstance(op.form, SymbolForm) and op.name.endswith("call"):
        return f"the call to @{op.form.symbol}"
    return "the loop" if isinstance(op.form, LoopForm) else f"`{op.name}`"


def describe(op: Op) -> str:
    """The remedy for an op that is not in the op table. It never guesses at what the op does to memory."""
    if op.regions:
        return f'if it only runs the ops in its regions, say so in a rule file: (op (sequential) "{op.name}")'
    values = [*op.operands, *op.results]
    if op.operands and op.results and all(map(is_storable, values)):
        return f'if it only computes its results, say so in a rule file: (op (pure) "{op.name}")'
    return f'list everything that it does in a rule file: (op EFFECT... "{op.name}")'


def duration(nanoseconds: float) -> str:
    for unit, size in (("s", 1e9), ("ms", 1e6), ("us", 1e3)):
        if nanoseconds >= size:
            return f"{nanoseconds / size:.4g} {unit}"
    return f"{nanoseconds:.4g} ns"
