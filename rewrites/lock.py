"""One call into eggfuse at a time.

Calls share caches, and an isl context that counts their work. Python would not run them in parallel anyway.
`fork` waits its turn too, so a forked process never inherits a call that is half done.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

before_fork: list[Callable[[], None]] = []  # run while no other thread is in a call


class _Lock:
    """Reentrant, and fair: a thread that calls again and again cannot keep a waiting one out."""

    def __init__(self) -> None:
        self._queue, self._held = threading.Lock(), threading.Lock()
        self._owner: int | None = None
        self._depth = 0

    def acquire(self) -> None:
        if self._owner != threading.get_ident():
            with self._queue:
                self._held.acquire()
            self._owner = threading.get_ident()
        self._depth += 1

    def release(self) -> None:
        self._depth -= 1
        if not self._depth:
            self._owner = None
            self._held.release()

    def acquire_for_fork(self) -> None:
        self.acquire()
        for prepare in before_fork:
            prepare()

    def release_in_child(self) -> None:
        self._queue = threading.Lock()  # a thread that was waiting is gone
        self.release()


_lock = _Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_lock.acquire_for_fork, after_in_parent=_lock.release, after_in_child=_lock.release_in_child
    )


@contextmanager
def exclusively() -> Iterator[None]:
    """For a `with` statement, or as a decorator."""
    _lock.acquire()
    try:
        yield
    finally:
        _lock.release()
