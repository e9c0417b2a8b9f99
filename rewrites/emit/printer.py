"""Lowered code as MLIR. Each loop and access is affine where the input's was and its operands allow it."""

from __future__ import annotations

import math
from collections.abc import Sequence

from eggfuse.emit.code import (
    Allocate,
    Array,
    Assign,
    Compute,
    Dimension,
    Export,
    For,
    If,
    Instruction,
    Place,
    Read,
    Reduce,
    Release,
    Unprintable,
    Variable,
    Write,
    walk,
)
from eggfuse.emit.syntax import location
from eggfuse.emit.writer import Atom, Stepped, Writer
from eggfuse.frontend.ir import AccessForm, Application, LoopForm, Type, Value
from eggfuse.frontend.text import attribute_dictionary
from eggfuse.frontend.types import memref_of
from eggfuse.lift.origins import home
from eggfuse.model.affine import ZERO, Affine, Quotient, constant, variable
from eggfuse.model.memory import size_in_bytes
from eggfuse.model.statement import PARALLEL
from eggfuse.options import Options

STACK_BYTES = 4096  # for one buffer
STACK_BUDGET = 16384  # for one region


def _end(dimension: Dimension, last: Affine) -> Affine:
    """The exclusive bound on the printed index, given the inclusive one on the counter."""
    for atom, factor in last.terms:
        if isinstance(atom, Quotient) and (factor, atom.divisor) == (1, dimension.step):
            return dimension.start + (last - variable(atom)) * dimension.step + atom.dividend + 1
    return dimension.start + (last + 1) * dimension.step


def _bounds(dimension: Dimension) -> tuple[list[Affine], list[Affine]]:
    lower = [dimension.start + first * dimension.step for first in dimension.range.lower]
    return lower, [_end(dimension, last) for last in dimension.range.upper]


class Printer:
    def __init__(self, writer: Writer, options: Options, *, once: bool) -> None:
        """`once` says that the region is in no loop, so that it may use the stack."""
        self._out = writer
        self._options = options
        self._stack = STACK_BUDGET if once else 0
        self._kinds: list[str] = []  # of the loops around, outermost first
        self._origins: list[set[str]] = []  # and the dialects that the input had for each
        self._on_heap: set[Array] = set()

    def print(self, code: Sequence[Instruction]) -> None:
        out = self._out
        for step in code:
            if isinstance(step, Compute):
                self._compute(step)
            elif isinstance(step, Read):
                out.bound[step.result] = out.define(step.result.hint, self._access("load", "", step.place))
            elif isinstance(step, Write):
                out.line(self._access("store", f"{out.name(step.value)}, ", step.place))
            elif isinstance(step, Assign):
                out.bound[step.target] = out.name(step.source)
            elif isinstance(step, For):
                self._loop(step)
            elif isinstance(step, If):
                self._guard(step)
            elif isinstance(step, Export):
                out.renamed[step.value] = out.name(step.source)
            elif isinstance(step, Allocate):
                self._allocate(step.array)
            elif isinstance(step, Release):
                if step.array in self._on_heap:
                    out.line(f"memref.dealloc {out.name(step.array)} : {self._type(step.array).text}")
            else:
                raise Unprintable("a parallel reduction would have to skip iterations")

    def _compute(self, step: Compute) -> None:
        out = self._out
        self._check_dialect(step)
        mapping = {value.name: out.name(operand) for value, operand in step.inputs.items()}
        out.bound.update(
            zip(step.results.values(), out.copy(step.ops, mapping, list(step.results)), strict=True)
        )

    def _check_dialect(self, step: Compute) -> None:
        """An affine op that is copied as it is can tell whether the loops around it are affine."""
        changed = {
            kind
            for kind, was in zip(self._kinds, self._origins, strict=True)
            if was - {kind.partition(".")[0]}
        }
        for op in (
            (op for top in step.ops for op in top.walk() if op.name.startswith("affine.")) if changed else ()
        ):
            if isinstance(op.form, Application):
                symbols = op.form.operands[len(op.form.operands) - op.form.symbols :]
                inner = any(not isinstance(step.inputs.get(symbol), Value) for symbol in symbols)
                invalid = inner and any(kind.startswith("affine.") for kind in changed)
            else:
                invalid = any(kind.startswith("scf.") for kind in changed)
            if invalid:
                raise Unprintable("an affine op would end up in a loop of another dialect")

    def _type(self, array: Array) -> Type:
        buffer, options = array.buffer, self._options
        assert buffer.element is not None
        fast = options.fast_memory_space and self._bytes(array) <= options.local_buffer_bytes
        space = str(options.fast_memory_space) if fast else ""
        return memref_of(tuple(None if e.terms else e.constant for e in array.extents), buffer.element, space)

    def _bytes(self, array: Array) -> float:
        sizes = (math.inf if extent.terms else extent.constant for extent in array.extents)
        return math.prod(sizes) * (size_in_bytes(array.buffer.element) or math.inf)

    def _allocate(self, array: Array) -> None:
        out, size = self._out, self._bytes(array)
        if out.program.device:
            raise Unprintable("device code would need a new allocation")
        if not self._kinds and size <= min(STACK_BYTES, self._stack):
            self._stack -= int(size)
        else:
            self._on_heap.add(array)
        floor = [ZERO] * array.buffer.cell  # a cell of a loop that does not run
        sizes = ", ".join(out.extremum("max", [extent, *floor]) for extent in array.extents if extent.terms)
        allocation = array.buffer.origin.allocation
        attributes = attribute_dictionary((allocation and allocation.attributes) or {"alignment": "64 : i64"})
        op = "memref.alloc" if array in self._on_heap else "memref.alloca"
        where = location(out.document.module, [allocation])
        out.bound[array] = out.define(
            array.buffer.name, f"{op}({sizes}) {attributes} : {self._type(array).text}{where}"
        )

    def _access(self, verb: str, value: str, place: Place) -> str:
        out, memref = self._out, place.memref
        type = self._type(memref) if isinstance(memref, Array) else place.view
        assert type is not None
        vector = place.type != type.element
        spelled_affine = (
            place.op.name.startswith("affine.")
            if place.op and isinstance(place.op.form, AccessForm)
            else None
        )
        in_affine = all(kind.startswith("affine.") for kind in self._kinds) and bool(self._kinds)
        if (in_affine if spelled_affine is None else spelled_affine) and out.is_affine(place.subscripts):
            op, subscripts = f"affine.{'vector_' * vector}{verb}", map(out.inline, place.subscripts)
        else:
            op, subscripts = (
                f"{'vector' if vector else 'memref'}.{verb}",
                map(out.name, place.operands or place.subscripts),
            )
        types = f"{type.text}, {place.type.text}" if vector else type.text
        return f"{op} {value}{out.name(memref)}[{', '.join(subscripts)}] : {types}{location(out.document.module, [place.op])}"

    def _carried(self, step: For | If) -> list[Variable]:
        """The variables whose values it passes on."""
        targets = [
            s.total if isinstance(s, Reduce) else s.target
            for s in walk(step.body)
            if isinstance(s, Assign | Reduce)
        ]
        return [v for v in dict.fromkeys(targets) if isinstance(v, Variable) and step not in v.home]

    def _close(self, header: int, carried: Sequence[Variable], trailer: str = "") -> None:
        """End an op whose results are the carried variables. They are named last, as MLIR defines them."""
        out = self._out
        out.line("}" + trailer)
        names = [out.names.claim(v.hint) for v in carried]
        out.bound.update(zip(carried, names, strict=True))
        if names:
            text = out.lines[header].lstrip()
            out.lines[header] = f"{out.lines[header][: -len(text)]}{', '.join(names)} = {text}"

    def _yield(self, dialect: str, names: Sequence[str], carried: Sequence[Variable]) -> None:
        if carried:
            self._out.line(f"{dialect}.yield {', '.join(names)} : {', '.join(v.type.text for v in carried)}")

    def _guard(self, guard: If) -> None:
        out, carried = self._out, self._carried(guard)
        unchanged = [out.name(v) for v in carried]
        results = f" -> ({', '.join(v.type.text for v in carried)})" if carried else ""
        affine = all(kind.startswith("affine.") for kind in self._kinds) and out.is_affine(guard.constraints)
        if affine:
            header, constraints, operands = out.applied(guard.constraints)
            out.line(
                f"affine.if affine_set<{header} : ({', '.join(f'{c} >= 0' for c in constraints)})>{operands}{results} {{"
            )
        else:
            out.line(f"scf.if {self._condition(guard.constraints)}{results} {{")
        dialect, start = "affine" if affine else "scf", len(out.lines) - 1
        with out.block():
            self.print(guard.body)
            self._yield(dialect, [out.name(v) for v in carried], carried)
        if carried:
            out.line("} else {")
            with out.block():
                self._yield(dialect, unchanged, carried)
        self._close(start, carried)

    def _condition(self, constraints: Sequence[Affine]) -> str:
        out, tests = self._out, []
        for constraint in constraints:
            sign = 1 if constraint.terms[0][1] > 0 else -1
            left, right = Affine(constraint.terms, 0) * sign, constant(-sign * constraint.constant)
            compare = (
                f"arith.cmpi {'sge' if sign > 0 else 'sle'}, {out.name(left)}, {out.name(right)} : index"
            )
            tests.append(out.define("%inside", compare))
        while len(tests) > 1:
            tests[-2:] = [out.define("%inside", f"arith.andi {tests[-2]}, {tests[-1]} : i1")]
        return tests[0]

    def _loop(self, loop: For) -> None:
        out, kind, carried = self._out, loop.kind, self._carried(loop)
        reductions = [step for step in loop.body if isinstance(step, Reduce)] if kind in PARALLEL else []
        bounds = [_bounds(dimension) for dimension in loop.dimensions]
        if kind.startswith("affine.") and not out.is_affine(
            [e for pair in bounds for side in pair for e in side]
        ):
            if reductions or loop.attributes:
                raise Unprintable("an affine loop would get a bound that is not affine")
            kind = kind.replace("affine.", "scf.")
        if kind in PARALLEL and carried != [step.total for step in reductions]:
            raise Unprintable("a parallel loop would have to carry a value")
        ranges = self._ranges(kind, loop.dimensions, bounds)
        inits = [out.name(v) for v in carried] if kind != "affine.parallel" else []
        types = ", ".join(v.type.text for v in carried)
        start = len(out.lines)
        out.line("")
        saved = dict(out.atoms), out.stepped
        with out.block():
            indices = ", ".join(self._bind(dimension, kind) for dimension in loop.dimensions)
            if kind not in PARALLEL:
                out.bound.update({v: out.names.claim(f"{v.hint}_so_far") for v in carried})
                pairs = ", ".join(f"{out.name(v)} = {init}" for v, init in zip(carried, inits, strict=True))
                header = f"{indices} {ranges}" + (f" iter_args({pairs}) -> ({types})" if carried else "")
            else:
                header = f"({indices}) {ranges}" + (
                    f" {self._reduction_clause(kind, reductions, inits)} -> ({types})" if carried else ""
                )
            out.lines[start] += f"{kind} {header} {{"
            self._kinds.append(kind)
            self._origins.append({op.name.partition(".")[0] for op in loop.origins if op.form})
            self.print([step for step in loop.body if not (reductions and isinstance(step, Reduce))])
            del self._kinds[-1], self._origins[-1]
            if kind == "scf.parallel":
                self._reduce(reductions, carried)
            else:
                values = [out.name(step.value) for step in reductions] or [out.name(v) for v in carried]
                self._yield(kind.partition(".")[0], values, carried)
        out.atoms, out.stepped = saved
        attributes = f" {attribute_dictionary(dict(loop.attributes))}" if loop.attributes else ""
        self._close(start, carried, attributes + location(out.document.module, loop.origins))

    def _bind(self, dimension: Dimension, kind: str) -> str:
        out, atom = self._out, dimension.counter
        if (dimension.start, dimension.step) != (ZERO, 1):
            atom = f"u{atom[1:]}"
            out.stepped += (Stepped(dimension.counter, atom, out.printable(dimension.start), dimension.step),)
        out.atoms[atom] = Atom(
            out.names.claim(dimension.name), "dimension" if kind.startswith("affine.") else "neither"
        )
        return out.atoms[atom].name

    def _ranges(
        self, kind: str, dimensions: Sequence[Dimension], bounds: Sequence[tuple[list[Affine], list[Affine]]]
    ) -> str:
        out = self._out

        def bound(op: str, side: Sequence[Affine]) -> str:
            only = out.printable(side[0]) if len(side) == 1 else None
            if only and not only.terms and kind not in ("scf.for", "scf.parallel"):
                return str(only.constant)
            if kind == "affine.parallel":
                return out.inline(side[0]) if only else f"{op}({', '.join(map(out.inline, side))})"
            if kind != "affine.for" or (
                only and str(only) in out.program.parameters and out.atom(str(only)).role == "symbol"
            ):
                return out.extremum(op, side)
            return out.affine_map(side) if only else f"{op} {out.affine_map(side)}"

        lower, upper = [bound("max", pair[0]) for pair in bounds], [bound("min", pair[1]) for pair in bounds]
        steps = [bound("", [d.stride or constant(d.step)]) for d in dimensions]
        step = (
            ""
            if set(steps) == {"1"}
            else f" step {', '.join(steps)}"
            if kind not in PARALLEL
            else f" step ({', '.join(steps)})"
        )
        if kind not in PARALLEL:
            return f"= {lower[0]} to {upper[0]}{step}"
        if kind == "scf.forall":
            if set(lower) == {"0"} and not step:
                return f"in ({', '.join(upper)})"
            step = f" step ({', '.join(steps)})"
        return f"= ({', '.join(lower)}) to ({', '.join(upper)}){step}"

    def _reduction_clause(self, kind: str, reductions: Sequence[Reduce], inits: Sequence[str]) -> str:
        if kind == "scf.parallel":
            return f"init ({', '.join(inits)})"
        forms = [(step.terminator.parent.parent, step.position) for step in reductions]
        names = [
            f'"{loop.form.reductions[k]}"' for loop, k in forms if loop and isinstance(loop.form, LoopForm)
        ]
        return f"reduce ({', '.join(names)})"

    def _reduce(self, reductions: Sequence[Reduce], totals: Sequence[Variable]) -> None:
        out = self._out
        if not reductions:
            out.line("scf.reduce")
            return
        values, types = [out.name(step.value) for step in reductions], [total.type.text for total in totals]
        out.line(f"scf.reduce({', '.join(values)} : {', '.join(types)}) {{")
        for step, type in zip(reductions, types, strict=True):
            block = step.terminator.regions[step.position][0]
            with out.block():
                outer = {v.name: out.name(v) for op in block.ops for v in op.operands if home(v) is not block}
                arguments = {value.name: out.names.claim(value.name) for value in block.arguments}
                out.line(f"^bb0({', '.join(f'{name}: {type}' for name in arguments.values())}):")
                out.copy(block.ops, outer | arguments)
            out.line(
                "}"
                + (
                    location(out.document.module, [s.terminator for s in reductions])
                    if step is reductions[-1]
                    else ", {"
                )
            )
