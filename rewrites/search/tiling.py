"""`ComputeAt`: producers that run inside the tiles of their consumers, each of which has its own borders."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from eggfuse.analysis.dependences import Dependences
from eggfuse.frontend.ir import Op
from eggfuse.model.memory import Buffer
from eggfuse.model.plan import Variant
from eggfuse.model.program import Program
from eggfuse.model.statement import COPY
from eggfuse.search.buffers import Offers, place_of
from eggfuse.search.names import BufferFacts
from eggfuse.search.terms import Alternative, Term
from eggfuse.variants import tiling

_Requests = Mapping[Buffer, Alternative]


@dataclass
class _TileFacts(BufferFacts):
    deepest: int
    rows: int | None = None

    def nest_depth(self) -> int:
        return self.deepest

    def halo(self) -> int | None:
        return self.rows


def _sizes(term: Term) -> tuple[int, ...]:
    return (term[1], *_sizes(term[2])) if term[0] == "By" else ()


def _depth(program: Program, buffers: Collection[Buffer]) -> int:
    return max(len(statement.axes) for buffer in buffers for statement in program.accessors[buffer])


def _questions(
    offers: Offers, program: Program, dependences: Dependences
) -> Iterator[tuple[set[Op], list[_TileFacts]]]:
    """Sets of nests that could share tiles, each with the facts about its temporaries.

    Only stencils that cannot run one a few iterations behind the other have a `halo`: parallel nests, which
    would race, and single loops, which would no longer vectorize.
    """
    temporaries = [buffer for buffer in program.accessors if buffer in program.temporaries]
    looping = [statement for statement in program.statements if statement.axes]
    plain = tiling.tileable(program, dependences, 1)
    serial = {s.top for s in looping if not s.parallel}
    deep = {s.top for s in looping if len(s.axes) > 1 or s.axes[0].header.kind == COPY}
    for others in dict.fromkeys(map(frozenset, (plain & serial, plain & deep))):
        nests = plain - others
        if nests and (private := tiling.private_buffers(program, dependences, temporaries, nests, 1)):
            halo = max(map(sum, tiling.margins(program, dependences, private, nests, 0).values()))
            depth = _depth(program, private)
            yield nests, [_TileFacts(buffer, depth, halo) for buffer in temporaries if buffer in private]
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
