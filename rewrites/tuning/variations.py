"""Other options to search under. Each makes the optimizer doubt one of its rules or beliefs."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain, count, zip_longest
from random import Random
from typing import Any

from eggfuse.alternatives.side_searches import BIASES
from eggfuse.cost.target import Target, load_target
from eggfuse.frontend.source import Source
from eggfuse.options import Options
from eggfuse.report import Report
from eggfuse.ruleset.loader import load

Variation = tuple[str, Options]

# A rule that makes one of these costs nothing, or only serves another rule.
_FREE = frozenset(
    {"Forward", "Promote", "Private", "Window", "Split", "Drop", "Unwrap", "Merge", "IfDistinct", "IfEqual"}
    | {"Join", "Shift", "Scale"}
)
_NOT_DRAWN = (
    *("vector_bytes", "line_bytes", "registers", "gigahertz", "dynamic_extent", "threads"),
    *("tile_rows", "crowding", "check_loops", "check_stake"),
)
SPREAD = 0.6  # of the logarithm of a figure that is drawn at random


def _scaled(value: Any, factor: float) -> Any:
    return [each * factor for each in value] if isinstance(value, list) else value * factor


def _believing(options: Options, target: Target, figures: Mapping[str, Any]) -> Options:
    """JSON spells these values as TOML does."""
    believed = {
        name: value for name, value in {**vars(target), **figures}.items() if name not in ("ops", "threads")
    }
    lines = [f"{name} = {json.dumps(value)}" for name, value in believed.items()]
    lines += ["[ops]", *(f"{json.dumps(op)} = {list(cycles)}" for op, cycles in target.ops.items())]
    return replace(options, target=Source("<varied target>", "\n".join(lines)))


def _other_figures(target: Target) -> Iterator[tuple[str, dict[str, Any]]]:
    margins = [name for name in vars(target) if name.endswith("_gain")]
    yield "with cheap memory", {"miss_cycles_per_byte": _scaled(target.miss_cycles_per_byte, 0.25)}
    yield "with dear memory", {"miss_cycles_per_byte": _scaled(target.miss_cycles_per_byte, 4)}
    yield "with no margins", dict.fromkeys(margins, 1)
    yield "with small caches", {"cache_bytes": _scaled(target.cache_bytes, 0.3)}
    yield "with few registers", {"registers": target.registers // 2 or 1}
    yield "with narrow vectors", {"vector_bytes": max(target.vector_bytes // 2, 8)}
    numbers = {
        n: v
        for n, v in vars(target).items()
        if type(v) in (int, float, list) and n not in (*_NOT_DRAWN, *margins)
    }
    for draw in count(1):
        factor = Random(draw).lognormvariate
        yield f"with random figures {draw}", {n: _scaled(v, factor(0, SPREAD)) for n, v in numbers.items()}


def _other_rules(options: Options, default: Report) -> Iterator[Variation]:
    rules = load(options.rules).rules
    for name, _ in default.rules.most_common():
        if (
            name in rules
            and rules[name].built_in
            and rules[name].premises
            and _FREE.isdisjoint(rules[name].makes())
        ):
            yield f"without {name}", replace(options, disabled_rules=(*options.disabled_rules, name))
    for bias in BIASES:
        yield bias.name, replace(options, rules=(*options.rules, *bias.sources()))


def variations(options: Options, default: Report) -> Iterator[Variation]:
    """Without end, and the same on every run."""
    target = load_target(options.target, load(options.rules), options.threads)
    figures = ((label, _believing(options, target, changed)) for label, changed in _other_figures(target))
    return filter(None, chain.from_iterable(zip_longest(_other_rules(options, default), figures)))
