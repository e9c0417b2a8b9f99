"""What a batch does to each file, wherever it runs."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module, metadata
from pathlib import Path
from typing import Literal, Protocol

from eggfuse import __version__
from eggfuse.frontend.source import Source, encode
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

    def fingerprint(self) -> str:
        """Rule and target files count by their text, so it does not matter how their paths are spelled."""
        rules = tuple(Source("", file.text) for file in self.options.rules)
        target = self.options.target and Source("", self.options.target.text)
        return digest(repr((build(), replace(self.options, rules=rules, target=target), self.verify)))

    def __call__(self, source: Source) -> Outcome:
        from eggfuse import optimizer

        text, report = optimizer.run(source, self.options, reasons=False)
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


def digest(content: str | bytes) -> str:
    return hashlib.sha256(encode(content) if isinstance(content, str) else content).hexdigest()


@cache
def build() -> str:
    """Names the installed optimizer. The version alone would miss an edited built-in rule."""
    contents = {
        digest(path.read_bytes())
        for package in ("eggfuse", "eggfuse.frontend", "eggfuse.rules")
        for path in Path(next(iter(import_module(package).__path__))).rglob("[!.]*")
        if path.suffix in (".py", ".egg", ".toml", ".lark")
    }
    libraries = ", ".join(f"{name} {metadata.version(name)}" for name in ("egglog", "islpy"))
    return f"eggfuse {__version__}+{digest(''.join(sorted(contents)))[:12]} ({libraries})"
