"""Deciding whether two programs do the same, by running both on the same data."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, TypeAlias

from eggfuse.execution import toolchain, trials
from eggfuse.execution.difference import first_difference
from eggfuse.execution.embedded.engine import BUDGET, EmbeddedEngine
from eggfuse.execution.embedded.machine import EXITS
from eggfuse.execution.flags import DIRECTED, flags_of
from eggfuse.execution.inputs import Call, Sizes, directives
from eggfuse.execution.native import NativeEngine
from eggfuse.execution.outcome import Fault, OverBudget, Undecided
from eggfuse.execution.program import Program, closure, programs
from eggfuse.execution.terminators import check_terminators
from eggfuse.execution.tolerance import Tolerance, tolerance_of
from eggfuse.execution.usage import excess
from eggfuse.frontend.ir import FunctionForm, Module
from eggfuse.frontend.parser import parse, split
from eggfuse.frontend.source import Source
from eggfuse.lock import exclusively

Engine: TypeAlias = EmbeddedEngine | NativeEngine

SYNCHRONIZING = ("gpu.barrier", "memref.atomic_rmw")
EXTRA_STEPS = 1_000_000  # for each large size of our own choice
ENOUGH_OVERLAPS = ((60, 0), (6, 1_000_000), (2, 10_000_000))  # so many runs, once they took so many steps


@dataclass(frozen=True)
class Verdict:
    status: Literal["same", "different", "undecided"]
    message: str
    runs: int = 0  # calls in which both programs ran and agreed
    compiled: bool = False  # whether some of them ran natively, where races and memory are not watched
    memory: str = ""  # how the candidate takes much more memory than the original, if it does

    def __str__(self) -> str:
        return f"{self.status}: {self.message}" + (self.memory and f", but in {self.memory}")


class _Different(Exception):
    pass


@dataclass
class _Comparison:
    """Of two versions of one function."""

    original: Engine
    candidate: Engine
    form: FunctionForm
    variables: Sequence[str]
    tolerance: Tolerance
    runs: int = 0
    steps: int = 0
    invalid: str = ""  # why the original could not make the first call that was skipped
    longest: int = 0  # the steps of the longest run, which alone shows how memory grows
    memory: str = ""

    def attempt(self, call: Call, budget: int = BUDGET) -> bool:
        """False if the original has undefined behaviour, so that the call says nothing."""
        symbol, context = self.form.symbol, trials.describe(self.form, call)
        try:
            expected = self.original.run(symbol, call, self.variables, budget)
            if expected.promise_broken:
                raise Fault("passes overlapping memrefs to memref.distinct_objects")
        except Fault as fault:
            self.invalid = self.invalid or f"in {context} it {fault}"
            return False
        try:
            found = self.candidate.run(symbol, call, self.variables, 2 * BUDGET)
        except Fault as fault:
            raise _Different(f"{context}: the candidate {fault}") from None
        inexact = None if call.overlap or call.contended else self.tolerance.outputs
        if difference := first_difference(expected, found, self.tolerance.relative, inexact):
            raise _Different(f"{context}: {difference}")
        if found.race and not expected.race:
            raise _Different(f"{context}: the candidate has a race {found.race}")
        if expected.steps > self.longest and not call.overlap:
            more = excess(expected.usage, found.usage)
            self.longest, self.memory = expected.steps, more and f"{context} {more}"
        self.runs += 1
        self.steps += expected.steps
        return True

    def run(self, sizes: Sequence[Sizes], assume_noalias: bool) -> None:
        calls = trials.distinct_calls(self.form, sizes or trials.SMALL_SIZES)
        valid = [call for call in calls if self.attempt(call)]
        for call in trials.distinct_calls(self.form, () if sizes else trials.LARGE_SIZES):
            try:
                if call not in calls and self.attempt(call, EXTRA_STEPS):
                    valid.append(call)
            except OverBudget:
                break
        filled = [call for call in valid if all(buffer.span for buffer in call.buffers().values())]
        if not valid or (not sizes and not filled and len(valid) < len(calls)):
            raise Undecided(f"the original ran at no size, or only on empty memrefs: {self.invalid}")
        self.attempt(replace(valid[0], signed=True))
        reached = self.original.program.reached(self.form.symbol)
        if isinstance(self.original, EmbeddedEngine) and any(op.name in SYNCHRONIZING for op in reached):
            self.attempt(replace(valid[0], contended=True))
        if assume_noalias:
            return
        self.steps = 0
        overlapping = dict.fromkeys(trials.overlapping_calls(self.form, (filled or valid)[:4]))
        for number, call in enumerate(overlapping):
            if any(number >= runs and self.steps >= steps for runs, steps in ENOUGH_OVERLAPS):
                break
            self.attempt(call)


def _changed(original: Program, candidate: Program) -> set[str]:
    """The symbols whose text differs, and those that use them."""
    aliases = candidate.module.aliases
    tables = ((original.module.aliases, aliases), (original.resources, candidate.resources))
    if any(new.get(name) != text for old, new in tables for name, text in old.items()):
        return set(original.symbols)
    users = defaultdict(list)
    for symbol, referenced in original.references.items():
        for other in referenced:
            users[other].append(symbol)
    edited = [
        symbol
        for symbol, op in original.symbols.items()
        if symbol not in candidate.symbols or original.text(op) != candidate.text(candidate.symbols[symbol])
    ]
    return closure(edited, users)


def _function(engines: Sequence[Engine], symbol: str, sizes: Sequence[Sizes], noalias: bool) -> Verdict:
    """Raises `Undecided`."""
    original, candidate = engines
    form, other = original.program.functions[symbol], candidate.program.functions.get(symbol)
    if other is None or not candidate.program.body(symbol):
        return Verdict("different", f"the candidate does not define @{symbol}")
    if (form.parameters, form.results) != (other.parameters, other.results):
        return Verdict("different", f"the candidate's @{symbol} has another type")
    reached = original.program.variables(symbol) | candidate.program.variables(symbol)
    variables = sorted(
        name for name in reached if all(name in e.program.globals for e in (original, candidate))
    )
    comparison = _Comparison(original, candidate, form, variables, tolerance_of(original.program, symbol))
    try:
        comparison.run(sizes, noalias)
    except _Different as difference:
        return Verdict("different", str(difference))
    return Verdict("same", "", comparison.runs, isinstance(original, NativeEngine), comparison.memory)


def _self_contained(program: Program, symbol: str) -> bool:
    """Whether compiling and calling it only computes, and calls nothing else on this machine."""
    return not program.others and not any(
        (op.name.startswith("llvm.") and not op.name.startswith("llvm.mlir."))
        or (
            isinstance(op.form, FunctionForm)
            and not program.body(op.form.symbol)
            and op.form.symbol not in EXITS
        )
        for op in program.reached(symbol)
    )


def _rounds(program: Program, symbol: str) -> bool:
    source = program.module.source.text
    return any(
        op.name == "arith.truncf" and flags_of(op, source) & DIRECTED for op in program.reached(symbol)
    )


@dataclass
class _Engines:
    """Both kinds, for an original and its candidate. `native` is None where either kind may be used."""

    embedded: Sequence[Engine]
    compiled: Sequence[Engine]
    native: bool | None

    def compare(self, symbol: str, sizes: Sequence[Sizes], noalias: bool) -> Verdict:
        both = [engine.program for engine in self.embedded if symbol in engine.program.symbols]
        if not self.native:
            try:
                return _function(self.embedded, symbol, sizes, noalias)
            except OverBudget as reason:
                contained = all(_self_contained(program, symbol) for program in both)
                if self.native is False or not contained or not toolchain.available():
                    remedy = "use --native" if toolchain.available() else f"install LLVM {toolchain.VERSION}"
                    raise Undecided(
                        f"{reason}; {remedy}, or add a `// run:` line with smaller sizes"
                    ) from None
        if any(_rounds(program, symbol) for program in both):
            raise Undecided("compiled code ignores the rounding mode of arith.truncf")
        return _function(self.compiled, symbol, sizes, noalias)


def _piece(
    modules: Sequence[Module],
    texts: Sequence[str],
    sizes: Sequence[Sizes],
    libraries: Iterator[Path],
    assume_noalias: bool,
    native: bool | None,
) -> Iterator[Verdict]:
    originals, candidates = map(programs, modules)
    if len(originals) != len(candidates):
        yield Verdict("undecided", "the two files do not have the same modules")
        return
    for pair in zip(originals, candidates, strict=True):
        original, candidate = pair
        engines = _Engines([*map(EmbeddedEngine, pair)], [*map(NativeEngine, pair, texts, libraries)], native)
        changed, entries = _changed(original, candidate), original.entries()
        if [*map(original.text, original.others)] != [*map(candidate.text, candidate.others)]:
            yield Verdict("undecided", "ops outside functions differ, and they cannot be run")
        if changed and not entries:
            yield Verdict("undecided", "there is no public function to run")
        for symbol in filter(changed.__contains__, entries):
            try:
                yield engines.compare(symbol, sizes, assume_noalias)
            except Undecided as reason:
                yield Verdict("undecided", f"@{symbol}: {reason}")


def _verdicts(
    sources: Sequence[Source], folder: str, noalias: bool, native: bool | None, marker: bool | str
) -> Iterator[Verdict]:
    pieces = [split(source, marker) for source in sources]
    if len(pieces[0]) != len(pieces[1]):
        yield Verdict(
            "different", f"the original has {len(pieces[0])} pieces and the candidate {len(pieces[1])}"
        )
        return
    libraries = (Path(folder, f"{number}.so") for number in count())
    for spans in zip(*pieces, strict=True):
        texts = [source.text[start:end] for source, (start, end) in zip(sources, spans, strict=True)]
        modules = [parse(source, *span) for source, span in zip(sources, spans, strict=True)]
        sizes = directives(sources[0], "run", *spans[0])
        if texts[0] != texts[1]:
            for module in modules:
                check_terminators(module)
            yield from _piece(modules, texts, sizes, libraries, noalias, native)


@exclusively()
def verify(
    original: str | Source,
    candidate: str | Source,
    *,
    assume_noalias: bool = False,
    native: bool | None = None,
    split_input_file: bool | str = False,
) -> Verdict:
    """Compares every public function of `original` with its namesake. Bad text raises `InputError`.

    By default a function is compiled only if it is too large for the embedded engine.
    """
    named = {"original": original, "candidate": candidate}
    sources = [
        Source.of(f"<{name}>", text) if isinstance(text, str) else text for name, text in named.items()
    ]
    verdicts = []
    with TemporaryDirectory(prefix="eggfuse-") as folder:
        for verdict in _verdicts(sources, folder, assume_noalias, native, split_input_file):
            if verdict.status == "different":
                return verdict
            verdicts.append(verdict)
    runs, compiled = sum(verdict.runs for verdict in verdicts), any(verdict.compiled for verdict in verdicts)
    memory = next((verdict.memory for verdict in verdicts if verdict.memory), "")
    if undecided := [verdict.message for verdict in verdicts if verdict.status == "undecided"]:
        more = f" (and {len(undecided) - 1} more)" if undecided[1:] else ""
        return Verdict("undecided", undecided[0] + more, runs, compiled, memory)
    message = f"{runs} runs agree" + " (compiled, so races were not looked for)" * compiled
    return Verdict("same", message if runs else "no public function has changed", runs, compiled, memory)
