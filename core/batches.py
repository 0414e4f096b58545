"""Let jobs that run side by side share their transactions. A job that runs alone waits for nothing."""

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Generic, TypeVar

from django.db.models import Model

from core import rows, sql

Item = TypeVar("Item")
Result = TypeVar("Result")

# A batch leaves when every job of this process has handed in an item, or after this long.
GATHER_SECONDS = 0.03

SAVE = """
    WITH given AS (SELECT * FROM json_populate_recordset(NULL::{table}, %(rows)s::json))
    UPDATE {table} SET ({fields}) = (SELECT {fields} FROM given WHERE id = {table}.id)
    WHERE id = ANY(ARRAY(SELECT (SELECT id FROM {table} WHERE id = given.id FOR NO KEY UPDATE SKIP LOCKED) FROM given))
    RETURNING id
"""

# The ids of the jobs that run in this process. The relay keeps it.
running: set[int] = set()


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
        self._lock = threading.Lock()

    def run(self, item: Item) -> Result:
        sql.return_connection()
        with self._lock:
            batch, place = self._open, len(self._open.items)
            batch.items.append(item)
        if place + 1 >= len(running):
            batch.is_complete.set()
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
            with suppress(Exception):  # It comes again for the item that caused it.
                batch.results = self._together(batch.items)
        finally:
            batch.is_done.set()


def saver(model: type[Model], *fields: str) -> Callable[[Model], None]:
    """`save(update_fields=fields)` for a job, in one statement with the rows of other jobs."""
    statement = sql.Statement(SAVE.format(table=model._meta.db_table, fields=", ".join(fields)))

    def together(instances: Sequence[Model]) -> dict[int, None]:
        given = [{name: getattr(row, name) for name in ("id", *fields)} for row in instances]
        saved = statement.rows(rows=rows.to_json(given))
        return {place: None for place, row in enumerate(instances) if (row.pk,) in saved}

    return Batcher(together, lambda row: row.save(update_fields=fields)).run
