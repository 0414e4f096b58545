"""Real threads, each with its own connection, made to meet by PostgreSQL's locks and not by luck."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from django.db import connection, transaction

from core import sql

PATIENCE_SECONDS = 30


def at_once(*calls, behind=None):
    """Return each call's result. The statement `behind` takes a lock, which is kept until every call waits."""
    start = threading.Barrier(len(calls))

    def run(call):
        try:
            start.wait(PATIENCE_SECONDS)
            return call()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(calls)) as pool:
        with uncommitted(lambda: behind and sql.rows(behind)):
            running = [pool.submit(run, call) for call in calls]
            if behind:
                wait_until_blocked(len(calls))
        return [future.result() for future in running]


@contextmanager
def uncommitted(call):
    """Make the call in another thread's transaction, which commits when the block ends. Gives the call's result."""
    results, called, finish = [], threading.Event(), threading.Event()

    def run():
        try:
            with transaction.atomic():
                results.append(call())
                called.set()
                finish.wait()
        finally:
            called.set()
            connection.close()

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(run)
        try:
            assert called.wait(PATIENCE_SECONDS)
            yield results[0] if results else running.result()
        finally:
            finish.set()
        running.result()


def wait_until_blocked(count):
    """Return the ids of the database processes that wait for a lock, once there are that many."""
    for _ in range(PATIENCE_SECONDS * 100):
        blocked = sql.rows("SELECT DISTINCT pid FROM pg_locks WHERE NOT granted")
        if len(blocked) >= count:
            return [pid for (pid,) in blocked]
        time.sleep(0.01)
    raise AssertionError(f"{len(blocked)} transactions wait for a lock, and {count} should.")
