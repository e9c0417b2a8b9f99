"""Builds the ops, regions and blocks of a file from its segments."""

from __future__ import annotations

import re
import shlex
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from eggfuse.frontend import lexer
from eggfuse.frontend.errors import MAX_CHARACTERS, Malformed, Unsupported
from eggfuse.frontend.forms import SYNTAX, read_op
from eggfuse.frontend.grammar import parse_tokens
from eggfuse.frontend.ir import Block, Module, Op, Type, Value
from eggfuse.frontend.lexer import COMMENT, STRING, pattern
from eggfuse.frontend.reading import Aliases, Reading
from eggfuse.frontend.scopes import Scopes
from eggfuse.frontend.segments import Occurrence, Scan, Segment, read_segment
from eggfuse.frontend.source import Source
from eggfuse.frontend.text import find_name
from eggfuse.frontend.types import parse_type

BYTECODE_MAGIC = ("ML\udcefR", "ML\xefR")
SHARED_ARGUMENTS = {"stablehlo.while", "mhlo.while"}  # the header names those of both regions
SPLIT_MARKER = "// -----"

BARE_NAMES = {name: f"func.{name}" for name in ("func", "return", "call", "call_indirect", "constant")}
BARE_NAMES |= {name: f"builtin.{name}" for name in ("module", "unrealized_conversion_cast")}
# Within the ops of any other dialect, ops may be named without it.
QUALIFYING = frozenset("builtin func scf affine gpu linalg memref tensor vector llvm omp".split())  # noqa: SIM905

# The generic form of these writes their last region even when there is none.
OPTIONAL_REGION = {"scf.if": 2, "affine.if": 2, "func.func": 1}

_RESOURCES = pattern(rf'\{{-#(?:[^"#/]++|{STRING}|{COMMENT}|/|#(?!-\}}))*+#-\}}')


def split(source: Source, marker: bool | str = True) -> list[tuple[int, int]]:
    """The spans between markers, `// -----` by default. The rest of a marker's line is in neither."""
    spelling = re.escape(marker) if isinstance(marker, str) else f"{SPLIT_MARKER}(?!-)"
    spans, start = [], 0
    for found in pattern(rf"{spelling}[^\n]*+\n?").finditer(source.text) if marker else ():
        spans.append((start, found.start()))
        start = found.end()
    return [*spans, (start, len(source.text))]


def parse(source: Source, start: int = 0, end: int | None = None) -> Module:
    """Parses a span of the source, or raises `InputError`. All offsets are into the whole text."""
    if len(source.text) > MAX_CHARACTERS:
        limit = f"the file is larger than the limit of {MAX_CHARACTERS >> 20} MB"
        raise Source(source.name, "").error(0, limit)
    if source.text.startswith(BYTECODE_MAGIC):
        command = f"mlir-opt --allow-unregistered-dialect {shlex.quote(source.name)} -o text.mlir"
        raise Source(source.name, "").error(0, f"this is MLIR bytecode; convert it to text with `{command}`")
    parser = _Parser(source, start, len(source.text) if end is None else end)
    try:
        parser.run()
        parser.scopes.finish()
    except Malformed as fault:
        raise source.error(parser.position if fault.offset is None else fault.offset, str(fault)) from None
    return parser.module


class Fragment(NamedTuple):
    body: Block
    free: list[Value]  # used, but not defined


def parse_fragment(text: str, module: Module, place: Block) -> Fragment:
    """Parses ops that are to stand in a block of `module`, which is not changed. Raises `Malformed`."""
    parser = _Parser(Source(module.source.name, text), 0, len(text))
    parser.block.parent, parser.aliases = place.parent, Aliases(module.aliases, text)
    parser.bare_ops = place.parent is not None and place.parent.name.partition(".")[0] not in QUALIFYING
    parser.run()
    free = list(parser.scopes.awaited.values())
    for value in free:
        value.owner = module.body
    return Fragment(parser.module.body, free)


@dataclass(slots=True)
class _OpenOp:
    """An op whose regions are being read."""

    op: Op
    result_names: list[str]
    segments: list[Segment]
    starts: list[int]  # of the segments
    bare_ops: bool  # whether the ops around it may be named without their dialect


class _Parser:
    def __init__(self, source: Source, start: int, end: int) -> None:
        self.text, self.position, self.end = source.text, start, end
        self.block = Block(None)
        self.module = Module(source, self.block, {})
        self.aliases = Aliases(self.module.aliases, self.text)
        self.readings: dict[object, Reading] = {}
        self.scopes = Scopes(self.text)
        self.open: list[_OpenOp] = []
        self.bare_ops = False

    def run(self) -> None:
        text, end = self.text, self.end
        while (start := lexer.skip_gap(text, self.position, end)) < end:
            self.position, mark = start, text[start]
            if mark not in "}^#!{":
                self.position = self._op(start)
            elif self.open and mark in "}^":
                self.position = self._resume(start) if mark == "}" else self._label(start)
            elif not self.open and mark in "#!":
                self.position = self._alias(start)
            elif not self.open and (resources := _RESOURCES.match(text, start, end)):
                self.position = resources.end()
            else:
                raise Malformed(f"expected an operation, found '{mark}'")
        if self.open:
            raise lexer.unclosed(text, self.scopes.starts[-1])

    def _op(self, start: int) -> int:
        seen = read_segment(self.text, start, self.end, None, self.bare_ops)
        segment, names, end, location = seen
        name = segment.name if segment.generic or "." in segment.name else self._qualify(segment.name)
        op = Op(name, self.block, start, end, [], [], [], {}, location)
        self.block.ops.append(op)
        count = len(segment.results)
        if segment.opens:
            self.open.append(_OpenOp(op, names[:count], [segment], [start], self.bare_ops))
            self._enter(op, seen, names[count:])
        else:
            self._mention(op, segment, names[count:])
            reading = self.readings.get(segment) or self._read(op, segment, [segment], [start])
            self._complete(op, reading, segment, names)
        return end

    def _qualify(self, name: str) -> str:
        holder = self.block.parent
        if self.bare_ops and holder and (name not in BARE_NAMES or holder.name.startswith("emitc.")):
            return f"{holder.name.partition('.')[0]}.{name}"
        if name not in BARE_NAMES:
            raise Malformed(f"unknown operation {lexer.shown(name)}: expected a name with its dialect")
        return BARE_NAMES[name]

    def _resume(self, start: int) -> int:
        """Reads on after a region."""
        self.scopes.leave()
        current = self.open[-1]
        op, self.block, self.bare_ops = current.op, current.op.parent, current.bare_ops
        body = op.regions[-1][0]
        if current.segments[0].generic and not (body.ops or body.label):
            op.regions[-1].clear()
        seen = read_segment(self.text, start, self.end, current.segments[-1], self.bare_ops)
        segment, names, op.end, op.location = seen
        current.segments.append(segment)
        current.starts.append(start)
        if segment.opens:
            self._enter(op, seen, names)
            return op.end
        self.open.pop()
        self._mention(op, segment, names)
        if len(op.regions) == OPTIONAL_REGION.get(op.name) and not op.regions[-1]:
            op.regions.pop()
        key = tuple(current.segments)
        reading = self.readings.get(key) or self._read(op, key, current.segments, current.starts)
        self._complete(op, reading, current.segments[0], current.result_names)
        return op.end

    def _mention(self, op: Op, segment: Segment, names: list[str]) -> list[tuple[str, str]]:
        """Resolves the uses in a segment, and gives the names that it defines with their types."""
        if not segment.binders:
            self.scopes.use(names, op)
            return []
        uses, defined = [], {}
        for name, binder in zip(names, segment.binders, strict=True):
            if binder is None:
                uses.append(name)
            elif binder.certain:
                if name in defined:
                    raise Malformed(f"redefinition of {lexer.shown(name)}")
                defined[name] = binder.type
                if op.name not in SYNTAX and op.name != "scf.while" and self.scopes.is_visible(name):
                    uses.append(name)
            elif self.scopes.is_visible(name) or "#" in name:
                uses.append(name)
            else:
                defined.setdefault(name, binder.type)
                self.scopes.doubtful.setdefault(name, []).append(op)
        self.scopes.use(uses, op)
        return list(defined.items())

    def _enter(self, op: Op, seen: Occurrence, names: list[str]) -> None:
        """Begins the region that a segment opens."""
        defined = self._mention(op, seen.segment, names)
        if op.name in SHARED_ARGUMENTS and op.regions and not seen.segment.generic:
            defined = [(value.name, "") for value in op.regions[0][0].arguments]
        self.scopes.enter(seen.end - 1)
        self.block = block = Block(op)
        op.regions.append([block])
        self.bare_ops = op.name.partition(".")[0] not in QUALIFYING
        for name, type in defined:
            self._argument(block, name, type, op.start)

    def _argument(self, block: Block, name: str, type: str, start: int) -> None:
        value = self.scopes.define(name, block, start)
        if type:
            value.type = parse_type(self.aliases[str(type)])
        block.arguments.append(value)

    def _label(self, start: int) -> int:
        text, op = self.text, self.open[-1].op
        _, _, position = lexer.next_token(text, start, self.end)
        if self.block.ops or self.block.label:
            self.block = Block(op)
            op.regions[-1].append(self.block)
        self.block.label = text[start:position]
        position = lexer.skip_gap(text, position, self.end)
        if text.startswith("(", position, self.end):
            scan = Scan(text, position, lexer.skip_group(text, position, self.end), None, False)
            scan.read_tokens()
            parameters = parse_tokens("parameters", tuple(scan.tokens))
            if len(parameters) != len(scan.names):
                raise Malformed("expected a name for each argument of the block")
            for name, (_, type, _) in zip(scan.names, parameters, strict=True):
                self._argument(self.block, name, type, start)
            position = lexer.skip_gap(text, scan.position, self.end)
        if not text.startswith(":", position, self.end):
            raise Malformed("expected ':' after the name of a block", offset=position)
        return position + 1

    def _alias(self, start: int) -> int:
        text = self.text
        _, _, last = lexer.next_token(text, start, self.end)
        equals = lexer.skip_gap(text, last, self.end)
        if not text.startswith("=", equals, self.end):
            raise Malformed("expected '=' after the name of an alias", offset=equals)
        scan = Scan(text, equals + 1, self.end, None, False)
        scan.read_tokens()
        if not scan.tokens or scan.names or scan.last == "{":
            raise Malformed("expected a type or an attribute", offset=equals + 1)
        if text[start:last] in self.module.aliases:
            self.readings.clear()
        self.aliases.clear()
        self.module.aliases[text[start:last]] = lexer.tidy(text[scan.offsets[0] : scan.position])
        return scan.position

    def _read(self, op: Op, key: object, segments: list[Segment], starts: list[int]) -> Reading:
        tokens = tuple(chain.from_iterable(segment.tokens for segment in segments))
        try:
            self.readings[key] = read_op(op.name, segments[0].generic, tokens, self.aliases)
        except Malformed as fault:
            offsets = []
            for previous, start in zip([None, *segments], starts, strict=False):
                scan = Scan(self.text, start, self.end, previous, self.bare_ops)
                scan.run()
                offsets += scan.offsets
            raise _fault_in(
                op, fault, op.start if fault.token is None else [*offsets, op.end][fault.token]
            ) from None
        return self.readings[key]

    def _complete(self, op: Op, reading: Reading, header: Segment, names: list[str]) -> None:
        """Gives an op its results, attributes and form, and its values their types."""
        op.attributes = reading.attributes
        for name, count in zip(names, header.results, strict=False):
            if "#" in name:
                raise Malformed("expected the name of a result", offset=op.start)
            for each in _result_names(name, count):
                op.results.append(self.scopes.define(each, op, op.start))
        if reading.results:
            self._type_results(op, reading, reading.results, header.generic)
        elif op.results and reading.results is not None and (reading.form or header.generic):
            raise Malformed(f"'{op.name}' has no results to name", offset=op.start)
        operands = op.operands
        for place, type in reading.operands.items():
            value = operands[place]
            if value.type is None:
                value.type = type
            elif value.type is not type and reading.form and _conflict(value.type, type):
                raise Malformed(
                    f"{lexer.shown(value.name)} is used as {lexer.shown(type.text)}, "
                    f"but is {lexer.shown(value.type.text)}",
                    offset=find_name(self.text, value.name, op.start),
                )
        if reading.arguments and op.regions and op.regions[0]:
            for value, type in zip(op.regions[0][0].arguments, reading.arguments, strict=False):
                value.type = value.type or type
        if reading.form:
            try:
                op.form = reading.form(op)
            except Unsupported:
                op.form = None
            except Malformed as fault:
                raise _fault_in(op, fault, op.start) from None

    def _type_results(self, op: Op, reading: Reading, types: list[Type], generic: bool) -> None:
        if not op.results:
            # Results need not be named. Nothing uses these, and the text does not define them.
            op.results = [Value(name, op) for name in _result_names(f"%unnamed{op.start}", len(types))]
        if len(op.results) == len(types):
            for value, type in zip(op.results, types, strict=True):
                value.type = type
        elif reading.form or generic:
            message = f"'{op.name}' has {len(types)} results, but {len(op.results)} are named"
            raise Malformed(message, offset=op.start)


def _result_names(name: str, count: int) -> list[str]:
    return [name] if count == 1 else [f"{name}#{k}" for k in range(count)]


def _fault_in(op: Op, fault: Malformed, offset: int) -> Malformed:
    return Malformed(f"malformed {lexer.shown(op.name)}: {fault}", offset=offset)


def _conflict(a: Type, b: Type) -> bool:
    """Whether two types surely differ. Layouts and other dialects' types have too many spellings to tell."""
    if "other" in (a.kind, b.kind):
        return False
    if a.element and b.element:
        return (a.kind, a.shape) != (b.kind, b.shape) or _conflict(a.element, b.element)
    return (a.kind, a.bits) != (b.kind, b.bits)
