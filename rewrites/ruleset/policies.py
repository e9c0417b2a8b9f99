"""What happens to a loop's attributes when the loop is transformed."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from eggfuse.model.statement import Attributes

_COMBINING = ("equal", "keep", "min", "max", "concat", "drop", "never")
POLICIES: Mapping[str, tuple[str, ...]] = {
    "fuse": (*_COMBINING, "claim"),
    "merge": _COMBINING,
    **dict.fromkeys(("interchange", "shift", "distribute"), ("keep", "drop", "never")),
    **dict.fromkeys(("tile", "unroll", "recompute"), ("drop", "never")),  # no one loop is left to keep it
}


class Conflict(Exception):
    """The policies do not allow it."""

    def __init__(self, key: str, transformation: str) -> None:
        super().__init__(f"no policy says how to {transformation} loops with these `{key}` attributes")
        self.key, self.transformation = key, transformation


class Policy(NamedTuple):
    action: str
    rule: str


def _combine(action: str, values: Sequence[str | None]) -> str | None:
    present = [value for value in values if value is not None]
    complete = len(present) == len(values)
    if action in ("equal", "claim", "keep") and len(set(present)) == 1 and (complete or action == "keep"):
        return present[0]
    if action in ("min", "max"):
        numbers = {
            value: re.fullmatch(r"(-?\d+(?:\.\d*)?(?:[eE][-+]?\d+)?)( ?: ?\w+)?", value) for value in present
        }
        sizes = {value: float(match[1]) for value, match in numbers.items() if match}
        if len(sizes) == len(numbers):
            return (min if action == "min" else max)(sizes, key=sizes.__getitem__)
    if action == "concat" and complete and all(v.startswith("[") and v.endswith("]") for v in present):
        return f"[{', '.join(filter(None, (value[1:-1].strip() for value in present)))}]"
    return None


class Policies(dict[tuple[str, str], Policy]):
    """By attribute and transformation. The attribute `*` stands for those that have no entry."""

    def of(self, key: str, transformation: str) -> Policy:
        return self.get((key, transformation)) or self.get(("*", transformation)) or Policy("never", "")

    def apply(self, transformation: str, loops: Sequence[Attributes]) -> Attributes:
        """The attributes of the loop that results from these, in their order."""
        result = []
        for key in sorted({key for attributes in loops for key, _ in attributes}):
            action = self.of(key, transformation).action
            if action != "drop":
                value = _combine(action, [dict(attributes).get(key) for attributes in loops])
                if value is None:
                    raise Conflict(key, transformation)
                result.append((key, value))
        return tuple(result)

    def conflict(self, transformation: str, loops: Sequence[Attributes]) -> Conflict | None:
        try:
            self.apply(transformation, loops)
        except Conflict as conflict:
            return conflict
        return None

    def claim_independence(self, loops: Iterable[Attributes]) -> bool:
        return any(self.of(key, "fuse").action == "claim" for attributes in loops for key, _ in attributes)
