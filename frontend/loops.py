"""The forms of loops, of `affine.if` and of `affine.apply`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import Any

from eggfuse.frontend import lexer
from eggfuse.frontend.affine import Map, Pattern, parse_set, subscript_pattern
from eggfuse.frontend.errors import Malformed, Unsupported
from eggfuse.frontend.ir import ConditionForm, Dim, LoopForm, Op, Range, Type, Value, integer_of
from eggfuse.frontend.reading import Binding, Mixed, Reading, Syntax, mixed, places
from eggfuse.frontend.types import INDEX

# In the order of arith's AtomicRMWKind, as the generic form of MLIR 22 numbers it.
REDUCTIONS = ["addf", "addi", "andi", "assign", "maximumf", "maxnumf", "maxs", "maxu"]
REDUCTIONS += ["minimumf", "minnumf", "mins", "minu", "mulf", "muli", "ori", "xori"]


def _loop(
    reading: Reading,
    lower: Sequence[Pattern],
    upper: Sequence[Pattern],
    steps: Sequence[Mixed],
    inits: Sequence[int] = (),
    reductions: Sequence[str] = (),
    unsigned: bool = False,
    index: Type = INDEX,
) -> Callable[[Op], LoopForm]:
    """Expects `reading.results` to be known."""
    name, results, count = reading.name, reading.results or [], len(steps)
    if not len(lower) == len(upper) == count:
        raise Malformed(
            f"{len(lower)} lower bounds, {len(upper)} upper bounds and {count} steps do not pair up"
        )
    if len(results) != len(inits) + len(reductions):
        raise Malformed(f"expected {len(inits) + len(reductions)} result types, found {len(results)}")
    if not all(bound.results for bound in (*lower, *upper)):
        raise Malformed("expected a bound with at least one result")
    if any(isinstance(step, int) and step <= 0 for step in steps):
        raise Unsupported  # MLIR does not verify these
    for bound in (*lower, *upper):
        reading.state(bound.places, index)
    reading.state([step.position for step in steps if isinstance(step, Dim)], index)
    reading.operands.update(zip(inits, results, strict=False))
    reading.arguments = [index] * count + ([] if name.endswith("parallel") else results)
    expected, kinds = len(reading.arguments), tuple(reductions)
    dimensions = list(zip(lower, upper, steps, strict=True))

    def bind(op: Op) -> LoopForm:
        if len(op.regions) != 1 or len(op.regions[0]) != 1:
            raise Malformed("expected a body of one block")
        operands, arguments = op.operands, op.regions[0][0].arguments
        if len(arguments) != expected:
            raise Malformed(f"expected {expected} loop variables, found {len(arguments)}")
        ranges = [
            Range(i, a.bind(operands), b.bind(operands), s if isinstance(s, int) else operands[s.position])
            for i, (a, b, s) in zip(arguments, dimensions, strict=False)
        ]
        if name == "scf.parallel" and any(_is_not_positive(each.step) for each in ranges):
            raise Malformed("expected a positive step")
        initial = tuple([operands[place] for place in inits])
        return LoopForm(tuple(ranges), initial, tuple(arguments[count:]), kinds, unsigned)

    return bind


def _is_not_positive(step: int | Value) -> bool:
    number = integer_of(step) if isinstance(step, Value) else None
    return number is not None and number <= 0


def _bounds(entries: Sequence[Mixed]) -> list[Pattern]:
    return [Pattern((e,)) if isinstance(e, int) else Pattern((Dim(0),), (e.position,)) for e in entries]


def _operands(group: Sequence[int]) -> list[Mixed]:
    return [Dim(place) for place in group]


def _finish(reading: Reading, assigned: Sequence[Any], body: Sequence[Any]) -> list[int]:
    """Reads the results and attributes of a pretty loop, and gives the places of its initial values."""
    assignments, types = assigned or ([], [])
    reading.results = reading.types(types)
    reading.add_attributes(body[1])
    return [value.position for _, value in assignments]


def _applied(map: Map, dimensions: Sequence[Dim], symbols: Sequence[Dim] | None) -> Pattern:
    return map.applied(places([*dimensions, *(symbols or ())]))


def _affine_bound(reading: Reading, bound: Any) -> Pattern:
    if isinstance(bound, Dim):
        return Pattern((Dim(0),), (bound.position,), symbols=1)
    if isinstance(bound, list):
        return _applied(reading.map(bound[0]), *bound[1:])
    return Pattern((bound if isinstance(bound, int) else reading.integer(bound),))


def _affine_for(reading: Reading) -> Binding:
    _, lower, upper, step, assigned, body = reading.parse("affine_for")
    inits = _finish(reading, assigned, body)
    steps = [reading.integer(str(step[0])) if step else 1]
    if steps[0] < 0:
        raise Malformed("expected a positive step", token=reading.tokens.index("step") + 1)
    return _loop(reading, [_affine_bound(reading, lower)], [_affine_bound(reading, upper)], steps, inits)


def _generic_affine_for(reading: Reading) -> Binding:
    lower_places, upper_places, inits = reading.groups(3)
    lower = reading.map(reading.take("lowerBoundMap")).applied(lower_places)
    upper = reading.map(reading.take("upperBoundMap")).applied(upper_places)
    return _loop(reading, [lower], [upper], [reading.integer(reading.take("step"))], inits)


def _affine_parallel(reading: Reading) -> Binding:
    indices, lower, upper, steps, reductions, types, body = reading.parse("affine_parallel")
    _finish(reading, ([], types), body)
    if not all(isinstance(step, int) for step in steps):
        raise Malformed("expected constant steps")
    return _loop(
        reading,
        [subscript_pattern(group) for group in lower],
        [subscript_pattern(group) for group in upper],
        steps or [1] * len(indices),
        reductions=[lexer.unquote(str(kind)) for kind in reductions],
    )


def _generic_affine_parallel(reading: Reading) -> Binding:
    sides, first = [], 0
    for side in ("lower", "upper"):
        map, sizes = (
            reading.map(reading.take(f"{side}BoundsMap")),
            reading.take_integers(f"{side}BoundsGroups"),
        )
        if sum(sizes) != len(map.results):
            raise Malformed(f"the groups of {side} bounds do not cover their map")
        bounds = map.subscripts(first)
        sides.append([subscript_pattern(bounds[a:b]) for a, b in pairwise([0, *accumulate(sizes)])])
        first += map.inputs
    if first != len(reading.operands):
        raise Malformed(f"the bounds take {first} operands, but are given {len(reading.operands)}")
    kinds = reading.take_integers("reductions")
    if not all(0 <= kind < len(REDUCTIONS) for kind in kinds):
        raise Unsupported
    reductions = [REDUCTIONS[kind] for kind in kinds]
    bind = _loop(reading, sides[0], sides[1], reading.take_integers("steps"), reductions=reductions)
    return lambda op: bind(op)._replace(numbered=bool(kinds))


def _scf_for(reading: Reading) -> Binding:
    unsigned, _, lower, upper, step, assigned, index, body = reading.parse("scf_for")
    inits = _finish(reading, assigned, body)
    is_unsigned = reading.attributes.pop("unsignedCmp", None) is not None or bool(unsigned)
    type = reading.type(index[0]) if index else INDEX
    return _loop(reading, _bounds([lower]), _bounds([upper]), [step], inits, (), is_unsigned, type)


def _generic_scf_for(reading: Reading) -> Binding:
    if len(reading.operands) < 3:
        raise Malformed("expected a lower bound, an upper bound and a step")
    unsigned = reading.attributes.pop("unsignedCmp", None) is not None
    lower, upper = _bounds([Dim(0)]), _bounds([Dim(1)])
    inits = range(3, len(reading.operands))
    return _loop(reading, lower, upper, [Dim(2)], inits, (), unsigned, reading.operands[0])


def _scf_parallel(reading: Reading) -> Binding:
    _, box, inits, types, body = reading.parse("scf_parallel")
    _finish(reading, ([], types), body)
    return _box(reading, [_operands(places(entries)) for entries in box], places(inits))


def _generic_scf_parallel(reading: Reading) -> Binding:
    *box, inits = reading.groups(4)
    return _box(reading, [_operands(group) for group in box], inits)


def _box(reading: Reading, box: Sequence[Sequence[Mixed]], inits: Sequence[int]) -> Binding:
    lower, upper, steps = box
    return _loop(reading, _bounds(lower), _bounds(upper), steps, inits)


def _scf_forall(reading: Reading) -> Binding:
    _, space, assigned, body = reading.parse("scf_forall")
    is_box = bool(space) and isinstance(space[0], list)
    box = space if is_box else [[0] * len(space), space, [1] * len(space)]
    return _box(reading, [mixed(entries) for entries in box], _finish(reading, assigned, body))


def _generic_scf_forall(reading: Reading) -> Binding:
    *dynamic, inits = reading.groups(4)
    keys = ("staticLowerBound", "staticUpperBound", "staticStep")
    return _box(reading, [reading.take_mixed(*pair) for pair in zip(keys, dynamic, strict=True)], inits)


def _condition(reading: Reading, set: Map, constraints: Pattern) -> Binding:
    reading.state(constraints.places, INDEX)
    return lambda op: ConditionForm(constraints.bind(op.operands), set.equalities)


def _affine_if(reading: Reading) -> Binding:
    (name, *operands), types, _, _, attributes = reading.parse("affine_if")
    reading.results = reading.types(types)
    reading.add_attributes(attributes)
    set = parse_set(reading.aliases[str(name)])
    return _condition(reading, set, _applied(set, *operands))


def _generic_affine_if(reading: Reading) -> Binding:
    set = parse_set(reading.take("condition"))
    return _condition(reading, set, set.applied(list(reading.operands)))


def _application(reading: Reading, pattern: Pattern) -> Binding:
    if not pattern.results or (reading.name == "affine.apply" and len(pattern.results) > 1):
        raise Malformed("the map has the wrong number of results")
    reading.results = [INDEX]
    reading.state(pattern.places, INDEX)
    return lambda op: pattern.bind(op.operands)


def _affine_apply(reading: Reading) -> Binding:
    (name, *operands), attributes = reading.parse("affine_apply")
    reading.add_attributes(attributes)
    return _application(reading, _applied(reading.map(name), *operands))


def _generic_affine_apply(reading: Reading) -> Binding:
    return _application(reading, reading.map(reading.take("map")).applied(list(reading.operands)))


SYNTAX = {
    "affine.for": Syntax(_affine_for, _generic_affine_for, strict=True),
    "affine.parallel": Syntax(_affine_parallel, _generic_affine_parallel, strict=True),
    "scf.for": Syntax(_scf_for, _generic_scf_for, strict=True),
    "scf.parallel": Syntax(_scf_parallel, _generic_scf_parallel, strict=True),
    "scf.forall": Syntax(_scf_forall, _generic_scf_forall, strict=True),
    "affine.if": Syntax(_affine_if, _generic_affine_if, strict=True),
    "affine.apply": Syntax(_affine_apply, _generic_affine_apply, strict=True),
    "affine.min": Syntax(_affine_apply, _generic_affine_apply),
    "affine.max": Syntax(_affine_apply, _generic_affine_apply),
}
