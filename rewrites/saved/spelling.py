"""A tree of loops in the words of a saved schedule."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import groupby

from eggfuse.model.affine import Affine, Quotient
from eggfuse.model.plan import Variant
from eggfuse.model.schedule import Band, Loop, Node
from eggfuse.model.statement import Statement
from eggfuse.ruleset.schedules import FLAGS
from eggfuse.saved.names import index_names, leaf_names, parameter_names

WIDTH = 100


def string(text: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'


def term(head: str, *arguments: object) -> str:
    return f"({' '.join([head, *map(str, arguments)])})"


def block(first: str, lines: Iterable[str]) -> list[str]:
    """`first` opens a parenthesis, which closes after the indented `lines`."""
    *others, last = first, *(f"  {line}" for line in lines)
    return [*others, f"{last})"]


def _scaled(text: str, factor: int) -> str:
    return text if factor == 1 else term("Scale", text, factor)


def _remainder(time: Affine) -> tuple[Affine, int, int] | None:
    """A dividend, a divisor and a factor, if that multiple of a remainder makes up several of its terms."""
    quotients = [(atom, factor) for atom, factor in time.terms if isinstance(atom, Quotient)]
    for atom, factor in quotients:
        for unit in (1, *(other.divisor for other, _ in quotients)):
            divisor, dividend = atom.divisor // unit, atom.dividend // unit
            if divisor > 1 and atom.divisor % unit == 0 and factor % divisor == 0:
                rest = time - dividend % divisor * (-factor // divisor)
                if len(rest.terms) < len(time.terms) - 1:
                    return dividend, divisor, -factor // divisor
    return None


def _time(time: Affine, names: Mapping[str, str]) -> str:
    """`names` has the spelling of each variable."""
    remainders = []
    while found := _remainder(time):
        dividend, divisor, factor = found
        remainders.append(_scaled(term("Mod", _time(dividend, names), divisor), factor))
        time -= dividend % divisor * factor
    parts = [
        _scaled(
            term("Div", _time(a.dividend, names), a.divisor) if isinstance(a, Quotient) else names[a], factor
        )
        for a, factor in time.terms
    ]
    total = reduce(lambda left, right: term("Sum", left, right), parts + remainders)
    return term("Shift", total, time.constant) if time.constant else total


def _band(band: Band, names: Mapping[str, str]) -> str:
    conditions = [
        term(">=", _time(c - c.constant, names), -c.constant)
        if c.terms[0][1] > 0
        else term("<", _time(-c + c.constant, names), c.constant + 1)
        for c in band.where
    ]
    return term("Where", _time(band.time, names), *conditions) if conditions else _time(band.time, names)


class Spelling:
    def __init__(self, variant: Variant) -> None:
        self._names = leaf_names(variant)
        self._values = {
            p: term("Value", string(name)) for p, name in parameter_names(variant.program).items()
        }

    def lines(self, nodes: Sequence[Node]) -> Iterator[str]:
        for is_loop, run in groupby(nodes, lambda node: isinstance(node, Loop)):
            if is_loop:
                yield from (line for loop in run if isinstance(loop, Loop) for line in self._loop(loop))
            else:
                code = self._code(statement for statement in run if isinstance(statement, Statement))
                yield from textwrap.wrap(
                    code, WIDTH, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
                )

    def _code(self, statements: Iterable[Statement]) -> str:
        return term("Code", *(string(self._names[statement]) for statement in statements))

    def _shares(self, loop: Loop) -> list[str]:
        """The time of most of its statements, and then those of the others."""
        sharing: dict[str, list[Statement]] = {}
        for statement in sorted(loop.bands, key=lambda statement: statement.order):
            names = self._values | {counter: string(name) for counter, name in index_names(statement).items()}
            sharing.setdefault(_band(loop.bands[statement], names), []).append(statement)
        usual = max(sharing, key=lambda band: len(sharing[band]))
        return [
            usual,
            *(term("Among", self._code(own), band) for band, own in sharing.items() if band != usual),
        ]

    def _loop(self, loop: Loop) -> list[str]:
        usual, *others = self._shares(loop)
        flags = [flag for flag, field in FLAGS.items() if getattr(loop, field)]
        annotations = [term("Annotate", *map(string, pair)) for pair in loop.annotations]
        opening, body = f"(For {string(loop.kind)}", [*annotations, *self.lines(loop.body)]
        header = " ".join([opening, term("Join", usual, *others) if others else usual, *flags])
        if others and len(header) > WIDTH:
            *shares, last = block(f"(Join {usual}", others)
            return block(opening, [*shares, " ".join([last, *flags]), *body])
        if len(body) == 1 and not isinstance(loop.body[0], Loop) and len(header + body[0]) < WIDTH:
            return [f"{header} {body[0]})"]
        return block(header, body)
