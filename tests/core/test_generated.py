"""Random programs come out computing the same. `EGGFUSE_EXAMPLES` sets how many each test tries."""

import os
from collections import Counter
from random import Random

import pytest
from fuzz import faults
from hypothesis import given, settings
from hypothesis import strategies as st

from eggfuse import optimize
from eggfuse.execution.generate import generate
from support.commands import process
from support.pipelines import EXAMPLES, STAGES, pipeline
from support.programs import assert_same, optimized
from support.recipes import recipes
from support.rules import BUILT_IN, only

MODES = {
    "default": {},
    "maximal": {"maximal": True},
    "assume-noalias": {"assume_noalias": True},
    "no-runtime-checks": {"runtime_checks": False},
}
# These need an idiom that no pipeline has, and `rules check` has a specimen for each.
IDIOMS = ["overlap-vectors", "drop-stores", "unflatten", "read-rolled", "cut-borders", "cut-at-pieces"]
IDIOMS += ["pack-panels", "reuse-storage", "check-broadcast", "fuse-steps"]
IDIOMS += ["align-edges", "update-in-place", "start-from-source"]
FOR_A_MACHINE = ("vector.egg", "threads.egg")
REWRITES = [rule for rule in only(*IDIOMS) if not BUILT_IN[rule].form.source.name.endswith(FOR_A_MACHINE)]
WINNERS = ["recompute", "interchange", "unroll-and-jam"]

# The generators take the seed as it is, so that a failure is reproduced with `Random(seed)`.
seeds = st.integers(0, 1 << 32)
sizes = st.integers(1, 6)


def examples(share):
    return settings(max_examples=max(int(EXAMPLES * share), 1))


@pytest.mark.parametrize("mode", MODES)
@examples(1)
@given(seeds, sizes)
def test_a_small_program_computes_the_same(mode, seed, size):
    optimized(generate(Random(f"{mode} {seed}"), size), **MODES[mode])


@pytest.mark.parametrize("mode", MODES)
@examples(0.15)
@given(seeds)
def test_a_large_program_computes_the_same(mode, seed):
    optimized(generate(Random(f"{mode} {seed}"), 4, large=True), **MODES[mode])


@pytest.mark.parametrize("mode", ["default", "maximal"])
@examples(0.5)
@given(recipes)
def test_hazards_and_idioms_come_out_the_same(mode, recipe):
    program = recipe.program()
    assert not list(faults(program, optimize(program, **MODES[mode]))), program


@examples(0.5)
@given(seeds, st.booleans())
def test_without_any_rule_a_program_comes_back_as_it_is(seed, large):
    program = generate(Random(seed), large=large)
    assert optimize(program, disabled_rules=list(BUILT_IN)).text == program


@pytest.mark.llvm
@pytest.mark.parametrize(
    "make",
    [generate, lambda random: generate(random, 4, large=True), pipeline],
    ids=["small", "large", "pipeline"],
)
@examples(0.1)
@given(seeds)
def test_llvm_compiles_the_output_and_it_computes_the_same(make, seed):
    program = make(Random(seed))
    assert_same(program, optimize(program).text, native=True, assume_noalias=True)  # each run is a process


def test_pipelines_compute_the_same_and_together_reach_every_rule():
    """Leaving out some rules each time lets those that usually lose have their turn."""
    reached = Counter()
    for seed in range(max(EXAMPLES, 5 * len(STAGES))):
        random = Random(seed)
        program = pipeline(random, STAGES[seed % len(STAGES)])
        disabled = [rule for rule in WINNERS if random.random() < 0.5]
        reached.update(list(optimized(program, disabled_rules=disabled).report.rules))
    for seed in range(20):
        reached.update(list(optimized(generate(Random(seed), 4)).report.rules))
    assert [rule for rule in REWRITES if rule not in reached] == []


def test_output_and_report_do_not_depend_on_the_hash_seed(tmp_path):
    programs = [generate(Random(seed), large=seed < 3) for seed in range(8)]
    programs += [pipeline(Random(seed)) for seed in range(3)]
    text, results = "// -----\n".join(programs).encode(), []
    for hash_seed in ("1", "2"):
        report = tmp_path / f"{hash_seed}.json"
        environment = os.environ | {"PYTHONHASHSEED": hash_seed}
        done = process(
            "opt", "--split-input-file", "--report", report, input=text, env=environment, check=True
        )
        results.append((done.stdout, report.read_text()))
    assert results[0] == results[1]
    assert results[0][0] != text
