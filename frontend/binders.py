"""Which names in the header of a pretty op define arguments of its region, and which are uses."""

from __future__ import annotations

from typing import NamedTuple

# The headers of these dialects define nothing,
PLAIN = ("arith.", "math.", "complex.", "memref.", "vector.")
# and those of these only by `%i =`, `(%i, %j) =` and `(%i, %j) in`.
EXPLICIT = ("scf.", "affine.")


class Binder(NamedTuple):
    """A name that is, or may be, a definition. One that is not `certain` is a use if it is in scope."""

    certain: bool
    type: str = ""


def find_binders(name: str, tokens: tuple[str, ...]) -> tuple[Binder | None, ...]:
    """For each value among the tokens its binder, or None for a use. Empty if all are uses."""
    if name.startswith(PLAIN):
        return ()
    has_region = tokens[-1:] == ("{",)
    is_function = name == "func" or name.endswith(".func")
    roles: dict[int, Binder | None] = {}
    for index, token in enumerate(tokens):
        if token != "%":
            continue
        if is_function or (has_region and tokens[index + 1] == "="):
            roles[index] = Binder(certain=True)
        elif has_region and tokens[index - 1] != "=" and not name.startswith(EXPLICIT):
            roles[index] = Binder(certain=False)
        else:
            roles[index] = None
    for opener, closer in _parentheses(tokens):
        before, after = tokens[opener - 1] if opener else "", tokens[closer + 1 : closer + 2]
        inside = [index for index in range(opener, closer) if index in roles]
        if before in ("ins", "outs") and name.startswith("linalg."):
            roles.update(dict.fromkeys(inside))
        elif has_region and after in (("=",), ("in",)) and name.startswith(EXPLICIT):
            roles.update(dict.fromkeys(inside, Binder(certain=True)))
        elif all(tokens[index + 1] == ":" for index in inside):
            for index in inside:
                role = roles[index]
                if role or (before.startswith("@") and not name.endswith("call")):
                    roles[index] = Binder(bool(role and role.certain), _single_type(tokens, index + 2))
    return tuple(roles.values()) if any(roles.values()) else ()


def _parentheses(tokens: tuple[str, ...]) -> list[tuple[int, int]]:
    """The outermost pairs."""
    pairs, opened = [], []
    for index, token in enumerate(tokens):
        if token == "(":
            opened.append(index)
        elif token == ")" and opened:
            opener = opened.pop()
            if not opened:
                pairs.append((opener, index))
    return pairs


def _single_type(tokens: tuple[str, ...], index: int) -> str:
    is_single = tokens[index][0] not in "(),[%" and tokens[index + 1][0] in ",){"
    return tokens[index] if is_single else ""
