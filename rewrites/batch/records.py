"""The lines of `results.jsonl`."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args

from eggfuse.batch.job import Status
from eggfuse.frontend.source import Source

RECORD_VERSION = 1
RESULTS = "results.jsonl"


@dataclass(frozen=True)
class Record:
    """What became of one file. docs/batch.md describes the fields."""

    file: str
    input: str
    status: Status
    loops_before: int = 0
    loops_after: int = 0
    cost_before: float = 0
    cost_after: float = 0
    rules: dict[str, int] = field(default_factory=dict)
    seconds: float = 0
    error: str | None = None
    warnings: list[str] = field(default_factory=list)
    verdict: str | None = None
    verdict_reason: str | None = None
    input_sha256: str | None = None
    output_sha256: str | None = None
    settings_sha256: str | None = None

    @property
    def failed(self) -> bool:
        return self.status not in ("optimized", "unchanged")

    def line(self) -> str:
        return json.dumps({"version": RECORD_VERSION, **vars(self)}) + "\n"


def read_records(folder: str | Path) -> dict[str, Record]:
    """The records in an output folder, by file. Lines cut short, or of another version, are passed over."""
    lines = Source.read(Path(folder, RESULTS)).text.split("\n")
    return {record.file: record for record in map(_parse, lines) if record}


def _parse(line: str) -> Record | None:
    try:
        match json.loads(line):
            case {
                "version": version,
                "file": str(),
                "loops_before": int(),
                "loops_after": int(),
                "cost_before": int() | float(),
                "cost_after": int() | float(),
                "rules": dict(),
                "warnings": list(),
            } as fields if version == RECORD_VERSION and fields.get("status") in get_args(Status):
                del fields["version"]
                return Record(**fields)
    except (ValueError, TypeError):
        pass
    return None
