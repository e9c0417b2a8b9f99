"""Whole random programs, from a seed or from a recipe.

Each has one public function. At the sizes on its `// run:` lines and with distinct arguments, it stays in
bounds, has no race and reads no uninitialised memory.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from random import Random
from typing import NamedTuple

from eggfuse.execution.generate import hazards, idioms
from eggfuse.execution.generate.draft import INTEGERS, RECURSIVE_CALL, RUNS, Draft, Extent, Memref
from eggfuse.execution.generate.expressions import recent
from eggfuse.execution.generate.memrefs import ARENA_TYPE, NOALIAS, argument
from eggfuse.execution.generate.nests import any_nests, copy, map_nest

MOST_NESTS = 7
ODDITIES = (0.3, 0.6, 1, 1.5)
LARGE_SHARE = 0.03  # of recipes
# The plainest come first, which is where Hypothesis shrinks to.
STEPS: dict[str, Callable[[Draft, Memref], None]] = {
    "map": map_nest,
    "any": lambda draft, _: any_nests(draft, draft.random.randint(1, 2)),
    "integer counters": idioms.integer_counters,
    "computed subscripts": idioms.computed_subscripts,
    "flat subscripts": idioms.flat_subscripts,
    "broadcast": idioms.broadcast,
    "repeated branch": idioms.repeated_branch,
    "carried memrefs": idioms.carried_memrefs,
    "pieces": idioms.pieces,
    "dead code": idioms.dead_code,
    "barrier": hazards.barrier,
    "critical section": hazards.critical_section,
    "guard": hazards.guard,
    "recursion": hazards.recursion,
    "memory space": hazards.memory_space,
    "extreme bounds": hazards.extreme_bounds,
    "new block": hazards.new_block,
    "same bytes": hazards.same_bytes,
    "series": hazards.series,
}


def _first_shape(draft: Draft) -> list[Extent]:
    random = draft.random
    if draft.large:
        sizes = [random.randint(45, 70), random.randint(20, 70), *[3] * draft.unusual(0.15)]
    else:
        rank = random.randint(1, min(2, (draft.size + 1) // 2)) + (draft.size > 3 and draft.chance(0.2))
        sizes = [random.randint(3, 4 + 2 * draft.size // rank) for _ in range(rank)]
    if len(sizes) > 1 and draft.chance(0.3):
        sizes[1] = sizes[0]
    dynamic = draft.unusual(0.3)
    return [
        Extent(0, "?", (size, size - 1, 1, random.choice((0, 2))))
        if dynamic and draft.chance(0.8)
        else Extent(size)
        for size in sizes
    ]


def _publish(draft: Draft) -> dict[str, str]:
    """Makes what was computed last observable, frees the rest, and gives the results with their types."""
    results = dict.fromkeys(draft.scalars, draft.element)
    latest: dict[object, Memref] = {memref.root: memref for memref in draft.memrefs}
    for memref in latest.values():
        if memref.root.unread and memref.root.kind not in ("argument", "global"):
            if memref in draft.owned and (not draft.oddity or draft.size == 1 or draft.chance(0.5)):
                draft.owned.remove(memref)
                results[memref.name] = memref.type
            else:
                copy(draft, memref, argument(draft, memref.shape, exact=True))
    for memref in [*draft.owned]:
        draft.free(memref)
    if draft.arena_bytes:
        draft.emit(f"memref.dealloc {draft.prologue[f'memref.alloc() : {ARENA_TYPE}']} : {ARENA_TYPE}")
    return results


def _run_lines(draft: Draft, integers: Sequence[str]) -> list[str]:
    lines = []
    for run in RUNS:
        dims = ",".join(str(extent.at(run)) for extent in draft.dynamic_extents)
        ints = ",".join(str(INTEGERS[name][run]) for name in integers or ["%k"])
        lines.append(f"// run: {dims and f'dims={dims} '}ints={ints}")
    return list(dict.fromkeys(lines))


def _start(random: Random, size: int, large: bool, oddity: float) -> Draft:
    element = random.choice(("f32", "f32", "f64", "i32")) if oddity else "f32"
    draft = Draft(random, size, large, oddity, element, prefix=random.choice(("v", "", "t", "cst")))
    draft.memrefs.append(argument(draft, _first_shape(draft)))
    return draft


def _finish(draft: Draft) -> str:
    results = _publish(draft)
    types = ", ".join(results.values())
    draft.emit(f"return {', '.join(results)} : {types}" if results else "return")
    lines = [*(f"  {name} = {op}" for op, name in draft.prologue.items()), *draft.lines]
    entry, *blocks = "\n".join(lines).split("\n^")
    body = "\n^".join([entry, *draft.random.sample(blocks, len(blocks))])
    integers = [name for name in INTEGERS if name in body]
    parameters = draft.parameters + [f"{name}: index" for name in integers]
    names, parameter_types = zip(*(p.removesuffix(NOALIAS).split(": ", 1) for p in parameters), strict=True)
    operands = ", ".join(names).replace("%depth", "%less")
    call = f"func.call @kernel({operands}) : ({', '.join(parameter_types)}) -> ({types})"
    header = f"func.func @kernel({', '.join(parameters)}){types and f' -> ({types})'} {{"
    text = "\n".join([*_run_lines(draft, integers), *draft.preamble, header, body, "}", ""])
    return text.replace(ARENA_TYPE, f"memref<{draft.arena_bytes}xi8>").replace(RECURSIVE_CALL, call)


def generate(random: Random, size: int = 6, *, plain: bool = False, large: bool = False) -> str:
    """A program of two to `size + 1` ordinary nests, at most seven; size 1 gives two tiny loops.

    `plain` keeps to pointwise, offset and reversed nests of `affine.for` and `scf.parallel` on static
    `llvm.noalias` arguments. `large` takes extents from 20 to 70, where tiling and jamming pay.
    """
    draft = _start(random, size, large, 0 if plain else random.choice(ODDITIES))
    if size == 1:
        for _ in range(2):
            map_nest(draft, recent(draft))
    else:
        most = min(size + 1, MOST_NESTS)
        any_nests(draft, random.randint(min(4, most) if large else 2, most))
    return _finish(draft)


class Recipe(NamedTuple):
    """The structure of a program. Each step has a seed of its own, so the others survive its removal."""

    steps: Sequence[tuple[str, int]]  # each a key of `STEPS`
    seed: int = 0  # for the first argument and the element type
    size: int = 1
    oddity: float = 0  # scales the chance of everything unusual within a step
    large: bool = False

    @staticmethod
    def draw(random: Random) -> Recipe:
        names = [
            random.choice([*STEPS]) if random.random() < 0.5 else "any" for _ in range(random.randint(2, 3))
        ]
        steps = [(name, random.getrandbits(32)) for name in names]
        size, large = random.randint(1, 6), random.random() < LARGE_SHARE
        return Recipe(steps, random.getrandbits(32), size, random.choice(ODDITIES), large)

    def program(self) -> str:
        draft = _start(Random(self.seed), self.size, self.large, self.oddity)
        for name, seed in self.steps:
            draft.random = Random(seed)
            STEPS[name](draft, recent(draft))
        return _finish(draft)
