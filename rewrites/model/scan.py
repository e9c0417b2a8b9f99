"""Scans: the loops and guards that visit a schedule's instances, before any statement's code is put in."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

from eggfuse.model.affine import Affine
from eggfuse.model.bounds import Range
from eggfuse.model.schedule import Loop
from eggfuse.model.statement import Statement


class Piece(NamedTuple):
    """Consecutive iterations of a loop. Those of a `Range` share a body, and a single one has its own."""

    times: Range | Affine
    body: tuple[Scan, ...]
    unrolled: bool = False  # the body is printed once for each time in the range


class Pieces(NamedTuple):
    """All the iterations of a loop, in order."""

    loop: Loop
    pieces: tuple[Piece, ...]


class Guard(NamedTuple):
    constraints: tuple[Affine, ...]  # each `>= 0`
    body: tuple[Scan, ...]


class Visit(NamedTuple):
    """One instance."""

    statement: Statement
    counters: Mapping[str, Affine]  # in terms of the variables of the loops that are printed


Scan: TypeAlias = Pieces | Guard | Visit
