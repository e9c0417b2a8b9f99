"""The loops of a saved schedule as a tree. Whether that tree is right is for the checker to say."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

from eggfuse.analysis.dependences import Dependence
from eggfuse.frontend.ir import Op
from eggfuse.model.affine import Affine, counters_of, variable
from eggfuse.model.plan import Variant
from eggfuse.model.schedule import Band, Loop, Node, as_written, statements_in, statements_of
from eggfuse.model.statement import Statement
from eggfuse.ruleset.arguments import string_of
from eggfuse.ruleset.schedules import FLAGS, is_node
from eggfuse.ruleset.sexpr import Atom, Expression, Form
from eggfuse.ruleset.typecheck import suggestion
from eggfuse.saved.names import index_names, leaf_names, parameter_names
from eggfuse.search.bodies import LONGEST_TIME
from eggfuse.search.graph import in_order

_Named = TypeVar("_Named")


class Mismatch(Exception):
    """A part of a saved schedule does not fit the program."""

    def __init__(self, at: Expression, message: str, op: Op | None = None) -> None:
        super().__init__(message)
        self.at, self.op = at, op


def named(name: Expression, names: Mapping[_Named, str], what: str) -> _Named:
    found = next((thing for thing, own in names.items() if own == string_of(name)), None)
    if found is None:
        raise Mismatch(name, f"there is no {what} {name}{suggestion(string_of(name), names.values())}")
    return found


class _Order(NamedTuple):
    source: Statement
    sink: Statement


def arranged(listed: Sequence[Node], rest: Sequence[Node], edges: Sequence[Dependence]) -> list[Node] | None:
    """`listed` in their order, and the `rest` as near to their places in the input as dependences allow."""
    last = {statement: k for k, node in enumerate(listed) for statement in statements_of(node)}
    runs: list[tuple[Node, ...]] = []  # nodes that share a statement stay together
    end = -1
    for k, node in enumerate(listed):
        runs += [(*runs.pop(), node) if k <= end else (node,)]
        end = max(end, *map(last.__getitem__, statements_of(node)))
    firsts = [next(iter(statements_of(run[0]))) for run in runs]
    order: list[Any] = [edge for edge in edges if edge.source not in last or edge.sink not in last]
    order += [_Order(*pair) for pair in pairwise(firsts)]
    runs += [(node,) for node in rest]
    found = in_order(runs, lambda run: (s for node in run for s in statements_of(node)), order)
    return None if found is None else [node for run in found for node in run]


class Tree:
    def __init__(self, variant: Variant, rule: str) -> None:
        self._program, self._rules = variant.program, (rule,)
        self._names, self._parameters = leaf_names(variant), parameter_names(variant.program)
        self._statements = {name: statement for statement, name in self._names.items()}

    def whole(self, schedule: Form, items: Sequence[Expression], edges: Sequence[Dependence]) -> list[Node]:
        """A nest that the items do not mention stays as it is written."""
        listed = list(self._nodes(items))
        placed = {statement for node in listed for statement in statements_of(node)}
        tops = {statement.top for statement in placed if statement.axes}
        rest = [statement for statement in self._program.statements if statement not in placed]
        if left := [self._names[s] for s in rest if s.axes and s.top in tops]:
            raise Mismatch(schedule, f'it has no place for the statement "{left[0]}"')
        nodes = arranged(listed, as_written(rest), edges)
        if nodes is None:
            raise Mismatch(schedule, "code that it does not mention has to run in the midst of its loops")
        return nodes

    def _nodes(self, items: Sequence[Expression]) -> Iterator[Node]:
        for item in filter(is_node, items):
            assert isinstance(item, Form)
            yield from self._code(item) if item.head == "Code" else [self._loop(item)]

    def _code(self, code: Form) -> list[Statement]:
        known = self._statements
        return [
            known.get(string_of(name)) or named(name, self._names, "statement") for name in code.arguments
        ]

    def _loop(self, form: Form) -> Loop:
        kind, times, *inside = form.arguments
        body = tuple(self._nodes(inside))
        shares = times.arguments if isinstance(times, Form) and times.head == "Join" else [times]
        own: dict[Statement | None, Expression] = {}  # None stands for all other statements
        for share in shares:
            match share:
                case Form(items=(Atom(text="Among"), Form() as code, band)):
                    own |= dict.fromkeys(self._code(code), band)
                case _:
                    own[None] = share
        bands = {}
        for statement in statements_in(body):
            if (given := own.get(statement) or own.get(None)) is None:
                raise Mismatch(times, f'this gives no time to the statement "{self._names[statement]}"')
            bands[statement] = self._band(given, statement)
        flags: dict[str, Any] = {FLAGS[item.text]: True for item in inside if isinstance(item, Atom)}
        flags |= {credited: self._rules for credited in ("forwarded", "promoted") if credited in flags}
        pairs = (item.arguments for item in inside if isinstance(item, Form) and item.head == "Annotate")
        annotations = tuple(sorted({string_of(key): string_of(value) for key, value in pairs}.items()))
        return Loop(string_of(kind), bands, body, self._rules, annotations=annotations, marked=True, **flags)

    def _band(self, band: Expression, statement: Statement) -> Band:
        time, *conditions = band.arguments if isinstance(band, Form) and band.head == "Where" else [band]
        where = []
        for condition in conditions:
            assert isinstance(condition, Form)
            excess = self._time(condition.arguments[0], statement) - int(str(condition.arguments[1]))
            where.append(excess if condition.head == ">=" else -excess - 1)
        if not counters_of([value := self._time(time, statement)]):
            raise Mismatch(time, "no index moves this loop")
        return Band(value, tuple(where))

    def _time(self, time: Expression, statement: Statement) -> Affine:
        if isinstance(time, Atom):
            what = f'loop around "{self._names[statement]}" with the index'
            return variable(named(time, index_names(statement), what))
        if time.head == "Value":
            return variable(named(time.arguments[0], self._parameters, "value"))
        left, right = self._time(time.arguments[0], statement), time.arguments[1]
        if time.head == "Sum":
            return left + self._time(right, statement)
        if len(str(left)) > LONGEST_TIME:
            raise Mismatch(time, "this divides an index too often")
        operators = {
            "Shift": left.__add__,
            "Scale": left.__mul__,
            "Div": left.__floordiv__,
            "Mod": left.__mod__,
        }
        return operators[time.head](int(str(right)))
