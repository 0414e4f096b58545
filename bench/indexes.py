"""Seed a table without its triggers, and build its indexes afterwards."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

# The statements that drop and make each index but the primary key's.
INDEXES = """
    SELECT CASE WHEN conname IS NULL THEN format('DROP INDEX %%s', indexrelid::regclass)
                ELSE format('ALTER TABLE %%s DROP CONSTRAINT %%I', indrelid::regclass, conname) END,
           CASE WHEN conname IS NULL THEN pg_get_indexdef(indexrelid)
                ELSE format('ALTER TABLE %%s ADD CONSTRAINT %%I %%s', indrelid::regclass, conname,
                            pg_get_constraintdef(unique_one.oid)) END
    FROM pg_index LEFT JOIN pg_constraint unique_one ON conindid = indexrelid AND contype = 'u'
    WHERE indrelid = %s::regclass AND NOT indisprimary
"""


@contextmanager
def built_afterwards(cursor: Any, table: str) -> Iterator[None]:
    """Within a transaction, on a cursor of Django's or of psycopg's."""
    cursor.execute("SET LOCAL session_replication_role = replica")
    for setting in ("maintenance_work_mem = '512MB'", "work_mem = '256MB'", "jit = off"):
        cursor.execute(f"SET LOCAL {setting}")
    cursor.execute(INDEXES, [table])
    indexes = cursor.fetchall()
    for drop, _ in indexes:
        cursor.execute(drop)
    yield
    for _, make in indexes:
        cursor.execute(make)
