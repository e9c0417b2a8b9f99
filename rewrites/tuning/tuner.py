"""Hill climbing over saved schedules.

Candidates are edits to the best schedule so far, and what other searches find. The most promising are
replayed, so the checker proves them and the model prices them; are built, and have to give the input's
results; and race the best together. One that wins twice takes its place.
"""

from __future__ import annotations

import math
import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from itertools import islice, takewhile
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple, Unpack

from eggfuse.execution.backend import Backend
from eggfuse.execution.outcome import Fault, Undecided
from eggfuse.execution.program import closure
from eggfuse.execution.timing import Build, Stopwatch
from eggfuse.file_walk import read
from eggfuse.fingerprint import digest, fingerprint
from eggfuse.frontend.source import InputError, Source
from eggfuse.machines import NATIVE, resolved
from eggfuse.options import Options, Settings, options_from
from eggfuse.saved.save import saved_file
from eggfuse.tuning.agenda import Agenda, Experiment
from eggfuse.tuning.results import State, Trial, Tuning
from eggfuse.tuning.variations import variations
from eggfuse.tuning.versions import Version, replayed, searched

GAIN = 1.015  # by which a candidate has to win its second race
HOPELESS = 2.5  # times the best's prediction; such a candidate is not built
RACE_SECONDS, ROUNDS = 0.025, (5, 100)  # for each version in a first race
SECOND_RACE, LAST_RACE = 5, 12  # times as long
FIELD = 4  # candidates in one race
SEARCHING = 0.15  # the share of the time for searches under variations, while there are edits to try
MOST_IDLE = 12  # variations in a row that give nothing new, after which the search ends
DIGITS = 8  # of a digest

Progress = Callable[[Trial], None]


class _Built(NamedTuple):
    version: Version
    library: Path
    seconds: float
    schedule: str  # that is known to replay it


class _Entrant(NamedTuple):
    experiment: Experiment
    version: Version
    library: Path


def _is_clear(gains: Sequence[float]) -> bool:
    """Whether more of them are wins than chance would give, by two standard deviations."""
    return sum(gain > 1 for gain in gains) > len(gains) / 2 + math.sqrt(len(gains))


class _Tuner:
    def __init__(
        self, source: Source, options: Options, watch: Stopwatch, state: State, progress: Progress
    ) -> None:
        self._source, self._options, self._watch, self._progress = source, options, watch, progress
        self.state, self.trials = state, list[Trial]()
        reached = {f"@{symbol}" for symbol in closure([watch.symbol], watch.program.references)}
        started, version = time.monotonic(), searched(source, options, runners_up=True)
        self._search_seconds = time.monotonic() - started
        if not any(function in reached for function, _ in version.regions):
            remarks = [f"; {remark.message}" for remark in version.report.notices if remark.kind == "missed"]
            raise source.error(0, f"@{watch.symbol} has no loops to tune{''.join(remarks)}")
        try:
            watch.build(Build(source.text))
            library = watch.build(Build(version.text))
            seconds = median(watch.race([library], ROUNDS[0])[0])
        except (Fault, Undecided) as failure:
            raise InputError(f"{source.name}: error: cannot time @{watch.symbol}: {failure}") from None
        self.default = self.best = _Built(version, library, seconds, self._saved(version))
        self._built = {digest(version.text)}
        self._agenda = Agenda(version, seconds, reached)
        self._note(Trial("none", self._agenda.predicted(version), seconds, "default"))

    def _saved(self, version: Version) -> str:
        """Its schedule as `--save-schedule` writes it, if that replays exactly."""
        with suppress(InputError):
            if replayed(self._source, self._options, version.schedule()).text == version.text:
                return version.schedule()
        return ""

    def _note(self, trial: Trial) -> None:
        self.trials.append(trial)
        self._progress(trial)

    def speedups(self, libraries: Sequence[Path], over: _Built, length: int) -> list[float]:
        """For each, from calls that ran in the same round. Only the shortest race trusts any gain."""
        rounds = length * min(max(int(RACE_SECONDS / max(over.seconds, 1e-9)), ROUNDS[0]), ROUNDS[1])
        before, *others = self._watch.race([over.library, *libraries], rounds) if libraries else [[]]
        ratios = ([old / max(new, 1e-9) for old, new in zip(before, own, strict=True)] for own in others)
        return [median(own) if length == 1 or _is_clear(own) else min(median(own), 1) for own in ratios]

    def _proved(self, experiments: Iterable[Experiment]) -> Iterator[tuple[Experiment, Version]]:
        """Those that the checker accepts, and that give a new program which is not hopeless."""
        most = HOPELESS * self._agenda.predicted(self.best.version)
        for experiment in experiments:
            with suppress(InputError):
                version = replayed(self._source, self._options, experiment.schedule(), tentative=True)
                if self._agenda.predicted(version) <= most and digest(version.text) not in self._built:
                    self._built.add(digest(version.text))
                    yield experiment, version

    def _entrants(self, versions: Iterable[tuple[Experiment, Version]]) -> Iterator[_Entrant]:
        """Each is compiled while the next is proved. None runs until all are, so that timings are clean."""
        with ThreadPoolExecutor(min(os.cpu_count() or 1, FIELD)) as pool:
            compiling = [(*both, pool.submit(self._watch.compile, Build(both[1].text))) for both in versions]
        for experiment, version, library in compiling:
            try:
                self._watch.check(library.result())
            except (Fault, Undecided) as failure:
                self._fail(experiment, version, failure)
            else:
                yield _Entrant(experiment, version, library.result())

    def _fail(self, experiment: Experiment, version: Version, failure: Exception) -> None:
        self._note(Trial(experiment.change, self._agenda.predicted(version), None, "failed", str(failure)))

    def attempt(self, experiments: Iterable[Experiment]) -> None:
        """Race the first few that can be built."""
        best, field = self.best, list(self._entrants(islice(self._proved(experiments), FIELD)))
        gains = dict.fromkeys((entrant.library for entrant in field), math.inf)
        try:
            for length in (1, SECOND_RACE):
                ahead = [library for library, gain in gains.items() if gain > (1 + GAIN) / 2]
                gains.update(zip(ahead, self.speedups(ahead, best, length), strict=True))
        except (Fault, Undecided) as failure:
            for experiment, version, _ in field:
                self._fail(experiment, version, failure)
            return
        for experiment, version, library in sorted(field, key=lambda entrant: -gains[entrant.library]):
            seconds, won = best.seconds / gains[library], gains[library] > GAIN
            if kept := won and self.best is best and self._saved(version):
                self.best = _Built(version, library, seconds, kept)
            self._agenda.measured(experiment, version, seconds, won=won, kept=bool(kept))
            self._note(
                Trial(
                    experiment.change, self._agenda.predicted(version), seconds, "kept" if kept else "dropped"
                )
            )

    def _untried(self, deadline: float, tried: set[str]) -> Iterator[Experiment]:
        """`tried` gets the digest of each."""
        for experiment in takewhile(lambda _: time.monotonic() < deadline, self._agenda.ranked()):
            if (key := digest(experiment.schedule())[:DIGITS]) not in self.state.tried:
                tried.add(key)
                self._agenda.tried(experiment)
                yield experiment

    def climb(self, deadline: float, save: Callable[[], None]) -> None:
        left = islice(variations(self._options, self.default.version.report), self.state.searches, None)
        start, searching, idle = time.monotonic(), self._search_seconds, 0
        while idle < MOST_IDLE and time.monotonic() < deadline:
            tried: set[str] = set()
            self.attempt(self._untried(deadline, tried))
            self.state.tried |= tried
            save()
            idle, now = 0 if tried else idle + 1, time.monotonic()
            is_due = not tried or searching < SEARCHING * (now - start)
            if is_due and now + self._search_seconds < deadline and (variation := next(left, None)):
                label, options = variation
                with suppress(InputError):  # a rule that the user requires may not survive the variation
                    self._agenda.searched(label, searched(self._source, options))
                self.state.searches += 1
                self._search_seconds = time.monotonic() - now
                searching += self._search_seconds

    def file(self) -> str:
        return saved_file(self._source, [self.best.schedule, str(self.state)])


def run(
    source: Source,
    options: Options,
    seconds: float,
    *,
    function: str | None = None,
    earlier: str = "",
    progress: Progress = lambda _: None,
    save: Callable[[str], None] = lambda _: None,
) -> Tuning:
    """`save` is given the schedule file after each trial, and a later run resumes from it as `earlier`."""
    deadline = time.monotonic() + seconds
    if options.split_input_file:
        raise source.error(0, "one function is timed, so its file cannot be split")
    source, options = read(source, replace(options, target=options.target or resolved(NATIVE)))
    state = State.resumed(fingerprint(options, source.text, function)[: 2 * DIGITS], earlier)
    with TemporaryDirectory(prefix="eggfuse-") as folder:
        watch = Stopwatch(source, Path(folder), Backend.of(options), symbol=function)
        tuner = _Tuner(source, options, watch, state, progress)
        if earlier:
            tuner.attempt([Experiment("the earlier schedule", "", 1, lambda: earlier)])
        save(tuner.file())
        tuner.climb(deadline, lambda: save(tuner.file()))
        improved = tuner.best is not tuner.default
        (speedup,) = tuner.speedups([tuner.best.library], tuner.default, LAST_RACE) if improved else [1.0]
    if speedup <= GAIN:
        tuner.best, speedup = tuner.default, 1.0
    save(tuner.file())
    return Tuning(tuner.best.version.text, tuner.file(), tuner.best.version.report, tuner.trials, speedup)


def tune(
    text: str,
    *,
    seconds: float = 60,
    function: str | None = None,
    filename: str = "<input>",
    **settings: Unpack[Settings],
) -> Tuning:
    """What `eggfuse tune` does. Raises `InputError` for bad input, and for a program that cannot be timed."""
    return run(Source.of(filename, text), options_from(settings), seconds, function=function)
