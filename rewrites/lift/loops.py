"""Which loop ops can be lifted, and their headers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from eggfuse.frontend.ir import Block, LoopForm, Op, Value
from eggfuse.lift.arithmetic import is_index, is_integer
from eggfuse.lift.carried import passed_on
from eggfuse.lift.cuts import is_storable
from eggfuse.lift.indices import Indices
from eggfuse.lift.origins import Origins, may_be_memref
from eggfuse.model.affine import ONE, ZERO, Affine, parameters_of
from eggfuse.model.statement import PARALLEL, Header
from eggfuse.ruleset.ops import OpTable

_TERMINATORS = ("affine.yield", "scf.yield", "scf.reduce", "scf.forall.in_parallel")


def free_values(ops: Sequence[Op], added: Mapping[Op, Sequence[Value]]) -> tuple[Value, ...]:
    """What consecutive ops use and do not define. `added` has the uses that rewriting gave an op's blocks."""
    if len(ops) == 1 and not ops[0].regions:
        return tuple(ops[0].operands)
    used: dict[Value, None] = {}
    defined: set[Value] = set()
    for op in ops:
        for inner in op.walk():
            used.update(dict.fromkeys((*inner.operands, *added.get(inner, ()))))
            defined.update(inner.results, *(block.arguments for block in inner.blocks()))
    return tuple([value for value in used if value not in defined])


def without_terminator(block: Block) -> Sequence[Op]:
    return block.ops[:-1] if block.ops and block.ops[-1].name in _TERMINATORS else block.ops


def body_of(loop: Op) -> tuple[Sequence[Op], Op | None]:
    """Its ops, and apart from them the terminator if one is spelled."""
    block = loop.regions[0][0]
    ops = without_terminator(block)
    return ops, block.ops[-1] if len(ops) < len(block.ops) else None


def is_pure(op: Op, table: OpTable) -> bool:
    return table[op.name].movable and not op.regions


def _takes_stack(op: Op) -> bool:
    """Whether it leaves an allocation on the stack."""
    if op.name in (*PARALLEL, "memref.alloca_scope"):
        return False
    return op.name == "memref.alloca" or any(_takes_stack(each) for b in op.blocks() for each in b.ops)


def gives_back_stack(loop: Op) -> bool:
    """A parallel loop does after each iteration. In sequential or unrolled loops, it would pile up."""
    return loop.name in PARALLEL and any(_takes_stack(op) for block in loop.blocks() for op in block.ops)


def is_regular(loop: Op, form: LoopForm, table: OpTable, indices: Indices) -> bool:
    """Whether it counts with signed indices, and its terminator only passes on values that cells can hold."""
    if form.numbered or gives_back_stack(loop):
        return False
    if form.unsigned or not form.ranges or len(loop.regions[0]) != 1 or not table[loop.name].known:
        return False
    if not all(is_storable(result) or passed_on(result) for result in loop.results):
        return False
    _, terminator = body_of(loop)
    if terminator is None:
        return not loop.results
    if terminator.attributes:
        return False
    combiners = [op for block in terminator.blocks() for op in block.ops]
    if loop.name == "scf.forall":
        return not (loop.results or combiners)
    if len(terminator.operands) != len(loop.results):
        return False
    if loop.name == "scf.parallel" and len(terminator.regions) != len(loop.results):
        return False
    captured = set(free_values([terminator], {})) - set(terminator.operands)
    pure = all(table[op.name].movable or op.name == "scf.reduce.return" for op in combiners)
    return pure and not any(map(indices.inside, captured))


def has_barrier(loop: Op, origins: Origins) -> bool:
    """An unknown op in a parallel loop may make iterations wait for each other, which no schedule models."""
    if loop.name not in PARALLEL:
        return False
    ops = [op for op in body_of(loop)[0] if not is_pure(op, origins.table)]
    perfectly_nested = len(ops) == 1 and ops[0].name in PARALLEL
    return not perfectly_nested and any(map(origins.may_synchronize, ops))


def is_time_loop(loop: Op, form: LoopForm, origins: Origins) -> bool:
    """It repeats several nests on the same data and has scratch buffers, which only its body can shrink."""
    block = loop.regions[0][0]
    nests = sum(isinstance(op.form, LoopForm) for op in block.ops)
    if loop.results or loop.name in PARALLEL or nests < 2:
        return False

    def selects_data(user: Op) -> bool:
        return user.parent is not block or user.name == "affine.apply" or isinstance(user.form, LoopForm)

    def is_scratch(memref: Value) -> bool:
        origin = origins.of(memref)
        return bool(origin.allocation) and all(loop.start <= user.start < loop.end for user in origin.users)

    if any(map(selects_data, form.ranges[0].index.users)):
        return False
    return any(is_scratch(value) for value in free_values([loop], {}) if may_be_memref(value))


def _stays_in_range(index: Value, end: Sequence[Affine], step: Affine, indices: Indices) -> bool:
    """Whether an index of a narrow type cannot wrap around on its last step."""
    if index.type is None or is_index(index):
        return True
    if not is_integer(index) or (index.type.bits or 0) > indices.bits:
        return False
    return (
        step == ONE or index.type.bits == indices.bits or any(indices.fits(e + step - 1, index) for e in end)
    )


def header_of(loop: Op, form: LoopForm, position: int, origins: Origins, indices: Indices) -> Header | None:
    """Of one dimension, if its bounds are affine and its step does not change within the nest."""
    dimension = form.ranges[position]
    lower = indices.bounds(dimension.lower, "max")
    end = indices.bounds(dimension.upper, "min")
    step = indices.either(dimension.step)
    if not (lower and end and step) or not _stays_in_range(dimension.index, end, step, indices):
        return None
    parallel = loop.name in PARALLEL
    reduces = parallel and bool(loop.results)
    header = Header(
        loop.name,
        lower,
        upper=tuple([e - 1 for e in end]),
        attributes=tuple(sorted(loop.attributes.items())),
        reduces=reduces,
        tied=(position, len(form.ranges) - 1 - position) if reduces or loop.attributes else (0, 0),
        waits=parallel and origins.may_synchronize(loop),
    )
    if step.terms:
        return header._replace(stride=step) if step.variables() == parameters_of([step]) else None
    if step.constant == 1:
        return header
    if step.constant < 1 or len(lower) > 1:
        return None
    upper = tuple((e - lower[0]) // step.constant for e in header.upper)
    return header._replace(lower=(ZERO,), upper=upper, start=lower[0], step=step.constant)
