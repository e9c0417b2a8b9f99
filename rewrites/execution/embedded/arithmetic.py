"""The scalar ops of `arith`, `math`, `index` and `complex`, as Python expressions.

In a template, `a`, `b` and `c` are the operands, `ua` and `ub` their unsigned readings, and `T` the class
that holds the result.
"""

from __future__ import annotations

import ctypes
from collections.abc import Collection, Sequence
from functools import cache
from typing import Any

import numpy as np

from eggfuse.execution.elements import HELD_AS, INDEX_BITS, element_of, round_bf16
from eggfuse.execution.flags import DIRECTED
from eggfuse.execution.outcome import Undecided
from eggfuse.frontend.ir import Type

# The result is wrapped to its width.
INTEGER = {
    "arith.addi": "{a} + {b}",
    "arith.subi": "{a} - {b}",
    "arith.muli": "{a} * {b}",
    "arith.divsi": "quotient({a}, {b})",
    "arith.divui": "{ua} // {ub}",
    "arith.floordivsi": "{a} // {b}",
    "arith.ceildivsi": "-(-{a} // {b})",
    "arith.ceildivui": "-(-{ua} // {ub})",
    "arith.remsi": "{a} - quotient({a}, {b}) * {b}",
    "arith.remui": "{ua} % {ub}",
    "arith.andi": "{a} & {b}",
    "arith.ori": "{a} | {b}",
    "arith.xori": "{a} ^ {b}",
    "arith.shli": "{a} << {ub}",
    "arith.shrsi": "{a} >> {ub}",
    "arith.shrui": "{ua} >> {ub}",
    "arith.maxsi": "{a} if {a} > {b} else {b}",
    "arith.minsi": "{a} if {a} < {b} else {b}",
    "arith.maxui": "max({ua}, {ub})",
    "arith.minui": "min({ua}, {ub})",
    "arith.extsi": "{a}",
    "arith.extui": "{ua}",
    "arith.trunci": "{a}",
    "arith.index_cast": "{a}",
    "arith.index_castui": "{ua}",
    "arith.fptosi": "int({a})",
    "arith.fptoui": "int({a})",
    "math.absi": "abs({a})",
    "math.ctpop": "{ua}.bit_count()",
    "math.ctlz": "{bits} - {ua}.bit_length()",
    "math.cttz": "({a} & -{a}).bit_length() - 1 if {a} else {bits}",
    "math.ipowi": "pow({a}, {b}, 1 << {bits}) if {b} >= 0 else quotient(1, {a}) ** -{b}",
    "complex.eq": "int({a} == {b})",
    "complex.neq": "int({a} != {b})",
    "_carry": "{ua} + {ub} >> {source_bits}",
    "_signed_high": "{a} * {b} >> {bits}",
    "_unsigned_high": "{ua} * {ub} >> {bits}",
}
# Where these do not hold the result is poison, which is as good as uninitialised.
DOMAINS = {
    "arith.shli": "{ub} < {bits}",
    "arith.shrsi": "{ub} < {bits}",
    "arith.shrui": "{ub} < {bits}",
    "arith.fptosi": "-(1 << {bits} - 1) - 1 < float({a}) < 1 << {bits} - 1",
    "arith.fptoui": "-1 < float({a}) < 1 << {bits}",
}
# What the flag `exact` promises.
EXACT = {
    "arith.divsi": "{a} % {b} == 0",
    "arith.divui": "{ua} % {ub} == 0",
    "arith.shrsi": "{a} >> {ub} << {ub} == {a}",
    "arith.shrui": "{a} >> {ub} << {ub} == {a}",
}
INEXACT = {
    "arith.addf": "{a} + {b}",
    "arith.subf": "{a} - {b}",
    "arith.mulf": "{a} * {b}",
    "arith.divf": "{a} / {b}",
    "arith.negf": "-{a}",
    "arith.maximumf": "maximum({a}, {b})",
    "arith.minimumf": "-maximum(-{a}, -{b})",
    "arith.extf": "{T}({a})",
    "arith.truncf": "{T}({a})",
    "arith.sitofp": "{T}(np.int64({a}))",
    "arith.uitofp": "{T}(np.uint64({ua}))",
    "math.absf": "abs({a})",
    "math.sqrt": "np.sqrt({a})",
    "math.rsqrt": "{T}(1) / {rounded}(np.sqrt({a}))",
    "math.clampf": "maximum(-maximum(-{a}, -{c}), {b})",
    "complex.create": "{T}(complex({a}, {b}))",
    "complex.re": "{a}.real",
    "complex.im": "{a}.imag",
    "complex.add": "{a} + {b}",
    "complex.sub": "{a} - {b}",
    "complex.mul": "{a} * {b}",
    "complex.div": "{a} / {b}",
    "complex.neg": "-{a}",
    "complex.conj": "{a}.conjugate()",
    "complex.abs": "abs({a})",
    "complex.exp": "np.exp({a})",
    "complex.log": "np.log({a})",
    "complex.sqrt": "np.sqrt({a})",
}
# These call the C library, as compiled code does.
_SAME_NAME = """acos acosh asin asinh atan atan2 atanh cos cosh sin sinh tan tanh cbrt erf erfc exp exp2
    expm1 log log10 log1p log2 ceil copysign floor fma round trunc"""
LIBM = {f"math.{name}": name for name in _SAME_NAME.split()} | {
    "math.powf": "pow",
    "math.fpowi": "pow",
    "math.roundeven": "rint",
    "arith.remf": "fmod",
    "arith.maxnumf": "fmax",
    "arith.minnumf": "fmin",
    "vector.fma": "fma",
}
TESTS = {
    "math.isnan": "{a} != {a}",
    "math.isinf": "np.isinf({a})",
    "math.isfinite": "np.isfinite({a})",
    "math.isnormal": "np.finfo(type({a})).tiny <= abs({a}) < np.inf",
}
# Ops with two results, each of which is that of another op. Those that MLIR does not have are marked `_`.
PAIRS = {
    "arith.addui_extended": ("arith.addi", "_carry"),
    "arith.mulsi_extended": ("arith.muli", "_signed_high"),
    "arith.mului_extended": ("arith.muli", "_unsigned_high"),
    "math.sincos": ("math.sin", "math.cos"),
}

RELATIONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
UNORDERED = "{a} != {a} or {b} != {b}"
INTEGER_PREDICATES = {
    sign * (name not in ("eq", "ne")) + name: f"{{{u}a}} {relation} {{{u}b}}"
    for name, relation in RELATIONS.items()
    for sign, u in (("u", "u"), ("s", ""))
}
FLOAT_PREDICATES = (
    {f"o{name}": f"{{a}} {relation} {{b}}" for name, relation in RELATIONS.items()}
    | {f"u{name}": f"{{a}} {relation} {{b}} or {UNORDERED}" for name, relation in RELATIONS.items()}
    | {"one": "{a} < {b} or {a} > {b}", "ord": f"not ({UNORDERED})", "uno": UNORDERED}
    | {"true": "True", "false": "False"}
)
SYNONYMS = (
    {f"index.{name}": f"arith.{name}i" for name in ("add", "sub", "mul", "and", "or", "xor", "shl", "cmp")}
    | {
        f"index.{n}{s}": f"arith.{n}{s}i"
        for n in ("div", "ceildiv", "rem", "max", "min", "shr")
        for s in "su"
    }
    | {"index.floordivs": "arith.floordivsi", "index.casts": "arith.extsi", "index.castu": "arith.extui"}
)
OPS = {*INTEGER, *INEXACT, *LIBM, *TESTS, *SYNONYMS, "arith.cmpi", "arith.cmpf", "arith.bitcast"}


def _quotient(dividend: int, divisor: int) -> int:
    return dividend // divisor if (dividend < 0) == (divisor < 0) else -(-dividend // divisor)


def _maximum(left: Any, right: Any) -> Any:
    """IEEE 754-2019: a NaN wins, and -0 is below +0."""
    if left == right:
        return right if np.signbit(left) else left
    return left if left > right or left != left else right


@cache
def _libm(name: str, double: bool, arity: int) -> Any:
    c_type = ctypes.c_double if double else ctypes.c_float
    return ctypes.PYFUNCTYPE(c_type, *[c_type] * arity)((name if double else f"{name}f", ctypes.CDLL(None)))


def _bitcast(value: Any, source: str, target: str) -> Any:
    source_element, target_element = (element_of(_named(name)) for name in (source, target))
    return target_element.cells(source_element.encode([value]).view(target_element.dtype))[0]


def _truncate(value: Any, target: str, mode: str) -> Any:
    """`arith.truncf` with a rounding mode. Neighbouring floats of one sign have consecutive encodings."""
    element = element_of(_named(target))
    stored = element.encode([value])
    exact, nearest = abs(float(value)), element.cells(stored)[0]
    if value != value or abs(float(nearest)) == exact:
        return nearest
    bits = stored.view(f"u{element.size}") - (abs(float(nearest)) > exact)
    inward, outward = element.cells(np.concatenate([bits, bits + 1]).view(element.dtype))
    if mode == "to_nearest_away":
        return outward if abs(float(inward) + float(outward)) == 2 * exact else nearest
    return outward if mode == ("upward" if value > 0 else "downward") else inward


def _named(name: str) -> Type:
    return Type(name, "float") if name in HELD_AS else Type(name, "integer", int(name.lstrip("sui")))


HELPERS = {
    "np": np,
    "quotient": _quotient,
    "maximum": _maximum,
    "libm": _libm,
    "bitcast": _bitcast,
    "round_bf16": round_bf16,
    "truncate": _truncate,
}


def wrapped(value: str, bits: int = INDEX_BITS) -> str:
    half = 1 << bits - 1
    return f"((({value}) + {half} & {2 * half - 1}) - {half})"


def domain(name: str, flags: Collection[str]) -> str:
    """A template of the test that the result is not poison; empty if it never is."""
    name = SYNONYMS.get(name, name)
    signed = INTEGER.get(name, "")
    unsigned = signed.replace("{a}", "{ua}").replace("{b}", "{ub}")
    promises = {
        "nsw": signed and f"({signed}) >> {{bits}} - 1 in (0, -1)",
        "nuw": signed and f"({unsigned}) >> {{bits}} == 0",
        "exact": EXACT.get(name),
        "nneg": "{a} >= 0",
    }
    return " and ".join(filter(None, [DOMAINS.get(name), *map(promises.get, sorted(flags))]))


def expression(name: str, operands: Sequence[str], source: Type, result: Type, flags: frozenset[str]) -> str:
    """Of one of `OPS` on defined scalars. `source` is the type of the first operand."""
    name = SYNONYMS.get(name, name)
    bits = source.bits or INDEX_BITS
    fields: dict[str, object] = dict(zip("abc", operands, strict=False))
    fields |= {f"u{letter}": f"({operand} & {(1 << bits) - 1})" for letter, operand in fields.items()}
    fields |= {"bits": result.bits or INDEX_BITS, "source_bits": bits}
    value, defined = _template(name, len(operands), source, result, flags), domain(name, flags)
    return (f"({value}) if {defined} else None" if defined else value).format(**fields)


def _template(name: str, arity: int, source: Type, result: Type, flags: frozenset[str]) -> str:
    if name == "arith.bitcast":
        return f"bitcast({{a}}, {source.text!r}, {result.text!r})"
    if name in INTEGER:
        return wrapped(INTEGER[name], result.bits or INDEX_BITS)
    if name in TESTS:
        return f"-1 if {TESTS[name]} else 0"
    if name in ("arith.cmpi", "arith.cmpf"):
        [predicate] = flags
        return f"-1 if {(INTEGER_PREDICATES if name == 'arith.cmpi' else FLOAT_PREDICATES)[predicate]} else 0"
    if result.text not in HELD_AS:
        raise Undecided(f"the embedded engine has no arithmetic on {result.text}")
    held, rounded = f"np.{HELD_AS[result.text].__name__}", "round_bf16" * (result.text == "bf16")
    if mode := min(flags & DIRECTED, default=""):
        return f"truncate({{a}}, {result.text!r}, {mode!r})"
    if name in LIBM:
        operands = ", ".join(["{a}", "{b}", "{c}"][:arity])
        value = f"{held}(libm({LIBM[name]!r}, {result.text == 'f64'}, {arity})({operands}))"
    else:
        value = INEXACT[name].replace("{T}", held).replace("{rounded}", rounded)
    return f"{rounded}({value})"
