"""Whether an edit leaves valid MLIR: definitions dominate their uses, and affine operands are valid."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from eggfuse.emit.code import Misprint
from eggfuse.emit.document import Document, escapes, lies_within
from eggfuse.emit.names import stem
from eggfuse.emit.readback.roles import Roles
from eggfuse.frontend.ir import Block, Op, Value, home
from eggfuse.frontend.parser import Fragment
from eggfuse.ruleset.ops import OpTable


def _is_written_before(value: Value, op: Op) -> bool:
    owner = value.owner
    if isinstance(owner, Op):
        return owner.end <= op.start
    return not owner.ops or owner.ops[0].start <= op.start


def _is_needed_in(value: Value, block: Block) -> bool:
    """Whether the input uses it there, or something computed from it. Then it dominates that block."""
    pending, seen = [value], {value}
    while pending:
        for user in pending.pop().users:
            if lies_within(user, block.ops):
                return True
            pending += [result for result in user.results if result not in seen]
            seen.update(user.results)
    return False


def _dominates(value: Value, op: Op) -> bool:
    """`value` belongs to a region around `op`."""
    block, around = home(value), op.parent
    while around.parent is not block.parent:
        assert around.parent is not None
        around = around.parent.parent
    if block is around:
        return _is_written_before(value, op)
    is_entry = block.parent is not None and any(block in region[:1] for region in block.parent.regions)
    return is_entry or _is_needed_in(value, around)


def resolve(fragment: Fragment, span: Sequence[Op], document: Document) -> dict[Value, Value]:
    """The input's value for each that the text uses and does not define. The text replaces `span`."""
    found = {}
    for free in fragment.free:
        value = document.value_named(free.name, span[0].parent)
        if value is None or document.has_dropped(value) or not _dominates(value, span[0]):
            raise Misprint(f"{free.name} is used where it is not defined")
        found[free] = value
    return found


def _definitions(block: Block, visible: set[str], table: OpTable) -> Iterator[Value]:
    """Those in a block and in the blocks that see its values. None may hide one of `visible`."""
    own: list[str] = []

    def define(values: Sequence[Value]) -> Sequence[Value]:
        for value in values:
            name = value.name.removesuffix("#0")
            if name in visible:
                raise Misprint(f"{name} is defined twice")
            visible.add(name)
            own.append(name)
        return values

    yield from define(block.arguments)
    for op in block.ops:
        if op.regions and "sequential" in table[op.name].flags:
            for inner in op.blocks():
                yield from _definitions(inner, visible, table)
        yield from define(op.results)
    visible.difference_update(own)


def _check_names(body: Block, span: Sequence[Op], document: Document, table: OpTable) -> None:
    """A name that the text defines must not take over, or clash with, one of the code around it."""
    first, replaced = span[0], {value for op in span for value in op.results}
    outermost = {stem(value.name) for op in body.ops for value in op.results}
    if taken := (outermost - {stem(v.name) for v in replaced}) & document.function_names(first.parent):
        raise Misprint(f"{min(taken)} is defined twice")
    for name, nested in {(v.name, home(v) is not body) for v in _definitions(body, set(), table)}:
        other = document.value_named(name, first.parent)
        if other is None or document.has_dropped(other):
            continue
        if other not in replaced and _is_written_before(other, first):
            raise Misprint(f"{name} is defined twice")
        if nested and other.users and other.users[0].start < first.start:
            raise Misprint(f"a nested value takes the name {name}, which an earlier block uses")


def _successors(body: Block, span: Sequence[Op]) -> dict[Value, Value]:
    """For each result of `span` that other code uses, the value of the text that takes its place."""
    defined = {value.name.removesuffix("#0"): value for op in body.ops for value in op.results}
    found = {}
    for old in (value for op in span for value in op.results if escapes(value, span)):
        new = defined.get(old.name.removesuffix("#0"))
        if new is None or (new.type and old.type and new.type.kind != old.type.kind):
            raise Misprint(f"{old.name} is no longer defined for the code that uses it")
        found[old] = new
    return found


def _check_users(value: Value, span: Sequence[Op], before: Roles, after: Roles) -> None:
    """Code that keeps its text can still become invalid, if it needs a value to be a symbol."""
    pending, seen = [value], {value}
    while pending:
        current = pending.pop()
        if before.of(current) != after.of(current):
            for user in (user for user in current.users if not lies_within(user, span)):
                after.check(user)
                pending += [result for result in user.results if result not in seen]
                seen.update(user.results)


def check_validity(
    fragment: Fragment, outside: Mapping[Value, Value], span: Sequence[Op], document: Document, table: OpTable
) -> None:
    """Raises `Misprint`. Within the nested regions of the text, the parser has checked dominance."""
    body = fragment.body
    if early := [op.name for op in body.ops[:-1] if "terminates" in table[op.name].flags]:
        raise Misprint(f"{early[0]} is not the last op of its block")
    for op in body.ops:
        for value in op.results:
            if value.users and value.users[0].start < op.end:
                raise Misprint(f"{value.name} is used before it is defined")
    _check_names(body, span, document, table)
    successors = _successors(body, span)
    before, after = Roles(table, {}), Roles(table, {**outside, **successors})
    after.trust(outside.values())
    for op in (inner for top in body.ops for inner in top.walk()):
        after.check(op)
    for value in successors:
        _check_users(value, span, before, after)
