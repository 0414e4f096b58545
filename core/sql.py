"""The few things that are asked of PostgreSQL without the ORM."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, IntegrityError, connection, connections, migrations, transaction

# PostgreSQL ends a transaction that holds a lock and then says nothing for this long, as a frozen process does.
IDLE_SECONDS = 15

LOCK_NAME = """
    SELECT set_config('idle_in_transaction_session_timeout', %(idle)s, true),
           {lock}(hashtextextended(%(name)s, 0))
"""


@dataclass(frozen=True)
class Statement:
    """SQL that every payment runs, so it is prepared once for each connection.

    The ORM takes several times as long to build a query as PostgreSQL takes to run one of these. Pass a set of values
    as JSON: with an array, PostgreSQL would plan the statement anew each time.
    """

    text: str

    def rows(self, **params: Any) -> list[tuple[Any, ...]]:
        database = connections[DEFAULT_DB_ALIAS]
        with database.cursor() as cursor:
            database.connection.prepare_threshold = 0 if settings.PREPARE_STATEMENTS else None
            try:
                cursor.execute(self.text, params)
            finally:
                database.connection.prepare_threshold = None  # The plan of any other query depends on its values.
            return list(cursor.fetchall())


def rows(sql: str, params: Mapping[str, Any] | None = None) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(sql, params)
        return cursor.fetchall() if cursor.description else []


def plan_for_bulk() -> None:
    """For the rest of the transaction: room to sort a batch, and no JIT compiler, which costs more than it saves."""
    rows("SELECT set_config('jit', 'off', true), set_config('work_mem', '64MB', true)")


@contextmanager
def snapshot() -> Iterator[None]:
    """Every statement sees the database as the first did. Within another transaction, it is as that one is."""
    is_outermost = not connection.in_atomic_block
    with transaction.atomic(savepoint=False):
        if is_outermost:
            rows("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        yield


def lock_name(name: str, *, idle_seconds: int = IDLE_SECONDS) -> None:
    """Wait to be the only transaction that holds this name."""
    rows(LOCK_NAME.format(lock="pg_advisory_xact_lock"), {"name": name, "idle": f"{idle_seconds}s"})


def try_lock_name(name: str, *, idle_seconds: int = IDLE_SECONDS) -> bool:
    """For a periodic task. If each of its runs waited for a frozen holder, they would use up the worker."""
    statement = LOCK_NAME.format(lock="pg_try_advisory_xact_lock")
    [(_, is_ours)] = rows(statement, {"name": name, "idle": f"{idle_seconds}s"})
    return bool(is_ours)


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
