"""What to try next: edits to the fastest versions, by what they promise and how others like them fared."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Mapping
from functools import partial
from typing import NamedTuple

from eggfuse.tuning.candidates import Donor, grafts, neighbours
from eggfuse.tuning.versions import RegionName, Version

NOTABLE = 0.004  # of the time of a call; a candidate that promises less is not tried
LEAST_SHARE = 0.01  # of that time, for the regions whose extents are not known
DOUBT = 5  # promise falls with this power of a time, be it predicted or measured
VARIED = 0.6  # the promise of what a search finds under a variation
# So many of the next fastest versions are edited too, with this share of the promise.
DETOURS, DETOUR = 2, 0.15
# On the promise of a change, and of its family, once it has been tried.
TRIED, RELATED = 0.1, 0.8


class Experiment(NamedTuple):
    change: str
    family: str
    promise: float  # the seconds at stake, times how likely it is to pay
    schedule: Callable[[], str]


class _Measured(NamedTuple):
    seconds: float
    change: str
    version: Version


class Agenda:
    def __init__(self, default: Version, seconds: float, reached: Container[str]) -> None:
        """A call of the `default` takes so many `seconds`, and can reach these functions."""
        self._default, self._best = default, _Measured(seconds, "", default)
        self._losers: list[_Measured] = []
        self._trust: dict[str, float] = defaultdict(lambda: 1)  # by change, and by family
        self._scales = _scales(default, seconds, reached)
        self._donors = {
            name: {
                items: Donor(f"as the model's choice {rank}", min(slower**-DOUBT, 1))
                for rank, (items, slower) in enumerate(default.regions[name].runners_up.items(), 2)
            }
            for name in self._scales
        }

    def predicted(self, version: Version) -> float:
        """The seconds of one call."""
        regions = (
            (version.regions[name], scale) for name, scale in self._scales.items() if name in version.regions
        )
        return sum(scale * sum(region.nanoseconds.values()) for region, scale in regions)

    def searched(self, label: str, version: Version) -> None:
        """Its regions become candidates, whole and one nest at a time."""
        for name in (name for name in self._scales if name in version.regions):
            if (items := version.regions[name].items) != self._default.regions[name].items:
                self._donors[name].setdefault(items, Donor(label, VARIED))

    def measured(
        self, experiment: Experiment, version: Version, seconds: float, *, won: bool, kept: bool
    ) -> None:
        """A change that `won` beside a better one is tried again on top of that."""
        own = _Measured(seconds, experiment.change, version)
        if won:
            self._trust[experiment.family], self._trust[experiment.change] = 1, 1 if kept else 1 / TRIED
        else:
            self._trust[experiment.family] *= min(self._best.seconds / seconds, 1) ** DOUBT
        if kept:
            self._best, self._losers = own, []
        else:
            self._losers = sorted([*self._losers, own], key=lambda loser: loser.seconds)[:DETOURS]

    def _experiments(self) -> Iterator[Experiment]:
        best = self._best
        for base in (best, *self._losers):
            share = 1 if base is best else DETOUR * min(best.seconds / base.seconds, 1) ** DOUBT
            for name in (name for name in self._scales if name in base.version.regions):
                region = base.version.regions[name]
                found = [*neighbours(region)]
                for items, donor in self._donors[name].items() if base is best else ():
                    found += grafts(region, items, donor)
                for change, family, promise, nodes, touched in found:
                    at_stake = self._scales[name] * sum(region.nanoseconds.get(s, 0) for s in set(touched))
                    where = f"{name[0]} region {name[1]}:" if base is best else f"{base.change}; and"
                    edited = partial(base.version.edited, name, tuple(nodes))
                    yield Experiment(f"{where} {change}", family, share * promise * at_stake, edited)

    def ranked(self) -> Iterator[Experiment]:
        """The most promising first, given those that are `tried` meanwhile."""

        def promise(experiment: Experiment) -> float:
            return experiment.promise * self._trust[experiment.change] * self._trust[experiment.family]

        left, least = list(self._experiments()), NOTABLE * self.predicted(self._best.version)
        while left:
            left.sort(key=promise)
            if promise(left[-1]) < least:
                return
            yield left.pop()

    def tried(self, experiment: Experiment) -> None:
        self._trust[experiment.change] *= TRIED
        self._trust[experiment.family] *= RELATED


def _scales(default: Version, seconds: float, reached: Container[str]) -> Mapping[RegionName, float]:
    """Seconds for each predicted nanosecond. Regions of unknown extents share the time that others leave."""
    regions = {name: region for name, region in default.regions.items() if name[0] in reached}
    known, guessed = (
        sum(sum(region.nanoseconds.values()) for region in regions.values() if region.is_guess == guess)
        for guess in (False, True)
    )
    left = max(seconds - known / 1e9, LEAST_SHARE * seconds)
    return {name: left / (guessed or 1) if region.is_guess else 1e-9 for name, region in regions.items()}
