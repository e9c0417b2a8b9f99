"""One pass over the regions of a file."""

from __future__ import annotations

import gc
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from eggfuse.cost.target import load_target
from eggfuse.emit.document import Document
from eggfuse.fastmath import relaxed
from eggfuse.frontend.ir import LoopForm
from eggfuse.frontend.parser import parse, split
from eggfuse.frontend.source import Source
from eggfuse.options import Options
from eggfuse.region import Choice, Region
from eggfuse.remarks.recorder import Remarks
from eggfuse.report import Report
from eggfuse.ruleset.loader import load, without
from eggfuse.saved.replay import Replay
from eggfuse.search.requirements import Requirements
from eggfuse.search.session import Session
from eggfuse.steps import TimeLoops
from eggfuse.walk import Walk

# The rules that each mode of `mlir-opt --affine-loop-fusion` does without.
_MODES = {"greedy": (), "producer": ("fuse-siblings",), "sibling": ("fuse-producer",)}


def prepare(options: Options) -> Session:
    """Load and check the rule files and the target."""
    everything = load(options.rules)
    unused = {*options.disabled_rules, *_MODES[options.mode]}
    if job := options.only:
        rewrites = {name for name, rule in everything.rules.items() if rule.built_in and rule.premises}
        unused |= rewrites.difference(job.fusing, job.helping)
    ruleset = without(everything, frozenset(unused))
    return Session(ruleset, load_target(options.target, everything, options.threads), options)


def read(source: Source, options: Options) -> tuple[Source, Options]:
    """The loops that are to be optimized, and the options that are left to apply to them."""
    if options.lower:
        from eggfuse.lowering.loops import lowered

        source = lowered(source, options.split_input_file)
    if options.fast_math:
        source = relaxed(source, options.split_input_file)
    return source, replace(options, lower=False, fast_math=False)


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


class FileWalk:
    """Plain `opt`, `opt --pick` and `explore` all start with one."""

    def __init__(self, source: Source, options: Options) -> None:
        self.source, self.session, self.report = source, prepare(options), Report(source.name)
        self.remarks = Remarks(source, self.session, self.report)
        self.replay = Replay(self.session, source, self.report)
        self._spans: dict[Document, tuple[int, int]] = {}

    def decisions(self) -> Iterator[tuple[Document, Region, Choice]]:
        """Each region with its best schedule, which is put into the document once the caller has seen it."""
        requirements = Requirements(self.session.ruleset, self.source)
        for start, end in split(self.source, self.session.options.split_input_file):
            module = parse(self.source, start, end)
            loops = sum(isinstance(op.form, LoopForm) for op in module.walk())
            self.report.loops_before += loops
            self.report.loops_after += loops
            self.remarks.read(module)
            walk = Walk(module, self.session)
            self._spans[walk.document] = start, end
            time_loops = TimeLoops(walk.document, range(start, end))
            for region, best in walk.decisions(self.replay.choice):
                first = self.session.options.pick == 1
                choice = time_loops.with_steps(region, best) if first else best
                self.replay.check_steps(region, choice)
                requirements.settle(choice.credits(region), region.ledger, choice.refusals)
                yield walk.document, region, choice
                if choice.edit:
                    walk.document.apply(choice.edit, region.base.program.ops[0].parent)
            for op, reason_text in walk.given_up:
                self.remarks.given_up(op, reason_text)
        self.replay.close()
        requirements.close()

    def text(self, instead: Mapping[Document, Document]) -> str:
        """The whole file, with other edits in some of its documents."""
        spans = self._spans.items()
        return self.source.spliced((*span, instead.get(own, own).render(*span)) for own, span in spans)
