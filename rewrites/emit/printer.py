"""Lowered code as MLIR. Each loop and access is affine where the input's was and its operands allow it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from eggfuse.emit import headers
from eggfuse.emit.allocator import Allocator
from eggfuse.emit.code import (
    Allocate,
    Array,
    Assign,
    Bind,
    Compute,
    Export,
    Fetch,
    For,
    If,
    Instruction,
    Operand,
    Place,
    Read,
    Reduce,
    Release,
    Temp,
    Unprintable,
    Variable,
    Write,
    carried_by,
)
from eggfuse.emit.readback.roles import KEEP_DIMENSIONS, symbols_of
from eggfuse.emit.syntax import dialect_of, location
from eggfuse.emit.writer import Atom, Writer
from eggfuse.frontend.ir import AccessForm, Application, Type, Value, home
from eggfuse.frontend.text import attribute_dictionary
from eggfuse.frontend.types import BOOLEAN, memref_of, with_element
from eggfuse.model.affine import Affine, constant


class _Around(NamedTuple):
    """A loop around the code that is being printed."""

    dialect: str
    changed: bool  # the input had a loop of another dialect here


def _types(variables: Sequence[Variable]) -> str:
    return ", ".join(variable.type.text for variable in variables)


def _becomes_symbol(value: Value) -> bool:
    """Whether `affine.apply` takes it, or what affine ops make of it, as a symbol."""
    pending, seen = [value], {value}
    while pending:
        current = pending.pop()
        for user in (user for user in current.users if user.name in KEEP_DIMENSIONS):
            if isinstance(user.form, Application) and current in symbols_of(user.form):
                return True
            pending += [result for result in user.results if result not in seen]
            seen.update(user.results)
    return False


class Printer:
    def __init__(self, writer: Writer, allocator: Allocator) -> None:
        self._out = writer
        self._allocator = allocator
        self._around: list[_Around] = []  # outermost first
        self._forwarded: set[Temp | Variable] = set()  # what was assigned, and so can be any value at all

    def print(self, code: Sequence[Instruction]) -> None:
        out = self._out
        for step in code:
            if isinstance(step, Compute):
                self._compute(step)
            elif isinstance(step, Read):
                out.bound[step.result] = out.define(step.result.hint, self._access(step.place))
            elif isinstance(step, Write):
                out.line(self._access(step.place, out.name(step.value)))
            elif isinstance(step, Fetch):
                self._fetch(step)
            elif isinstance(step, Assign):
                out.bound[step.target] = out.name(step.source)
                self._forwarded.add(step.target)
            elif isinstance(step, Bind):
                out.atoms[step.variable] = Atom(out.name(step.source), "neither")
            elif isinstance(step, For):
                self._loop(step)
            elif isinstance(step, If):
                self._guard(step)
            elif isinstance(step, Export):
                out.renamed[step.value] = out.name(step.source)
            elif isinstance(step, Allocate):
                self._allocator.allocate(step.array, in_loop=bool(self._around))
            elif isinstance(step, Release):
                self._allocator.release(step.array)
            else:
                raise Unprintable("a parallel reduction would have to skip iterations")

    def _compute(self, step: Compute) -> None:
        out = self._out
        self._check_dialect(step)
        mapping = {value.name: self._operand(value, operand) for value, operand in step.inputs.items()}
        names = out.copy(step.ops, mapping, list(step.results), step.text)
        out.bound.update(zip(step.results.values(), names, strict=True))

    def _operand(self, value: Value, operand: Operand) -> str:
        """`affine.apply` takes any index but a dimension as a symbol. A dimension plus zero is none."""
        out, name = self._out, self._out.name(operand)
        if isinstance(operand, Affine):
            risky = any(out.atom(atom).role == "dimension" for atom in out.printable(operand).variables())
        else:
            risky = operand in self._forwarded
        if risky and _becomes_symbol(value):
            return out.define(value.name, f"arith.addi {name}, {out.constant(0)} : index")
        return name

    def _check_dialect(self, step: Compute) -> None:
        """An affine op that is copied as it is can tell whether the loops around it are affine."""
        if any(loop.changed and loop.dialect == "scf" for loop in self._around):
            for op in (op for top in step.ops for op in top.walk()):
                if dialect_of(op.name) == "affine" and not isinstance(op.form, Application):
                    raise Unprintable("an affine op would end up in a loop of another dialect")

    def _only_affine_loops(self) -> bool:
        return all(loop.dialect == "affine" for loop in self._around)

    def _merged(self, name: str, type: Type, count: int) -> tuple[str, Type]:
        """A view of a memref in which its last dimensions are one."""
        if not count:
            return name, type
        assert type.shape is not None and type.element is not None
        outer, inner = type.shape[:-count], type.shape[-count:]
        extent = None if None in inner else math.prod(extent or 0 for extent in inner)
        groups = [*([k] for k in range(len(outer))), list(range(len(outer), len(type.shape)))]
        flat = memref_of((*outer, extent), type.element, type.space)
        text = f"memref.collapse_shape {name} {groups} : {type.text} into {flat.text}"
        return self._out.once("%flat", text), flat

    def _memref(self, place: Place) -> tuple[str, Type]:
        type = self._allocator.type(place.memref) if isinstance(place.memref, Array) else place.view
        assert type is not None
        return self._merged(self._out.name(place.memref), type, place.merged)

    def _fetch(self, step: Fetch) -> None:
        out, (name, type), k = self._out, self._memref(step.place), step.dimension
        if extent := (type.shape or ())[k]:
            last = out.constant(extent - 1)
        else:
            size = out.once("%dim", f"memref.dim {name}, {out.constant(k)} : {type.text}")
            last = out.once("%last", f"arith.subi {size}, {out.constant(1)} : index")
        subscripts = [out.name(e + step.ahead * (n == k)) for n, e in enumerate(step.place.subscripts)]
        subscripts[k] = out.once("%ahead", f"arith.minsi {subscripts[k]}, {last} : index")
        out.line(f"memref.prefetch {name}[{', '.join(subscripts)}], read, locality<3>, data : {type.text}")

    def _access(self, place: Place, stored: str = "") -> str:
        out, (name, type), verb = self._out, self._memref(place), "store" if stored else "load"
        vector = place.type != type.element
        if place.op and isinstance(place.op.form, AccessForm):
            affine = dialect_of(place.op.name) == "affine"
        else:
            affine = bool(self._around) and self._only_affine_loops()
        if affine and not place.mask and out.is_affine(place.subscripts):
            op = f"affine.vector_{verb}" if vector else f"affine.{verb}"
            subscripts = map(out.inline, place.subscripts)
        else:
            op = f"vector.{verb}" if vector else f"memref.{verb}"
            subscripts = map(out.name, place.operands or place.subscripts)
        address, lanes = f"{name}[{', '.join(subscripts)}]", place.type.text
        where = location(out.document.module, [place.op])
        if place.mask:
            operands = f"{address}, {out.name(place.mask)}, {stored or out.unset(place.type)}"
            types = f"{type.text}, {with_element(place.type, BOOLEAN).text}, {lanes}"
            return f"vector.masked{verb} {operands} : {types}{'' if stored else f' into {lanes}'}{where}"
        types = f"{type.text}, {lanes}" if vector else type.text
        return f"{op} {stored and f'{stored}, '}{address} : {types}{where}"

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
            self._out.line(f"{dialect}.yield {', '.join(names)} : {_types(carried)}")

    def _guard(self, guard: If) -> None:
        out, carried = self._out, carried_by(guard)
        unchanged = [out.name(v) for v in carried]
        results = f" -> ({_types(carried)})" if carried else ""
        if guard.condition:
            dialect, condition = "scf", out.name(guard.condition)
        elif self._only_affine_loops() and out.is_affine(guard.constraints):
            header, constraints, operands = out.applied(guard.constraints)
            inequalities = ", ".join(f"{constraint} >= 0" for constraint in constraints)
            dialect, condition = "affine", f"affine_set<{header} : ({inequalities})>{operands}"
        else:
            dialect, condition = "scf", self._condition(guard.constraints)
        start = len(out.lines)
        out.line(f"{dialect}.if {condition}{results} {{")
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
            sign = -1 if constraint.terms and constraint.terms[0][1] < 0 else 1
            left, right = Affine(constraint.terms, 0) * sign, constant(-sign * constraint.constant)
            predicate = "sge" if sign > 0 else "sle"
            compare = f"arith.cmpi {predicate}, {out.name(left)}, {out.name(right)} : index"
            tests.append(out.define("%inside", compare))
        while len(tests) > 1:
            tests[-2:] = [out.define("%inside", f"arith.andi {tests[-2]}, {tests[-1]} : i1")]
        return tests[0]

    def _loop(self, loop: For) -> None:
        out, carried = self._out, carried_by(loop)
        reductions = [step for step in loop.body if isinstance(step, Reduce)] if loop.parallel else []
        kind = headers.printable_kind(out, loop, reduces=bool(reductions))
        if loop.parallel and carried != [step.total for step in reductions]:
            raise Unprintable("a parallel loop would have to carry a value")
        ranges = headers.ranges(out, kind, loop.dimensions)
        inits = [out.name(v) for v in carried] if kind != "affine.parallel" else []
        start = len(out.lines)
        out.line("")  # the header, which names values that belong to the block
        with out.block():
            indices = headers.bind_indices(out, kind, loop.dimensions)
            header = f"{kind} {indices} {ranges}"
            if reductions:
                header += f" {headers.reduction_clause(kind, reductions, inits)} -> ({_types(carried)})"
            elif carried:
                header += f" {headers.bind_iter_args(out, carried, inits)} -> ({_types(carried)})"
            out.lines[start] += header + " {"
            self._body(loop, dialect_of(kind), without=reductions)
            if kind == "scf.parallel":
                self._reduce(reductions, carried)
            else:
                values = [out.name(step.value) for step in reductions] or [out.name(v) for v in carried]
                self._yield(dialect_of(kind), values, carried)
        attributes = f" {attribute_dictionary(dict(loop.attributes))}" if loop.attributes else ""
        self._close(start, carried, attributes + location(out.document.module, loop.origins))

    def _body(self, loop: For, dialect: str, *, without: Sequence[Reduce]) -> None:
        changed = any(op.form and dialect_of(op.name) != dialect for op in loop.origins)
        self._around.append(_Around(dialect, changed))
        self.print([step for step in loop.body if step not in without])
        self._around.pop()

    def _reduce(self, reductions: Sequence[Reduce], totals: Sequence[Variable]) -> None:
        """The terminator of an `scf.parallel`, with the input's region for each reduction."""
        out = self._out
        if not reductions:
            out.line("scf.reduce")
            return
        out.line(
            f"scf.reduce({', '.join(out.name(step.value) for step in reductions)} : {_types(totals)}) {{"
        )
        where = location(out.document.module, [step.terminator for step in reductions])
        for step, total in zip(reductions, totals, strict=True):
            block = step.terminator.regions[step.position][0]
            with out.block():
                outer = {v.name: out.name(v) for op in block.ops for v in op.operands if home(v) is not block}
                arguments = {value.name: out.names.claim(value.name) for value in block.arguments}
                out.line(f"^bb0({', '.join(f'{name}: {total.type.text}' for name in arguments.values())}):")
                out.copy(block.ops, outer | arguments)
            out.line("}" + where if step is reductions[-1] else "}, {")
