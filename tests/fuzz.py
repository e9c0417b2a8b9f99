"""A long run of generated programs through the optimizer.

    python tests/fuzz.py 0 20000 --jobs 8     # the first seed, and how many
    python tests/fuzz.py 1234 --show          # print one program

Exits with 1 if a program fails. The options of the optimizer change with the seed.
"""

import argparse
import sys
import traceback
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from random import Random

from eggfuse import InputError, Source, optimize, verify
from eggfuse.execution import toolchain
from eggfuse.execution.generate import Recipe
from eggfuse.execution.outcome import Undecided
from eggfuse.frontend.parser import parse
from eggfuse.search import analysis

# Saving a schedule also replays it, and warns of any difference.
MODES = [
    {},
    {"maximal": True},
    {"save_schedule": True},
    {"assume_noalias": True},
    {},
    {"runtime_checks": False},
]
BATCH = 50  # programs for one call of mlir-opt
LOWERING = ["--split-input-file", "--lower-affine", "--convert-scf-to-cf"]
THREADED = ("scf.parallel", "affine.parallel", "scf.forall")


def parallel_depth(op):
    inner = [parallel_depth(each) for block in op.blocks() for each in block.ops]
    return (op.name in THREADED) + max(inner, default=0)


def shape_of(text):
    """How deeply parallel loops nest, and whether there is a copy between memory spaces."""
    module = parse(Source("<generated>", text))
    copies = [op.operands for op in module.walk() if op.name == "memref.copy"]
    return max(map(parallel_depth, module.body.ops)), any(a.type.space != b.type.space for a, b in copies)


def faults(program, result, assume_noalias=False):
    """The kind and the description of everything that is wrong with the result of optimizing `program`."""
    for warning in result.report.warnings:
        yield "warning", warning.message
    if result.text == program:
        return
    try:
        verdict = verify(program, result.text, assume_noalias=assume_noalias, native=False)
    except InputError as error:
        yield "invalid", str(error)
        return
    if verdict.status != "same":
        yield verdict.status, verdict.message
    if verdict.memory:
        yield "memory", verdict.memory
    (depth, transfers), (new_depth, new_transfers) = shape_of(program), shape_of(result.text)
    if new_depth > max(depth, 1):
        yield "slower", f"parallel loops nest {new_depth} deep, and {depth} deep in the input"
    if transfers and not new_transfers:
        yield "slower", "a copy between memory spaces is gone"


def invalid(outputs):
    """The seeds whose output mlir-opt rejects, found by halving."""
    try:
        toolchain.run_tool("mlir-opt", LOWERING, "// -----\n".join(text for _, text in outputs))
    except Undecided as error:
        if len(outputs) == 1:
            return [(outputs[0][0], "invalid", str(error))]
        return invalid(outputs[: len(outputs) // 2]) + invalid(outputs[len(outputs) // 2 :])
    return []


def program_of(seed):
    return Recipe.draw(Random(seed)).program()


def run(seeds, hot, **settings):
    if hot:
        analysis.SMALL_REGION = 0
    counts, failures, outputs = Counter(programs=len(seeds)), [], []
    for seed in seeds:
        program, mode = program_of(seed), MODES[seed % len(MODES)]
        try:
            result = optimize(program, **settings, **mode)
            failures += [(seed, *fault) for fault in faults(program, result, "assume_noalias" in mode)]
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            failures.append((seed, "crash", f"{error!r} at {place.filename}:{place.lineno}"))
            continue
        if result.text != program:
            counts.update(["changed", *(f"rule {rule}" for rule in result.report.rules)])
            outputs.append((seed, result.text))
    if toolchain.available():
        counts["lowered by mlir-opt"] = len(outputs)
        failures += invalid(outputs)
    return counts, failures


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int, nargs="?", default=1, help="how many programs")
    parser.add_argument("--jobs", type=int, default=1, help="how many processes")
    parser.add_argument("--rules", action="append", default=[], metavar="FILE.egg", help="more rules")
    parser.add_argument("--target", help="a machine's name, or a target file")
    parser.add_argument("--threads", type=int, default=1, help="how many threads the output is for")
    parser.add_argument("--hot", action="store_true", help="treat small regions as large ones")
    parser.add_argument("--show", action="store_true", help="print the programs instead")
    arguments = parser.parse_args()
    seeds = range(arguments.first, arguments.first + arguments.count)
    if arguments.show:
        print(
            "// -----\n".join(f"// options: {MODES[k % len(MODES)]}\n{program_of(k)}" for k in seeds), end=""
        )
        return 0
    totals, failed = Counter(), {}
    with ProcessPoolExecutor(arguments.jobs) as pool:
        batches = (seeds[start : start + BATCH] for start in range(0, len(seeds), BATCH))
        settings = {name: getattr(arguments, name) for name in ("hot", "rules", "target", "threads")}
        for counts, failures in pool.map(partial(run, **settings), batches):
            totals += counts
            for seed, kind, message in failures:
                failed.setdefault(kind, set()).add(seed)
                print(f"seed {seed}: {kind}: {message.splitlines()[0]}", flush=True)
    print(", ".join(f"{name[5:]} {n}" for name, n in totals.most_common() if name.startswith("rule ")))
    for kind, where in failed.items():
        print(f"{kind}: seeds {' '.join(map(str, sorted(where)))}")
    tally = [f"{totals[name]} {name}" for name in ("programs", "changed", "lowered by mlir-opt")]
    print(", ".join(tally) + f", {len(set().union(*failed.values()))} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
