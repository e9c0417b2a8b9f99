"""How often the cost model ranks two schedules of one program as the clock does. Prints Markdown.

Schedules come from searching with distorted machine figures and with rules left out, so they include many
that the model dislikes. With `--fit`, the figures are then adjusted to the timings.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path
from random import Random
from statistics import fmean, geometric_mean

from measure import print_heading, print_row
from output_speed import WORKLOADS

from eggfuse.cost.target import Target
from eggfuse.execution.timing import Build, time_programs
from eggfuse.file_walk import FileWalk, prepare
from eggfuse.frontend.source import Source
from eggfuse.model.schedule import Loop, Node
from eggfuse.options import Options
from eggfuse.search.analysis import Analysis

FIGURES = (
    *("scatter_factor", "lone_stream", "restart_bytes", "unhidden_moves", "unhidden_misses", "load", "store"),
    *(
        "vector_load",
        "vector_store",
        "unaligned",
        "shuffle",
        "gather",
        "packing",
        "iteration",
        "loop_entry",
        "masking",
        "latency",
    ),
)
OPS = ("arith.*", "arith.divf", "arith.maximumf", "math.exp")
OPTIONAL_RULES = (
    "recompute",
    "unroll-and-jam",
    "interleave-rows",
    "shift",
    "interchange",
    "distribute",
    "tile",
    "pack-operand",
    "overlap-strips",
)
NOISE = 1.1  # two timings that are closer than this have no order


@dataclass
class Schedule:
    base: Analysis
    analysis: Analysis
    nodes: Sequence[Node]
    seconds: float = math.nan

    def predicted(self, target: Target) -> float:
        session = prepare(Options())
        session.target = target
        base = Analysis.of(session, self.base.program)
        own = base.variant(self.analysis.program)
        base.dependences, own.dependences = self.base.dependences, self.analysis.dependences
        cycles = sum(own.time.price(node, {}, base.caches) for node in self.nodes if isinstance(node, Loop))
        return cycles / target.gigahertz / 1e9


def scaled(target: Target, figure: str | int, factor: float) -> Target:
    """A number stands for the miss cost of that cache, and an op's name for its cost on vectors."""
    if isinstance(figure, str) and figure in target.ops:
        scalar, vector = target.ops[figure]
        return replace(target, ops={**target.ops, figure: (scalar, vector * factor)})
    if isinstance(figure, str):
        return replace(target, **{figure: getattr(target, figure) * factor})
    rates = [rate * (factor if k == figure else 1) for k, rate in enumerate(target.miss_cycles_per_byte)]
    return replace(target, miss_cycles_per_byte=rates)


def schedules(source: Source, searches: int) -> Iterator[tuple[str, Schedule]]:
    """Of the first region that the search changes, with the text of the whole file."""
    random = Random(0)
    for search in range(searches):
        disabled = tuple(rule for rule in OPTIONAL_RULES if search and random.random() < 0.2)
        walk = FileWalk(source, Options(disabled_rules=disabled))
        for figure in (*FIGURES, 0, 1, 2) if search else ():
            walk.session.target = scaled(walk.session.target, figure, random.lognormvariate(0, 0.9))
        for _, region, choice in walk.decisions():
            if choice.emitted:
                start, end, text, *_ = choice.emitted.edit
                yield source.text, Schedule(region.base, region.base, region.base.written)
                yield (
                    source.text[:start] + text + source.text[end:],
                    Schedule(region.base, choice.analysis, choice.proof.plan.nodes),
                )
                break


def timed(workload: Path, searches: int, known: dict[str, float]) -> list[Schedule]:
    """Each is timed beside the program as written, and `known` keeps the ratios."""
    source = Source.read(workload)
    found = dict(reversed(list(schedules(source, searches))))
    keys = {text: hashlib.sha256(text.encode()).hexdigest()[:20] for text in (source.text, *found)}
    if missing := [text for text in found if keys[text] not in known]:
        seconds = time_programs({keys[text]: Build(text) for text in (source.text, *missing)}).seconds
        scale = known.get(keys[source.text], seconds[keys[source.text]]) / seconds[keys[source.text]]
        known.update({key: time * scale for key, time in seconds.items()})
    return [
        replace(schedule, seconds=known[keys[text]])
        for text, schedule in found.items()
        if keys[text] in known
    ]


def score(group: Sequence[Schedule], target: Target) -> tuple[int, int, float, float]:
    """Pairs ranked right, all pairs, the predicted best over the best, and the squared log error."""
    points = [(schedule.predicted(target), schedule.seconds) for schedule in group]
    pairs = [(a, b) for a, b in combinations(points, 2) if max(a[1], b[1]) > NOISE * min(a[1], b[1])]
    right = sum((a[0] - b[0]) * (a[1] - b[1]) > 0 for a, b in pairs)
    errors = [math.log(predicted / seconds) for predicted, seconds in points]
    bias = fmean(errors)  # extents that are only known at run time put a whole program off by one factor
    regret = min(points)[1] / min(seconds for _, seconds in points)
    return right, len(pairs), regret, fmean((error - bias) ** 2 for error in errors) + 0.05 * min(bias**2, 1)


def fitted(groups: Sequence[Sequence[Schedule]], start: Target) -> Target:
    """Coordinate descent, with a pull towards the figures that it starts from."""
    figures = (*FIGURES, *OPS, *range(len(start.cache_bytes)))

    def loss(target: Target, moves: dict[str | int, float]) -> float:
        scores = [score(group, target) for group in groups]
        misfit = fmean(
            error + 0.1 * (1 - right / max(pairs, 1)) + 0.5 * math.log(regret)
            for right, pairs, regret, error in scores
        )
        return misfit + 0.001 * sum(math.log(factor) ** 2 for factor in moves.values())

    best, moves = start, dict.fromkeys(figures, 1.0)
    least = loss(best, moves)
    for step in (1.6, 1.3, 1.12):
        for figure in figures:
            for factor in (step, 1 / step):
                tried, further = scaled(best, figure, factor), {**moves, figure: moves[figure] * factor}
                if (value := loss(tried, further)) < least:
                    best, moves, least = tried, further, value
                    break
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", choices=("tuned", "fresh", "unseen"), nargs="+")
    parser.add_argument("--searches", type=int, default=16, help="for each workload")
    parser.add_argument("--timings", type=Path, help="a JSON file that keeps the timings from run to run")
    parser.add_argument("--fit", action="store_true", help="print figures that suit the timings better")
    arguments = parser.parse_args()
    known = (
        json.loads(arguments.timings.read_text()) if arguments.timings and arguments.timings.exists() else {}
    )
    files = [file for folder in arguments.folder for file in sorted((WORKLOADS / folder).glob("*.mlir"))]
    groups = {file.stem: group for file in files if (group := timed(file, arguments.searches, known))}
    if arguments.timings:
        arguments.timings.write_text(json.dumps(known))
    target = prepare(Options()).target
    if arguments.fit:
        target = fitted(list(groups.values()), target)
        print(*(f"{figure} = {getattr(target, figure):.3g}" for figure in FIGURES), sep="\n")
        print(*(f'"{op}" = {[round(cycles, 2) for cycles in target.ops[op]]}' for op in OPS), sep="\n")
        print(f"miss_cycles_per_byte = {[round(rate, 4) for rate in target.miss_cycles_per_byte]}\n")
    scores = {name: score(group, target) for name, group in groups.items()}
    print_heading("Workload", "Schedules", "Pairs ranked right", "Predicted best / best")
    for name, (right, pairs, regret, _) in scores.items():
        print_row(name, str(len(groups[name])), f"{right} of {pairs}", f"{regret:.2f}x")
    right, pairs = (sum(found[k] for found in scores.values()) for k in (0, 1))
    regret = geometric_mean(found[2] for found in scores.values())
    print_row(
        "all",
        str(sum(map(len, groups.values()))),
        f"{right} of {pairs} ({right / pairs:.0%})",
        f"{regret:.2f}x",
    )


if __name__ == "__main__":
    main()
