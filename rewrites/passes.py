"""The jobs of `mlir-opt`'s two fusion passes, for when eggfuse stands in for one of them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from eggfuse.frontend.ir import Op

MODULE, ANY = "builtin.module", "any"


class Pass(NamedTuple):
    name: str
    loop: str  # the op that it fuses
    fusing: tuple[str, ...]  # a region changes only if one of these built-in rules applies, or a user's
    helping: tuple[str, ...]  # the other built-in rewrites that it may use
    anchors: tuple[str, ...] = ()  # the ops that it is nested in, from the top module inwards

    def covers(self, op: Op, ancestors: Iterable[Op]) -> bool:
        """Whether the nest that starts at `op` is this pass's to change."""
        around = list(ancestors)[::-1]
        if around and around[0].name == MODULE and len(around[0].parent.ops) == 1:
            del around[0]  # the top module, which a file may leave out
        inside = all(anchor in (ANY, outer.name) for anchor, outer in zip(self.anchors, around, strict=False))
        return op.name == self.loop and inside and len(around) >= len(self.anchors)

    def scope(self) -> str:
        return f"`{self.loop}` loops" + (f" in `{'` > `'.join(self.anchors)}`" if self.anchors else "")


_CHECKS = ("check-overlap", "check-extents")
AFFINE = Pass(
    "affine-loop-fusion",
    "affine.for",
    ("fuse-producer", "fuse-siblings", "recompute"),
    (
        *("shift", "align-starts", "match-rates", "interchange"),
        *("forward-stores", "split-buffer", "contract", "slide-window"),
        *_CHECKS,
    ),
)
PARALLEL = Pass("scf-parallel-loop-fusion", "scf.parallel", ("fuse-parallel",), ("merge-parallel", *_CHECKS))
