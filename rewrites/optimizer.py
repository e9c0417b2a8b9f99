"""Optimizing a file."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import NamedTuple, Unpack

from eggfuse.analysis.sets import TooHard
from eggfuse.cost.target import load_target
from eggfuse.remarks.recorder import Remarks
from eggfuse.frontend.ir import LoopForm
from eggfuse.frontend.parser import parse, split
from eggfuse.frontend.source import Source
from eggfuse.options import Options, Settings, options_from
from eggfuse.report import Report
from eggfuse.ruleset.loader import load, without
from eggfuse.search.session import Session
from eggfuse.walk import Walk

# The rules that each mode of `mlir-opt --affine-loop-fusion` does without.
_MODES = {"greedy": (), "producer": ("fuse-siblings",), "sibling": ("fuse-producer",)}


class Result(NamedTuple):
    text: str
    report: Report


def prepare(options: Options) -> Session:
    """Load and check the rule files and the target."""
    everything = load(options.rules)
    ruleset = without(everything, frozenset((*options.disabled_rules, *_MODES[options.mode])))
    return Session(ruleset, load_target(options.target, everything), options)


@contextmanager
def without_collection() -> Iterator[None]:
    """Nearly all that we build stays alive until the end, and tracing it again and again is not linear."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def pieces(source: Source, options: Options) -> list[tuple[int, int]]:
    return split(source) if options.split_input_file else [(0, len(source.text))]


def run(source: Source, options: Options, *, reasons: bool = True) -> Result:
    """Without `reasons`, the report does not say why loops stayed apart, which takes time to find out."""
    session, report, texts, done = prepare(options), Report(source.name), [], 0
    remarks = Remarks(source, session, report)
    with without_collection():
        for start, end in pieces(source, options):
            module = parse(source, start, end)
            loops = sum(isinstance(op.form, LoopForm) for op in module.walk())
            report.loops_before += loops
            report.loops_after += loops
            walk = Walk(module, session)
            for region in walk.regions():
                try:
                    *_, choice = islice(region.choices(options.pick), options.pick)
                except TooHard as reason:
                    remarks.given_up(region.base.program.ops[0], str(reason))
                    continue
                remarks.record(region, choice, reasons=reasons)
                if choice.emitted:
                    walk.document.apply(choice.emitted.edit, region.base.program.ops[0].parent)
            for op, reason_text in walk.given_up:
                remarks.given_up(op, reason_text)
            texts += [source.text[done:start], walk.document.render(start, end)]
            done = end
    return Result("".join(texts) + source.text[done:], report)


def optimize(text: str, *, filename: str = "<input>", **settings: Unpack[Settings]) -> Result:
    """What `eggfuse opt` does. Raises `InputError` for bad MLIR or a bad rule file."""
    return run(Source(filename, text.removeprefix("\ufeff")), options_from(settings))
