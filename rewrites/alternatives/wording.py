"""The words and loop trees that the terminal, the page and a notebook all show."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, TypeAlias

from eggfuse.alternatives.listing import Alternative, Breakdown, Code, Listing, LoopTree
from eggfuse.listing import counted

MOST_NAMED = 6  # source lines in one list
MOST_SIBLINGS = 10
LINES_PER_LOOP = 3  # on average, before a tree is cut short

Role: TypeAlias = Literal["branch", "loop", "trips", "mark", "code"]
Line: TypeAlias = list[tuple[Role, str]]


def _scaled(amount: float, step: int, units: Sequence[str]) -> str:
    power = next((k for k in range(len(units)) if amount < 999.5 * step**k), len(units) - 1)
    value = amount / step**power
    return f"{value:.3g} {units[power]}" if value < 999.5 else f"{value:.0f} {units[power]}"


def duration(nanoseconds: float) -> str:
    return _scaled(nanoseconds, 1000, ("ns", "\N{MICRO SIGN}s", "ms", "s"))


def size(count: int) -> str:
    return _scaled(count, 1000, ("B", "kB", "MB", "GB"))


def speedup(before: float | None, after: float | None) -> str:
    return f"{before / after:.2f}x" if before and after else "-"


def headline(found: Listing) -> str:
    regions = f", {len(found.regions)} regions" if len(found.regions) > 1 else ""
    return f"{len(found.schedules)} of {counted(found.available, 'schedule')}{regions}"


def source_lines(lines: Sequence[int], most: int = MOST_NAMED) -> str:
    if len(lines) > most:
        return f"{len(lines)} nests, lines {lines[0]}-{lines[-1]}"
    return f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines))}"


def rule_list(rules: Mapping[str, int]) -> str:
    return ", ".join(rule + (f" x{count}" if count > 1 else "") for rule, count in rules.items())


def numbered(numbers: Sequence[int]) -> str:
    return ", ".join(f"#{number}" for number in numbers)


def cost_terms(cost: Breakdown) -> list[tuple[str, float]]:
    levels = [(f"L{k} fills", time) for k, time in enumerate(cost.traffic, 1)]
    return [("compute", cost.compute), *levels, *([("check", cost.checks)] if cost.checks else [])]


def cost_line(alternative: Alternative) -> str:
    terms = " + ".join(f"{name} {duration(time)}" for name, time in cost_terms(alternative.cost))
    if alternative.cost.overlap >= 1:
        terms += f" - overlap {duration(alternative.cost.overlap)}"
    return f"{duration(alternative.cost.total)} = {terms}; temporaries {size(alternative.temporary_bytes)}"


def origin(alternative: Alternative) -> str:
    if alternative.as_written:
        return "the input as written"
    detour = f" (found {alternative.detour})" if alternative.detour else ""
    return rule_list(alternative.rules) + detour


def tree(loops: Sequence[LoopTree], known: Sequence[LoopTree] = (), most: int = MOST_SIBLINGS) -> list[Line]:
    """Of more than `most` loops in a row, those that are not among `known` are shown first."""
    lines = [line for node in _abridged(loops, known, most) for line in _lines(node, "", "", most)]
    limit = most * LINES_PER_LOOP
    return lines if len(lines) <= limit + 1 else [*lines[:limit], [("branch", "... and so on")]]


def _abridged(
    nodes: Sequence[LoopTree | Code], known: Sequence[LoopTree], most: int
) -> list[LoopTree | Code | int]:
    """A number stands for so many that are left out."""
    if len(nodes) <= most + 1:
        return list(nodes)
    seen = set(known)
    shown = sorted(sorted(range(len(nodes)), key=lambda k: nodes[k] in seen)[:most])
    found: list[LoopTree | Code | int] = []
    for previous, k in zip([-1, *shown], [*shown, len(nodes)], strict=True):
        found += [k - previous - 1] if k > previous + 1 else []
        found += nodes[k : k + 1]
    return found


def _lines(node: LoopTree | Code | int, first: str, rest: str, most: int) -> Iterator[Line]:
    """A loop shares its line with its only child."""
    line: Line = [("branch", first)]
    kind = None
    while isinstance(node, LoopTree):
        line += [("branch", " > ")] if kind else []
        line.append(("loop", node.index if node.kind == kind else f"{node.kind} {node.index}"))
        line.append(("trips", f" x{'?' if node.trips is None else node.trips}"))
        line += [("mark", f" {', '.join(node.marks)}")] if node.marks else []
        if len(node.body) > 1:
            yield line
            *others, last = _abridged(node.body, (), most)
            for child in others:
                yield from _lines(child, rest + "├ ", rest + "│ ", most)
            yield from _lines(last, rest + "└ ", rest + "  ", most)
            return
        kind, node = node.kind, node.body[0]
    if isinstance(node, int):
        yield [*line, ("branch", f"... {node} more")]
    else:
        again: Line = [("mark", f" recomputing {source_lines(node.recomputed)}")] if node.recomputed else []
        yield [*line, ("branch", ": " if kind else ""), ("code", source_lines(node.lines)), *again]
