"""What a batch does to each file, wherever it runs."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal, Protocol

from eggfuse.fingerprint import fingerprint
from eggfuse.frontend.source import Source
from eggfuse.options import Options
from eggfuse.report import Report

Status = Literal["optimized", "unchanged", "error", "different", "timeout", "memory", "crashed"]


@dataclass(frozen=True)
class JobResult:
    """A file that failed has an `error` and no `text`."""

    status: Status
    text: str | None = None
    report: Report | None = None
    error: str | None = None
    verdict: str | None = None
    reason: str | None = None
    seconds: float = 0
    schedule: str | None = None  # that tuning found


class Job(Protocol):
    """A job is pickled and sent to workers; equal jobs may share a warm one."""

    def prepare(self) -> None:
        """Do the work that all files share. An `InputError` ends the batch."""

    def fingerprint(self) -> str:
        """Changes whenever the result for some file might."""

    def __call__(self, source: Source) -> JobResult:
        """An `InputError` fails this file alone."""


@dataclass(frozen=True)
class Optimize:
    options: Options
    verify: bool = False
    tune: float = 0  # seconds for each file

    def prepare(self) -> None:
        from eggfuse import optimizer

        optimizer.prepare(self.options)
        if self.options.lower or self.tune:
            from eggfuse.execution.toolchain import TOOLS, path_of

            for tool in TOOLS if self.tune else TOOLS[:1]:
                path_of(tool)

    def fingerprint(self) -> str:
        return fingerprint(self.options, self.verify, float(self.tune))

    def __call__(self, source: Source) -> JobResult:
        from eggfuse import optimizer

        source, options = optimizer.read(source, self.options)
        if not self.tune:
            return self._judged(source, *optimizer.run(source, options, reasons=False))

        from eggfuse.tuning import tuner

        found = tuner.run(source, options, self.tune)
        return replace(self._judged(source, found.text, found.report), schedule=found.schedule)

    def _judged(self, source: Source, text: str, report: Report) -> JobResult:
        if text == source.text:
            return JobResult("unchanged", text, report)
        if not self.verify:
            return JobResult("optimized", text, report)

        from eggfuse.execution.compare import verify

        verdict = verify(
            source,
            Source(f"{source.name} (optimized)", text),
            assume_noalias=self.options.assume_noalias,
            split_input_file=self.options.split_input_file,
        )
        if verdict.status == "different":
            error = f"{source.name}: error: the optimized program gives other results: {verdict.message}"
            return JobResult("different", None, report, error, verdict.status, verdict.message)
        return JobResult("optimized", text, report, None, verdict.status, verdict.message)
