"""The few things that are asked of PostgreSQL without the ORM."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from django.db import IntegrityError, connection, migrations

from core.postgres.statements import Statement

LOCK_NAME = Statement("SELECT pg_advisory_xact_lock(hashtextextended(%(name)s, 0))")


def rows(sql: str, params: Mapping[str, Any] | None = None) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(sql, params)
        return cursor.fetchall() if cursor.description else []


def plan_for_bulk() -> None:
    """For the rest of the transaction: room to sort a batch, and no JIT compiler, which costs more than it saves."""
    rows("SET LOCAL jit = off; SET LOCAL work_mem = '64MB'")


def lock_name(name: str) -> None:
    """Wait to be the only transaction that holds this name."""
    LOCK_NAME.rows(name=name)


@contextmanager
def in_time_zone(name: str) -> Iterator[None]:
    """For casts to a date, within a transaction. `AT TIME ZONE` would read CET as an offset, without summer time.

    Read no timestamp inside it: Django would take the local time for UTC.
    """
    rows("SELECT set_config('timezone', %(name)s, true)", {"name": name})
    yield
    rows("SET LOCAL timezone = 'UTC'")


def return_connection() -> None:
    """Give the connection back to the pool before a slow wait, so that threads can outnumber connections."""
    if connection.in_atomic_block:
        raise RuntimeError("A network call may not be made inside a database transaction.")
    connection.close()


def violated_constraint(error: IntegrityError) -> str | None:
    return getattr(getattr(error.__cause__, "diag", None), "constraint_name", None)


def refuse(table: str, statements: str = "UPDATE OR DELETE OR TRUNCATE") -> migrations.RunSQL:
    """A migration step that makes a table append-only, or refuse just the statements given."""
    return migrations.RunSQL(
        f"CREATE TRIGGER refuse BEFORE {statements} ON {table} FOR EACH STATEMENT EXECUTE FUNCTION core_refuse()",
        f"DROP TRIGGER refuse ON {table}",
    )


def refuse_change(table: str, name: str, columns: list[str], message: str, when: str = "true") -> migrations.RunSQL:
    """A migration step that freezes some columns, of all rows or of those that were as `when` says."""
    old, new = (", ".join(f"{row}.{column}" for column in columns) for row in ("OLD", "NEW"))
    return migrations.RunSQL(
        f"CREATE TRIGGER {name} BEFORE UPDATE ON {table} FOR EACH ROW "
        f"WHEN ({when} AND ({old}) IS DISTINCT FROM ({new})) EXECUTE FUNCTION core_refuse('{message}')",
        f"DROP TRIGGER {name} ON {table}",
    )
