"""Pooled connections, on a PostgreSQL that is slow, full, frozen or has dropped them."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from django.db import OperationalError, connection, transaction

from core import connections, sql
from tests.support.freezing import frozen_postgres
from tests.support.races import at_once, wait_until_blocked


@pytest.fixture
def answers(db, monkeypatch):
    """Makes the watchdog quick to ask, and gives what it found."""
    found, ask = [], connections._answers

    def asking(server, *, seconds):
        found.append(ask(server, seconds=2))
        return found[-1]

    monkeypatch.setattr(connections, "_answers", asking)
    monkeypatch.setattr(connections.watchdog, "timeout_seconds", 0.1)
    return found


def wait_for_name():
    try:
        return sql.rows("SELECT 'done' FROM pg_advisory_xact_lock(7)")
    finally:
        connection.close()


def test_a_long_statement_on_a_live_server_is_left_alone(answers):
    with ThreadPoolExecutor(1) as pool, transaction.atomic():
        sql.rows("SELECT pg_advisory_xact_lock(7)")
        long = pool.submit(wait_for_name)
        wait_until_blocked(1)
        while len(answers) < 2:
            sql.rows("SELECT pg_sleep(0.05)")

    assert (long.result(), set(answers)) == ([("done",)], {True})


def test_a_server_that_refuses_a_new_connection_is_alive(services):
    refused = psycopg.conninfo.make_conninfo(services.database_url, dbname="absent")

    assert connections._answers(refused, seconds=30)


def test_a_statement_on_a_frozen_server_fails_and_the_next_after_the_thaw_succeeds(answers, services):
    sql.rows("SELECT 1")

    with frozen_postgres(services.database_url), pytest.raises(OperationalError):
        sql.rows("SELECT 1")
    connection.close()

    assert (answers[-1], sql.rows("SELECT 1")) == (False, [(1,)])


def test_connections_that_the_server_dropped_are_passed_over(db, services):
    at_once(*[wait_for_name] * 6, behind="SELECT pg_advisory_xact_lock(7)")
    connection.close()
    with psycopg.connect(services.database_url, autocommit=True) as other:
        dropped = other.execute(
            "SELECT pg_terminate_backend(pid, 30000) FROM pg_stat_activity "
            "WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()"
        ).fetchall()

    with transaction.atomic():
        assert (len(dropped) >= 6, sql.rows("SELECT 1")) == (True, [(1,)])
