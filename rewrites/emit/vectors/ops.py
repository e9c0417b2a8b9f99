"""The ops of the input in a vector loop."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache, partial

from eggfuse.emit.code import Compute, Operand, Temp
from eggfuse.emit.document import Document
from eggfuse.emit.made import made, parsed, selection
from eggfuse.emit.vectors import accesses
from eggfuse.emit.vectors.lanes import TOTAL, Lanes, Mask, StaysScalar
from eggfuse.frontend.ir import AccessForm, Application, ConditionForm, ConstantForm, Op, Type, Value
from eggfuse.frontend.parser import parse_fragment
from eggfuse.frontend.segments import Scan
from eggfuse.frontend.types import BOOLEAN
from eggfuse.lift.arithmetic import OPERATORS, combine, evaluate, is_index, may_trap
from eggfuse.model.affine import Affine, constant
from eggfuse.model.memory import SHAPES_KEPT
from eggfuse.model.powers import is_exponential
from eggfuse.model.reductions import liberties
from eggfuse.ruleset.ops import OpTable

ELEMENTWISE = ("arith.", "math.")  # dialects whose ops take vectors in place of scalars
SCALAR_ACCESSES = ("affine.load", "affine.store", "memref.load", "memref.store")
_BETWEEN_TYPES = ("(", ")", ",", "->", "to")
_VANISHES = {"f32": "-110.0", "f64": "-750.0"}  # below this, `exp` is under 1% of the least positive number
_DENORMALS = ("0x00800000", "16777216.0", "16.6355323")  # in `f32`: their bound, 2 ** 24, and its logarithm


@lru_cache(SHAPES_KEPT)
def widened(text: str, width: int) -> str:
    """An elementwise op with vectors for the types at its end. Its flags and attributes keep their text."""
    scan = Scan(text, 0, len(text), None, False)
    scan.run()
    tokens = list(zip(scan.tokens, scan.offsets, strict=True))
    signature = tokens[len(tokens) - scan.tokens[::-1].index(":") :]
    types = [(token, offset) for token, offset in signature if token not in _BETWEEN_TYPES]
    condition = f"vector<{width}xi1>, " if scan.name.endswith("select") and len(types) == 1 else ""
    for token, offset in reversed(types):
        text = f"{text[:offset]}{condition}vector<{width}x{token}>{text[offset + len(token) :]}"
    return text


class Ops:
    """`values` has what stands for each value that the ops use, and gets their results."""

    def __init__(
        self, lanes: Lanes, document: Document, table: OpTable, values: dict[Value, Operand], text: str | None
    ) -> None:
        """`text` is that of an op which is not the input's."""
        self._lanes, self._document, self._table, self._values = lanes, document, table, values
        self._text = text

    def add(self, ops: Iterable[Op]) -> None:
        for op in ops:
            self._values.update(zip(op.results, self._results(op), strict=True))

    def _of(self, values: Iterable[Value]) -> list[Operand]:
        return [self._values.get(value, value) for value in values]

    def _results(self, op: Op) -> Sequence[Operand]:
        if self._table[op.name].movable and not op.regions:
            return self._pure(op, self._of(op.operands))
        if op.name not in (*SCALAR_ACCESSES, "scf.if", "affine.if"):
            raise StaysScalar(f"{op.name} has no vector form")
        if op.attributes:
            raise StaysScalar(f"{op.name} would lose its attributes")
        return self._access(op, op.form) if isinstance(op.form, AccessForm) else self._branches(op)

    def _copy(self, op: Op, operands: Sequence[Operand]) -> list[Temp]:
        results = {value: Temp(value.name) for value in op.results}
        inputs = dict(zip(op.operands, operands, strict=True))
        self._lanes.code.append(Compute((op,), inputs, results, True, self._text))
        return list(results.values())

    def _pure(self, op: Op, operands: Sequence[Operand]) -> Sequence[Operand]:
        lanes, types, fails = self._lanes, [value.type for value in op.results], may_trap(op, self._table)
        if TOTAL in operands:
            return [operand for operand in operands if operand is not TOTAL]
        if index := self._index(op, operands):
            return [index]
        if not any(map(lanes.varies, operands)):
            return lanes.once(partial(self._copy, op, operands), types) if fails else self._copy(op, operands)
        for type in types:
            lanes.type(type)
        typed = list(zip(operands, (value.type for value in op.operands), strict=True))
        if not op.name.startswith(ELEMENTWISE) or (fails and lanes.mask.bits):
            with lanes.into(lanes.code, lanes.mask if fails else Mask()):
                return lanes.one_by_one(
                    lambda k: self._copy(op, [lanes.lane(o, k, t) for o, t in typed]), types
                )
        vectors = [lanes.vector(*each) for each in typed]
        if is_exponential(op):
            return [self._power(op, *vectors)]
        text = widened(self._text or self._document.text([op]), lanes.width)
        has_aliases = "#" in text or "!" in text
        wide = (
            parse_fragment(text, self._document.module, op.parent).body.ops[0]
            if has_aliases
            else parsed(text)
        )
        if (
            op.name == "math.exp"
            and "afn" not in liberties(op)
            and (type := types[0])
            and type.text in _VANISHES
        ):
            return [self._exponential(text, wide, vectors[0], type)]
        lanes.add(step := made(text, *vectors, op=wide))
        return list(step.results.values())

    def _exponential(self, text: str, wide: Op, argument: Operand, element: Type) -> Temp:
        """A vector library works out underflows one lane at a time, and a masked softmax is full of them.

        Those lanes get a harmless argument. If that were a constant, LLVM would fold the detour away.
        """
        lanes, type = self._lanes, self._lanes.type(element).text
        zero, limit, safe = (
            lanes.literal(n, element, "%cst") for n in ("0.0", _VANISHES[element.text], "-1.0")
        )
        vanishes = lanes.add(made(f"%vanishes = arith.cmpf olt, %a, %b : {type}", argument, limit))
        harmless = lanes.add(made(f"%harmless = arith.maxnumf %a, %b : {type}", argument, safe))
        power = lanes.add(made(text, lanes.add(selection(vanishes, harmless, argument, type)), op=wide))
        return lanes.add(selection(vanishes, zero, power, type))

    def _power(self, op: Op, base: Operand, exponent: Operand) -> Temp:
        """Minus infinity has the fractional powers of plus infinity, but no logarithm."""
        lanes, element = self._lanes, op.results[0].type
        assert element is not None
        type = lanes.type(element).text
        end = f"fastmath<afn> : {type}" + (f" loc({op.location})" if op.location else "")
        least, greatest = (lanes.literal(bits, element, "%cst") for bits in ("0xFF800000", "0x7F800000"))
        is_least = lanes.add(made(f"%infinite = arith.cmpf oeq, %a, %b : {type}", base, least))
        base = lanes.add(selection(is_least, greatest, base, type))
        logarithm = self._logarithm(base, element, end)
        scaled = lanes.add(made(f"%scaled = arith.mulf %a, %b {end}", logarithm, exponent))
        return lanes.add(made(f"%power = math.exp %a {end}", scaled))

    def _logarithm(self, argument: Operand, element: Type, end: str) -> Temp:
        """An approximate `log` takes all denormals for the least normal number, so they are scaled up."""
        lanes, type = self._lanes, self._lanes.type(element).text
        normal, factor, excess = (lanes.literal(n, element, "%cst") for n in _DENORMALS)
        is_tiny = lanes.add(made(f"%tiny = arith.cmpf olt, %a, %b : {type}", argument, normal))
        raised = lanes.add(made(f"%raised = arith.mulf %a, %b : {type}", argument, factor))
        argument = lanes.add(selection(is_tiny, raised, argument, type))
        logarithm = lanes.add(made(f"%logarithm = math.log %a {end}", argument))
        lowered = lanes.add(made(f"%lowered = arith.subf %a, %b : {type}", logarithm, excess))
        return lanes.add(selection(is_tiny, lowered, logarithm, type))

    def _index(self, op: Op, operands: Sequence[Operand]) -> Affine | None:
        """Its result, if that is constant or affine in the lane, as a contiguous subscript has to be."""
        lanes, form = self._lanes, op.form
        if op.attributes or len(op.results) != 1 or not is_index(op.results[0]):
            return None
        if isinstance(form, ConstantForm) and isinstance(form.value, int):
            return constant(form.value)
        if not any(map(lanes.varies, operands)):
            return None
        if op.name == "affine.apply" and isinstance(form, Application):
            return next(iter(self._applied(form) or ()), None)
        # Sums agree even if they wrap around.
        operator = OPERATORS.get(op.name, "")
        return combine(operator, *map(lanes.affine, operands)) if operator in ("+", "-") else None

    def _applied(self, application: Application) -> list[Affine] | None:
        operands = [self._lanes.affine(operand) for operand in self._of(application.operands)]
        results = [index for result in application.results if (index := evaluate(result, operands))]
        return results if len(results) == len(application.results) else None

    def _affine(self, op: Op, application: Application) -> list[Affine]:
        if (results := self._applied(application)) is None:
            raise StaysScalar(f"the map or set of {op.name} is not affine in its index")
        return results

    def _access(self, op: Op, form: AccessForm) -> Sequence[Operand]:
        assert form.memref.type is not None
        is_affine = op.name.startswith("affine.")
        subscripts = self._affine(op, form.index) if is_affine else self._of(form.index.operands)
        place = accesses.unplanned(op, self._of([form.memref])[0], form.memref.type, subscripts)
        if form.stored is None:
            return [accesses.load(self._lanes, place, op.results[0].name)]
        accesses.store(self._lanes, place, self._of([form.stored])[0])
        return ()

    def _condition(self, op: Op) -> Operand:
        lanes, form = self._lanes, op.form
        if not isinstance(form, ConditionForm):
            if op.name != "scf.if":
                raise StaysScalar(f"the condition of {op.name} cannot be read")
            return lanes.vector(self._of(op.operands)[0], BOOLEAN)
        bits = None
        for result, exact in zip(self._affine(op, form.constraints), form.equalities, strict=True):
            for constraint in (result, -result) if exact else (result,):
                bits = lanes.both(bits, lanes.test(constraint))
        assert bits is not None
        return bits

    def _branches(self, op: Op) -> Sequence[Operand]:
        """Both run, each under its mask."""
        lanes, condition, sides = self._lanes, self._condition(op), []
        for k, block in enumerate(op.blocks()):
            bits = lanes.both(lanes.mask.bits, lanes.negated(condition) if k else condition)
            ends = bool(block.ops) and "terminates" in self._table[block.ops[-1].name].flags
            with lanes.into(lanes.code, Mask(bits, first_on=False)):
                self.add(block.ops[: len(block.ops) - ends])
            yielded = self._of(block.ops[-1].operands) if ends else []
            sides.append([lanes.vector(o, value.type) for o, value in zip(yielded, op.results, strict=True)])
        return [
            lanes.add(selection(condition, sides[0][k], sides[1][k], lanes.type(value.type).text))
            for k, value in enumerate(op.results)
        ]
