"""Edits to the loops of a saved schedule. They promise nothing: replaying one proves it, or refuses it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from eggfuse.tuning.trees import OUTERMOST, For, Tree, parts, rewritten, spelled, statements

# For each kind of loop within a strip, the factors on the strip's length, with how promising each is.
_FACTORS: Mapping[str, Mapping[float, float]] = {
    ":vector": {2: 1, 1 / 2: 0.8, 4: 0.4, 3 / 4: 0.2, 1 / 4: 0.3, 3 / 2: 0.15},
    ":unrolled": {2: 0.7, 1 / 2: 0.8, 2 / 3: 0.8, 4 / 3: 0.7, 5 / 6: 0.4, 3 / 4: 0.4, 3 / 2: 0.4, 1 / 4: 0.3},
    "": {2: 0.6, 1 / 2: 0.6, 4: 0.5, 1 / 4: 0.5},
}
_JAMS = {2: 0.9, 4: 0.5, 3: 0.2}
_BLOCKS = {16: 0.2, 64: 0.25, 256: 0.2}
INTERCHANGE, FUSION, FISSION = 0.6, 0.7, 0.5
EVERYWHERE = ", here and elsewhere"


class Edit(NamedTuple):
    """Other nodes in place of a loop, or of two."""

    change: str
    family: str  # of edits that tend to win or lose together
    promise: float  # how likely it is to pay, from 0 to 1
    nodes: Sequence[Tree]
    touched: Sequence[Tree]  # the statements whose speed it may change


class _Digit(NamedTuple):
    """`(time floordiv low) mod (high / low)`: the part of a time that one loop of a strip-mined one runs."""

    time: Tree
    low: int
    high: int | None

    @staticmethod
    def of(tree: Tree) -> _Digit | None:
        match tree:
            case ("Mod", ("Div", time, str(unit)), str(radix)):
                return _Digit(time, int(unit), int(unit) * int(radix))
            case ("Mod", time, str(radix)):
                return _Digit(time, 1, int(radix))
            case ("Div", time, str(unit)):
                return _Digit(time, int(unit), None)
        return None

    @property
    def tree(self) -> Tree:
        whole = ("Div", self.time, str(self.low)) if self.low > 1 else self.time
        return ("Mod", whole, str(self.high // self.low)) if self.high else whole


def _digits(loop: For) -> list[_Digit]:
    found = (_Digit.of(part) for part in parts(loop.times))
    return [digit for digit in found if digit]


def _loops(nodes: Sequence[Tree]) -> Iterator[For]:
    for loop in filter(None, map(For.of, nodes)):
        yield loop
        yield from _loops(loop.body)


def _resized(node: Tree, times: Sequence[Tree], lengths: Mapping[int, int]) -> list[Tree]:
    """With other `lengths` for the strips of these times. A loop that is left with one iteration goes."""
    if (loop := For.of(node)) is None:
        return [node]

    def moved(tree: Tree) -> Tree | None:
        digit = _Digit.of(tree)
        if not (digit and digit.time in times):
            return None
        high = digit.high and lengths.get(digit.high, digit.high)
        return _Digit(digit.time, lengths.get(digit.low, digit.low), high).tree

    body = tuple(each for child in loop.body for each in _resized(child, times, lengths))
    loop = loop._replace(times=rewritten(loop.times, moved), body=body)
    once = any(digit.low == digit.high for digit in _digits(loop))
    return list(body) if once else [loop.tree]


def _resizes(loop: For) -> Iterator[Edit]:
    """Of the strips that it steps through. Longer strips around one keep their number of iterations."""
    times = [digit.time for digit in _digits(loop)]
    inside = [(each, digit) for each in _loops([loop.tree]) for digit in _digits(each) if digit.time in times]
    strips = defaultdict(list)
    for each, (_, low, high) in inside:
        if high and high <= _digits(loop)[0].low:
            strips[next(flag for flag in _FACTORS if not flag or flag in each.flags), low, high].append(
                each.tree
            )
    for (kind, low, high), within in strips.items():
        what = kind[1:] or f"strips of {spelled(times[0])}"
        for factor, promise in _FACTORS[kind].items():
            count = high // low * factor
            if count == int(count) >= 1 + (kind == ":vector"):
                lengths = {digit.low: round(digit.low * factor) for _, digit in inside if digit.low >= high}
                nodes, change = (
                    _resized(loop.tree, times, lengths),
                    f"{what} by {int(count)}, not {high // low}",
                )
                yield Edit(change, f"{what} {high // low} {factor > 1}", promise, nodes, statements(within))


def _strip_mined(loop: For, length: int) -> tuple[For, For]:
    """The loop over strips, and the one within a strip."""
    outer = loop.retimed(lambda time: ("Div", time, str(length)))
    inner = loop.retimed(lambda time: ("Mod", time, str(length)))
    return outer._replace(flags=tuple(dict.fromkeys((":separate", *loop.flags)))), inner._replace(flags=())


def _jammed(nodes: Sequence[Tree], copies: For) -> tuple[Tree, ...]:
    """With `copies` around each piece of straight-line code."""

    def jammed(node: Tree) -> Tree:
        loop = For.of(node)
        if loop and any({":vector", ":unrolled"}.isdisjoint(inner.flags) for inner in _loops([node])):
            return loop._replace(body=_jammed(loop.body, copies)).tree
        return copies._replace(flags=(":unrolled",), body=(node,)).tree

    return tuple(map(jammed, nodes))


def _around(outer: For, inner: For, body: tuple[Tree, ...], like: For) -> Tree:
    """`outer` takes the flags of an outermost loop from `like`."""

    def flags(loop: For) -> tuple[Tree, ...]:
        return tuple(flag for flag in loop.flags if flag not in OUTERMOST)

    inside = inner._replace(flags=flags(inner), body=body).tree
    return outer._replace(
        flags=flags(outer) + tuple(f for f in like.flags if f in OUTERMOST), body=(inside,)
    ).tree


def _reorderings(loop: For) -> Iterator[Edit]:
    if not loop.is_plain:
        return
    name, touched = spelled(loop.shares[0]), statements(loop.body)
    if not _digits(loop):
        for count, promise in _JAMS.items():
            strips, copies = _strip_mined(loop, count)
            jammed = strips._replace(body=_jammed(loop.body, copies))
            yield Edit(
                f"{name} unrolled and jammed by {count}", f"jam {name}", promise, [jammed.tree], touched
            )
    if (child := loop.only_child) and child.is_plain:
        inner = spelled(child.shares[0])
        if not {d.time for d in _digits(loop)} & {d.time for d in _digits(child)}:
            yield Edit(
                f"{inner} outside {name}",
                "interchange",
                INTERCHANGE,
                [_around(child, loop, child.body, loop)],
                touched,
            )
        for length, promise in _BLOCKS.items():
            strips, within = _strip_mined(child, length)
            blocked = _around(strips, loop, (within.tree,), loop)
            yield Edit(f"blocks of {length} of {inner} outside {name}", "block", promise, [blocked], touched)


def _halves(loop: For) -> Iterator[tuple[Tree, For, For]]:
    """Each way to cut its body in two, with the statement that starts the second half."""
    cuts = [(loop.body[:k], loop.body[k:]) for k in range(1, len(loop.body))]
    if child := loop.only_child:
        cuts = [((first.tree,), (second.tree,)) for _, first, second in _halves(child)]
    elif len(loop.body) == 1:
        names = statements(loop.body)
        middle = len(names) // 2
        cuts = [((("Code", *names[:middle]),), (("Code", *names[middle:]),))] if middle else []
    for early, late in cuts:
        yield statements(late)[0], loop._replace(body=early), loop._replace(body=late)


def _fused(first: For, second: For) -> For:
    """With their only children fused too, as far as those are alike."""
    shares = list(first.shares)
    if second.times != first.times:
        usual, *others = second.shares
        apart = {name for other in others for name in other[1][1:]}
        shares += [
            ("Among", ("Code", *(n for n in statements(second.body) if n not in apart)), usual),
            *others,
        ]
    body, a, b = first.body + second.body, first.only_child, second.only_child
    if a and b and _are_alike(a, b):
        body = (_fused(a, b).tree,)
    return first._replace(times=("Join", *shares), body=body)


def _are_alike(first: For, second: For) -> bool:
    strips = [[digit[1:] for digit in _digits(loop)[:1]] for loop in (first, second)]
    return (first.kind, first.flags) == (second.kind, second.flags) and strips[0] == strips[1]


def _of_one(loop: For, *, may_be_cut: bool) -> Iterator[Edit]:
    yield from _resizes(loop)
    yield from _reorderings(loop)
    for name, first, second in _halves(loop) if may_be_cut else ():
        change = f"{spelled(loop.shares[0])} cut before {name}"
        yield Edit(change, "fission", FISSION, [first.tree, second.tree], statements(loop.body))
    for edit in edits(loop.body, outermost=False):
        yield edit._replace(nodes=[loop._replace(body=tuple(edit.nodes)).tree])


def _together(nodes: Sequence[Tree], own: Mapping[int, Edit]) -> Edit:
    """With the node at each of these positions edited."""
    edited = [each for k, node in enumerate(nodes) for each in (own[k].nodes if k in own else [node])]
    first, *others = own.values()
    change = first.change.removesuffix(EVERYWHERE) + EVERYWHERE if others else first.change
    return first._replace(change=change, nodes=edited, touched=[s for e in own.values() for s in e.touched])


def edits(nodes: Sequence[Tree], *, outermost: bool = True) -> Iterator[Edit]:
    """Of every loop among and inside `nodes`, alone and with all that allow the same. Each has all nodes."""
    loops = list(map(For.of, nodes))
    alike: dict[str, dict[int, Edit]] = defaultdict(dict)
    for k, loop in enumerate(loops):
        # An only child is cut along with the loop around it.
        for edit in _of_one(loop, may_be_cut=outermost or len(nodes) > 1) if loop else ():
            alike[edit.change.removesuffix(EVERYWHERE)][k] = edit
            yield _together(nodes, {k: edit})
    yield from (_together(nodes, own) for own in alike.values() if len(own) > 1)
    for k, (first, second) in enumerate(pairwise(loops)):
        if first and second and _are_alike(first, second):
            both = _fused(first, second)
            change = f"{spelled(first.shares[0])} fused with the loop of {statements(second.body)[0]}"
            yield Edit(
                change, "fusion", FUSION, [*nodes[:k], both.tree, *nodes[k + 2 :]], statements(both.body)
            )
