"""Let jobs or requests that run side by side share a transaction. When idle, a batch is one item and does not wait."""

import threading
import time
from collections.abc import Callable, Mapping, Sequence, Set
from contextvars import ContextVar
from typing import Generic, TypeVar

from django.db import OperationalError
from django.db.models import Model

from core import rows, sql

Item = TypeVar("Item")
Result = TypeVar("Result")

# The longest that a batch waits to fill: with every job of its relay, or with as many requests as the last one had.
GATHER_SECONDS, GATHER_REQUESTS_SECONDS = 0.03, 0.01
# A batch older than this says nothing of how many requests are coming now.
QUIET_SECONDS = 0.2

SAVE = """
    WITH given AS (SELECT * FROM json_populate_recordset(NULL::{table}, %(rows)s::json))
    UPDATE {table} SET ({fields}) = (SELECT {fields} FROM given WHERE id = {table}.id)
    WHERE id = ANY(ARRAY(SELECT (SELECT id FROM {table} WHERE id = given.id FOR NO KEY UPDATE SKIP LOCKED) FROM given))
    RETURNING id
"""

# In a job's thread, the ids of the brief jobs that its relay is running.
running: ContextVar[Set[int]] = ContextVar("running", default=frozenset())


class Batch(Generic[Item, Result]):
    def __init__(self) -> None:
        self.items: list[Item] = []
        self.results: Mapping[int, Result] = {}
        self.outage: OperationalError | None = None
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
        self._last_is_done = threading.Event()
        self._last_is_done.set()
        self._lock = threading.Lock()
        self._last_size, self._last_at = 1, 0.0

    def run(self, item: Item) -> Result:
        with self._lock:
            batch, place = self._open, len(self._open.items)
            batch.items.append(item)
        if place + 1 >= self._expected():
            batch.is_complete.set()
        if place:
            _wait(batch.is_done, None)
        else:
            try:
                self._lead(batch)
            finally:
                batch.is_done.set()
        if batch.outage:
            raise batch.outage
        return batch.results[place] if place in batch.results else self._alone(item)

    def _expected(self) -> int:
        return len(running.get()) or (self._last_size if time.monotonic() < self._last_at + QUIET_SECONDS else 1)

    def _lead(self, batch: Batch[Item, Result]) -> None:
        _wait(batch.is_complete, GATHER_SECONDS if running.get() else GATHER_REQUESTS_SECONDS)
        _wait(self._last_is_done, GATHER_SECONDS)  # No longer, since it may be waiting for a lock.
        with self._lock:
            self._open, self._last_is_done = Batch(), batch.is_done
            self._last_size, self._last_at = len(batch.items), time.monotonic()
        if len(batch.items) == 1:
            batch.results = {0: self._alone(batch.items[0])}
            return
        try:
            batch.results = self._together(batch.items)
        except Exception as error:  # It comes again for the item that caused it, unless no server answered.
            if isinstance(error, OperationalError) and not getattr(error.__cause__, "sqlstate", None):
                batch.outage = error


def _wait(event: threading.Event, seconds: float | None) -> None:
    if not event.is_set():
        sql.return_connection()
        event.wait(seconds)


def saver(model: type[Model], *fields: str) -> Callable[[Model], None]:
    """`save(update_fields=fields)` for a job, in one statement with the rows of other jobs."""
    statement = sql.Statement(SAVE.format(table=model._meta.db_table, fields=", ".join(fields)))

    def together(instances: Sequence[Model]) -> dict[int, None]:
        given = [{name: getattr(row, name) for name in ("id", *fields)} for row in instances]
        saved = statement.rows(rows=rows.to_json(given))
        return {place: None for place, row in enumerate(instances) if (row.pk,) in saved}

    def alone(row: Model) -> None:
        if not together([row]):
            row.save(update_fields=fields)

    return Batcher(together, alone).run
