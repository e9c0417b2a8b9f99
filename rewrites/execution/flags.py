"""The attributes that change what an arithmetic op computes.

`fastmath` is not among them. It only permits other results, so the exact one is always right.
"""

from __future__ import annotations

import re

from eggfuse.frontend.ir import CompareForm, Op

# In the order of their numbers in the generic form.
ROUNDING_MODES = ("to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away")
DIRECTED = frozenset(ROUNDING_MODES[1:])
PROMISES = frozenset(("nsw", "nuw", "exact", "nneg"))  # the result is poison where one is broken
UNIT_ATTRIBUTES = {"isExact": "exact", "nonNeg": "nneg"}
_KEYWORD = re.compile(r'"[^"]*"|\{[^}]*\}|//.*|%[\w$.-]+|\bloc\(.*|(\w+)')


def flags_of(op: Op, source: str) -> frozenset[str]:
    """Its predicate, its rounding mode and its promises, as the pretty form spells them."""
    if isinstance(op.form, CompareForm):
        return frozenset([op.form.predicate])
    words = set(_KEYWORD.findall(source, op.start, op.end))
    words.update(re.findall(r"\w+", op.attributes.get("overflowFlags", "")))
    words.update(flag for key, flag in UNIT_ATTRIBUTES.items() if key in op.attributes)
    if mode := op.attributes.get("roundingmode"):
        words.add(ROUNDING_MODES[int(mode.partition(":")[0])])
    return (DIRECTED | PROMISES) & words
