"""The first line of each kind of loop: its indices, bounds, steps and carried values."""

from __future__ import annotations

from collections.abc import Sequence

from eggfuse.emit.code import Dimension, For, Reduce, Unprintable, Variable
from eggfuse.emit.syntax import dialect_of
from eggfuse.emit.writer import Atom, Stepped, Writer
from eggfuse.model.affine import ZERO, Affine, Quotient, constant, variable
from eggfuse.model.statement import PARALLEL


def _end(dimension: Dimension, last: Affine) -> Affine:
    """The exclusive bound on the printed index, given the inclusive one on the counter."""
    for atom, factor in last.terms:
        if isinstance(atom, Quotient) and (factor, atom.divisor) == (1, dimension.step):
            return dimension.start + (last - variable(atom)) * dimension.step + atom.dividend + 1
    return dimension.start + (last + 1) * dimension.step


def _lower(dimension: Dimension) -> list[Affine]:
    return [dimension.start + first * dimension.step for first in dimension.range.lower]


def _upper(dimension: Dimension) -> list[Affine]:
    return [_end(dimension, last) for last in dimension.range.upper]


def printable_kind(out: Writer, loop: For, *, reduces: bool) -> str:
    """An affine loop whose bounds are not affine becomes its counterpart in `scf`."""
    if dialect_of(loop.kind) != "affine":
        return loop.kind
    if out.is_affine([bound for d in loop.dimensions for bound in (*_lower(d), *_upper(d))]):
        return loop.kind
    if reduces or loop.attributes:
        raise Unprintable("an affine loop would get a bound that is not affine")
    return loop.kind.replace("affine.", "scf.")


def _bound(out: Writer, kind: str, op: str, side: Sequence[Affine]) -> str:
    """The "min" or "max" of `side`, in the shortest spelling that this kind of loop accepts."""
    only = out.printable(side[0]) if len(side) == 1 else None
    if only and not only.terms and kind not in ("scf.for", "scf.parallel"):
        return str(only.constant)
    if kind == "affine.parallel":
        return out.inline(side[0]) if only else f"{op}({', '.join(map(out.inline, side))})"
    if kind != "affine.for":
        return out.extremum(op, side)
    if only is None:
        return f"{op} {out.affine_map(side)}"
    if str(only) in out.program.parameters and (atom := out.atom(str(only))).role == "symbol":
        return atom.name
    return out.affine_map(side)


def ranges(out: Writer, kind: str, dimensions: Sequence[Dimension]) -> str:
    """What follows the indices. Bounds that have to be values are printed first."""
    lower = [_bound(out, kind, "max", _lower(d)) for d in dimensions]
    upper = [_bound(out, kind, "min", _upper(d)) for d in dimensions]
    steps = [_bound(out, kind, "max", [d.stride or constant(d.step)]) for d in dimensions]

    def listed(texts: Sequence[str]) -> str:
        return f"({', '.join(texts)})" if kind in PARALLEL else texts[0]

    unit_steps = set(steps) == {"1"}
    if kind == "scf.forall" and unit_steps and set(lower) == {"0"}:
        return f"in {listed(upper)}"
    bounds = f"= {listed(lower)} to {listed(upper)}"
    return bounds if unit_steps and kind != "scf.forall" else f"{bounds} step {listed(steps)}"


def bind_indices(out: Writer, kind: str, dimensions: Sequence[Dimension]) -> str:
    """Name the indices in the block that has just been opened."""
    names = []
    for dimension in dimensions:
        atom = dimension.counter
        if (dimension.start, dimension.step) != (ZERO, 1):
            atom = f"u{atom[1:]}"
            out.stepped += (Stepped(dimension.counter, atom, out.printable(dimension.start), dimension.step),)
        names.append(out.names.claim(dimension.name))
        out.atoms[atom] = Atom(names[-1], "dimension" if dialect_of(kind) == "affine" else "neither")
    return f"({', '.join(names)})" if kind in PARALLEL else names[0]


def bind_iter_args(out: Writer, carried: Sequence[Variable], inits: Sequence[str]) -> str:
    names = [out.names.claim(f"{v.hint}_so_far") for v in carried]
    out.bound.update(zip(carried, names, strict=True))
    return f"iter_args({', '.join(f'{name} = {init}' for name, init in zip(names, inits, strict=True))})"


def reduction_clause(kind: str, reductions: Sequence[Reduce], inits: Sequence[str]) -> str:
    if kind == "scf.parallel":
        return f"init ({', '.join(inits)})"
    names = ", ".join(f'"{step.kind}"' for step in reductions)
    return f"reduce ({names})"
