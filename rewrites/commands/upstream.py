"""The command line of `mlir-opt`'s two fusion passes, as options of ours."""

from __future__ import annotations

import argparse
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from eggfuse.frontend.source import InputError
from eggfuse.options import Options

AFFINE, PARALLEL, PIPELINE = "affine-loop-fusion", "scf-parallel-loop-fusion", "pass-pipeline"
_SERIAL_RULES, _PARALLEL_RULES = ("fuse-producer", "fuse-siblings"), ("fuse-parallel",)
_OURS = re.compile(
    r"(help|report|verify|pick|split-input-file|assume-noalias|no-runtime-checks|rules|disable-rule|target"
    r"|allow-unregistered-dialect)(=.*)?",
    re.DOTALL,
)
_PIPELINE_TOKEN = re.compile(r"([\w.-]+)\s*(?:(\()|\{([^{}]*)\})?|([^\s,)])")
_TRUTH = {"": True, "1": True, "true": True, "0": False, "false": False}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "in place of mlir-opt",
        f"--{AFFINE}[=OPTIONS], --{PARALLEL} and a --{PIPELINE} of these are accepted, with one dash or two. "
        "OPTIONS: mode=greedy|producer|sibling maximal compute-tolerance=F fast-mem-space=N "
        "local-buf-threshold=KIB",
    )
    group.add_argument("--pass", dest="passes", action="append", default=[], help=argparse.SUPPRESS)
    group.add_argument(
        "--allow-unregistered-dialect", action="store_true", help="accepted; they always are allowed"
    )


def respell(words: Sequence[str]) -> Iterator[str]:
    """With two dashes on every long option, and whatever is not an option of ours as a `--pass`."""
    remaining = iter(words)
    for word in remaining:
        name = word.lstrip("-")
        if word == "--":
            yield from (word, *remaining)
        elif name == word or len(name.partition("=")[0]) <= 1:
            yield word.replace("--", "-", 1) if name.partition("=")[0] == "o" else word
        elif _OURS.fullmatch(name):
            yield f"--{name}"
        else:
            yield f"--pass={name}={next(remaining, '')}" if name == PIPELINE else f"--pass={name}"


def _passes(spelled: Sequence[str]) -> Iterator[tuple[str, str]]:
    for name, _, value in (word.partition("=") for word in spelled):
        if name != PIPELINE:
            yield name, value
            continue
        for inner, anchor, settings, stray in _PIPELINE_TOKEN.findall(value):
            if stray or value.count("(") != value.count(")"):
                raise InputError(f"eggfuse: error: cannot read the pass pipeline {shlex.quote(value)}")
            if not anchor:
                yield inner, settings


def _setting(key: str, value: str) -> dict[str, Any]:
    key = key.removeprefix("fusion-")
    try:
        if key == "mode" and value in ("greedy", "producer", "sibling"):
            return {"mode": value}
        if key == "maximal":
            return {"maximal": _TRUTH[value.lower()]}
        if key == "compute-tolerance" and float(value) >= 0:
            return {"compute_tolerance": float(value)}
        if key == "fast-mem-space" and int(value) >= 0:
            return {"fast_memory_space": int(value)}
        if key == "local-buf-threshold" and int(value) >= 0:
            return {"local_buffer_bytes": 1024 * int(value)}
    except (KeyError, ValueError):
        pass
    raise InputError(
        f"eggfuse: error: `{key}={value}` is not an option of --{AFFINE}; see `eggfuse opt --help`"
    )


def configure(options: Options, spelled: Sequence[str]) -> Options:
    """Naming only one of the two passes leaves out the other's fusion rules."""
    passes = list(_passes(spelled))
    for name, settings in passes:
        if name not in (AFFINE, PARALLEL):
            flag = shlex.quote(f"--{name}={settings}" if settings else f"--{name}")
            raise InputError(
                f"eggfuse: error: {flag} is not an option of eggfuse, which only fuses loops. "
                f"Run other passes in a pipe:\n  mlir-opt {flag} FILE | eggfuse opt"
            )
        for key, _, value in (setting.partition("=") for setting in settings.split()):
            if name == PARALLEL:
                raise InputError(f"eggfuse: error: --{PARALLEL} has no option `{key}`")
            options = replace(options, **_setting(key, value))
    named = {name for name, _ in passes}
    unused = {frozenset({AFFINE}): _PARALLEL_RULES, frozenset({PARALLEL}): _SERIAL_RULES}.get(
        frozenset(named), ()
    )
    return replace(options, disabled_rules=options.disabled_rules + unused)
