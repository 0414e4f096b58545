"""Let jobs that run side by side share their transactions. A job that runs alone waits for nothing."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Generic, TypeVar

from core import sql

Item = TypeVar("Item")
Result = TypeVar("Result")

# A batch leaves when every member has handed in its item, or after this long.
GATHER_SECONDS = 0.03


class Batch(Generic[Item, Result]):
    def __init__(self) -> None:
        self.items: list[Item] = []
        self.results: Mapping[int, Result] = {}
        self.is_complete, self.is_done = threading.Event(), threading.Event()


class Batcher(Generic[Item, Result]):
    """`together` gives results by the items' places, and does all or nothing. What it leaves out is done `alone`.

    So an item that fails, or that has to wait for a lock, does so in its own thread and harms no other.
    """

    def __init__(
        self, together: Callable[[Sequence[Item]], Mapping[int, Result]], alone: Callable[[Item], Result]
    ) -> None:
        self._together, self._alone = together, alone
        self._open: Batch[Item, Result] = Batch()
        self._members = 0
        self._lock = threading.Lock()

    @contextmanager
    def member(self) -> Iterator[None]:
        """Within this the thread is expected to hand in items, and others wait a moment for it."""
        self._count(members=1)
        try:
            yield
        finally:
            self._count(members=-1)

    def run(self, item: Item) -> Result:
        sql.return_connection()
        with self._lock:
            batch, place = self._open, len(self._open.items)
            batch.items.append(item)
        self._count(members=0)
        if place:
            batch.is_done.wait()
        else:
            self._lead(batch)
        return batch.results[place] if place in batch.results else self._alone(item)

    def _lead(self, batch: Batch[Item, Result]) -> None:
        try:
            batch.is_complete.wait(GATHER_SECONDS)
            with self._lock:
                self._open = Batch()
            if len(batch.items) > 1:
                with suppress(Exception):  # It comes again for the item that caused it.
                    batch.results = self._together(batch.items)
        finally:
            batch.is_done.set()

    def _count(self, *, members: int) -> None:
        with self._lock:
            self._members += members
            if self._open.items and len(self._open.items) >= self._members:
                self._open.is_complete.set()
