"""Gather what a transaction writes to several tables, and send it as one statement."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import nullcontext
from functools import cache
from typing import Any, NewType

from django.db import IntegrityError, connection, transaction
from django.db.models import Model

from core import rows
from core.batches import Batcher
from core.sql import Statement

# SQL that takes all its rows at once, from the JSON array `%(rows)s`, and that is a SELECT or has a RETURNING.
Write = NewType("Write", str)


def insert(model: type[Model], on_conflict: str = "") -> Write:
    """It takes `rows.values` of each instance. An id that the database assigns is not read back."""
    table, names = model._meta.db_table, ", ".join(f'"{name}"' for name in _assigned(model))
    into = f"{table} ({names}) SELECT {names}" if model._meta.auto_field else f"{table} SELECT *"
    source = f"json_populate_recordset(NULL::{table}, %(rows)s::json)"
    return Write(f"INSERT INTO {into} FROM {source} {on_conflict} RETURNING 1")


def upsert(model: type[Model], key: Sequence[str], update: Sequence[str] = ()) -> Write:
    """Also for rows that exist: it finds each by its key, where a prepared UPDATE might keep a plan that reads all."""
    names = [name for name in update or _assigned(model) if name not in key]
    assignments = ", ".join(f'"{name}" = excluded."{name}"' for name in names)
    return insert(model, f"ON CONFLICT ({', '.join(key)}) DO UPDATE SET {assignments}")


class Writes:
    def __init__(self) -> None:
        self._rows: dict[Write, dict[Hashable, Mapping[str, Any]]] = {}
        self._on_violation: dict[str, Callable[[], None]] = {}
        self._on_commit: list[Callable[[], None]] = []

    def add(self, write: Write, row: Mapping[str, Any], *, key: Hashable = None) -> None:
        """A row takes the place of an earlier one with the same `key`."""
        self._rows.setdefault(write, {})[key or object()] = row

    def on_violation(self, name: str, react: Callable[[], None]) -> None:
        """`react` may raise a clearer error than the `IntegrityError` of this constraint or table."""
        self._on_violation[name] = react

    def on_commit(self, react: Callable[[], None]) -> None:
        self._on_commit.append(react)

    def take_over(self, other: "Writes") -> None:
        for write, found in other._rows.items():
            self._rows.setdefault(write, {}).update(found)
        self._on_violation |= other._on_violation
        self._on_commit += other._on_commit

    def send(self, *, recoverable: bool = False) -> None:
        """If `recoverable`, a violation leaves the surrounding transaction usable."""
        waiting, self._rows = sorted(self._rows.items()), {}
        reactions, self._on_commit = self._on_commit, []
        if waiting:
            params = {f"rows_{n}": rows.to_json(list(found.values())) for n, (_, found) in enumerate(waiting)}
            try:
                with transaction.atomic() if recoverable and connection.in_atomic_block else nullcontext():
                    _together(*(write for write, _ in waiting)).rows(**params)
            except IntegrityError as error:
                cause: Any = error.__cause__
                for name in self._on_violation.keys() & {cause.diag.constraint_name, cause.diag.table_name}:
                    self._on_violation[name]()
                raise
        if reactions:
            transaction.on_commit(lambda: [react() for react in reactions])

    def send_with_others(self, owner: str) -> None:
        """In one statement with the same owner's other writes. A wait for a lock then holds up no other owner."""
        _batcher(owner).run(self)


@cache
def _batcher(owner: str) -> Batcher[Writes, None]:
    return Batcher(_send_together, Writes.send)


def _send_together(items: Sequence[Writes]) -> dict[int, None]:
    together = Writes()
    for writes in items:
        together.take_over(writes)
    together._on_violation.clear()  # Each meets its own, when it is sent alone.
    together.send()
    return dict.fromkeys(range(len(items)))


def _assigned(model: type[Model]) -> list[str]:
    return [field.attname for field in model._meta.concrete_fields if field is not model._meta.auto_field]


@cache
def _together(*writes: Write) -> Statement:
    """They run in the order of their texts, so that all transactions take their locks in the same order."""
    parts = [f"write_{n} AS ({write.replace('%(rows)s', f'%(rows_{n})s')})" for n, write in enumerate(writes)]
    counts = [f"(SELECT count(*) FROM write_{n})" for n in range(len(writes))]
    return Statement(f"WITH {', '.join(parts)} SELECT {' + '.join(counts)}")
