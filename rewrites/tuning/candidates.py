"""The schedules next to a version, each with how much it promises."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from eggfuse.tuning import loops
from eggfuse.tuning.loops import Edit
from eggfuse.tuning.trees import Items, Tree, nests, spelled, statements
from eggfuse.tuning.versions import SavedRegion

# For each item with a number, the factors on that number, with how promising each is. 0 drops the item.
_NUMBERS = {
    "Prefetch": {1 / 4: 0.7, 0: 0.5, 1 / 2: 0.3, 2: 0.4, 1 / 8: 0.2},
    "Steps": {2: 1, 1 / 2: 1, 3 / 2: 0.8, 3 / 4: 0.8, 5 / 4: 0.5},
    "Panels": {1 / 2: 0.5, 2: 0.3},
    "Overlap": {2: 0.7, 1 / 2: 0.7},
}
_DISTANCES = {2048: 0.7, 512: 0.2}  # of a new prefetch
_ONE_LESS = 0.3  # for dropping one prefetch of several
_STEPS = {2: 0.5, 4: 0.5}  # of a time loop that has run one at a time
LONGEST_GRAFT = 16  # nests


class Donor(NamedTuple):
    """A region's schedule from another search, or from further down in the first one."""

    label: str
    promise: float


def _scaled(items: Items, kind: str, factor: float) -> Items:
    def scaled(item: Tree) -> Tree:
        return (*item[:-1], str(round(int(spelled(item[-1])) * factor))) if item[0] == kind else item

    return tuple(scaled(item) for item in items if factor or item[0] != kind)


def _decisions(region: SavedRegion) -> Iterator[Edit]:
    """Edits to the items that are not loops."""
    items, kinds, everything = region.items, {item[0] for item in region.items}, statements(region.items)
    for kind, factors in _NUMBERS.items():
        for factor, promise in factors.items() if kind in kinds else ():
            change = f"each {kind} times {factor:g}" if factor else f"no {kind}"
            yield Edit(change, f"{kind} {factor > 1}", promise, _scaled(items, kind, factor), everything)
    for count, promise in _STEPS.items() if region.is_step and "Steps" not in kinds else ():
        yield Edit(f"{count} steps at once", "steps", promise, (*items, ("Steps", str(count))), everything)
    fetched = {item[1]: item for item in items if item[0] == "Prefetch"}
    for name, item in fetched.items() if len(fetched) > 1 else ():
        rest = [other for other in items if other != item]
        yield Edit(f"no Prefetch of {name}", "no prefetch", _ONE_LESS, rest, region.users.get(name, ()))
    others = [name for name in region.users if name not in fetched]
    for names in dict.fromkeys([tuple(others), *((name,) for name in others)]):
        for distance, promise in _DISTANCES.items():
            added = [("Prefetch", name, str(distance)) for name in names]
            change = f"Prefetch {names[0] if len(names) == 1 else 'all'} {distance}"
            users = [user for name in names for user in region.users[name]]
            yield Edit(change, "prefetch", promise / (1 + (len(names) == 1)), (*items, *added), users)


def neighbours(region: SavedRegion) -> Iterator[Edit]:
    """With `Steps`, its other items are not used."""
    if any(item[0] == "Steps" for item in region.items):
        yield from (edit for edit in _decisions(region) if edit.family.startswith("Steps"))
        return
    yield from _decisions(region)
    for edit in loops.edits(region.items):
        dearest = max(edit.touched, key=lambda statement: region.nanoseconds.get(statement, 0))
        yield edit._replace(change=f"at {dearest}, {edit.change}")


def _stretches(ours: Items, theirs: Items) -> Iterator[tuple[slice, slice]]:
    """The shortest runs of nests that hold the same statements in both."""

    held = {k: statements([theirs[k]]) for k in nests(theirs)}
    places = {statement: k for k, own in held.items() for statement in own}
    starts = nests(ours)
    while starts:
        run: set[Tree] = set()
        for end in starts[:LONGEST_GRAFT]:
            run.update(statements([ours[end]]))
            found = [places[statement] for statement in run & places.keys()]
            there = range(min(found, default=0), max(found, default=0) + 1)
            if len(there) <= LONGEST_GRAFT and run == {s for k in there for s in held.get(k, ())}:
                yield slice(starts[0], end + 1), slice(there.start, there.stop)
                break
        else:
            end = starts[0]
        starts = starts[starts.index(end) + 1 :]


def grafts(region: SavedRegion, theirs: Items, donor: Donor) -> Iterator[Edit]:
    """The region as in `theirs`, and with one run of nests as in `theirs`."""
    ours, (label, promise) = region.items, donor
    yield Edit(label, label, promise, theirs, statements(ours))
    for here, there in _stretches(ours, theirs):
        if ours[here] != theirs[there]:
            touched = statements(ours[here])
            items = (*ours[: here.start], *theirs[there], *ours[here.stop :])
            yield Edit(f"the nest of {touched[0]} {label}", label, promise, items, touched)
