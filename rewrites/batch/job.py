"""What a batch does to each file, wherever it runs."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, Protocol

from eggfuse.fingerprint import fingerprint
from eggfuse.frontend.source import Source
from eggfuse.options import Options
from eggfuse.report import Report

Status = Literal["optimized", "unchanged", "error", "different", "timeout", "memory", "crashed"]


@dataclass(frozen=True)
class Outcome:
    """A file that failed has an `error` and no `text`."""

    status: Status
    text: str | None = None
    report: Report | None = None
    error: str | None = None
    verdict: str | None = None
    reason: str | None = None
    seconds: float = 0


class Job(Protocol):
    """A job is pickled and sent to workers; equal jobs may share a warm one."""

    def prepare(self) -> None:
        """Do the work that all files share. An `InputError` ends the batch."""

    def fingerprint(self) -> str:
        """Changes whenever the outcome for some file might."""

    def __call__(self, source: Source) -> Outcome:
        """An `InputError` fails this file alone."""


@dataclass(frozen=True)
class Optimize:
    options: Options
    verify: bool = False

    def prepare(self) -> None:
        from eggfuse import optimizer

        optimizer.prepare(self.options)
        if self.options.lower:
            from eggfuse.execution.toolchain import path_of

            path_of("mlir-opt")

    def fingerprint(self) -> str:
        return fingerprint(self.options, self.verify)

    def __call__(self, source: Source) -> Outcome:
        from eggfuse import optimizer

        source, options = optimizer.read(source, self.options)
        text, report = optimizer.run(source, options, reasons=False)
        if text == source.text:
            return Outcome("unchanged", text, report)
        if not self.verify:
            return Outcome("optimized", text, report)

        from eggfuse.execution.compare import verify

        verdict = verify(
            source,
            Source(f"{source.name} (optimized)", text),
            assume_noalias=self.options.assume_noalias,
            split_input_file=self.options.split_input_file,
        )
        if verdict.status == "different":
            error = f"{source.name}: error: the optimized program gives other results: {verdict.message}"
            return Outcome("different", None, report, error, verdict.status, verdict.message)
        return Outcome("optimized", text, report, None, verdict.status, verdict.message)
