"""The saved schedule of a region as nested tuples, which are easy to take apart and put together again."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from eggfuse.frontend.source import Source
from eggfuse.ruleset import sexpr

Tree: TypeAlias = "str | tuple[Tree, ...]"
Items: TypeAlias = tuple[Tree, ...]  # of one `require`, from its `(Region ...)` on

OUTERMOST = (":forward", ":promote")  # flags that only an outermost loop has


def _tree(expression: sexpr.Expression) -> Tree:
    return tuple(map(_tree, expression.items)) if isinstance(expression, sexpr.Form) else expression.text


def items_of(saved: str) -> Items:
    (form,) = sexpr.read(Source("<schedule>", saved))
    return tuple(map(_tree, form.arguments))


def spelled(tree: Tree) -> str:
    return tree if isinstance(tree, str) else f"({' '.join(map(spelled, tree))})"


def parts(tree: Tree) -> Iterator[tuple[Tree, ...]]:
    if isinstance(tree, tuple):
        yield tree
        for part in tree:
            yield from parts(part)


def rewritten(tree: Tree, rewrite: Callable[[tuple[Tree, ...]], Tree | None]) -> Tree:
    """With what `rewrite` makes of each part, outermost first. Where it gives None, it goes on inside."""
    if isinstance(tree, str):
        return tree
    return rewrite(tree) or tuple(rewritten(part, rewrite) for part in tree)


class For(NamedTuple):
    kind: Tree
    times: Tree
    flags: tuple[Tree, ...]  # with its annotations
    body: tuple[Tree, ...]  # loops and code

    @staticmethod
    def of(tree: Tree) -> For | None:
        if isinstance(tree, str) or tree[0] != "For":
            return None
        _, kind, times, *inside = tree
        body = tuple(item for item in inside if item[0] in ("For", "Code"))
        return For(kind, times, tuple(item for item in inside if item not in body), body)

    @property
    def tree(self) -> Tree:
        return ("For", self.kind, self.times, *self.flags, *self.body)

    @property
    def shares(self) -> Sequence[Tree]:
        """The time of most of its statements, and an `Among` for each other time."""
        return self.times[1:] if self.times[0] == "Join" else (self.times,)

    @property
    def is_plain(self) -> bool:
        """Whether it is printed as one sequential loop."""
        return spelled(self.kind).endswith('.for"') and set(self.flags) <= {":separate", *OUTERMOST}

    @property
    def only_child(self) -> For | None:
        return For.of(self.body[0]) if len(self.body) == 1 else None

    def retimed(self, change: Callable[[Tree], Tree]) -> For:
        def changed(tree: Tree) -> Tree:
            match tree:
                case ("Join", *shares):
                    return ("Join", *map(changed, shares))
                case ("Among", code, time):
                    return ("Among", code, changed(time))
                case ("Where", time, *conditions):
                    return ("Where", change(time), *conditions)
            return change(tree)

        return self._replace(times=changed(self.times))


def statements(trees: Sequence[Tree]) -> list[Tree]:
    """The names of those that run in these loops."""
    names: list[Tree] = []
    for tree in trees:
        if loop := For.of(tree):
            names += statements(loop.body)
        elif tree[0] == "Code":
            names += tree[1:]
    return list(dict.fromkeys(names))


def nests(items: Items) -> list[int]:
    """The positions of its outermost loops."""
    return [k for k, item in enumerate(items) if item[0] == "For"]
