"""Putting the vector mark on small programs."""

import re

from support.rules import FUSION, only, rule_file

RUNS = ("19,9", "8,1", "3,4", "5,0", "0,0")


def settings(form, wish="prefer", where="(outermost x)"):
    """No other rule rearranges the loops."""
    rule = rule_file(f'(rule ((= n (Built k x)) {where}) (({wish} n {form})) :name "lanes")')
    off = only(*FUSION, "contract", "forward-stores", "promote-reductions")
    return {"rules": [rule], "disabled_rules": off}


def sunk(width=8, index="i"):
    return f'(Vectorize (Index x "%{index}") {width})'


def in_place(width=8):
    """The vector loop stays outside the loops in its body, and its last strip is not cut off."""
    return f'(For "serial" (Strip x {width}) (For "vector" (Point x {width}) (Inside x)))'


def innermost_body(text):
    """Of the first loop that carries vectors."""
    return re.search(r"(?ms)^( +)[^\n]*iter_args[^\n]*vector<[^\n]*\n(.*?)^\1\}", text)[2]


def body(*lines, over="0..n", kind="affine.for"):
    return "\n    ".join([f"{kind} i in {over}:", *lines])
