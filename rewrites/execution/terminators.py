"""Whether each block ends as MLIR demands. The engines would pass over what follows a terminator."""

from __future__ import annotations

from eggfuse.frontend.ir import Block, FunctionForm, Module, Op

_BRANCHES = ("cf.br", "cf.cond_br", "cf.switch")
# For each op that the engines run, the ops that may end its blocks.
_TERMINATORS = {
    "func.func": ("func.return", *_BRANCHES),
    **dict.fromkeys(("affine.for", "affine.parallel", "affine.if"), ("affine.yield",)),
    **dict.fromkeys(("scf.for", "scf.if", "scf.index_switch"), ("scf.yield",)),
    "scf.execute_region": ("scf.yield", *_BRANCHES),
    "scf.while": ("scf.condition", "scf.yield"),
    "scf.parallel": ("scf.reduce", "scf.yield"),  # the second in older prints
    "scf.reduce": ("scf.reduce.return",),
    "scf.forall": ("scf.forall.in_parallel",),
    "memref.alloca_scope": ("memref.alloca_scope.return",),
}
_ANY = frozenset(name for names in _TERMINATORS.values() for name in names)
_PLAIN_DIALECTS = ("affine.", "arith.", "func.", "index.", "math.", "memref.", "scf.", "vector.")


def _flaw(holder: Op, block: Block) -> tuple[Op, str] | None:
    for op in (op for op in block.ops if op.name in _ANY):
        if op is not block.ops[-1]:
            return op, f"`{op.name}` has to be the last op of its block"
        if op.name not in _TERMINATORS[holder.name]:
            return op, f"`{op.name}` cannot end a block of `{holder.name}`"
        wanted = len(holder.form.results if isinstance(holder.form, FunctionForm) else holder.results)
        if op.name not in _BRANCHES and holder.name not in ("scf.while", "scf.reduce", "scf.forall"):
            given = len(op.operands)
            return None if given == wanted else (op, f"`{op.name}` passes on {given} values, not {wanted}")
        return None
    may_be_one = block.ops and not block.ops[-1].name.startswith(_PLAIN_DIALECTS)
    is_implied = holder.name != "func.func" and (not holder.results or holder.name == "scf.forall")
    return (
        None if may_be_one or is_implied else (holder, f"a block of this `{holder.name}` has no terminator")
    )


def check_terminators(module: Module) -> None:
    """Raises `InputError`."""
    for holder in (op for op in module.walk() if op.name in _TERMINATORS):
        for block in holder.blocks():
            if flaw := _flaw(holder, block):
                raise module.source.error(flaw[0].start, flaw[1])
