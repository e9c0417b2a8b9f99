"""The rules, as `eggfuse rules list` shows them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from eggfuse.frontend.source import Source
from eggfuse.options import options_from
from eggfuse.ruleset.loader import load
from eggfuse.ruleset.sexpr import printable

CATALOGUE_VERSION = 1


@dataclass(frozen=True)
class RuleEntry:
    name: str
    file: str
    line: int
    meaning: str  # the comment above it, or else its text
    kind: Literal["rewrite", "condition", "policy"]
    built_in: bool

    def to_json(self) -> dict[str, Any]:
        return {"version": CATALOGUE_VERSION, **asdict(self)}


def list_rules(rules: Sequence[str | Path | Source] = ()) -> list[RuleEntry]:
    """The built-in rules, and those of these files."""
    entries = []
    for rule in load(options_from({"rules": rules}).rules).rules.values():
        file, line, _ = rule.form.source.place(rule.form.offset)
        kind: Literal["rewrite", "condition", "policy"]
        kind = "rewrite" if rule.wish is not None else "condition" if rule.premises else "policy"
        entries.append(RuleEntry(rule.name, file, line, printable(rule.meaning), kind, rule.built_in))
    return entries
