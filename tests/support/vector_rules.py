"""Programs and settings for the tests of vector.egg."""

import re

from support.programs import kernel
from support.rules import only

SQUARES = "affine.for i in {}: y[i] = x[i] * x[i]"

COLUMN_SUMS = "affine.for j in {}:\n  affine.for i in {}: y[j] += x[i, j]"

PRODUCT = "affine.for i in {}:\n  affine.for k in {}:\n    affine.for j in {}: c[i, j] += a[i, k] * b[k, j]"


def program(nests, *ranges, flags=False):
    text = kernel(nests.format(*ranges or ["0..n"] * 3), runs=["35", "3", "0"])
    return re.sub(r"(arith\.addf .*) : f32", r"\1 fastmath<reassoc> : f32", text) if flags else text


def alone(*rules, target="x86-64-v3"):
    return {"target": target, "disabled_rules": only(*rules, "promote-reductions")}
