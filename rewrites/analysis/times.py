"""The bands around a statement as isl maps."""

from __future__ import annotations

from functools import lru_cache

import islpy as isl

from eggfuse.analysis.sets import names, relation
from eggfuse.model.band import Path, filters
from eggfuse.model.memory import SHAPES_KEPT


@lru_cache(SHAPES_KEPT)
def timing(rank: int, path: Path) -> isl.Map:
    """From the instances that run below `path` to iterations of its loops."""
    return relation(names("i", rank), [band.time for band in path], filters(path))
