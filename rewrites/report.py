"""What the optimizer did to a file, and why it left the rest alone."""

from __future__ import annotations

from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from eggfuse.frontend.source import Place

REPORT_VERSION = 1


@dataclass(frozen=True)
class Note:
    place: Place
    message: str


@dataclass(frozen=True)
class Remark:
    """A change, a change that was not made, or a rule that misbehaved."""

    kind: Literal["applied", "missed", "warning"]
    place: Place
    message: str
    rules: tuple[str, ...] = ()
    cause: str = ""  # of a miss or a warning, in one word: dependence, aliasing, attribute, cost...
    guard: str = ""  # the premise that failed, as the rule spells it
    remedy: str = ""
    notes: tuple[Note, ...] = ()


@dataclass
class Report:
    """Costs are predicted nanoseconds. Loops on the fallback side of a runtime check are not counted."""

    file: str
    loops_before: int = 0
    loops_after: int = 0
    cost_before: float = 0
    cost_after: float = 0
    runtime_checks: int = 0
    rules: Counter[str] = field(default_factory=Counter)
    remarks: list[Remark] = field(default_factory=list)

    @property
    def warnings(self) -> list[Remark]:
        return [remark for remark in self.remarks if remark.kind == "warning"]

    def summary(self) -> str:
        """One line: what changed, and the main reason for what did not."""
        parts = ["nothing changed"]
        if self.rules:
            parts = [f"{self.loops_before} loops -> {self.loops_after}"]
            if self.cost_after < self.cost_before and self.cost_after:
                parts.append(f"predicted {self.cost_before / self.cost_after:.1f}x faster")
            if self.runtime_checks:
                parts.append(f"runtime checks: {self.runtime_checks}")
        missed = [remark for remark in self.remarks if remark.kind == "missed"]
        if missed:
            cause, _ = Counter(remark.cause for remark in missed).most_common(1)[0]
            first = next(remark for remark in missed if remark.cause == cause)
            parts.append(f"{len(missed)} left alone, as on line {first.place.line}: {first.message}")
        return "; ".join(parts)

    def to_json(self) -> dict[str, Any]:
        def located(item: Remark | Note) -> dict[str, Any]:
            return {**asdict(item), "place": item.place._asdict()}

        remarks = [{**located(r), "notes": [located(note) for note in r.notes]} for r in self.remarks]
        rules = dict(sorted(self.rules.items()))
        return {"version": REPORT_VERSION, **vars(self), "rules": rules, "remarks": remarks}
