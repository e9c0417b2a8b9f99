"""What tuning found, and the schedule file that also says how far it has come."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from eggfuse.report import Report

RESUME = "; To resume:"
_STATE = re.compile(rf"(?m)^{RESUME} (\w+) (\d{{1,9}})((?: \w+)*)\s*$")


class Trial(NamedTuple):
    """One version that was built. Times are the seconds of one call."""

    change: str
    predicted: float
    measured: float | None  # on the scale of the default's, through the version that it raced against
    verdict: Literal["default", "kept", "dropped", "failed"]
    failure: str = ""

    def __str__(self) -> str:
        measured = "-" if self.measured is None else f"{self.measured * 1e3:.4g}"
        why = f": {self.failure}" if self.failure else ""
        return f"{self.predicted * 1e3:12.4g}  {measured:>11}  {self.verdict:7}  {self.change}{why}"


HEADING = "predicted ms  measured ms  verdict  change"


@dataclass
class Tuning:
    text: str  # the program under the best schedule
    schedule: str  # a rule file that replays it
    report: Report
    trials: list[Trial]
    speedup: float  # over the default, in a timing of its own

    def outcome(self) -> str:
        found = (
            f"{self.speedup:.2f}x as fast as the default" if self.speedup > 1 else "none beats the default"
        )
        return f"{len(self.trials) - 1} schedules tried; {found}"

    def __str__(self) -> str:
        return "\n".join([HEADING, *map(str, self.trials), self.outcome()])


@dataclass
class State:
    """How far the search has come, for a program and options with this fingerprint."""

    fingerprint: str
    searches: int = 0
    tried: set[str] = field(default_factory=set)  # digests of schedules

    @staticmethod
    def resumed(fingerprint: str, earlier: str) -> State:
        found = _STATE.search(earlier)
        if found and found[1] == fingerprint:
            return State(fingerprint, int(found[2]), set(found[3].split()))
        return State(fingerprint)

    def __str__(self) -> str:
        return " ".join([f"{RESUME} {self.fingerprint} {self.searches}", *sorted(self.tried)]) + "\n"
