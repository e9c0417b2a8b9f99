"""Timing the listed schedules against the input."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import TypeVar

from eggfuse.alternatives.listing import Listing, Schedule
from eggfuse.execution.backend import Backend
from eggfuse.execution.timing import Build, time_programs

# Told what is being done, how many steps are behind, and how many there are.
Progress = Callable[[str, int, int], None]
_Listing = TypeVar("_Listing", bound=Listing)


class _Builds(Mapping[str, Build]):
    """Each is compiled when it is taken, and they are timed once the last has been."""

    def __init__(self, texts: Mapping[str, str], progress: Progress) -> None:
        self._texts, self._progress = texts, progress

    def __getitem__(self, name: str) -> Build:
        return Build(self._texts[name])

    def __len__(self) -> int:
        return len(self._texts)

    def __iter__(self) -> Iterator[str]:
        for done, name in enumerate(self._texts):
            self._progress("compiling", done, len(self) + 1)
            yield name
        self._progress("timing", len(self), len(self) + 1)


def measured(
    found: _Listing, progress: Progress = lambda *_: None, backend: Backend | None = None
) -> _Listing:
    """A schedule that fails, or gives other results than the input, gets a `failure` in place of a time."""

    def name(schedule: Schedule) -> str:
        return found.source.name + ("" if schedule.as_written else f", schedule {schedule.number}")

    texts = {name(schedule): schedule.text for schedule in (found.written, *found.schedules)}
    seconds, failures = time_programs(_Builds(texts, progress), backend=backend)

    def timed(schedule: Schedule) -> Schedule:
        return replace(schedule, seconds=seconds.get(name(schedule)), failure=failures.get(name(schedule)))

    return replace(found, schedules=tuple(map(timed, found.schedules)), written=timed(found.written))
