"""What the optimizer did to a file, and why it left the rest alone."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from eggfuse.frontend.source import Place, Source
from eggfuse.listing import Piece, coloured, counted, html, located
from eggfuse.ruleset.sexpr import printable

if TYPE_CHECKING:
    from rich.text import Text

REPORT_VERSION = 1
MOST_IN_A_NOTEBOOK = 200


@dataclass(frozen=True)
class Note:
    place: Place
    message: str


@dataclass(frozen=True)
class Remark:
    """A change, a change that was not made, a rule that misbehaved, an account of a rule, or facts."""

    kind: Literal["applied", "missed", "warning", "rule", "facts"]
    place: Place
    message: str
    rules: tuple[str, ...] = ()
    cause: str = ""  # of a miss or a warning, in one word: dependence, aliasing, attribute, cost...
    guard: str = ""  # the premise that failed, as the rule spells it
    remedy: str = ""
    notes: tuple[Note, ...] = ()

    def listing(self, sources: Mapping[str, Source]) -> Iterator[Piece]:
        tags = ", ".join(self.rules) if self.kind == "applied" else self.cause
        yield from located(sources, self.place, self.kind, self.message, tags)
        for note in self.notes:
            yield from located(sources, note.place, "note", note.message)
        if self.guard and self.kind != "rule":
            yield printable(f"      = guard: {self.guard} in rule `{self.rules[0]}`"), "soft"
            yield "\n", ""
        if self.remedy:
            yield from (("      = remedy: ", "note"), (printable(self.remedy) + "\n", ""))
        yield "\n", ""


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
    accounts: list[Remark] = field(default_factory=list)  # one for each of the user's rules
    facts: list[Remark] = field(default_factory=list)  # if they were asked for
    sources: dict[str, Source] = field(default_factory=dict, repr=False, compare=False)  # to quote lines from
    schedule: str = field(default="", repr=False)  # as a rule file, if that was asked for

    @property
    def warnings(self) -> list[Remark]:
        return [remark for remark in self.remarks if remark.kind == "warning"]

    @property
    def notices(self) -> list[Remark]:
        """What is said unasked: the warnings, and that nothing changed for want of `--lower`."""
        return self.warnings + [r for r in self.remarks if r.cause == "level" and not self.rules][:1]

    @property
    def missed(self) -> list[Remark]:
        return [remark for remark in self.remarks if remark.kind == "missed"]

    def then(self, later: Report) -> Report:
        """With the report of the next pass."""
        return Report(
            self.file,
            self.loops_before,
            self.loops_after + later.loops_after - later.loops_before,
            self.cost_before + later.cost_before,
            self.cost_after + later.cost_after,
            self.runtime_checks + later.runtime_checks,
            self.rules + later.rules,
            list(dict.fromkeys(self.remarks + later.remarks)),
            self.accounts + later.accounts,
            self.facts + later.facts,
            self.sources | later.sources,
        )

    def outcome(self) -> str:
        """One line: what changed."""
        parts = ["nothing changed"]
        if self.rules:
            parts = [f"{counted(self.loops_before, 'loop')} -> {self.loops_after}"]
            if 0 < self.cost_after * 1.05 <= self.cost_before:
                parts.append(f"predicted {self.cost_before / self.cost_after:.1f}x faster")
            if self.runtime_checks:
                parts.append(f"runtime checks: {self.runtime_checks}")
        return "; ".join(parts)

    def summary(self) -> str:
        """One line: what changed, and the main reason for what did not."""
        if not (missed := self.missed):
            return self.outcome()
        cause, _ = Counter(remark.cause for remark in missed).most_common(1)[0]
        first = next(remark for remark in missed if remark.cause == cause)
        example = f"as on line {first.place.line}: {printable(first.message)}"
        return f"{self.outcome()}; {len(missed)} missed, {example}"

    def to_json(self) -> dict[str, Any]:
        """docs/explain.md has the schema."""

        def placed(item: Remark | Note) -> dict[str, Any]:
            return {**vars(item), "place": item.place._asdict()}

        fields = {name: value for name, value in vars(self).items() if name not in ("sources", "schedule")}
        remarks = {
            name: [{**placed(r), "rules": list(r.rules), "notes": list(map(placed, r.notes))} for r in own]
            for name, own in (("remarks", self.remarks), ("accounts", self.accounts), ("facts", self.facts))
        }
        costs = {"cost_before": round(self.cost_before, 1), "cost_after": round(self.cost_after, 1)}
        rules = dict(sorted(self.rules.items()))
        return {"version": REPORT_VERSION, **fields, **costs, "rules": rules, **remarks}

    def __str__(self) -> str:
        return "".join(text for text, _ in self._listing())

    def _repr_html_(self) -> str:
        return html(self._listing(MOST_IN_A_NOTEBOOK))

    def coloured(self) -> Text:
        """For a terminal."""
        return coloured(self._listing())

    def _listing(self, most: int | None = None) -> Iterator[Piece]:
        remarks = [*self.facts, *self.remarks, *self.accounts]
        for remark in remarks[:most]:
            yield from remark.listing(self.sources)
        if most is not None and most < len(remarks):
            yield f"... and {len(remarks) - most} more remarks\n\n", "soft"
        yield from ((f"{printable(self.file)}: ", "place"), (self.outcome(), ""))
