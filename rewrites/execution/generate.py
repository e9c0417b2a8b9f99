"""Random programs to test a loop optimizer on.

Each has one public function. At the sizes on its `// run:` lines and with distinct arguments, it stays in
bounds, has no race and reads no uninitialised memory.
"""

from __future__ import annotations

from random import Random

from eggfuse.execution.draft import KNOB, RUNS, Draft, Extent, Memref
from eggfuse.execution.draft_memrefs import ARENA_TYPE, argument
from eggfuse.execution.draft_nests import any_nests, copy, map_nest, recent

MOST_NESTS = 7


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
            if memref in draft.owned and (not draft.spice or draft.size == 1 or draft.chance(0.5)):
                draft.owned.remove(memref)
                results[memref.name] = memref.type
            else:
                copy(draft, memref, argument(draft, memref.shape, exact=True))
    for memref in [*draft.owned]:
        draft.free(memref)
    if draft.arena_bytes:
        draft.emit(f"memref.dealloc {draft.prologue[f'memref.alloc() : {ARENA_TYPE}']} : {ARENA_TYPE}")
    return results


def _run_lines(draft: Draft) -> list[str]:
    dims = [",".join(str(extent.at(run)) for extent in draft.dynamic_extents) for run in RUNS]
    return list(
        dict.fromkeys(f"// run: {dims[run] and f'dims={dims[run]} '}ints={KNOB[run]}" for run in RUNS)
    )


def generate(random: Random, size: int = 6, *, plain: bool = False, large: bool = False) -> str:
    """A program of two to `size + 1` nests, at most seven; size 1 gives two tiny one-dimensional loops.

    `plain` keeps to pointwise, offset and reversed nests of `affine.for` and `scf.parallel` on static
    `llvm.noalias` arguments. `large` takes extents from 20 to 70, where tiling and jamming pay.
    """
    spice = 0 if plain else random.choice((0.3, 0.6, 1, 1.5))
    element = "f32" if plain else random.choice(("f32", "f32", "f64", "i32"))
    draft = Draft(random, size, large, spice, element, prefix=random.choice(("v", "", "t", "cst")))
    draft.memrefs.append(argument(draft, _first_shape(draft)))
    if size == 1:
        for _ in range(2):
            map_nest(draft, recent(draft))
    else:
        most = min(size + 1, MOST_NESTS)
        any_nests(draft, random.randint(min(4, most) if large else 2, most))
    results = _publish(draft)
    types = ", ".join(results.values())
    draft.emit(f"return {', '.join(results)} : {types}" if results else "return")
    body = [*(f"  {name} = {op}" for op, name in draft.prologue.items()), *draft.lines]
    parameters = draft.parameters + ["%k: index"] * any("%k" in line for line in body)
    header = f"func.func @kernel({', '.join(parameters)}){types and f' -> ({types})'} {{"
    text = "\n".join([*_run_lines(draft), *draft.preamble, header, *body, "}", ""])
    return text.replace(ARENA_TYPE, f"memref<{draft.arena_bytes}xi8>")
