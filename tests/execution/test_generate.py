import re
from random import Random

import pytest
from hypothesis import find, given, settings, strategies

from eggfuse.execution.generate import Recipe, generate
from eggfuse.execution.toolchain import run_tool
from support.engines import assert_engines_agree, outcomes
from support.recipes import recipes


def sample(count, **profile):
    return [generate(Random(seed), 1 + seed % 7, **profile) for seed in range(count)]


def recipe_sample(count):
    return [Recipe.draw(Random(seed)).program() for seed in range(count)]


def assert_clean(text):
    for _, outcome in outcomes(text):
        assert not outcome.race, text
        assert all(defined.all() for _, defined in outcome.observed.values()), text


@settings(max_examples=100)
@given(strategies.randoms(use_true_random=False), strategies.integers(1, 7), strategies.booleans())
def test_programs_run_cleanly(random, size, plain):
    assert_clean(generate(random, size, plain=plain))


@settings(max_examples=60)
@given(recipes)
def test_recipes_run_cleanly(recipe):
    assert_clean(recipe.program())


def test_a_recipe_shrinks_to_the_step_that_matters():
    found = find(recipes, lambda recipe: "cf.cond_br" in recipe.program())
    assert ([name for name, _ in found.steps], found.size, found.oddity) == (["new block"], 1, 0)


def test_large_programs_run_cleanly():
    for text in sample(5, large=True):
        assert_clean(text)


def test_same_seed_same_program():
    assert sample(20) == sample(20)


def test_plain_programs_keep_to_two_kinds_of_loop():
    text = "".join(sample(100, plain=True))
    assert set(re.findall(r"(?:affine|scf)\.(?:for\w*|parallel|if)", text)) == {"affine.for", "scf.parallel"}
    assert not re.search(r"%arg\d+: memref<[^>]*>[,)]|iter_args|vector|view|call", text)


def test_programs_cover_the_language():
    text = "".join(sample(400) + recipe_sample(200))
    features = """affine.parallel scf.forall scf.reduce( iter_args affine.if scf.if floordiv memref.subview
        memref.view memref.transpose memref.cast expand_shape collapse_shape reinterpret_cast distinct_objects
        memref.alloca memref.copy get_global func.call maskedload transfer_write vector_load math.exp
        tune.unroll loop_dim_map memref.dim loc( gpu.barrier atomic_rmw workgroup @exit cf.assert %less
        %end %begin %far cf.cond_br %count arith.select %old"""
    assert [feature for feature in features.split() if feature not in text] == []


@pytest.mark.llvm
def test_mlir_opt_accepts_the_programs():
    text = "// -----\n".join(sample(150) + sample(20, large=True) + recipe_sample(150))
    assert run_tool("mlir-opt", ["--split-input-file"], text).count("func.func @kernel") == 320


@pytest.mark.llvm
@pytest.mark.parametrize("seed", range(5))
def test_engines_agree(seed, tmp_path):
    assert_engines_agree(generate(Random(seed)), tmp_path / "program.so")
