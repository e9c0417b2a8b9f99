"""How much memory a run allocates, and whether a candidate takes more than the original justifies."""

from __future__ import annotations

from dataclasses import dataclass

SCRATCH = 16384  # bytes that a candidate may always add, in buffers of constant size
SCRATCH_PER_CALL = 64  # of them, on the stack of a function that calls itself


@dataclass
class Usage:
    """In bytes. A stack allocation lasts until its function or its `memref.alloca_scope` ends."""

    given: int = 0  # arguments and globals
    heap: int = 0
    stack: int = 0
    peak: int = 0  # of heap and stack together
    dynamic: int = 0  # the part of the heap whose size is not a constant
    dynamic_peak: int = 0
    recursive: int = 0  # the most stack that a function held while it was called again

    def add(self, kind: str, size: int, dynamic: bool) -> None:
        """Freeing adds a negative size."""
        if kind == "heap":
            self.heap += size
            self.dynamic += size * dynamic
            self.dynamic_peak = max(self.dynamic_peak, self.dynamic)
        elif kind == "stack":
            self.stack += size
        else:
            self.given += size
        self.peak = max(self.peak, self.heap + self.stack)


def excess(original: Usage, candidate: Usage) -> str:
    """Empty if the candidate adds at most some scratch and one copy of what the original has at its peak."""
    if candidate.recursive > original.recursive + SCRATCH_PER_CALL:
        held = f"{candidate.recursive:,} bytes of stack across a recursive call"
        return f"the candidate holds {held}, and the original {original.recursive:,}"
    allowed = 2 * original.peak + original.given
    if candidate.peak > allowed + SCRATCH or candidate.dynamic_peak > allowed:
        return f"the candidate allocates {candidate.peak:,} bytes at once, and the original {original.peak:,}"
    return ""
