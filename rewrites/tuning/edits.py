"""Edits to the saved schedule of a region. They promise nothing: replaying one proves it, or refuses it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TypeAlias

from eggfuse.frontend.source import Source
from eggfuse.ruleset import sexpr

Tree: TypeAlias = "str | tuple[Tree, ...]"
Items: TypeAlias = tuple[Tree, ...]  # of one `require`, from its `(Region ...)` on

_STRIPS, _SHRINKING = ("Div", "Mod"), ("Private", "Window")


def _tree(expression: sexpr.Expression) -> Tree:
    return tuple(map(_tree, expression.items)) if isinstance(expression, sexpr.Form) else expression.text


def items_of(saved: str) -> Items:
    (form,) = sexpr.read(Source("<schedule>", saved))
    return tuple(map(_tree, form.arguments))


def spelled(tree: Tree) -> str:
    return tree if isinstance(tree, str) else f"({' '.join(map(spelled, tree))})"


def _parts(tree: Tree) -> Iterator[tuple[Tree, ...]]:
    if isinstance(tree, tuple):
        yield tree
        for part in tree:
            yield from _parts(part)


def _statements(tree: Tree) -> set[Tree]:
    return {name for part in _parts(tree) if part[0] == "Code" for name in part[1:]}


def nests(items: Items) -> list[int]:
    """The positions of its outermost loops."""
    return [k for k, item in enumerate(items) if item[0] == "For"]


def _rewritten(tree: Tree, rewrite: Callable[[tuple[Tree, ...]], Tree | None]) -> Tree:
    if isinstance(tree, str):
        return tree
    return rewrite(tree) or tuple(_rewritten(part, rewrite) for part in tree)


def _sizes(size: int) -> list[int]:
    return [other for other in dict.fromkeys((2 * size, size // 2, size * 3 // 2)) if 2 <= other != size]


def resized(items: Items, position: int) -> Iterator[tuple[str, Items]]:
    """With one strip of the nest at `position` longer or shorter: a tile, a jam or a vector."""
    strips = dict.fromkeys(part[1:] for part in _parts(items[position]) if part[0] in _STRIPS)
    steps = [(k, time, old, new) for time, old in strips for k, new in enumerate(_sizes(int(spelled(old))))]
    for _, time, old, new in sorted(steps, key=lambda step: step[0]):
        renamed = {(kind, time, old): (kind, time, str(new)) for kind in _STRIPS}
        nest = _rewritten(items[position], renamed.get)  # type: ignore[arg-type]
        yield (
            f"{spelled(time)} in strips of {new}, not {old}",
            (*items[:position], nest, *items[position + 1 :]),
        )


def _stretches(ours: Items, theirs: Items) -> Iterator[tuple[slice, slice]]:
    """The shortest runs of nests that hold the same statements in both."""
    unused = nests(theirs)
    starts = nests(ours)
    while starts:
        runs = ((a, b, c) for a in starts for b in unused for c in unused if b <= c)
        for a, b, c in runs:
            if _statements(ours[starts[0] : a + 1]) == _statements(theirs[b : c + 1]):
                yield slice(starts[0], a + 1), slice(b, c + 1)
                starts = [k for k in starts if k > a]
                break
        else:
            del starts[0]


def grafted(ours: Items, theirs: Items) -> Iterator[tuple[int, Items]]:
    """With one run of nests, and the storage of what it writes, as in `theirs`. The number is its place."""
    for here, there in _stretches(ours, theirs):
        if ours[here] != theirs[there]:
            written = _statements(ours[here])
            own, taken = (
                [i for i in both if i[0] in _SHRINKING and i[1] in written] for both in (ours, theirs)
            )
            before = [item for item in ours[1 : here.start] if item not in own]
            yield here.start, (ours[0], *taken, *before, *theirs[there], *ours[here.stop :])
