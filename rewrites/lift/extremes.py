"""Keeping rewritten bounds from overflowing where the input's do not.

Schedules are proved over the integers, but an `index` wraps around: with the largest one as "to the end",
`min(n, 100)` shifted by one is `min(n + 1, 101)`, and the loop is empty. So a rewritten bound clamps `n` to
`LIMIT` first. That changes nothing: beyond it, a loop is empty, is ended by another bound, or would run for
months. A loop of which that cannot be said is *extreme*, and keeps its bounds.
"""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import product

from eggfuse.frontend.ir import Block, ConstantForm, LoopForm, Module, Op, Value, ancestors
from eggfuse.frontend.text import expand
from eggfuse.lift.arithmetic import LARGEST_FACTOR
from eggfuse.model.affine import Affine, variable, variables_of
from eggfuse.model.program import Parameter
from eggfuse.model.statement import Axis, Combine, Move, Run, Statement
from eggfuse.ruleset.ops import OpTable

LIMIT = 1 << 54  # leaves room for the factors and offsets of any schedule
ENDLESS = 1 << 44  # iterations, or elements
DEEPEST_DEFINITION = 5

# These can make a huge number of small ones, since a negative one is huge if it is read as unsigned.
_MAGNIFYING = ("arith.shli", "index.shl", "arith.shrui", "index.shru", "arith.divui", "index.divu")
_INDEX_ENTRY = re.compile(r"[<,] ?index ?[=,] ?(\d+)")


def index_bits(op: Op, module: Module) -> int:
    """By the nearest data layout that says."""
    layouts = (
        text
        for outer in ancestors(op)
        for key, text in outer.attributes.items()
        if key.endswith(("dl_spec", "dlspec"))
    )
    entries = (_INDEX_ENTRY.search(expand(module.aliases, text)) for text in layouts)
    return next((max(int(entry[1]), 8) for entry in entries if entry), 64)


def is_wide(value: Value, table: OpTable, depth: int = 0) -> bool:
    """Whether it could be far larger than an extent, or than the number of iterations that have run."""
    owner = value.owner
    if value.type and value.type.bits and value.type.bits <= 32:
        return False
    if depth > DEEPEST_DEFINITION:
        return True
    if isinstance(owner, Block):
        form = owner.parent and owner.parent.form
        starts = [r.lower for r in form.ranges if r.index is value] if isinstance(form, LoopForm) else []
        return not starts or any(is_wide(operand, table, depth + 1) for operand in starts[0].operands)
    if isinstance(owner.form, ConstantForm):
        return not isinstance(owner.form.value, int) or abs(owner.form.value) >= LARGEST_FACTOR
    if table[owner.name].operand("inspects") is not None:
        return False
    if not table[owner.name].movable or owner.name in _MAGNIFYING:
        return True
    return any(is_wide(operand, table, depth + 1) for operand in owner.operands)


def _runs_away(expression: Affine, name: str) -> bool:
    """Whether it is huge whenever that variable is, and the others are not."""
    small = dict.fromkeys(expression.variables(), (0, 0))
    reaches = (expression.interval({**small, name: end}) for end in ((LIMIT, math.inf), (-math.inf, -LIMIT)))
    return all(low >= ENDLESS or high <= -ENDLESS for low, high in reaches)


def _only_reshapes(run: Run) -> bool:
    return all(op.name == "memref.expand_shape" for op in run.ops)


def _indices_as_data(statement: Statement) -> Iterator[Affine]:
    """Those that it stores or computes with, other than its loops' own. No bound or extent limits them."""
    headers = statement.shape.domain.headers
    own = {header.start + variable(f"i{k}") * header.step for k, header in enumerate(headers)}
    for part in statement.parts:
        runs = (s for s in part.steps if isinstance(s, Run) and not _only_reshapes(s))
        data = {step.value for step in part.steps if isinstance(step, Move | Combine)}
        data.update(value for run in runs for value in run.inputs)
        yield from (index for value, index in part.indices if value in data and index not in own)


def _unclampable(statement: Statement, wide: Collection[str]) -> Iterator[str]:
    """The wide parameters whose clamping could change which instances run, or what they do."""

    def wide_in(*expressions: Affine) -> set[str]:
        return variables_of(expressions).intersection(wide)

    plain = [access for access in statement.accesses if access.plain]
    subscripts = [e for access in plain for e in (*access.subscripts, *access.pattern.index) if e]
    printed = [
        *subscripts,
        *statement.guards,
        *(index for part in statement.parts for _, index in part.indices),
    ]
    for k, header in enumerate(statement.shape.domain.headers):
        lower, upper = (
            [header.start + e * header.step for e in side] for side in (header.lower, header.upper)
        )
        printed += [*header.lower, *header.upper, header.start]
        yield from wide_in(header.stride) if header.stride else ()
        if all(not all(map(wide_in, side)) for side in (lower, upper)):
            continue
        # Both ends may be huge and yet close. That must mean that the loop is empty, or out of bounds.
        counter = f"i{k}"
        walks = any(
            not wide_in(e) and counter in e.variables() and _runs_away(e, counter) for e in subscripts
        )
        for first, last in product(filter(wide_in, lower), filter(wide_in, upper)):
            bare = all(variable(name) == e - e.constant for e in (first, last) for name in wide_in(e))
            if not (walks and (first.terms == last.terms or (bare and last.constant < first.constant))):
                yield from wide_in(first, last)
    yield from wide_in(*_indices_as_data(statement))
    for expression in printed:
        names = wide_in(expression)
        if len(names) > 1 or not all(_runs_away(expression, name) for name in names):
            yield from names


def kept_in_range(
    statements: list[Statement], parameters: Mapping[str, Parameter], bits: int
) -> tuple[list[Statement], frozenset[str]]:
    """The statements with their extreme loops marked, and the parameters that rewritten bounds clamp."""
    wide = {name for name, parameter in parameters.items() if parameter.wide}
    if not wide and bits >= 64:
        return statements, frozenset()
    # A narrow index leaves no room above what a loop can count to, and a clamp is no affine dimension.
    fixed = {name for name in wide if bits < 64 or parameters[name].role == "dimension"}
    fixed.update(name for statement in statements for name in _unclampable(statement, wide))
    groups = [variables_of(_bounds(axis)) & wide for statement in statements for axis in statement.axes]
    groups += [variables_of(statement.guards) & wide for statement in statements]
    while spreading := [group for group in groups if group & fixed and group - fixed]:
        fixed.update(*spreading)

    @cache
    def marked(axis: Axis) -> Axis:
        bounds = _bounds(axis)
        extreme = fixed & variables_of(bounds) or any(abs(e.constant) >> bits - 2 for e in bounds)
        return replace(axis, header=axis.header._replace(extreme=True)) if extreme else axis

    statements = [Statement(s.top, s.order, tuple(map(marked, s.axes)), s.parts) for s in statements]
    return statements, frozenset(set().union(*groups) - fixed)


def _bounds(axis: Axis) -> Sequence[Affine]:
    header = axis.header
    return [header.start + e * header.step for e in (*header.lower, *header.upper)] + [header.start]
