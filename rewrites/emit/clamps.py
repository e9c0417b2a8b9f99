"""Clamping the parameters of rewritten bounds, so that they cannot overflow. `lift/extremes.py` says why."""

from __future__ import annotations

from collections.abc import Iterator

from eggfuse.emit.code import For, If, Unprintable, walk
from eggfuse.emit.items import Item
from eggfuse.emit.writer import Atom, Writer
from eggfuse.lift.extremes import LIMIT
from eggfuse.model.affine import Affine, parameters_of, variables_of


def _rewritten(item: Item) -> Iterator[Affine]:
    """Its guards, and the bounds that none of its statements had."""
    headers = {axis.header for statement in item.statements for axis in statement.axes}
    written = {
        (h.start, h.step, side, e)
        for h in headers
        for side, ends in enumerate((h.lower, h.upper))
        for e in ends
    }
    for step in walk(item.code):
        if isinstance(step, If):
            yield from step.constraints
        for d in step.dimensions if isinstance(step, For) else ():
            for side, ends in enumerate(d.range):
                if any((d.start, d.step, side, e) not in written for e in ends):
                    yield from (d.start, *ends)


def clamp(item: Item, out: Writer) -> None:
    """Have `out` print this item with all of its parameters clamped, or with none."""
    out.atoms, clamped = {}, out.program.clamped
    guarded = parameters_of(guard for statement in item.statements for guard in statement.guards)
    if any(out.program.parameters[name].wide for name in guarded - clamped):
        raise Unprintable("the condition of a branch could overflow if it were worked out anew")
    # The masks of vector code are rewritten bounds too.
    if not clamped or (not item.has_vectors and clamped.isdisjoint(variables_of(_rewritten(item)))):
        return
    for parameter in sorted(clamped & set().union(*(s.shape.domain.parameters for s in item.statements))):
        name, role = out.atom(parameter)
        hint = f"{name}_clamped"
        for op, limit in (("min", LIMIT), ("max", -LIMIT)):
            inputs, operands = ("()[s0]", f"()[{name}]") if role == "symbol" else ("(s0)", f"({name})")
            text = f"affine.{op} affine_map<{inputs} -> (s0, {limit})>{operands}"
            name = out.hoist(text, hint, text)
        out.atoms[parameter] = Atom(name, role)
