"""Choosing the calls on which two versions of a function are compared."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations, islice
from random import Random

from eggfuse.execution.inputs import Call, Overlap, Scalar, Sizes
from eggfuse.frontend.ir import FunctionForm

SMALL_SIZES = (
    Sizes((6,), (6,)),
    Sizes((7,), (2,)),
    Sizes((9, 7, 8, 5), (3, 4, 5)),
    Sizes((5, 8, 11, 13), (5, 3, 1)),
    Sizes((8, 5), (8, 5)),
    Sizes((5, 7, 7), (1,)),
    Sizes((1,), (1,)),
    Sizes((0,), (0,)),
    Sizes((4,), (0,)),
)
LARGE_SIZES = (Sizes((19,), (19,)), Sizes((67,), (67,)), Sizes((67,), (3,)))  # run only where they are cheap
SHIFTS = (1, -1, 0, 3)
MOST_PAIRS = 200


def distinct_calls(form: FunctionForm, sizes: Sequence[Sizes]) -> list[Call]:
    return list(dict.fromkeys(Call.of(form.parameters, each) for each in sizes))


def overlapping_calls(form: FunctionForm, calls: Sequence[Call]) -> Iterator[Call]:
    """Most telling first: all memrefs of one element type overlap, then one pair at a time.

    The layouts take turns at the given sizes. A pair also meets in just one element, which is where a test
    for overlap is most easily wrong.
    """
    free = [position for position in calls[0].buffers() if not form.noalias[position]]
    groups: dict[object, list[int]] = {}
    for position in free:
        groups.setdefault(calls[0].arguments[position].element, []).append(position)
    for number, shift in enumerate(SHIFTS):
        for group in groups.values():
            if len(group) > 1:
                yield calls[0].overlapped(Overlap(tuple(group), shift))
                yield calls[(number + 1) % len(calls)].overlapped(Overlap(tuple(group), shift))
    pairs = list(islice(combinations(free, 2), MOST_PAIRS))
    Random(0).shuffle(pairs)
    for turn in range(5):
        for number, pair in enumerate(pairs):
            call = calls[(number + turn) % len(calls)]
            first, second = (call.buffers()[position] for position in pair)
            shifts = (1, -1, 0, first.span - 1, 1 - second.span)
            yield call.overlapped(Overlap(pair, shifts[(number + turn) % len(shifts)]))


def describe(form: FunctionForm, call: Call) -> str:
    """Such as `@f(5x9, 5x9, 3), with arguments 0 and 1 overlapping 1 element apart`."""
    arguments = (
        (str(argument.integer) if argument.element.bits else argument.element.name)
        if isinstance(argument, Scalar)
        else "x".join([*map(str, argument.shape), argument.element.name])
        for argument in call.arguments
    )
    text = f"@{form.symbol}({', '.join(arguments)})"
    if call.contended:
        return f"{text} beside other threads"
    if not call.overlap:
        return text
    (*others, last), shift = call.overlap
    apart = f"{shift} element{'s' * (abs(shift) != 1)} apart"
    return f"{text} with arguments {', '.join(map(str, others))} and {last} overlapping {apart}"
