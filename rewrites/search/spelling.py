"""Facts as a premise would spell them."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from eggfuse.ruleset.signature import Signatures
from eggfuse.search.terms import Term


def spelled(term: Term | str | int) -> str:
    if isinstance(term, tuple):
        return "_" if term[0] == "Leaf" else f"({' '.join([term[0], *map(spelled, term[1:])])})"
    return json.dumps(term, ensure_ascii=False)


def rows_of(kind: str, value: Any) -> list[tuple[Any, ...]]:
    """From what a method that answers a fact returns: a truth, a function's value or None, or the rows."""
    if kind == "function":
        return [] if value is None else [(value,)]
    return [()] * value if isinstance(value, bool) else list(value)


def spelled_facts(signatures: Signatures, facts: object, **subject: str) -> Iterator[str]:
    """All that `facts` answers. `subject` has a variable for each term that they are about, and its sort."""
    for name, signature in signatures.items():
        method = name.replace("-", "_")
        if signature.subject == tuple(subject.values()) and hasattr(facts, method):
            for row in rows_of(signature.kind, getattr(facts, method)()):
                about, given = " ".join([name, *subject]), "".join(f" {spelled(part)}" for part in row)
                yield f"(= ({about}){given})" if signature.kind == "function" else f"({about}{given})"
