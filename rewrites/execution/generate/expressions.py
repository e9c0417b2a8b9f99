"""The arithmetic and the conditions in the statements of a random program."""

from __future__ import annotations

from eggfuse.execution.generate.accesses import (
    SCALAR,
    Lanes,
    load,
    readable,
)
from eggfuse.execution.generate.draft import Draft, Extent, Loop, Memref

FLOAT_OPS = {"addf": 4.0, "mulf": 3.0, "subf": 3.0, "maximumf": 0.5, "divf": 0.5}
INTEGER_OPS = {"addi": 4.0, "muli": 2.0, "subi": 3.0, "maxsi": 0.5, "xori": 0.5}


def recent(draft: Draft) -> Memref:
    """A memref in scope, most often one that was written last."""
    ranked = [memref for memref in draft.memrefs if memref.shape]
    return ranked[draft.weighted({k: 2.0**k * (1 + 2 * m.root.unread) for k, m in enumerate(ranked)})]


def combine(draft: Draft, left: str, right: str, lanes: Lanes = SCALAR) -> str:
    op = draft.weighted(INTEGER_OPS if draft.element == "i32" else FLOAT_OPS)
    return draft.define(f"arith.{op} {left}, {right} : {lanes.of(draft.element)}")


def accumulate(draft: Draft, total: str, term: str) -> str:
    return draft.define(f"arith.add{draft.element[0]} {total}, {term} : {draft.element}")


def operand_from(draft: Draft, memref: Memref | None, lanes: Lanes) -> str:
    if memref and (access := readable(draft, memref, lanes)):
        return load(draft, access)
    value = draft.random.choice(draft.scalars[-3:]) if draft.scalars else draft.constant()
    if lanes.width > 1:
        return draft.define(f"vector.broadcast {value} : {draft.element} to {lanes.of(draft.element)}")
    return value


def branch_on(draft: Draft, value: str = "") -> str:
    """The header of an `affine.if` or `scf.if` on a loop index, on `%k` or on `value`."""
    element = draft.element
    if value and draft.chance(0.4):
        predicate = "cmpi sgt" if element == "i32" else "cmpf ogt"
        return "scf.if " + draft.define(f"arith.{predicate}, {value}, {draft.constant()} : {element}")
    subject = draft.random.choice(draft.loops) if draft.loops else Loop("%k", 0, Extent(0), True, False)
    if subject.affine and draft.chance(0.6):
        constraint = draft.random.choice(("d0 - 2 >= 0", "2 - d0 >= 0", "d0 mod 2 == 0", "d0 - 1 == 0"))
        return f"affine.if affine_set<(d0) : ({constraint})>({subject.name})"
    predicate = draft.random.choice(("sge", "ult", "ne"))
    return "scf.if " + draft.define(f"arith.cmpi {predicate}, {subject.name}, {draft.index(2)} : index")


def _either(draft: Draft, value: str) -> str:
    condition, result = branch_on(draft, value), draft.fresh()
    ending = f"{condition.split('.')[0]}.yield {{}} : {draft.element}"
    with draft.region(f"{result} = {condition} -> {draft.element}", footer="") as lines:
        lines.append(ending.format(combine(draft, value, operand_from(draft, recent(draft), SCALAR))))
    with draft.region("} else") as lines:
        lines.append(ending.format(value))
    return result


def expression(draft: Draft, source: Memref, lanes: Lanes = SCALAR) -> str:
    element = draft.element
    value = operand_from(draft, source, lanes)
    for _ in range(draft.random.randint(1, 1 + min(2, draft.size // 2))):
        other = draft.random.choice((None, source, recent(draft)))
        value = combine(draft, value, operand_from(draft, other, lanes), lanes)
    if lanes.width > 1:
        return value
    if element != "i32" and draft.unusual(0.1):
        value = draft.define(f"math.{draft.random.choice(('exp', 'absf', 'tanh'))} {value} : {element}")
    if draft.loops and draft.unusual(0.08):
        number = draft.define(f"arith.index_cast {draft.random.choice(draft.loops).name} : index to i32")
        if element != "i32":
            number = draft.define(f"arith.sitofp {number} : i32 to {element}")
        value = combine(draft, value, number)
    if draft.unusual(0.03):
        symbol = f"@square{len(draft.preamble)}"
        body = f"%y = arith.mul{element[0]} %x, %x : {element}\n  return %y : {element}"
        draft.preamble.append(f"func.func private {symbol}(%x: {element}) -> {element} {{\n  {body}\n}}")
        value = draft.define(f"func.call {symbol}({value}) : ({element}) -> {element}")
    return _either(draft, value) if draft.unusual(0.08) else value
