"""Hill climbing over saved schedules.

Candidates come from searching again under a variation, whole or one nest at a time, and from resizing the
strips of the dearest nests. Each is replayed, so the checker proves it and the model prices it; is built, and
has to give the input's results; and races the best so far. One that wins twice takes its place.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, islice, zip_longest
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple, Unpack

from eggfuse.execution.backend import Backend
from eggfuse.execution.outcome import Fault, Undecided
from eggfuse.execution.program import closure
from eggfuse.execution.timing import Build, Stopwatch
from eggfuse.fingerprint import digest, fingerprint
from eggfuse.frontend.source import InputError, Source
from eggfuse.machines import NATIVE, resolved
from eggfuse.options import Options, Settings, options_from
from eggfuse.saved.save import saved_file
from eggfuse.sweep import read
from eggfuse.tuning import edits
from eggfuse.tuning.results import State, Trial, Tuning
from eggfuse.tuning.variations import variations
from eggfuse.tuning.versions import RegionName, Version, replayed, searched

GAIN = 1.02  # by which a candidate has to win
HOPELESS = 2.5  # times the best's prediction; such a candidate is not built
NOTABLE = 0.04  # of the predicted time; a smaller nest or region is not varied
RACE_SECONDS, ROUNDS = 0.1, (5, 400)  # for each version in a first race; a second is three times as long
RESIZES, GRAFTS = 3, 3  # tried for each variation
MOST_IDLE = 12  # variations in a row that give nothing new, after which the search ends
DIGITS = 8  # of a digest

Progress = Callable[[Trial], None]


class _Built(NamedTuple):
    version: Version
    library: Path
    seconds: float
    schedule: str  # that is known to replay it


class _Tuner:
    def __init__(
        self, source: Source, options: Options, watch: Stopwatch, state: State, progress: Progress
    ) -> None:
        self._source, self._options, self._watch, self._progress = source, options, watch, progress
        self.state, self.trials = state, list[Trial]()
        self._reached = {f"@{symbol}" for symbol in closure([watch.symbol], watch.program.references)}
        started, version = time.monotonic(), searched(source, options)
        self._step = time.monotonic() - started  # the longest that one search or trial took
        if not any(function in self._reached for function, _ in version.regions):
            remarks = [f"; {remark.message}" for remark in version.report.notices if remark.kind == "missed"]
            raise source.error(0, f"@{watch.symbol} has no loops to tune{''.join(remarks)}")
        try:
            watch.build(Build(source.text))
            library = watch.build(Build(version.text))
            seconds = median(watch.race([library], ROUNDS[0])[0])
        except (Fault, Undecided) as failure:
            raise InputError(f"{source.name}: error: cannot time @{watch.symbol}: {failure}") from None
        self.default = self.best = _Built(version, library, seconds, self._saved(version, ""))
        self._seen = {version.text}
        state.tried.add(digest(version.schedule())[:DIGITS])
        self._note(Trial("none", self._predicted(version), seconds, "default"))

    def _saved(self, version: Version, otherwise: str) -> str:
        """Its schedule as `--save-schedule` writes it, if that replays exactly."""
        with suppress(InputError):
            if replayed(self._source, self._options, version.schedule()).text == version.text:
                return version.schedule()
        return otherwise

    def _note(self, trial: Trial) -> None:
        self.trials.append(trial)
        self._progress(trial)

    def _nests(self, version: Version) -> dict[tuple[RegionName, int], float]:
        """The predicted seconds of each that the timed function can reach."""
        regions = ((name, region) for name, region in version.regions.items() if name[0] in self._reached)
        return {(name, k): cost / 1e9 for name, region in regions for k, cost in region.nanoseconds.items()}

    def _predicted(self, version: Version) -> float:
        return sum(self._nests(version).values())

    def _notable(self) -> list[tuple[RegionName, int]]:
        """The nests of the best version that are worth a trial, the dearest first."""
        nests = self._nests(self.best.version)
        least = min(NOTABLE * sum(nests.values()), max(nests.values(), default=0))
        return sorted((nest for nest in nests if nests[nest] >= least), key=lambda nest: -nests[nest])

    def speedup(self, library: Path, over: _Built, length: int) -> float:
        """The median over pairs of calls that ran one after the other."""
        rounds = length * min(max(int(RACE_SECONDS / max(over.seconds, 1e-9)), ROUNDS[0]), ROUNDS[1])
        before, after = self._watch.race([over.library, library], rounds)
        return median(old / max(new, 1e-9) for old, new in zip(before, after, strict=True))

    def _is_new(self, schedule: str) -> bool:
        return digest(schedule)[:DIGITS] not in self.state.tried

    def attempt(self, change: str, schedule: str) -> None:
        try:
            version = replayed(self._source, self._options, schedule)
        except InputError:
            return
        predicted, best = self._predicted(version), self.best
        if version.text in self._seen or predicted > HOPELESS * self._predicted(best.version):
            return
        self._seen.add(version.text)
        try:
            library = self._watch.build(Build(version.text))
            if (gain := self.speedup(library, best, 1)) > GAIN:
                gain = self.speedup(library, best, 3)
        except (Fault, Undecided) as failure:
            self._note(Trial(change, predicted, None, "failed", str(failure)))
            return
        if gain > GAIN:
            self.best = _Built(version, library, best.seconds / gain, self._saved(version, schedule))
        self._note(Trial(change, predicted, best.seconds / gain, "kept" if gain > GAIN else "dropped"))

    def _resizes(self) -> Iterator[tuple[str, str]]:
        """Of the best version as it is now, taking the nests in turn."""
        version = self.best.version

        def of(name: RegionName, position: int) -> Iterator[tuple[str, str]]:
            items = version.regions[name].items
            for change, edited in edits.resized(items, position):
                yield f"{_nest(version, name, position)}: {change}", version.schedule({name: edited})

        return filter(None, chain.from_iterable(zip_longest(*(of(*nest) for nest in self._notable()))))

    def _grafts(self, label: str, donor: Version, name: RegionName) -> Iterator[tuple[str, str]]:
        version, notable = self.best.version, self._notable()
        ours, theirs = version.regions[name].items, donor.regions[name].items
        found = dict(edits.grafted(ours, theirs))
        for position in (position for region, position in notable if region == name and position in found):
            yield f"{_nest(version, name, position)}: {label}", version.schedule({name: found[position]})

    def _fresh(
        self, candidates: Callable[[], Iterator[tuple[str, str]]], most: int
    ) -> Iterator[tuple[str, str]]:
        """Each is made anew, since the one before it may have become the best."""
        for _ in range(most):
            yield from islice((each for each in candidates() if self._is_new(each[1])), 1)

    def _candidates(self, label: str, options: Options) -> Iterator[tuple[str, str]]:
        with suppress(InputError):  # a rule that the user requires may not survive the variation
            donor = searched(self._source, options)
            for name in dict.fromkeys(name for name, _ in self._notable() if name in donor.regions):
                if donor.regions[name].items == self.default.version.regions[name].items:
                    continue
                if self._is_new(whole := self.best.version.schedule({name: donor.regions[name].items})):
                    yield f"{name[0]} region {name[1]}: {label}", whole
                yield from self._fresh(partial(self._grafts, label, donor, name), GRAFTS)
        yield from self._fresh(self._resizes, RESIZES)

    def climb(self, deadline: float, save: Callable[[], None]) -> None:
        idle = 0
        for label, options in islice(
            variations(self._options, self.default.version.report), self.state.searches, None
        ):
            if idle >= MOST_IDLE or time.monotonic() + self._step > deadline:
                return
            idle += 1
            for change, schedule in self._candidates(label, options):
                if (started := time.monotonic()) + self._step > deadline:
                    return
                self.attempt(change, schedule)
                self.state.tried.add(digest(schedule)[:DIGITS])
                idle, self._step = 0, max(self._step, time.monotonic() - started)
                save()
            self.state.searches += 1

    def file(self) -> str:
        return saved_file(self._source, [self.best.schedule, str(self.state)])


def _nest(version: Version, name: RegionName, position: int) -> str:
    return f"{name[0]} region {name[1]} nest {edits.nests(version.regions[name].items).index(position) + 1}"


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
            tuner.attempt("the earlier schedule", earlier)
        save(tuner.file())
        tuner.climb(deadline, lambda: save(tuner.file()))
        speedup = 1.0 if tuner.best is tuner.default else tuner.speedup(tuner.best.library, tuner.default, 4)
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
