"""`ComputeAt`: producers that run inside the tiles of their consumers, each of which has its own borders."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from eggfuse.analysis.dependences import Dependences
from eggfuse.cost.sizes import sized_for
from eggfuse.cost.target import Target
from eggfuse.frontend.ir import Op
from eggfuse.model.memory import Buffer
from eggfuse.model.plan import Variant
from eggfuse.model.program import Program
from eggfuse.model.statement import COPY
from eggfuse.search.buffers import Offers, place_of
from eggfuse.search.names import BufferFacts
from eggfuse.search.terms import Alternative, Term
from eggfuse.variants import tiling

STRIPS = 4  # that each thread is expected to take, of an extent that is known only at run time

_Requests = Mapping[Buffer, Alternative]


@dataclass
class _TileFacts(BufferFacts):
    deepest: int
    rows: int | None = None

    def nest_depth(self) -> int:
        return self.deepest

    def halo(self) -> int | None:
        return self.rows


@dataclass
class _StripFacts(BufferFacts):
    rows: int
    share: int

    def thread_halo(self) -> int:
        return self.rows

    def thread_rows(self) -> int:
        return self.share


def _share(program: Program, buffers: Collection[Buffer], target: Target) -> int:
    """The rows of a strip: one for each thread, or several if the number of rows is not known."""
    domains = {statement.shape.domain for buffer in buffers for statement in program.accessors[buffer]}
    rows = max(domain.box["i0"][1] for domain in domains) + 1
    return max(math.ceil((rows if rows < math.inf else target.dynamic_extent / STRIPS) / target.threads), 1)


def _sizes(term: Term) -> tuple[int, ...]:
    return (term[1], *_sizes(term[2])) if term[0] == "By" else ()


def _depth(program: Program, buffers: Collection[Buffer]) -> int:
    return max(len(statement.axes) for buffer in buffers for statement in program.accessors[buffer])


def _questions(
    offers: Offers, program: Program, dependences: Dependences
) -> Iterator[tuple[set[Op], Sequence[BufferFacts]]]:
    """Sets of nests that could share tiles, each with the facts about its temporaries.

    Only stencils that cannot run one a few iterations behind the other have a `halo`: parallel nests, which
    would race, and single loops, which would no longer vectorize.
    """
    temporaries = [buffer for buffer in program.accessors if buffer in program.temporaries]
    looping = [statement for statement in program.statements if statement.axes]
    plain = tiling.tileable(program, dependences, 1)
    serial = {s.top for s in looping if not s.parallel}
    deep = {s.top for s in looping if len(s.axes) > 1 or s.axes[0].header.kind == COPY}

    def stencils(nests: set[Op]) -> Iterator[tuple[list[Buffer], int]]:
        """Their own temporaries and their halo, if they have any."""
        if nests and (private := tiling.private_buffers(program, dependences, temporaries, nests, 1)):
            margins = tiling.margins(program, dependences, private, nests, 0)
            yield [buffer for buffer in temporaries if buffer in private], max(map(sum, margins.values()))

    for others in dict.fromkeys(map(frozenset, (plain & serial, plain & deep))):
        for own, halo in stencils(plain - others):
            depth = _depth(program, own)
            yield plain - others, [_TileFacts(buffer, depth, halo) for buffer in own]
    for own, halo in stencils(plain & deep) if offers.session.target.threads > 1 else ():
        share = _share(program, own, sized_for(program, offers.session.target))
        yield plain & deep, [_StripFacts(buffer, halo, share) for buffer in own]
    rules = offers.session.ruleset.rules.values()
    if any("ComputeAt" in rule.makes() for rule in rules if not rule.built_in):
        yield plain, [_TileFacts(buffer, _depth(program, [buffer])) for buffer in temporaries]


def _tiled(
    offers: Offers,
    variant: Variant,
    dependences: Dependences,
    nests: set[Op],
    sizes: tuple[int, ...],
    requests: _Requests,
) -> Variant | None:
    program, rank = variant.program, len(sizes)
    if not sizes or min(sizes) < 1:
        return None
    nests = nests & tiling.tileable(program, dependences, rank)
    if not (private := tiling.private_buffers(program, dependences, requests, nests, rank)):
        return None
    margins = [tiling.margins(program, dependences, private, nests, axis) for axis in range(rank)]
    statements = tiling.tiled(program, private, list(map(tiling.Side, sizes, margins)))
    if statements is None:
        return None
    members = [statement for statement in program.statements if statement.top in margins[0]]
    changes = [offers.taken(option, variant, b, members) for b, option in requests.items() if b in private]
    return variant.then(statements, changes)


def in_tiles(offers: Offers, variant: Variant, dependences: Dependences) -> Iterator[Variant]:
    """One variant for each set of nests, and each size of tile that the rules offer for it."""
    program = variant.program
    if not (program.temporaries and offers.wanted("ComputeAt")):
        return
    if (statements := tiling.with_borders_in_place(program)) != list(program.statements):
        variant = variant.then(statements, ())
        program, dependences = variant.program, Dependences(variant.program)
    unmet: dict[tuple[Buffer, Alternative], None] = {}
    met: set[tuple[Buffer, tuple[str, ...]]] = set()
    for nests, questions in _questions(offers, program, dependences):
        by_size: dict[tuple[int, ...], dict[Buffer, Alternative]] = defaultdict(dict)
        for facts in questions:
            for option in offers.all(facts, "ComputeAt"):
                by_size[_sizes(option.term[2])].setdefault(facts.buffer, option)
                unmet[facts.buffer, option] = None
        for sizes, requests in by_size.items():
            if found := _tiled(offers, variant, dependences, nests, sizes, requests):
                met.update((change.buffer, change.rules) for change in found.of_kind("ComputeAt"))
                yield found
    for buffer, option in unmet:
        if (buffer.first or buffer, option.rules) not in met:
            why = "its nests cannot be cut into such tiles, or do not touch it in step with those loops"
            offers.session.refuse(option, place_of(buffer, program.accessors[buffer][0].op), why)
