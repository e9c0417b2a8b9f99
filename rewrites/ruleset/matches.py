"""An upper bound on how often premises match, to take before a step: egglog cannot be interrupted."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Hashable, Sequence

from eggfuse.ruleset.sexpr import Expression, Form
from eggfuse.ruleset.typecheck import ARITHMETIC, COMPARISONS, calls, is_name

Rows = Sequence[Sequence[Hashable]]  # each has a table's arguments, then its value
_GIVEN = "a literal"
_OPERATORS = ("=", *ARITHMETIC, *COMPARISONS)


class Query:
    """Premises as a join: for each table in them, the variable that stands in each of its columns."""

    def __init__(self, premises: Sequence[Expression]) -> None:
        same: dict[str, str] = {}

        def variable(term: Expression) -> str:
            name = f"at {id(term)}" if isinstance(term, Form) else term.text if is_name(term) else _GIVEN
            while name in same:
                name = same[name]
            return name

        for premise in premises:
            if isinstance(premise, Form) and premise.head == "=":
                left, right = sorted(map(variable, premise.arguments), key=lambda name: name == _GIVEN)
                same.update({left: right} if left != right else {})
        tables = [call for premise in premises for call in calls(premise) if call.head not in _OPERATORS]
        self._atoms = [(call.head, [*map(variable, call.arguments), variable(call)]) for call in tables]

    def exceeds(self, limit: int, rows: Callable[[str], Rows]) -> bool:
        """Tables are joined one by one, and each multiplies the matches by its most rows for one key."""
        atoms = [(rows(table), variables) for table, variables in self._atoms]
        if math.prod(max(len(table), 1) for table, _ in atoms) <= limit:
            return False
        known, matches = {_GIVEN}, 1

        def fan_out(atom: tuple[Rows, list[str]]) -> int:
            key = [column for column, name in enumerate(atom[1]) if name in known]
            return max(
                Counter([tuple([row[column] for column in key]) for row in atom[0]]).values(), default=0
            )

        while atoms and 0 < matches <= limit:
            factor, position = min((fan_out(atom), position) for position, atom in enumerate(atoms))
            matches *= factor
            known.update(atoms.pop(position)[1])
        return matches > limit
