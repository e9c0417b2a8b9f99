"""Timing the listed schedules against the input."""

from __future__ import annotations

from dataclasses import replace
from typing import TypeVar

from eggfuse.alternatives.listing import Listing, Schedule
from eggfuse.execution.backend import Backend
from eggfuse.execution.timing import Build, Progress, time_programs

_Listing = TypeVar("_Listing", bound=Listing)


def measured(
    found: _Listing, progress: Progress = lambda *_: None, backend: Backend | None = None
) -> _Listing:
    """A schedule that fails, or gives other results than the input, gets a `failure` in place of a time."""

    def name(schedule: Schedule) -> str:
        return found.source.name + ("" if schedule.as_written else f", schedule {schedule.number}")

    builds = {name(schedule): Build(schedule.text) for schedule in (found.written, *found.schedules)}
    seconds, failures = time_programs(builds, backend=backend, progress=progress)

    def timed(schedule: Schedule) -> Schedule:
        return replace(schedule, seconds=seconds.get(name(schedule)), failure=failures.get(name(schedule)))

    return replace(found, schedules=tuple(map(timed, found.schedules)), written=timed(found.written))
