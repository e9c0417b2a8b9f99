"""SSA names: the input's where they are free, and new ones that clash with nothing."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from eggfuse.frontend.ir import Op, Value

_NAME = re.compile(r"%[\w$.-]+")


def names_in(text: str) -> list[str]:
    return list(dict.fromkeys(_NAME.findall(text)))


def stem(name: str) -> str:
    """`%x` for `%x#1`."""
    return name.partition("#")[0]


def is_used_ahead(value: Value) -> bool:
    """By a block that stands earlier. Such a use means the next value of that name, however nested."""
    return isinstance(value.owner, Op) and any(user.start < value.owner.start for user in value.users)


class FunctionNames(set[str]):
    """Every name in a function. Names are only ever added."""

    def __init__(self, names: Iterable[str]) -> None:
        super().__init__(names)
        self._taken: Counter[str] = Counter()

    def first_free_suffix(self, base: str) -> int:
        while f"{base}_{self._taken[base] + 1}" in self:
            self._taken[base] += 1
        return self._taken[base] + 1


class Names:
    """A name in the region's own block must be new to the whole function, since later loops may define it."""

    def __init__(
        self, visible: Iterable[set[str]], in_function: FunctionNames, released: Iterable[str]
    ) -> None:
        """`released` are the names of values whose definitions are being rewritten."""
        self.created: set[str] = set()
        self._visible = list(visible)
        self._in_function = in_function
        self._released = set(released)
        self._scopes: list[set[str]] = [set()]
        self._open: set[str] = set()
        self._suffixes: Counter[str] = Counter()

    def is_taken(self, name: str) -> bool:
        return name in self._open or (
            name not in self._released and any(name in names for names in self._visible)
        )

    def seal(self) -> None:
        """From now on the released names are taken: the ops that define them are printed after all."""
        self._released = set()

    def claim(self, hint: str, *, early: bool = False) -> str:
        """An `early` name is for the region's own block, ahead of the ops that are being rewritten."""
        hint = hint.replace("#", "_")
        # A name that starts with a digit has to be all digits.
        base = f"%v{hint[1:]}" if hint[1].isdigit() else hint
        name = hint if hint[1:].isdigit() else base
        outermost = early or len(self._scopes) == 1
        everywhere = early or (outermost and name not in self._released)
        while self.is_taken(name) or (everywhere and (name in self._in_function or name in self.created)):
            self._suffixes[base] = max(self._suffixes[base] + 1, self._in_function.first_free_suffix(base))
            name, everywhere = f"{base}_{self._suffixes[base]}", True
        self._scopes[0 if outermost else -1].add(name)
        self._open.add(name)
        self.created.add(name)
        return name

    @contextmanager
    def scope(self) -> Iterator[None]:
        self._scopes.append(set())
        yield
        self._open -= self._scopes.pop()
