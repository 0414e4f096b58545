"""Move every encrypted value under the first encryption key, beside live traffic."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from django.apps import apps
from django.conf import settings

from access import audit
from access.audit import Actor
from core import secrets, sql
from core.errors import Refusal
from core.secrets import SecretField
from ops.models import Bookmark

ROWS_AT_ONCE = 1_000
BOOKMARKS = "rotation:"
# One to finish an interrupted walk, one to rewrite what came behind it since, and one that finds nothing.
MOST_PASSES = 3

READ = "SELECT {key}, {columns} FROM {table} {after} ORDER BY {key} LIMIT %(most)s"
# Only a value that is still the one that was read is replaced, so no newer secret is lost and no purged one returns.
REPLACE = """
    WITH unchanged AS (
        SELECT given.id, given.fresh
        FROM unnest(%(ids)s::{key_type}[], %(stale)s::text[], %(fresh)s::text[]) AS given (id, stale, fresh)
        JOIN {table} stored ON stored.{key} = given.id AND stored.{column} = given.stale
        FOR NO KEY UPDATE OF stored {busy_rows}
    )
    UPDATE {table} stored SET {column} = unchanged.fresh FROM unchanged WHERE stored.{key} = unchanged.id
    RETURNING stored.{key}
"""

Progress = Callable[[str], None]


@dataclass(frozen=True)
class Table:
    name: str
    key: str
    key_type: str
    columns: tuple[str, ...]


@dataclass
class RotationCounts:
    rewritten: int = 0
    unreadable: int = 0
    first_unreadable: str = ""
    resumed: bool = False


def encrypted_tables() -> list[Table]:
    """Found from the models, so that a new encrypted column cannot be overlooked."""
    tables = []
    for model in apps.get_models():
        meta = model._meta
        columns = tuple(str(field.column) for field in meta.local_fields if isinstance(field, SecretField))
        if columns:
            key_type = "bigint" if meta.pk.get_internal_type().endswith("AutoField") else "text"
            tables.append(Table(meta.db_table, str(meta.pk.column), key_type, columns))
    return tables


def rotate_keys(*, actor: Actor, progress: Progress) -> int:
    """Returns how many values it rewrote, and only once a whole pass has found none under another key."""
    rewritten = 0
    for number in range(1, MOST_PASSES + 1):
        tally = _pass(number, progress)
        rewritten += tally.rewritten
        if tally.unreadable:
            raise Refusal(
                f"Keep every key. Values under none of TILLBOOK_ENCRYPTION_KEYS: {tally.unreadable:,}, the first in "
                f"{tally.first_unreadable}. Put their key back in the list, and run this again."
            )
        if not tally.rewritten and not tally.resumed:
            summary = f"Encrypted {rewritten:,} stored secrets under the current key"
            audit.record(actor, "keys.rotated", _fingerprint(), merchant_id=None, summary=summary)
            return rewritten
    raise Refusal(
        "Keep every key: some process still encrypts under an old one. Restart each with the new key first in "
        "TILLBOOK_ENCRYPTION_KEYS, and run this again."
    )


def _pass(number: int, progress: Progress) -> RotationCounts:
    tally = RotationCounts()
    for table in encrypted_tables():
        before = tally.rewritten
        _walk(table, tally)
        progress(f"Pass {number}, {table.name}: {tally.rewritten - before:,} rewritten")
    Bookmark.objects.filter(name__startswith=BOOKMARKS).delete()
    return tally


def _walk(table: Table, tally: RotationCounts) -> None:
    bookmark, _ = Bookmark.objects.get_or_create(name=f"{BOOKMARKS}{_fingerprint()}:{table.name}")
    tally.resumed |= bookmark.position is not None
    while rows := _read(table, bookmark.position):
        for place, column in enumerate(table.columns, 1):
            _rewrite(table, column, {row[0]: row[place] for row in rows if row[place] is not None}, tally)
        bookmark.position = rows[-1][0]
        bookmark.save()
        if len(rows) < ROWS_AT_ONCE:  # Chasing the newest rows of a busy table would never end.
            return


def _read(table: Table, position: object) -> list[tuple[Any, ...]]:
    after = "" if position is None else f"WHERE {table.key} > %(position)s"
    query = READ.format(key=table.key, columns=", ".join(table.columns), table=table.name, after=after)
    return sql.rows(query, {"position": position, "most": ROWS_AT_ONCE})


def _rewrite(table: Table, column: str, values: dict[Any, str], tally: RotationCounts) -> None:
    changes = []
    for key, stored in values.items():
        try:
            if not secrets.is_under_first_key(stored):
                changes.append((key, stored, secrets.encrypt(secrets.decrypt(stored))))
        except secrets.UnknownKey:
            tally.unreadable += 1
            tally.first_unreadable = tally.first_unreadable or f"{table.name}.{column} of row {key}"
    tally.rewritten += len(changes)
    # A batch never waits for a row while it holds others, so it cannot deadlock with a worker.
    done = _replace(table, column, changes, busy_rows="SKIP LOCKED") if changes else set()
    for change in changes:
        if change[0] not in done:
            _replace(table, column, [change], busy_rows="")


def _replace(table: Table, column: str, changes: Sequence[tuple[Any, str, str]], *, busy_rows: str) -> set[Any]:
    ids, stale, fresh = map(list, zip(*changes, strict=True))
    query = REPLACE.format(table=table.name, key=table.key, key_type=table.key_type, column=column, busy_rows=busy_rows)
    return {key for (key,) in sql.rows(query, {"ids": ids, "stale": stale, "fresh": fresh})}


def _fingerprint() -> str:
    return hashlib.sha256(settings.ENCRYPTION_KEYS[0].encode()).hexdigest()[:12]
