"""A run of ops in one block as a program."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from eggfuse.frontend.ir import FunctionForm, Op, Value, ancestors
from eggfuse.lift.accesses import somewhere_in
from eggfuse.lift.arithmetic import may_trap
from eggfuse.lift.branches import is_nest, worth_lifting
from eggfuse.lift.builder import StatementBuilder
from eggfuse.lift.confinement import is_confined
from eggfuse.lift.copies import as_nest
from eggfuse.lift.extremes import kept_in_range
from eggfuse.lift.indices import Indices
from eggfuse.lift.nests import NestLifter
from eggfuse.lift.origins import Origins
from eggfuse.lift.time_loops import initial_copies, renewals
from eggfuse.lift.views import Views
from eggfuse.model.memory import Origin, Provenance
from eggfuse.model.program import Assumptions, Parameter, Program
from eggfuse.model.statement import COPY, Run, Statement

_UNCONDITIONALLY = Assumptions()


def on_device(op: Op, origins: Origins) -> bool:
    return any(
        "launches" in origins.table[outer.name].flags
        or "mapping" in outer.attributes
        or (isinstance(outer.form, FunctionForm) and origins.is_device_code(outer))
        for outer in ancestors(op)
    )


def lift(
    ops: Sequence[Op],
    origins: Origins,
    added: Mapping[Op, Sequence[Value]],
    assumptions: Assumptions = _UNCONDITIONALLY,
    named: Mapping[str, Parameter] | None = None,
) -> Program:
    """`added` has the uses that rewriting gave to blocks, and `named` the parameters of `assumptions`."""
    views = Views(origins, named or {}, assumptions, ops[0])
    bits = views.indices.bits
    statements: list[Statement] = []
    frees: dict[Op, Origin] = {}
    opaque: list[Op] = []
    branches = worth_lifting(ops)
    for op in ops:
        behaviour = origins.table[op.name]
        views.indices.nest = None
        if not op.regions and (behaviour.movable or behaviour.flags == {"allocates"}):
            traps = not behaviour.movable or may_trap(op, origins.table)
            builders = [
                StatementBuilder(
                    (), [Run((op,), tuple(op.operands), pure=True)], uses=set(op.operands), traps=traps
                )
            ]
        elif freed := _privately_freed(op, origins):
            frees[op] = freed
            continue
        elif (
            op.name == COPY
            and behaviour.known
            and origins.may_change(op)
            and (copy := as_nest(op, views, assumptions))
        ):
            builders = [copy]
        else:
            builders, inner = NestLifter(op, origins, views, added).lift(branch=op in branches)
            opaque += inner
        for builder in builders:
            statements.append(_finish(builder, op, len(statements), views.indices))
    views.indices.nest = None
    for op in frees:  # freeing later is always right, and takes it out of everybody's way
        access = somewhere_in(views.of(op.operands[0]).buffer, op, write=True)
        builder = StatementBuilder((), [Run((op,), tuple(op.operands), (access,))], uses=set(op.operands))
        statements.append(builder.finish(op, len(statements)))
    statements, clamped = kept_in_range(statements, views.indices.parameters, bits)
    touched = {buffer.origin for statement in statements for buffer in statement.buffers}
    return Program(
        ops,
        statements,
        parameters=views.indices.parameters,
        confined=frozenset(
            origin for origin in touched if is_confined(origin, ops, origins.table, statements)
        ),
        frees=frees,
        opaque=opaque,
        device=on_device(ops[0], origins) or any(map(_is_device_loop, statements)),
        exceeded=frozenset(views.exceeded),
        index_bits=bits,
        clamped=clamped,
        initial_copies=initial_copies(ops, origins.viewed),
        renewals=renewals(ops, origins.viewed),
        row_counts=views.row_counts,
        choices=views.indices.choices,
        assumptions=assumptions,
    )


def _finish(builder: StatementBuilder, top: Op, order: int, indices: Indices) -> Statement:
    """A statement also uses the values that its parameters will be printed from."""
    statement = builder.finish(top, order)
    if indices.parameters and (missing := indices.sources(statement.parameters()) - builder.uses):
        builder.uses |= missing
        return builder.finish(top, order)
    return statement


def _is_device_loop(statement: Statement) -> bool:
    mapped = any(key == "mapping" for axis in statement.axes for key, _ in axis.header.attributes)
    spaces = (buffer.origin.type and buffer.origin.type.space for buffer in statement.buffers)
    return mapped or (bool(statement.axes) and any(spaces))


def _privately_freed(op: Op, origins: Origins) -> Origin | None:
    only_frees = origins.table[op.name].roles == (("frees", 0),) and len(op.operands) == 1
    if not only_frees or op.results or op.attributes:
        return None
    origin = origins.of(op.operands[0])
    return origin if origin.provenance is Provenance.PRIVATE else None


def has_loops(ops: Sequence[Op]) -> bool:
    return any(op.name == COPY or is_nest(op) for op in ops)
