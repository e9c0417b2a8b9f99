"""Extraction finds what trying every ordered partition finds."""

import itertools

from hypothesis import given, settings
from hypothesis import strategies as st

from eggfuse.execution.compare import verify
from eggfuse.search.extract import cheapest
from support.programs import kernel, loops, optimized
from support.rules import FUSION, only


def ordered_partitions(units):
    if not units:
        yield []
    for size in range(1, len(units) + 1):
        for first in itertools.combinations(units, size):
            yield from ([first, *rest] for rest in ordered_partitions([u for u in units if u not in first]))


def bits(units):
    return sum(1 << unit for unit in units)


@st.composite
def levels(draw):
    """What each unit waits for, and the priced loops for some sets of units."""
    count = draw(st.integers(1, 5))
    before = []
    for unit in range(count):
        direct = [other for other in range(unit) if draw(st.booleans())]
        before.append(
            bits({k for other in direct for k in range(unit) if k == other or before[other] >> k & 1})
        )
    options = {}
    for mask in range(1, 1 << count):
        prices = draw(st.lists(st.integers(1, 20), min_size=mask.bit_count() == 1, max_size=2))
        options[mask] = [(price, (mask, k)) for k, price in enumerate(prices)]
    return options, before


def every_way(options, before):
    ways = {}
    for groups in ordered_partitions(range(len(before))):
        done = itertools.accumulate(map(bits, groups))
        if all(not before[unit] & ~ran for group, ran in zip(groups, done, strict=True) for unit in group):
            for chosen in itertools.product(*(options[bits(group)] for group in groups)):
                ways[frozenset(choice for _, choice in chosen)] = sum(price for price, _ in chosen)
    return ways


@given(levels(), st.integers(1, 12))
def test_the_cheapest_ways_are_those_of_brute_force(level, count):
    ways, found = every_way(*level), cheapest(*level, count)
    assert [cost for cost, _ in found] == sorted(ways.values())[:count]
    assert all(ways[chosen] == cost for cost, chosen in found)
    assert len({chosen for _, chosen in found}) == len(found)


def test_there_is_no_way_if_a_unit_has_no_loop():
    assert cheapest({0b01: [(1, "first")]}, [0, 0b01], 3) == []


@st.composite
def statements(draw):
    """Each fills an array of its own from earlier ones, which it reads in step or mirrored."""
    found = []
    for k in range(1, draw(st.integers(3, 5)) + 1):
        reads = st.tuples(st.integers(0, k - 1), st.sampled_from(["i", "5 - i"]))
        terms = [f"a{array}[{index}]" for array, index in draw(st.lists(reads, min_size=1, max_size=2))]
        found.append(f"a{k}[i] = {' * '.join(terms)} + {k}")
    return found


def in_loops(kind, groups):
    return kernel("\n".join(f"{kind} i in 0..6: {'; '.join(group)}" for group in groups))


@settings(max_examples=20)
@given(statements(), st.sampled_from(["affine.for", "scf.parallel"]))
def test_a_small_region_gets_as_few_loops_as_any_grouping_that_computes_the_same(body, kind):
    program = in_loops(kind, [[statement] for statement in body])
    groupings = sorted(ordered_partitions(body), key=len)
    fewest = next(len(g) for g in groupings if verify(program, in_loops(kind, g)).status == "same")
    assert len(loops(optimized(program, disabled_rules=only(*FUSION)).text)) == fewest
