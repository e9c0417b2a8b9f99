"""Loops with the bounds and guards of `model.bounds` visit each instance of a domain once, at its time."""

import itertools

from hypothesis import assume, given
from hypothesis import strategies as st

from eggfuse.model.affine import constant, tightened, variable
from eggfuse.model.band import Band
from eggfuse.model.bounds import Range, extent, hull, implied
from eggfuse.model.inverse import counters, unplaced_axes
from eggfuse.model.statement import Header, domain
from support.values import value_of

small = st.integers(-3, 3)


@st.composite
def domains(draw):
    """Rectangles, triangles and trapezoids."""
    headers = []
    for k in range(draw(st.integers(1, 3))):
        slope = variable(f"i{draw(st.integers(0, k - 1))}") if k else constant(0)
        lower = slope * draw(st.integers(-1, 1)) + draw(small)
        upper = slope * draw(st.integers(-1, 2)) + draw(st.integers(0, 4))
        headers.append(Header("scf.for", (lower,), (upper, *[variable("p0")] * draw(st.booleans()))))
    return domain(tuple(headers))


@st.composite
def paths(draw, shape):
    """The axes skewed, scaled and shifted, or coalesced; then cut into strips, and put in any order."""
    times = []
    for axis in range(len(shape.headers)):
        time = variable(f"i{axis}")
        low, high = shape.box[f"i{axis}"]
        if times and len(times[-1].terms) == 1 and high > low and draw(st.integers(0, 3)) == 0:
            times[-1] = variable(times[-1].terms[0][0]) * int(high - low + 1) + time
        elif axis and draw(st.booleans()):
            times.append(time + variable(f"i{draw(st.integers(0, axis - 1))}") * draw(small))
        else:
            times.append(time * draw(st.sampled_from([1, 1, -1, 2, -3])) + draw(small))
    for _ in range(draw(st.integers(0, 3))):
        time, length = times.pop(draw(st.integers(0, len(times) - 1))), draw(st.integers(2, 4))
        times += [time // length, time % length]
    path = tuple(Band(time) for time in draw(st.permutations(times)) if time.terms)
    assume(not unplaced_axes(shape, path))
    return path


def between(lower, upper, point):
    return range(max(value_of(e, point) for e in lower), min(value_of(e, point) for e in upper) + 1)


def instances(shape, point, k=0):
    if k == len(shape.headers):
        return [point]
    values = between(shape.headers[k].lower, shape.headers[k].upper, point)
    return [found for value in values for found in instances(shape, point | {f"i{k}": value}, k + 1)]


def iterations(shape, path, point, depth=0):
    if depth == len(path):
        return [point]
    span, guards = extent(shape, path[: depth + 1])
    entered = (point | {f"t{depth}": time} for time in between(*span, point))
    passed = (inner for inner in entered if all(value_of(guard, inner) >= 0 for guard in guards))
    return [found for inner in passed for found in iterations(shape, path, inner, depth + 1)]


@given(domains(), st.integers(-1, 5), st.data())
def test_the_loops_of_a_path_run_exactly_the_domain(shape, size, data):
    path = data.draw(paths(shape))
    visited = []
    for times in iterations(shape, path, {"p0": size}):
        instance = {"p0": size} | {name: value_of(e, times) for name, e in counters(shape, path).items()}
        assert [value_of(band.time, instance) for band in path] == [times[f"t{k}"] for k in range(len(path))]
        visited.append(sorted(instance.items()))
    assert sorted(visited) == sorted(sorted(point.items()) for point in instances(shape, {"p0": size}))


ends = st.lists(
    st.builds(lambda k, c: variable("p0") * k + c, st.integers(0, 1), small), min_size=1, max_size=2
).map(tuple)


@given(st.lists(st.builds(Range, ends, ends), min_size=1, max_size=3), small)
def test_a_hull_holds_its_members(members, size):
    around = hull(members)
    assert around or len(members) > 1
    for member in members if around else ():
        assert set(between(*member, {"p0": size})) <= set(between(*around, {"p0": size}))


def test_ranges_with_unrelated_ends_have_no_hull():
    assert hull([Range((constant(0),), (variable(name),)) for name in ("p0", "p1")]) is None


@given(st.builds(Range, ends, ends), small)
def test_a_constant_trip_count_is_the_length_of_the_range(span, size):
    assert span.trips() in (None, len(between(*span, {"p0": size})))


def test_what_is_implied_holds_wherever_the_fact_does():
    constraints = [variable("t0") * k + c for k, c in itertools.product(range(-2, 3), range(-3, 4))]
    for fact, claim in itertools.product(constraints, repeat=2):
        if implied(claim, [tightened(fact)]):
            points = [{"t0": time} for time in range(-5, 6)]
            assert all(value_of(claim, point) >= 0 for point in points if value_of(fact, point) >= 0)
    assert implied(variable("t0") * 2 + 1, [variable("t0") - 1])
