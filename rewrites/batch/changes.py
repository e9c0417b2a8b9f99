"""How two batches over one corpus differ."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from math import isclose
from typing import Literal, get_args

from eggfuse.batch.records import Record

Kind = Literal[
    "now fails", "dearer", "cheaper", "changed", "fixed", "other input", "added", "removed", "same"
]


@dataclass(frozen=True)
class Change:
    file: str
    kind: Kind
    before: Record | None
    after: Record | None


def compare(before: Mapping[str, Record], after: Mapping[str, Record]) -> list[Change]:
    """One entry for each file of either batch, bad news first."""
    pairs = {name: (before.get(name), after.get(name)) for name in sorted({*before, *after})}
    changes = [Change(name, _kind(old, new), old, new) for name, (old, new) in pairs.items()]
    return sorted(changes, key=lambda change: get_args(Kind).index(change.kind))


def _kind(old: Record | None, new: Record | None) -> Kind:
    if old is None:
        return "added"
    if new is None:
        return "removed"
    if old.failed != new.failed:
        return "now fails" if new.failed else "fixed"
    if old.input_sha256 != new.input_sha256:
        return "other input"
    if old.output_sha256 == new.output_sha256:
        return "same"
    if isclose(old.cost_after, new.cost_after):
        return "changed"
    return "cheaper" if new.cost_after < old.cost_after else "dearer"
