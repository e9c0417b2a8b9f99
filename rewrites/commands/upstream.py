"""The command line of `mlir-opt`'s two fusion passes, as options of ours."""

from __future__ import annotations

import argparse
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from eggfuse.frontend.source import InputError
from eggfuse.options import Options
from eggfuse.passes import AFFINE, ANY, MODULE, PARALLEL

PIPELINE = "pass-pipeline"
TOLERANCE = 0.30  # the default of upstream's `compute-tolerance`
_OURS = re.compile(
    r"(help|report|verify|pick|lower|split-input-file|split-marker|assume-noalias|no-runtime-checks|rules"
    r"|save-schedule|disable-rule|target|threads|fast-math|allow-unregistered-dialect)(=.*)?",
    re.DOTALL,
)
_QUOTED = r""""[^"]*"|'[^']*'"""
_BRACED = rf"\{{(?:{_QUOTED}|[^{{}}\"'])*\}}"
_ELEMENT = re.compile(rf"\s*([\w.-]+)\s*(?:(\()|\{{((?:{_QUOTED}|{_BRACED}|[^{{}}\"'])*)\}})?|\s*([,)])")
_SETTING = re.compile(rf"([^\s=]+)(?:=((?:{_QUOTED}|{_BRACED}|\S)*))?|(\S+)")
_TRUTH = {"": True, "1": True, "true": True, "0": False, "false": False}


class _Named(NamedTuple):
    """A pass as the command line spells it."""

    name: str
    settings: str
    anchors: tuple[str, ...] = ()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "in place of mlir-opt",
        f"--{AFFINE.name}[=OPTIONS], --{PARALLEL.name} and a --{PIPELINE} (or -p) of these are accepted, "
        "with one dash or two. OPTIONS: mode=greedy|producer|sibling maximal compute-tolerance=F "
        "fast-mem-space=N local-buf-threshold=KIB",
    )
    group.add_argument("--pass", dest="passes", action="append", default=[], help=argparse.SUPPRESS)
    group.add_argument(
        "--allow-unregistered-dialect", action="store_true", help="accepted; they always are allowed"
    )


def respell(words: Sequence[str]) -> Iterator[str]:
    """With two dashes on every long option, and whatever is not an option of ours as a `--pass`."""
    remaining = iter(words)
    for word in remaining:
        name, equals, value = (bare := word.lstrip("-")).partition("=")
        if word == "--":
            yield from (word, *remaining)
        elif bare != word and name in ("p", PIPELINE):
            yield f"--pass={PIPELINE}={value if equals else next(remaining, '')}"
        elif bare == word or len(name) <= 1:
            yield word.replace("--", "-", 1) if name == "o" else word
        else:
            yield f"--{bare}" if _OURS.fullmatch(bare) else f"--pass={bare}"


def _pipeline(text: str) -> Iterator[_Named]:
    """The passes of `anchor(pass{settings}, anchor(...))`, in order."""
    anchors: list[str] = []
    position = 0
    while found := _ELEMENT.match(text, position):
        name, opens, settings, mark = found.groups()
        if mark == ")" and not anchors:
            break
        position = found.end()
        if opens:
            anchors.append(name)
        elif mark == ")":
            anchors.pop()
        elif name:
            on_top = anchors[:1] in ([MODULE], [ANY])
            yield _Named(name, settings or "", tuple(anchors[on_top:]))
    if anchors or text[position:].strip():
        raise InputError(f"eggfuse: error: cannot read the pass pipeline {shlex.quote(text)}")


def _passes(spelled: Sequence[str]) -> Iterator[_Named]:
    """Of several pipelines the last one counts, as upstream."""
    parts = [word.partition("=") for word in spelled]
    last = max((k for k, part in enumerate(parts) if part[0] == PIPELINE), default=None)
    for k, (name, _, value) in enumerate(parts):
        if name != PIPELINE:
            yield _Named(name, value)
        elif k == last:
            yield from _pipeline(value)


def _unwrapped(value: str) -> str:
    wrapped = len(value) > 1 and value[0] + value[-1] in ('""', "''", "{}")
    return _unwrapped(value[1:-1].strip()) if wrapped else value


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
        f"eggfuse: error: `{key}={value}` is not an option of --{AFFINE.name}; see `eggfuse opt --help`"
    )


def _configured(options: Options, named: _Named) -> Options:
    job = next((job for job in (AFFINE, PARALLEL) if job.name == named.name), None)
    if job is None:
        flag = shlex.quote(f"--{named.name}={named.settings}" if named.settings else f"--{named.name}")
        raise InputError(
            f"eggfuse: error: {flag} is not an option of eggfuse, which only fuses loops. "
            f"Run other passes in a pipe:\n  mlir-opt {flag} FILE | eggfuse opt"
        )
    options = replace(options, only=job._replace(anchors=named.anchors), compute_tolerance=TOLERANCE)
    for key, value, stray in _SETTING.findall(named.settings):
        if job is PARALLEL:
            raise InputError(f"eggfuse: error: --{job.name} has no option `{key or stray}`")
        options = replace(options, **_setting(key or stray, _unwrapped(value)))
    return options


def configure(options: Options, spelled: Sequence[str]) -> list[Options]:
    """The options of each pass in turn. If none is named, there is one pass that does everything."""
    return [_configured(options, named) for named in _passes(spelled)] if spelled else [options]
