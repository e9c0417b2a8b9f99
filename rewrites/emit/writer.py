"""Lines of MLIR, and the names of the values that they define."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import NamedTuple

from eggfuse.emit.code import Array, Operand, Temp, Variable, unset
from eggfuse.emit.document import Document, lies_within
from eggfuse.emit.names import Names, names_in, stem
from eggfuse.emit.syntax import definition, spelled, template
from eggfuse.frontend.ir import Op, Type, Value, home, integer_of
from eggfuse.frontend.text import rename
from eggfuse.model.affine import Affine, Quotient, variable, variables_of
from eggfuse.model.memory import SHAPES_KEPT
from eggfuse.model.program import Program, Role

INDENT = "  "


class Atom(NamedTuple):
    name: str
    role: Role


class Stepped(NamedTuple):
    """A loop whose printed index is `start + step * counter`."""

    counter: str
    printed: str
    start: Affine
    step: int


@lru_cache(SHAPES_KEPT)
def _in_steps(expression: Affine, loops: tuple[Stepped, ...]) -> Affine:
    """With each counter replaced by its printed index, dividing only where the step does not cancel."""
    for counter, printed, start, step in reversed(loops):
        distance, factor = variable(printed) - start, expression.coefficient(counter)
        whole = 0 if factor % step else factor // step
        expression = (expression - variable(counter) * (whole * step)).substitute({counter: distance // step})
        expression += distance * whole
    return expression


class Writer:
    """Constants and parameters go to a preamble, which stands before the nest and any runtime check."""

    def __init__(self, document: Document, program: Program, names: Names) -> None:
        self.document, self.program, self.names = document, program, names
        self.lines: list[str] = []
        self.preamble: list[str] = []
        self.used: set[Value] = set()  # the input's values that the lines name
        self.used_early: set[Value] = set()  # and those that the preamble names
        self.renamed: dict[Value, str] = {}
        self.bound: dict[Temp | Variable | Array, str | Affine] = {}
        self.atoms: dict[str, Atom] = {}
        self.stepped: tuple[Stepped, ...] = ()  # outermost first
        self._at_hand: frozenset[Value] = frozenset()
        self._constants: dict[int, Value] = {}
        self._hoisted: dict[object, str] = {}
        self._computed: list[dict[object, str]] = [{}]
        self._indent = ""

    def start(self, at_hand: frozenset[Value]) -> None:
        """Begin an item of the region, before which all of `at_hand` are defined."""
        self.lines, self.preamble, self.used, self.used_early = [], [], set(), set()
        self._at_hand = frozenset(filter(self._is_outside_nests, at_hand))
        self._constants = {
            number: value
            for value in sorted(self._at_hand, key=lambda value: value.name)
            if (number := integer_of(value)) is not None and value.type and value.type.kind == "index"
        }

    def _is_outside_nests(self, value: Value) -> bool:
        holder, ops = home(value).parent, self.program.ops
        return holder is None or home(value) is ops[0].parent or not lies_within(holder, ops)

    def line(self, text: str) -> None:
        self.lines.append(self._indent + text.replace("\n", "\n" + self._indent))

    def define(self, hint: str, text: str) -> str:
        name = self.names.claim(hint)
        self.line(f"{name} = {text}")
        return name

    @contextmanager
    def block(self) -> Iterator[None]:
        """What is defined or bound as a loop index in here is forgotten afterwards."""
        outside = self._indent, dict(self.atoms), self.stepped
        self._indent += INDENT
        self._computed.append({})
        with self.names.scope():
            yield
        self._computed.pop()
        self._indent, self.atoms, self.stepped = outside

    def name(self, operand: Operand | Variable | Array) -> str:
        if isinstance(operand, Value):
            self.used.add(operand)
            return self.renamed.get(operand, operand.name)
        if isinstance(operand, Variable) and operand not in self.bound:
            return self.unset(operand.type)
        found = operand if isinstance(operand, Affine) else self.bound[operand]
        return found if isinstance(found, str) else self.extremum("apply", [found])

    def unset(self, type: Type) -> str:
        return self.hoist(type, "%unset", definition(unset(type)))

    def constant(self, number: int) -> str:
        if number in self._constants:
            return self.name(self._constants[number])
        return self.hoist(number, f"%c{number}".replace("-", "m"), f"arith.constant {number} : index")

    def hoist(self, key: object, hint: str, text: str) -> str:
        """Define a value in the preamble, once for each key."""
        if key not in self._hoisted:
            self._hoisted[key] = self.names.claim(hint, early=True)
            self.preamble.append(f"{self._hoisted[key]} = {text}")
        return self._hoisted[key]

    def _early(self, value: Value) -> str:
        """A value for the preamble. One that the input works out inside a nest is worked out again."""
        if self._is_outside_nests(value):
            self.used_early.add(value)
            return self.renamed.get(value, value.name)
        op = value.owner
        assert isinstance(op, Op)
        if value not in self._hoisted:
            mapping = {operand.name: self._early(operand) for operand in op.operands}
            self._hoisted[value] = mapping[value.name] = self.names.claim(value.name, early=True)
            self.preamble.append(rename(self.document.text([op]), mapping))
        return self._hoisted[value]

    def _extent(self, memref: str, dimension: int, type: str) -> str:
        position = self.hoist(dimension, f"%c{dimension}", f"arith.constant {dimension} : index")
        return self.hoist((memref, dimension), "%dim", f"memref.dim {memref}, {position} : {type}")

    def atom(self, name: str) -> Atom:
        if name in self.atoms:
            return self.atoms[name]
        parameter = self.program.parameters[name]
        if parameter.extent_of and parameter.value not in self._at_hand:
            memref, dimension = parameter.extent_of
            assert memref.type is not None
            return Atom(self._extent(self._early(memref), dimension, memref.type.text), parameter.role)
        assert parameter.value is not None
        return Atom(self._early(parameter.value), parameter.role)

    def printable(self, expression: Affine) -> Affine:
        """In terms of the printed indices of loops that have a step."""
        return _in_steps(expression, self.stepped) if self.stepped else expression

    def is_affine(self, expressions: Sequence[Affine]) -> bool:
        """Whether an affine op accepts them."""
        names = (name for expression in expressions for name in template(self.printable(expression))[1])
        return all(self.atom(name).role != "neither" for name in names)

    def inline(self, expression: Affine) -> str:
        """As the subscript of an affine op."""
        text, names = template(self.printable(expression))
        atoms = map(self.atom, names)
        return text.format(*[f"symbol({name})" if role == "symbol" else name for name, role in atoms])

    def applied(self, expressions: Sequence[Affine]) -> tuple[str, list[str], str]:
        """The header of an affine map or set, its results, and its operands."""
        printable = [self.printable(expression) for expression in expressions]
        atoms = {name: self.atom(name) for name in sorted(variables_of(printable))}
        symbols = [name for name, atom in atoms.items() if atom.role == "symbol"]
        dimensions = [name for name in atoms if name not in symbols]
        formal = {name: f"d{k}" for k, name in enumerate(dimensions)}
        formal |= {name: f"s{k}" for k, name in enumerate(symbols)}

        def listed(spelling: dict[str, str]) -> str:
            text = f"({', '.join(spelling[name] for name in dimensions)})"
            return text + (f"[{', '.join(spelling[name] for name in symbols)}]" if symbols else "")

        results = [spelled(expression, formal.__getitem__) for expression in printable]
        return listed(formal), results, listed({name: atom.name for name, atom in atoms.items()})

    def affine_map(self, expressions: Sequence[Affine]) -> str:
        header, results, operands = self.applied(expressions)
        return f"affine_map<{header} -> ({', '.join(results)})>{operands}"

    def extremum(self, op: str, expressions: Sequence[Affine]) -> str:
        """A value that is the "min" or "max" of the expressions."""
        if len(expressions) == 1:
            op, only = "apply", self.printable(expressions[0])
            if not only.terms:
                return self.constant(only.constant)
            name = only.terms[0][0]
            if only == variable(name) and not isinstance(name, Quotient):
                return self.atom(name).name
        return self.once("%index", f"affine.{op} {self.affine_map(expressions)}")

    def once(self, hint: str, text: str) -> str:
        """Define it, unless an open block has."""
        found = next((scope[text] for scope in self._computed if text in scope), None)
        if found is None:
            found = self._computed[-1][text] = self.define(hint, text)
        return found

    def copy(
        self,
        ops: Sequence[Op],
        mapping: dict[str, str],
        defined: Sequence[Value] = (),
        text: str | None = None,
    ) -> list[str]:
        """Print ops, or `text` for them, with the names in `mapping` replaced. Returns those of `defined`."""
        text = text or self.document.text(ops)
        own = [stem(value.name) for value in defined]
        if len(ops) > 1 or (ops and ops[0].regions):
            free = {stem(name) for name in mapping}
            inner = [name for name in names_in(text) if name not in free]
            own += inner if len(ops) > 1 else filter(self.names.is_taken, inner)
        mapping = mapping | {name: self.names.claim(name) for name in dict.fromkeys(own)}
        changes = {old: new for old, new in mapping.items() if old != new}
        if ops:
            self.line(rename(text, changes) if changes else text)
        return [mapping[stem(value.name)] + value.name[len(stem(value.name)) :] for value in defined]
