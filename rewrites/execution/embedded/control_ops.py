"""Translating a function to Python: blocks, loops and branches.

Each translator returns the steps that its op is sure to take, and the enclosing code pays them in advance.
So a nest with constant bounds that is over the budget fails before it starts.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import product
from math import inf, nan, prod
from traceback import walk_tb
from typing import Any

from eggfuse.execution.elements import HELD_AS, INDEX_BITS, wrap
from eggfuse.execution.embedded import arithmetic, memory
from eggfuse.execution.embedded.data_ops import DATA_OPS, combined
from eggfuse.execution.embedded.vector_ops import VECTOR_OPS
from eggfuse.execution.embedded.writer import Writer, form_of, packed, type_of
from eggfuse.execution.outcome import Exit, Fault, Undecided
from eggfuse.execution.program import Program
from eggfuse.frontend.ir import AccessForm, Application, Block, ConditionForm, Dim, LoopForm, Op, Range, Value

FILE_NAME = "<translated>"
PARALLEL_LOOPS = ("affine.parallel", "scf.parallel", "scf.forall")
YIELDS = ("affine.yield", "scf.yield", "scf.reduce.return", "memref.alloca_scope.return", "scf.condition")
ENDINGS = {*YIELDS, "scf.reduce", "scf.forall.in_parallel", "cf.br", "cf.cond_br"}
CASE = re.compile(r"\bcase\s+(-?\d+)\s*\{")
SLOW_STEPS = 8  # what a vector op costs, or an access that is watched for races
BRANCH_STEPS = 64  # a branch up to this cost is paid for whether it is taken or not
FLOAT_IDENTITIES = {"addf": 0, "mulf": 1, "maximumf": -inf, "minimumf": inf, "maxnumf": nan, "minnumf": nan}


def _iterations(lower: int, upper: int, step: int, limit: int) -> range:
    """The counter has to stay below `limit`, also when it steps past the last iteration."""
    if step <= 0:
        raise Fault(f"has a loop with step {step}")
    if lower < upper and upper + (lower - upper) % step >= limit:
        raise Fault("has a loop whose counter overflows")
    return range(lower, upper, step)


def _taken(condition: int | None) -> int:
    if condition is None:
        raise Fault("branches on an uninitialised value")
    return condition


RUNTIME = {
    **arithmetic.HELPERS,
    "memory": memory,
    "product": product,
    "iterations": _iterations,
    "taken": _taken,
    "wrap": wrap,
    "Exit": Exit,
    "Fault": Fault,
    "Undecided": Undecided,
}


def _ending(block: Block) -> Op | None:
    return block.ops[-1] if block.ops and block.ops[-1].name in ENDINGS else None


def _yielded(block: Block) -> list[Value]:
    return ending.operands if (ending := _ending(block)) else []


def _op(out: Writer, op: Op) -> int:
    """An op that cannot be translated matters only if it is reached."""
    enclosing, out.op = out.op, op
    before = len(out.lines), out.indent, out.parallel
    try:
        if op.name in CONTROL_OPS:
            return CONTROL_OPS[op.name](out, op)
        if op.name not in DATA_OPS and op.name not in VECTOR_OPS:
            raise Undecided(f"the embedded engine does not know {op.name}")
        (DATA_OPS.get(op.name) or VECTOR_OPS[op.name])(out, op)
        watched = out.parallel and isinstance(op.form, AccessForm)
        return SLOW_STEPS if watched or op.name in VECTOR_OPS else 1
    except (Undecided, LookupError, ValueError, StopIteration) as error:
        reason = str(error) if isinstance(error, Undecided) else f"this {op.name} is malformed"
        length, out.indent, out.parallel = before
        del out.lines[length:], out.origins[length:]
        out.emit(f"raise Undecided({out.constant(reason)})")
        return 1
    finally:
        out.op = enclosing


def _block(out: Writer, block: Block) -> int:
    """All but the terminator."""
    return 1 + sum(_op(out, op) for op in block.ops[: -1 if _ending(block) else None])


@contextmanager
def _prepaid(out: Writer, times: str = "1") -> Iterator[list[int]]:
    """Pays here, `times` over, for the steps that are put in the list later."""
    line, steps = len(out.lines), list[int]()
    out.emit("pass")
    yield steps
    if steps:
        out.lines[line] = out.lines[line].replace("pass", f"m.spend({times} * {sum(steps)})")


def _region(out: Writer, blocks: Sequence[Block], results: Sequence[Value]) -> int:
    if len(blocks) == 1 and not any(op.name.startswith("cf.") and op.name in ENDINGS for op in blocks[0].ops):
        steps = _block(out, blocks[0])
        out.assign(results, _yielded(blocks[0]))
        return steps
    numbers = {block.label.lstrip("^"): number for number, block in enumerate(blocks)}
    label = out.name(Value("", blocks[0]))
    out.emit(f"{label} = 0")
    with out.suite("while True"):
        for number, block in enumerate(blocks):
            with out.suite(f"if {label} == {number}"), _prepaid(out) as paid:
                paid.append(_block(out, block))
                ending = _ending(block)
                if not ending or not ending.name.startswith("cf."):
                    out.assign(results, _yielded(block))
                    out.emit("break")
                    continue
                operands = iter(ending.operands)
                tests = (
                    [f"if taken({out.name(next(operands))})", "else"]
                    if "cond" in ending.name
                    else ["if True"]
                )
                targets = re.findall(r"\^([\w$.-]+)", out.text[ending.start : ending.end])
                for test, target in zip(tests, targets, strict=False):
                    with out.suite(test):
                        arguments = blocks[numbers[target]].arguments
                        out.assign(arguments, [next(operands) for _ in arguments])
                        out.emit(f"{label} = {numbers[target]}")
    return 1


def _constant_trips(out: Writer, bounds: Range) -> int | None:
    def constant(application: Application) -> int | None:
        if len(application.results) != 1:
            return None
        if isinstance(expr := application.results[0], Dim):
            return out.integers.get(application.operands[expr.position])
        return expr if isinstance(expr, int) else None

    lower, upper = constant(bounds.lower), constant(bounds.upper)
    step = bounds.step if isinstance(bounds.step, int) else out.integers.get(bounds.step)
    return None if lower is None or upper is None or not step else max(0, -((lower - upper) // step))


def _bits(value: Value) -> int:
    return type_of(value).bits or INDEX_BITS


def _identity(kind: str, result: Value) -> Any:
    if kind in FLOAT_IDENTITIES:
        return HELD_AS[type_of(result).text](FLOAT_IDENTITIES[kind])
    half = 1 << _bits(result) - 1
    return {"muli": 1, "andi": -1, "minu": -1, "maxs": -half, "mins": half - 1}.get(kind, 0)


def _carry(out: Writer, op: Op, form: LoopForm, body: Block) -> int:
    """The end of an iteration. Reductions combine in the order of the iterations."""
    ending, yielded = _ending(body), _yielded(body)
    if ending and ending.name == "scf.reduce":
        steps = 0
        for result, contribution, combiner in zip(op.results, yielded, ending.blocks(), strict=True):
            out.assign(combiner.arguments, [result, contribution])
            steps += _region(out, [combiner], [result])
        return steps
    if not form.reductions:
        out.assign(op.results, yielded)
    for result, contribution, kind in zip(op.results, yielded, form.reductions, strict=False):
        out.emit(f"{out.name(result)} = {combined(out, kind, result, contribution)}")
    return 0


def _loop(out: Writer, op: Op) -> int:
    form, body = form_of(op, LoopForm), op.regions[0][0]
    out.assign(op.results if form.inits else (), form.inits)
    for result, kind in zip(op.results, form.reductions, strict=False):
        out.emit(f"{out.name(result)} = {out.constant(_identity(kind, result))}")
    ranges = [f"r{axis}" for axis in range(len(form.ranges))]
    for name, bounds in zip(ranges, form.ranges, strict=True):
        lower, upper = out.extremum("max", bounds.lower), out.extremum("min", bounds.upper)
        if form.unsigned:
            lower, upper = (f"{bound} % {1 << _bits(bounds.index)}" for bound in (lower, upper))
        limit = 1 << _bits(bounds.index) - (not form.unsigned)
        out.emit(f"{name} = iterations({lower}, {upper}, {out.name(bounds.step)}, {limit})")
        out.defined.add(bounds.index)
    indices, enclosing = [bounds.index for bounds in form.ranges], out.parallel
    if op.name in PARALLEL_LOOPS:
        header = f"for {out.names_of(indices)} in m.races.iterate(product{packed(ranges)})"
        out.parallel = True
    else:
        header = f"for {out.name(indices[0])} in r0"
    trips = [None if form.unsigned else _constant_trips(out, bounds) for bounds in form.ranges]
    with _prepaid(out, " * ".join(f"len({name})" for name in ranges)) as paid, out.suite(header):
        if form.unsigned:
            out.emit(f"{out.name(indices[0])} = wrap({out.name(indices[0])}, {_bits(indices[0])})")
        out.assign(form.carried, op.results)
        steps = _block(out, body) + _carry(out, op, form, body)
        if None in trips:
            paid.append(steps)
    out.parallel = enclosing
    return 1 + prod(count or 0 for count in trips) * steps


def _if(out: Writer, op: Op) -> int:
    if op.name == "scf.if":
        condition = f"taken({out.name(op.operands[0])})"
    else:
        form = form_of(op, ConditionForm)
        tests = zip(out.apply(form.constraints), form.equalities, strict=True)
        condition = " and ".join(f"{term} {'==' if equal else '>='} 0" for term, equal in tests) or "True"
    cheap = 0
    for header, blocks in zip((f"if {condition}", "else"), op.regions, strict=False):
        with out.suite(header), _prepaid(out) as paid:
            steps = _region(out, blocks, op.results) if blocks else 0
            if steps > BRANCH_STEPS:
                paid.append(steps)
            else:
                cheap = max(cheap, steps)
    return 1 + cheap


def _while(out: Writer, op: Op) -> int:
    before, after = op.blocks()
    condition, *forwarded = _yielded(before)
    out.assign(before.arguments, op.operands)
    with out.suite("while True"), _prepaid(out) as paid:
        paid.append(_block(out, before))
        out.assign(op.results, forwarded)
        out.emit(f"if not taken({out.name(condition)}): break")
        out.assign(after.arguments, forwarded)
        paid.append(_region(out, [after], before.arguments))
    return 1


def _switch(out: Writer, op: Op) -> int:
    """The generic form has the default region first, and the pretty form has it last."""
    starts = [op.start, *(inner.end for block in op.blocks() for inner in block.ops[-1:])]
    if "cases" in op.attributes:
        cases, regions = re.findall(r"-?\b\d+", op.attributes["cases"]), [*op.regions[1:], op.regions[0]]
    else:
        cases, regions = (
            [CASE.findall(out.text, at, op.end)[0] for at in starts[: len(op.regions) - 1]],
            op.regions,
        )
    tests = [f"taken({out.name(op.operands[0])}) == {int(case)}" for case in cases]
    for number, (test, blocks) in enumerate(zip([*tests, "True"], regions, strict=True)):
        with out.suite(f"{'elif' if number else 'if'} {test}"), _prepaid(out) as paid:
            paid.append(_region(out, blocks, op.results))
    return 1


def _alloca_scope(out: Writer, op: Op) -> int:
    stack = out.name(Value("", op))
    out.emit(f"{stack} = m.usage.stack")
    steps = _region(out, op.regions[0], op.results)
    out.emit(f"m.usage.stack = {stack}")
    return steps


def _return(out: Writer, op: Op) -> int:
    out.emit(f"return {out.names_of(op.operands)}")
    return 1


CONTROL_OPS: dict[str, Callable[[Writer, Op], int]] = {
    **dict.fromkeys(("affine.for", "scf.for", *PARALLEL_LOOPS), _loop),
    "scf.execute_region": lambda out, op: _region(out, op.regions[0], op.results),
    "memref.alloca_scope": _alloca_scope,
    "scf.index_switch": _switch,
    "affine.if": _if,
    "scf.if": _if,
    "scf.while": _while,
    "func.return": _return,
}


def origin(error: BaseException) -> Op | None:
    """The op that translated code was running when `error` was raised."""
    found = None
    for frame, line in walk_tb(error.__traceback__):
        if frame.f_code.co_filename == FILE_NAME:
            found = frame.f_globals["origins"][line - 1]
    return found


def translate(program: Program, symbol: str, parallel: bool) -> Any:
    """From the machine and the arguments to the results; `parallel` if a parallel loop calls it."""
    out, blocks = Writer(program, program.symbols[symbol], parallel), program.body(symbol)
    with (
        out.suite(f"def function{packed(['m', *map(out.name, blocks[0].arguments)])}"),
        _prepaid(out) as paid,
    ):
        out.emit("read, write = m.races.read, m.races.write")
        paid.append(_region(out, blocks, ()))
    namespace = {**RUNTIME, **out.constants, "origins": out.origins}
    try:
        exec(compile("\n".join(out.lines), FILE_NAME, "exec"), namespace)
    except (SyntaxError, MemoryError) as error:
        raise Undecided(f"the function is nested too deeply for the embedded engine ({error})") from None
    return namespace["function"]
