"""Django's PostgreSQL backend, with writes that wait for the next round trip.

A waiting write is sent before any later statement of its transaction, so nothing can read around it. Only its error
comes later: from that statement, or at the end of the innermost `atomic` block.
"""

import select
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, cast

import psycopg
from django.db import InternalError
from django.db.backends.postgresql import base
from psycopg import adapt, errors, pq

if TYPE_CHECKING:
    from core.postgres.statements import Statement

# A prepared statement keeps its plan. One made while a table was small would read all of it once it has grown, and
# all of these statements go by a key. The penalty that this puts on a plan would in turn set off the JIT compiler.
# Left to choose, PostgreSQL plans a statement that has an array or a limit anew each time.
BY_INDEX = b"SET LOCAL enable_seqscan = off;SET LOCAL jit = off;SET LOCAL plan_cache_mode = force_generic_plan"
AS_PLANNED = b"SET LOCAL enable_seqscan = DEFAULT;SET LOCAL plan_cache_mode = DEFAULT"
TIME = psycopg.adapters.types["timestamptz"].oid


class Session:
    """What is known of one connection for as long as it lives."""

    def __init__(self, connection: psycopg.Connection[Any]) -> None:
        self.prepared: set[str] = set()
        context = connection.cursor()
        # Django's loader of times is in Python. psycopg's own gives the same on a connection that is in UTC.
        context.adapters.register_loader(TIME, cast(Any, psycopg.adapters.get_loader(TIME, pq.Format.TEXT)))
        self.values = adapt.Transformer(context)
        self.values.get_loader(TIME, pq.Format.TEXT)  # Now, as it keeps the time zone that it finds.

    def literal(self, value: Any) -> bytes:
        if type(value) is list and value:  # Several times quicker than psycopg's own way with a list.
            return b"ARRAY[%s]" % b",".join(map(self.literal, value))
        return b"NULL" if value is None else self.values.as_literal(value)


class DatabaseWrapper(base.DatabaseWrapper):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._waiting: list[bytes] = []
        self._is_by_index = False

    def queue(self, statement: "Statement", params: Mapping[str, Any]) -> None:
        self.ensure_connection()
        self.validate_no_broken_transaction()
        session = self.connection.session
        with self.wrap_database_errors:
            literals = [session.literal(params[name]) for name in statement.names]
            if not self.settings_dict.get("PREPARES_STATEMENTS"):
                self._waiting.append(statement.written_out(literals))
                return
            if statement.name not in session.prepared:
                self._execute(statement.preparation)
                session.prepared.add(statement.name)
        self._waiting.append(statement.execution(literals))

    def send(self) -> list[tuple[Any, ...]]:
        """Send what waits. Returns the rows of the last statement."""
        waiting, self._waiting = self._waiting, []
        if not self._is_by_index and self.connection.pgconn.transaction_status != pq.TransactionStatus.INERROR:
            waiting.insert(0, BY_INDEX)
            self._is_by_index = not self.autocommit
        with self.wrap_database_errors:
            if not self.autocommit and self.connection.pgconn.transaction_status == pq.TransactionStatus.IDLE:
                waiting.insert(0, b"BEGIN")
            result = self._execute(b";".join(waiting))
        if not result.ntuples:
            return []
        values = self.connection.session.values
        values.set_pgresult(result)
        rows: list[tuple[Any, ...]] = values.load_rows(0, result.ntuples, tuple)
        return rows

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        """Pass over the pooled connections that the server has dropped.

        The pool's own check costs a round trip each time, and sleeps 1, 2, 4 and 8 seconds between dead connections:
        after a restart, requests would time out on a healthy database.
        """
        connection = super().get_new_connection(conn_params)
        pool: Any = self.pool
        for _ in range(pool.max_size if pool else 0):
            if not _was_dropped(connection):
                break
            connection.close()
            pool.putconn(connection)  # Which opens another in its place.
            connection = super().get_new_connection(conn_params)
        if not hasattr(connection, "session"):
            connection.session = Session(connection)
        return connection

    def _execute(self, text: bytes) -> pq.abc.PGresult:
        result: pq.abc.PGresult = self.connection.pgconn.exec_(text)
        if result.status == pq.ExecStatus.FATAL_ERROR:
            if self.connection.broken:
                raise psycopg.OperationalError(result.get_error_message())
            raise errors.error_from_result(result)
        return result

    def _cursor(self, name: str | None = None) -> Any:
        if self._waiting or self._is_by_index:
            self._waiting.append(AS_PLANNED)
            self.send()
            self._is_by_index = False
        return super()._cursor(name)  # type: ignore[misc]

    def _commit(self) -> None:
        if self.connection is None:
            return
        if self.connection.pgconn.transaction_status == pq.TransactionStatus.INERROR:
            # PostgreSQL would roll back and call it success.
            raise InternalError("A statement of this transaction failed, and its error was swallowed.")
        if self._waiting or self.connection.pgconn.transaction_status != pq.TransactionStatus.IDLE:
            self._waiting.append(b"COMMIT")
            self.send()
        self._is_by_index = False

    def _savepoint(self, sid: str) -> None:
        if self._waiting:  # Their failure must not be taken for one within the savepoint.
            self.send()
        self._waiting.append(self.ops.savepoint_create_sql(sid).encode())

    def _savepoint_commit(self, sid: str) -> None:
        self._waiting.append(self.ops.savepoint_commit_sql(sid).encode())
        self.send()

    def _savepoint_rollback(self, sid: str) -> None:
        unsent = [text for text in self._waiting if text == self.ops.savepoint_create_sql(sid).encode()]
        self._waiting = [*unsent, self.ops.savepoint_rollback_sql(sid).encode()]
        self.send()
        self._is_by_index = True  # It may have been when the savepoint was made.

    def _rollback(self) -> None:
        self._waiting, self._is_by_index = [], False
        super()._rollback()  # type: ignore[misc]

    def _close(self) -> None:
        self._waiting, self._is_by_index = [], False
        super()._close()  # type: ignore[misc]


def _was_dropped(connection: psycopg.Connection[Any]) -> bool:
    """Nothing arrives on an idle connection but the server's farewell, or the failure of a keepalive."""
    poller = select.poll()
    poller.register(connection.fileno(), select.POLLIN)
    return bool(poller.poll(0))
