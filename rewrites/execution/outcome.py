"""What running a function can end in, on either engine."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from eggfuse.execution.usage import Usage

if TYPE_CHECKING:
    from numpy.typing import NDArray

Array: TypeAlias = "NDArray[Any]"


class Fault(Exception):
    """The program did something undefined, such as an access out of bounds."""


class Exit(Exception):
    """The program ended itself, by `exit` or by an assertion. Unlike a fault, that is defined behaviour."""


class Undecided(Exception):
    """The engine cannot run the program, which says nothing about the program."""


class OverBudget(Undecided):
    """The program takes too long or needs too much memory."""


class Observed(NamedTuple):
    """An argument, a result or a global after the call."""

    values: Array
    defined: Array  # false where the value comes from uninitialised memory


@dataclass(frozen=True)
class Outcome:
    observed: Mapping[str, Observed]
    race: str = ""  # the first one
    promise_broken: bool = False  # the operands of a `memref.distinct_objects` overlapped
    steps: int = 0  # a measure of the work, which for a native call is the number of elements observed
    ending: str = "returns"  # or how it ended the program, after which nothing is observed
    usage: Usage = field(default_factory=Usage)  # not known of a native call
