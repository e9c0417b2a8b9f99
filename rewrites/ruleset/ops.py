"""The op table: what each op reads, writes, allocates or views, as rule files declare it."""

from __future__ import annotations

from dataclasses import dataclass

FLAGS = frozenset(
    """pure traps aborts synchronizes allocates separates structured calls sequential terminates returns
    launches device function""".split()  # noqa: SIM905
)
OPERAND_ROLES = frozenset({"inspects", "loads", "stores", "reads", "writes", "frees", "views"})


@dataclass(frozen=True, slots=True)
class Behaviour:
    flags: frozenset[str] = frozenset()
    roles: tuple[tuple[str, int], ...] = ()  # such as ("reads", 0)
    known: bool = True
    movable: bool = False  # it has no effect, so it can be repeated or dropped

    @staticmethod
    def of(flags: frozenset[str], roles: tuple[tuple[str, int], ...]) -> Behaviour:
        known = "launches" not in flags and bool(roles or flags - {"device", "synchronizes", "function"})
        effects = flags - {"pure", "traps", "device"} | {role for role, _ in roles} - {"inspects", "views"}
        return Behaviour(flags, roles, known, known and not effects)

    def operand(self, role: str) -> int | None:
        for name, position in self.roles:
            if name == role:
                return position
        return None


UNKNOWN = Behaviour(known=False)


class OpTable(dict[str, Behaviour]):
    """Indexed by op name; gives `UNKNOWN` for an op that nobody described."""

    def __missing__(self, name: str) -> Behaviour:
        self[name] = self.get(name.partition(".")[0] + ".*", UNKNOWN)
        return self[name]
