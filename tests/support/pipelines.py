"""Random image pipelines. Their sizes are unknown, so they are scheduled for time although they run small."""

import os
from typing import NamedTuple

from support.programs import kernel

EXAMPLES = int(os.environ.get("EGGFUSE_EXAMPLES", "25"))  # for each property of generated programs


class Stage(NamedTuple):
    """Nests that read the image `{old}`, and perhaps make `{new}` of a size given in terms of the old one."""

    nests: str
    rows: str = "{rows}"
    columns: str = "{columns}"


POINTWISE = Stage("{each}: {new}[i, j] = sqrt({old}[i, j]) / 3")
STAGES = [
    Stage("{each}: {new}[i, j] = {old}[i, j] + {old}[i + 1, j] + {old}[i + 2, j]", rows="{rows} - 2"),
    Stage("{each}: {new}[i, j] = {old}[i, j] / {old}[i + 1, j + 1]", "{rows} - 1", "{columns} - 1"),
    Stage("{each}: {new}[i, j] = {old}[i, j] / {old}[i, j + 1]", columns="{columns} - 1"),
    Stage("{each}: {new}[i, j] = {old}[i // 2, j // 2] * 2"),
    Stage("{each}: {new}[i, j] = {old}[j, i] + 1", rows="{columns}", columns="{rows}"),
    Stage("{each}: {new}[i, j] = {old}[i, j] + x[i, j]", rows="m"),
    Stage("{each}: {new}[i, j] = {old}[i, j]\n{each}: {new}[i, j] *= x[i, j]"),
    Stage("{by_rows}:\n  {kind} j in 0..{columns}: {new}[i, j] = {old}[i, j] + 1"),
    Stage("{by_rows}:\n  {serial} j in 0..{columns}: sums[i] += {old}[i, j]"),
    Stage("{kind} j in 0..{columns}:\n  {serial} i in 0..{rows}: sums[j] += {old}[i, j]"),
    Stage("{each}:\n  {serial} k in 0..3: blurred[i, j] += {old}[i, j] * taps[k]"),
    Stage(
        "{kind} i in 0..32, j in 0..n: full[i, j] = sqrt(x[i, j])\n"
        "{kind} i in 0..16, j in 0..n: half[i, j] = full[2 * i, j] / full[2 * i + 1, j]"
    ),
    Stage("{serial} i in 1..{rows}: scan[i] += scan[i - 1]; edge[i] = exp({old}[i, 0])"),
    Stage("{serial} i in 0..9: scan[i] = edge[i]\n{serial} i in 20..29: sums[i] = edge[i - 20]"),
    Stage(
        "{each}: {new}[i, j] = {old}[i, j] / 3\n"
        "{by_rows}, j in 1..{columns}: inner[i, j] = {new}[i, j] / {old}[i, j]\n"
        "{by_rows}, j in 2..{columns} - 1: core[i, j] = {new}[i, j] / inner[i, j]"
    ),
    Stage(
        "{each}: before[i, j] = {old}[i, j] * 2\n{serial} i in 0..1: scan[i] = before[i, i]\n"
        "{each}: {new}[i, j] = scan[0] * x[i, j]"
    ),
    Stage("{each}: flipped[j, i] = {old}[i, j] + x[i, j]"),
    Stage("{serial} i in 0..{rows}, j in 0..{columns}: doubled[i, j] = {old}[i, j // 2] / edge[j // 2]"),
    Stage("{by_rows}, j in 0..32:\n  {serial} k in 0..16: product[i, j] += left[i, k] * right[j, k]"),
    Stage("memref.copy %wide, %narrow : type(wide) to type(narrow)"),
]
COPIED = {"wide": "40x8xf32, strided<[20, 2]>", "narrow": "40x8xf32"}


def pipeline(random, stage=None):
    """From `x` to `y` through `stage` and up to two others, in temporaries that may be reused."""
    serial, parallel = random.choice([("affine.for", "affine.parallel"), ("scf.for", "scf.parallel")])
    kind, temporaries = random.choice([serial, parallel]), random.choice([2, 9])
    stages = [
        POINTWISE,
        stage or STAGES[0],
        *random.choices(STAGES, k=random.choice([0, 0, 1, 2])),
        POINTWISE,
    ]
    old, size, nests = "x", {"rows": "n", "columns": "n"}, []
    for number, stage in enumerate(stages):
        size = {"rows": stage.rows.format(**size), "columns": stage.columns.format(**size)}
        names = [f"t{k % temporaries}" for k in (number, number + 1)]
        new = "y" if number == len(stages) - 1 else names[names[0] == old]
        by_rows = f"{kind} i in 0..{size['rows']}"
        each = f"{by_rows}, j in 0..{size['columns']}"
        nests.append(
            stage.nests.format(**size, kind=kind, serial=serial, by_rows=by_rows, each=each, old=old, new=new)
        )
        old = new if "{new}" in stage.nests else old
    text = "\n".join(nests)
    types = COPIED if "memref.copy" in text else {}
    return kernel(text, runs=["35,35", "6,4", "1,1", "0,0"], noalias=random.random() < 0.85, **types)
