"""`define`: a name for a term or a premise with holes in it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import count

from eggfuse.ruleset.sexpr import Atom, Expression, Form, mistake
from eggfuse.ruleset.signature import Definition, Signature, Signatures
from eggfuse.ruleset.typecheck import COMPARISONS, CONNECTIVES, Hidden, Scope, is_name

MOST_PARTS = 1000  # of one premise or action, once its definitions are written out


def read_definition(header: Form, body: Expression, signatures: Signatures) -> Signature:
    """The sorts of its parameters follow from where the body uses them."""
    names = tuple(map(str, header.arguments))
    for position, parameter in enumerate(header.arguments):
        if not is_name(parameter) or str(parameter) in ("_", *names[:position]):
            raise mistake(parameter, "each parameter is a name of its own")
    if not isinstance(body, Form):
        raise mistake(body, "expected a term or a premise in parentheses; `let` names a number or a string")
    scope, used = Scope(signatures, names), signatures.get(body.head)
    if body.head in ("=", *COMPARISONS, *CONNECTIVES) or (used and used.kind == "relation"):
        scope.premise(body)
        result = ""
    else:
        result = scope.term(body)
    for parameter in header.arguments:
        if str(parameter) not in scope.variables:
            raise mistake(parameter, f"`{header.items[0]}` does not use `{parameter}`")
    sorts = tuple(scope.variables[name] for name in names)
    expanded(body, signatures)
    return Signature(
        "constructor" if result else "relation", sorts, result, definition=Definition(names, body)
    )


def expanded(expression: Expression, signatures: Signatures, uses: Iterator[int] | None = None) -> Expression:
    """With each definition written out. Its parts take the place of its use, which is what the author sees.

    `uses` numbers them, so that each use in a rule has variables of its own.
    """
    numbers, parts = uses or count(), count()

    def write(part: Expression, given: Mapping[str, Expression], use: Form | None, number: int) -> Expression:
        if isinstance(part, Atom):
            if use is None:
                return part
            if part.text in given:
                return given[part.text]
            spelled = (Hidden, f"{part.text}.{number}") if is_name(part) else (Atom, part.text)
            return spelled[0](use.source, use.offset, spelled[1])
        if next(parts) > MOST_PARTS:
            raise mistake(expression, f"written out, this has more than {MOST_PARTS} parts")
        arguments = [write(argument, given, use, number) for argument in part.arguments]
        if (signature := signatures.get(part.head)) and signature.definition:
            names, body = signature.definition
            return write(body, dict(zip(names, arguments, strict=True)), use or part, next(numbers))
        return (use or part)._replace(items=(*part.items[:1], *arguments))

    result = write(expression, {}, None, 0)
    if _size(result, MOST_PARTS) > MOST_PARTS:
        raise mistake(expression, f"written out, this has more than {MOST_PARTS} parts")
    return result


def _size(expression: Expression, most: int) -> int:
    """Counted only up to just over `most`: a term that uses its parts twice grows exponentially."""
    waiting, size = [expression], 0
    while waiting and size <= most:
        if isinstance(part := waiting.pop(), Form):
            size += 1
            waiting += part.arguments
    return size
