"""The figures of the machine that costs are predicted for."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import lru_cache
from typing import Any

from eggfuse.frontend.source import InputError, Source
from eggfuse.machines import BUILT_IN, NAMES, NATIVE, resolved
from eggfuse.ruleset.loader import RuleSet, built_in_file
from eggfuse.ruleset.typecheck import suggestion

LARGEST_FIGURE = 1e15


@dataclass(frozen=True, eq=False)
class Target:
    """`rules/target.toml` has the defaults and says what each is."""

    gigahertz: float
    vector_bytes: float
    line_bytes: float
    registers: float
    tile_rows: float
    dynamic_extent: float
    cache_bytes: list[float]
    miss_cycles_per_byte: list[float]
    write_factor: float
    scatter_factor: float
    lone_stream: float
    streams: float
    prefetch_bytes: float
    restart_bytes: float
    load: float
    store: float
    vector_load: float
    vector_store: float
    broadcast: float
    horizontal: float
    lone_polynomial: float
    unaligned: float
    shuffle: float
    gather: float
    transposed: float
    packing: float
    iteration: float
    loop_entry: float
    guard: float
    unhidden_moves: float
    unhidden_misses: float
    masking: float
    crowding: float
    latency: float
    vector_latency: float
    recurrence: float
    strided_copy: float
    check: float
    region: float
    task: float
    memory_threads: float
    clear_gain: float
    local_gain: float
    vector_gain: float
    some_gain: float
    recompute_gain: float
    tile_gain: float
    check_gain: float
    pack_gain: float
    distribute_gain: float
    reorder_gain: float
    unfuse_gain: float
    loop_gain: float
    check_loops: float
    check_stake: float
    ops: Mapping[str, tuple[float, ...]]
    vectors: bool = False  # it is a named machine, for which built-in rules print vector code
    gpu: bool = False  # later passes map its parallel loops to a device
    cpu: str = NATIVE  # what LLVM compiles for, as clang's `-march` names it
    threads: int = 1  # from `--threads`

    def together(self, arithmetic: float, traffic: float) -> float:
        """For a loop that computes while it waits for memory."""
        return max(arithmetic, traffic) + self.unhidden_misses * min(arithmetic, traffic)

    def issued(self, arithmetic: float, moves: float) -> float:
        """For arithmetic beside loads and stores, which have ports of their own."""
        return max(arithmetic, moves) + self.unhidden_moves * min(arithmetic, moves)

    def cycles(self, op: str) -> tuple[float, ...]:
        """For a scalar, and for a vector if the op has such a form."""
        return self.ops.get(op) or self.ops.get(op.partition(".")[0] + ".*") or self.ops["*"]


def _complaint(source: Source, key: str, message: str) -> InputError:
    place = re.search(rf'^[ \t]*\[?"?{re.escape(key)}', source.text, re.MULTILINE)
    return source.error(place.start() if place else 0, message)


def _are_numbers(values: object, least: float) -> bool:
    return isinstance(values, list) and all(
        type(v) in (int, float) and least <= v < LARGEST_FIGURE for v in values
    )


def _read(source: Source) -> dict[str, Any]:
    try:
        figures = tomllib.loads(source.text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        where = re.search(r" \(at line (\d+), column (\d+)\)", str(error))
        line, column = map(int, where.groups()) if where else (source.text.rstrip().count("\n") + 1, 1)
        offset = sum(len(before) + 1 for before in source.text.split("\n")[: line - 1]) + column - 1
        raise source.error(offset, str(error).split(" (at ")[0]) from None
    return _checked(source, figures)


def _over(base: Mapping[str, Any], figures: Mapping[str, Any]) -> dict[str, Any]:
    return {**base, **figures, "ops": base.get("ops", {}) | figures.get("ops", {})}


def _base(source: Source, base: object) -> dict[str, Any]:
    if isinstance(base, dict):
        return _checked(source, base)
    if base not in BUILT_IN:
        raise _complaint(source, "base", f"`base` must be one of {', '.join(NAMES)}")
    return _read(built_in_file(f"targets/{base}.toml"))


def _checked(source: Source, figures: dict[str, Any]) -> dict[str, Any]:
    """With the figures of its `base`."""
    base = _base(source, figures.pop("base")) if "base" in figures else {}
    known = [field.name for field in fields(Target) if field.name != "threads"]
    for key, value in figures.items():
        if key not in known:
            raise _complaint(source, key, f"`{key}` is not a figure of the target{suggestion(key, known)}")
        if key == "ops":
            for op, cycles in value.items() if isinstance(value, dict) else [(key, None)]:
                if not (_are_numbers(cycles, 0) and 1 <= len(cycles) <= 2):  # type: ignore[arg-type]
                    raise _complaint(source, op, 'expected a table of "op" = [scalar cycles, vector cycles]')
        elif key in ("cache_bytes", "miss_cycles_per_byte"):
            if not (value and _are_numbers(value, 1e-9)):
                raise _complaint(
                    source, key, f"`{key}` must be a list of positive numbers, one for each cache"
                )
        elif key in ("vectors", "gpu"):
            if not isinstance(value, bool):
                raise _complaint(source, key, f"`{key}` must be true or false")
        elif key == "cpu":
            if not (isinstance(value, str) and re.fullmatch(r"[\w.+-]+", value)):
                raise _complaint(source, key, "`cpu` must be a name that clang's `-march` takes")
        elif not _are_numbers([value], 1e-9):
            raise _complaint(source, key, f"`{key}` must be a positive number")
    return _over(base, figures)


@lru_cache(16)
def load_target(source: Source | None, ruleset: RuleSet, threads: int = 1) -> Target:
    defaults, given = _read(built_in_file("target.toml")), _read(resolved(source)) if source else {}
    ops = {
        op: tuple(cycles)
        for op, cycles in (defaults["ops"] | given.get("ops", {}) | ruleset.op_costs).items()
    }
    figures: dict[str, Any] = defaults | given | {"ops": ops, "threads": threads}
    target = Target(**figures)
    if source and len(target.cache_bytes) != len(target.miss_cycles_per_byte):
        raise _complaint(
            source, "cache_bytes", "`cache_bytes` and `miss_cycles_per_byte` must be equally long"
        )
    return target
