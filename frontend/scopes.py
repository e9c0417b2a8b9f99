"""Which value a name stands for."""

from __future__ import annotations

from eggfuse.frontend import lexer
from eggfuse.frontend.errors import Malformed
from eggfuse.frontend.ir import Block, Op, Value
from eggfuse.frontend.text import find_name

# In the regions of these ops a definition comes before its uses; other regions may be graphs.
_ORDERED = ("func.", "scf.", "affine.", "gpu.func", "gpu.launch", "llvm.func")


def _key(name: str) -> str:
    """One spelling for `%x`, `%x#0` and `%x #00`."""
    stem, _, digits = name.partition("#")
    return f"{stem.rstrip()}#{digits.lstrip('0')}".removesuffix("#")


def _follows_no_use(owner: Op | Block) -> bool:
    """Whether dominance rules out a use that is written before this definition."""
    block = owner.parent if isinstance(owner, Op) else owner
    holder = block.parent
    return holder is not None and holder.name.startswith(_ORDERED) and block is holder.regions[-1][0]


class Scopes:
    """Names are visible in the region that defines them, even before the definition, and in those inside."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.visible: dict[str, Value] = {}
        self.shadowed: list[dict[str, Value | None]] = [{}]  # by the definitions of each open region
        self.starts = [0]  # of each open region
        self.awaited: dict[str, Value] = {}  # used, but not yet defined
        self.doubtful: dict[str, list[Op]] = {}  # taken for definitions in these ops' headers

    def enter(self, start: int) -> None:
        lexer.check_depth(len(self.starts), start)
        self.shadowed.append({})
        self.starts.append(start)

    def leave(self) -> None:
        self.starts.pop()
        visible = self.visible
        for key, value in self.shadowed.pop().items():
            if value is None:
                del visible[key]
            else:
                visible[key] = value

    def is_visible(self, name: str) -> bool:
        return _key(name) in self.visible

    def use(self, names: list[str], op: Op) -> None:
        visible, operands = self.visible, op.operands
        for name in names:
            value = visible.get(name) or visible.get(key := _key(name))
            if value is None:
                value = self.awaited.setdefault(key, Value(name, op))
            value.users.append(op)
            operands.append(value)

    def define(self, name: str, owner: Op | Block, start: int) -> Value:
        """`name` is `%x`, or `%x#k` for one of several results. It is written at or after `start`."""
        key, shadowed = name.removesuffix("#0"), self.shadowed[-1]
        if key not in shadowed:
            shadowed[key] = self.visible.get(key)
        elif len(self.starts) > 1:  # the top level may be several files in one
            raise Malformed(f"redefinition of {lexer.shown(key)}", offset=find_name(self.text, name, start))
        value = self._arrive(key, name, owner) if key in self.awaited else Value(name, owner)
        if key in self.doubtful:
            self._settle(self.doubtful[key], value)
        self.visible[key] = value
        return value

    def _arrive(self, key: str, name: str, owner: Op | Block) -> Value:
        value = self.awaited.pop(key)
        if _follows_no_use(owner) or value.users[0].start < self.starts[-1]:
            raise self._undefined(value)
        value.name, value.owner = name, owner
        return value

    def _settle(self, suspects: list[Op], value: Value) -> None:
        """A name in a header may have been a use after all, of a value that is defined further down."""
        while suspects and suspects[-1].start >= self.starts[-1] and not _follows_no_use(value.owner):
            value.users.append(suspects.pop())
            value.users[-1].operands.append(value)

    def finish(self) -> None:
        if self.awaited:
            raise self._undefined(next(iter(self.awaited.values())))

    def _undefined(self, value: Value) -> Malformed:
        offset = find_name(self.text, value.name, value.users[0].start)
        return Malformed(f"use of undefined value {lexer.shown(value.name)}", offset=offset)
