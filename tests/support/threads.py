"""Machines with threads, and programs for them."""

import re

from eggfuse import Source
from support.programs import PARALLEL_KINDS, allocations, enclosing, kernel, loops

# On this machine threads start so quickly that programs which are small enough to interpret gain from them.
THREADS = {"threads": 2, "target": Source("quick.toml", "region = 20\ntask = 0.01")}

THREE = THREADS | {"threads": 3}

NAMED = {"threads": 3, "target": Source("named.toml", "region = 20\nvectors = true")}

GPU = {"target": "gpu"}

FIXED = {"disabled_rules": ["interchange"]}


def rows(outer="scf.for i in 0..64", inner="scf.for j in 0..64", body="y[i, j] = sqrt(x[i, j])"):
    return kernel(f"{outer}:\n    {inner}: {body}", runs=("5,3", "0,0"))


def with_scratch(outer="i in 0..64"):
    return kernel(
        f"""
        scf.for {outer}, j in 0..64: t[i, j] = sqrt(sqrt(sqrt(x[i, j])))
        scf.for {outer}, j in 0..64: y[i, j] = t[i, j] + t[i, 63 - j]
        """,
        runs=("300,1", "5,1", "0,0"),
    )


def scan(outer="scf.for i in 1..64", inner="scf.for j in 0..128"):
    return rows(outer, inner, "y[i, j] = sqrt(y[i - 1, j])")


def reassociated(program):
    return re.sub(r"(arith.addf .*) :", r"\1 fastmath<reassoc> :", program)


def parallel(text):
    return [kind for kind in loops(text) if kind in PARALLEL_KINDS]


def assert_scratch_is_per_task(text):
    assert allocations(text)
    assert {tuple(around) for around in enclosing(text, "memref.alloc")} == {("scf.parallel",)}


def total(outer="i in 0..5000", body="y[0] += sqrt(x[i])"):
    return reassociated(kernel(f"scf.for {outer}: {body}"))
