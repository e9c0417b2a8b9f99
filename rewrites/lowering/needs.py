"""Which ops stand above the level of loops on memrefs."""

from __future__ import annotations

from eggfuse.frontend.ir import LoopForm, Op

HLO = frozenset({"stablehlo", "chlo", "vhlo"})
_DIALECTS = HLO | {"linalg", "tosa"}


def dialect(op: Op) -> str:
    return op.name.partition(".")[0]


def has_tensors(op: Op) -> bool:
    values = (*op.results, *op.operands, *(value for block in op.blocks() for value in block.arguments))
    return dialect(op) == "tensor" or any(value.type and value.type.kind == "tensor" for value in values)


def needs_lowering(op: Op) -> bool:
    """Whether it is, or hides, a loop that the optimizer can only see after `--lower`."""
    return dialect(op) in _DIALECTS or (isinstance(op.form, LoopForm) and has_tensors(op))
