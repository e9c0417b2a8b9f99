"""Python for the ops that have no regions. Each function here writes the code of one kind of op."""

from __future__ import annotations

from collections.abc import Callable

from eggfuse.execution import literals
from eggfuse.execution.elements import element_of
from eggfuse.execution.embedded import arithmetic
from eggfuse.execution.embedded.writer import Writer, form_of, lane_count, packed, type_of
from eggfuse.execution.flags import flags_of
from eggfuse.execution.outcome import Undecided
from eggfuse.frontend.ir import (
    AccessForm,
    Application,
    ConstantForm,
    Op,
    ReshapeForm,
    SliceForm,
    StructuredForm,
    SymbolForm,
    TransposeForm,
    Type,
    Value,
)
from eggfuse.frontend.types import scalar_of


def _constant(out: Writer, op: Op) -> None:
    type = type_of(op.results[0])
    if op.name == "complex.constant":
        spelled = out.text[op.start : op.end]
        literal = spelled[spelled.index("[") : spelled.index("]")].replace(": f32", "").replace(": f64", "")
    else:
        literal = form_of(op, ConstantForm).literal
    values = literals.values(literal, element_of(scalar_of(type)), lane_count(type), out.resources)
    out.defined.add(op.results[0])
    if type.kind in ("index", "integer"):
        out.integers[op.results[0]] = values[0]
    else:
        out.result(out.constant(tuple(values) if type.kind == "vector" else values[0]))


def _poison(out: Writer, op: Op) -> None:
    type = type_of(op.results[0])
    out.result(f"(None,) * {lane_count(type)}" if type.kind == "vector" else "None")


def _arithmetic(out: Writer, op: Op) -> None:
    flags = flags_of(op, out.text)
    out.result(out.compute(op.name, op.operands, type_of(op.results[0]), flags))
    if out.defined.issuperset(op.operands) and not arithmetic.domain(op.name, flags):
        out.defined.add(op.results[0])


def _pair(out: Writer, op: Op) -> None:
    for result, name in zip(op.results, arithmetic.PAIRS[op.name], strict=True):
        out.emit(f"{out.name(result)} = {out.compute(name, op.operands, type_of(result))}")


def _select(out: Writer, op: Op) -> None:
    choice = "None if {0} is None else {1} if {0} else {2}"
    if type_of(op.operands[0]).kind == "vector":
        out.result(f"tuple(map(lambda a, b, c: {choice.format(*'abc')}, *{out.names_of(op.operands)}))")
    elif (type := type_of(op.results[0])).kind == "vector":
        out.result(f"({choice.format(*map(out.name, op.operands))}) or (None,) * {lane_count(type)}")
    else:
        out.result(choice.format(*map(out.name, op.operands)))


def _affine(out: Writer, op: Op) -> None:
    out.result(out.extremum(op.name.removeprefix("affine."), form_of(op, Application)))
    out.defined.add(op.results[0])


def _position(out: Writer, memref: Value, indices: list[str]) -> str:
    """Of an element, once its subscripts have been checked."""
    view, type = out.name(memref), type_of(memref)
    for axis, index in enumerate(indices):
        if not index.isidentifier():
            indices[axis] = f"i{axis}"
            out.emit(f"i{axis} = {index}")
    terms, tests = [f"{view}.start"], []
    for axis, index in enumerate(indices):
        size, stride = (known and known[axis] for known in (type.shape, type.strides))
        tests.append(f"0 <= {index} < {size or f'{view}.sizes[{axis}]'}")
        terms.append(index if stride == 1 else f"{index} * {stride or f'{view}.strides[{axis}]'}")
    if tests:
        out.emit(f"if not ({' and '.join(tests)}): raise memory.out_of_bounds({view}, {packed(indices)})")
    return " + ".join(terms)


def _access(out: Writer, op: Op) -> None:
    form = form_of(op, AccessForm)
    view, position = out.name(form.memref), _position(out, form.memref, out.apply(form.index))
    if form.stored is None:
        out.result(f"read({view}, {position}, {op.start})" if out.parallel else f"{view}.cells[{position}]")
        if (bits := form.type.bits or 8) < 8:
            out.result(f"{out.name(op.results[0])} and wrap({out.name(op.results[0])}, {bits})")
    elif out.parallel:
        out.emit(f"write({view}, {position}, {out.name(form.stored)}, {op.start})")
    else:
        out.emit(f"{view}.cells[{position}] = {out.name(form.stored)}")


def combined(out: Writer, kind: str, left: Value, right: Value) -> str:
    """`kind` is that of a reduction or an atomic, such as "addf" or "maxs"."""
    name = f"arith.{kind}i" if kind[-1] in "su" else f"arith.{kind}"
    return out.name(right) if kind == "assign" else out.compute(name, [left, right], type_of(left))


def _atomic(out: Writer, op: Op) -> None:
    """The generic form gives the kind as a number, which differs between versions, and is not read."""
    operand, memref, *indices = op.operands
    kind, view = out.spelled(r'atomic_rmw\s+"?([a-z]+)'), out.name(memref)
    out.emit(f"m.synchronize(); position = {_position(out, memref, [*map(out.name, indices)])}")
    out.result(f"read({view}, position, {op.start})")
    out.emit(f"write({view}, position, {combined(out, kind, op.results[0], operand)}, {op.start})")
    out.emit("m.races.synchronize()")


def _allocate(out: Writer, op: Op) -> None:
    kind = "heap" if op.name == "memref.alloc" else "stack"
    out.result(f"m.allocate({out.constant(type_of(op.results[0]))}, {out.names_of(op.operands)}, {kind!r})")


def _kept_axes(form: SliceForm, result: Type) -> list[int]:
    """Of a subview. Which of several unit dimensions it drops makes no difference to any address."""
    shape, kept = result.shape or (), list[int]()
    for axis, size in enumerate(form.sizes):
        if len(kept) < len(shape) and (size != 1 or shape[len(kept)] == 1):
            kept.append(axis)
    return kept


def _slice(out: Writer, op: Op) -> None:
    form, source, type = form_of(op, SliceForm), out.name(op.operands[0]), type_of(op.results[0])
    offsets, sizes, strides = map(out.names_of, form)
    if op.name == "memref.subview":
        out.result(f"memory.subview({source}, {offsets}, {sizes}, {strides}, {_kept_axes(form, type)})")
    elif op.name == "memref.reinterpret_cast":
        out.result(f"{source}.restrided({source}.base + {offsets}[0], {sizes}, {strides})")
    else:
        dynamic = iter(op.operands[2:])
        shape: list[int | Value] = [next(dynamic) if size is None else size for size in type.shape or ()]
        first = f"{source}.first + {source}.start + {offsets}[0]"
        element = out.constant(element_of(type))
        out.result(f"memory.punned({source}.allocation, {first}, {element}, {out.names_of(shape)})")


def _reshape(out: Writer, op: Op) -> None:
    form, source = form_of(op, ReshapeForm), out.name(op.operands[0])
    if op.name == "memref.collapse_shape":
        out.result(f"memory.collapse({source}, {form.groups})")
    else:
        out.result(f"memory.expand({source}, {form.groups}, {out.names_of(form.sizes)})")


def _transpose(out: Writer, op: Op) -> None:
    out.result(f"memory.transpose({out.name(op.operands[0])}, {form_of(op, TransposeForm).order})")


def _symbol(out: Writer, op: Op) -> None:
    symbol = out.constant(form_of(op, SymbolForm).symbol)
    if op.name == "memref.get_global":
        out.result(f"m.get_global({symbol})")
    else:
        out.emit(f"{out.names_of(op.results)} = m.call({symbol}, *{out.names_of(op.operands)})")


def _structured(out: Writer, op: Op) -> None:
    form = form_of(op, StructuredForm)
    source, target = form.inputs[0], form.outputs[0]
    if op.results or element_of(source.type) != element_of(target.type):
        raise Undecided(f"the embedded engine runs {op.name} only on memrefs of one element type")
    pair = (target, source) if op.name == "linalg.fill" else (source, target)
    out.emit(f"m.{op.name.removeprefix('linalg.')}(*{out.names_of(pair)}, {op.start})")


# `{0}`, `{1}`, ... are the operands.
STATEMENTS = {
    "memref.dealloc": "m.free({0}.allocation)",
    "memref.copy": "m.copy({0}, {1}, {site})",
    "memref.dim": "{results} = {0}.sizes[{1}],",
    "memref.rank": "{results} = len({0}.sizes),",
    "memref.cast": "{results} = memory.cast({0}, {type}),",
    "memref.memory_space_cast": "{results} = {0},",
    "memref.assume_alignment": "{results} = {0},",
    "memref.distinct_objects": "{results} = m.distinct(*{operands})",
    "memref.extract_aligned_pointer_as_index": "{results} = {0}.pointer,",
    "memref.extract_strided_metadata": (
        "{results} = {0}.restrided({0}.base, (), ()), {0}.start - {0}.base, *{0}.sizes, *{0}.strides"
    ),
    "memref.prefetch": "pass",
    "affine.prefetch": "pass",
    "cf.assert": "if not taken({0}): raise Exit('aborts')",
    "gpu.barrier": "m.synchronize()",
    **dict.fromkeys(("gpu.thread_id", "gpu.block_id", "gpu.global_id", "gpu.lane_id"), "{results} = 0,"),
    **dict.fromkeys(("gpu.block_dim", "gpu.grid_dim"), "{results} = 1,"),
    "ub.unreachable": "raise Fault('reaches ub.unreachable')",
}


def _statement(out: Writer, op: Op) -> None:
    fields = {"operands": out.names_of(op.operands), "results": out.names_of(op.results), "site": op.start}
    type = out.constant(op.results[0].type) if op.results else ""
    out.emit(STATEMENTS[op.name].format(*map(out.name, op.operands), type=type, **fields))


DATA_OPS: dict[str, Callable[[Writer, Op], None]] = {
    **dict.fromkeys(arithmetic.OPS, _arithmetic),
    **dict.fromkeys(arithmetic.PAIRS, _pair),
    **dict.fromkeys(STATEMENTS, _statement),
    **dict.fromkeys(
        ("arith.constant", "index.constant", "index.bool.constant", "complex.constant"), _constant
    ),
    **dict.fromkeys(("ub.poison", "llvm.mlir.undef", "llvm.mlir.poison"), _poison),
    **dict.fromkeys(("affine.apply", "affine.min", "affine.max"), _affine),
    **dict.fromkeys(("affine.load", "affine.store", "memref.load", "memref.store"), _access),
    **dict.fromkeys(("memref.alloc", "memref.alloca"), _allocate),
    **dict.fromkeys(("memref.subview", "memref.reinterpret_cast", "memref.view"), _slice),
    **dict.fromkeys(("memref.collapse_shape", "memref.expand_shape"), _reshape),
    **dict.fromkeys(("memref.get_global", "func.call"), _symbol),
    **dict.fromkeys(("linalg.fill", "linalg.copy"), _structured),
    "memref.atomic_rmw": _atomic,
    "memref.transpose": _transpose,
    "arith.select": _select,
}
