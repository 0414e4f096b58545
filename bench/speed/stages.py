"""CPU time and SQL for each payment, one stage at a time: the processes of the other stages are stopped."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

from bench.receiver import Receiver
from bench.rig import Rig
from bench.speed import orders, usage
from bench.speed.load import offer
from payments import topics

WEBHOOKS_PER_PAYMENT = 1
HELD_BACK_SECONDS = 3600
LONGEST_STAGE_SECONDS = 300

# Without what PostgreSQL runs by itself to check keys and journals, and without this bench's own looks.
STATEMENTS = """
    SELECT coalesce(sum(calls), 0) FROM pg_stat_statements
    WHERE query ~* '^(PREPARE \\w+ AS)?\\s*(SELECT|INSERT|UPDATE|DELETE|WITH)'
      AND query !~ 'FROM ONLY|^SELECT (sum|count)'
"""
WRITTEN = "SELECT pg_current_wal_lsn() - '0/0', pg_snapshot_xmax(pg_current_snapshot())::text::bigint"


def measure(rig: Rig, payments: int) -> None:
    rig.query("ALTER SYSTEM SET shared_preload_libraries = pg_stat_statements")
    rig.kill("postgres")
    rig.start("postgres", "web", "beat")
    rig.query("CREATE EXTENSION pg_stat_statements")
    Receiver(rig, [next(iter(rig.api_keys))])
    webhooks = payments * WEBHOOKS_PER_PAYMENT
    rig.control("faults", call="webhook", fault="delay", seconds=HELD_BACK_SECONDS, times=webhooks)
    [(size,)] = rig.query("SELECT pg_database_size(current_database())")
    with _stage(rig, "Create", payments):
        creating = orders.creating(rig, capture="automatic")
        offer(rig.url, creating, per_second=math.inf, seconds=LONGEST_STAGE_SECONDS, connections=8, most=payments)
    rig.start("worker-calls")
    with _stage(rig, "Authorize, capture and journal", payments):
        _finish(rig, topics.DRIVE_OPERATION)
    rig.kill("worker-calls")
    with _stage(rig, "Take in webhooks", payments):
        rig.control("clock", advance_seconds=HELD_BACK_SECONDS)
        _wait(rig, f"SELECT count(*) >= {webhooks} FROM webhooks_receipt")
    rig.start("worker-calls")
    with _stage(rig, "Apply webhooks", payments):
        _finish(rig, "receipt.process")
    rig.start("worker-background")
    with _stage(rig, "Deliver events", payments):
        _finish(rig, topics.EVENTS_CREATED, "event.deliver")
    [(grown,)] = rig.query("SELECT pg_database_size(current_database())")
    print(f"The database grew by {(grown - size) / payments / 1000:.1f} kB a payment.")


@contextmanager
def _stage(rig: Rig, title: str, payments: int) -> Iterator[None]:
    rig.query("SELECT pg_stat_statements_reset()")
    cpu, [(log, transactions)] = usage.cpu_milliseconds(rig.folder), rig.query(WRITTEN)
    yield
    used = usage.cpu_each(rig.folder, cpu, payments)
    [(statements,)], [(log_now, transactions_now)] = rig.query(STATEMENTS), rig.query(WRITTEN)
    print(
        f"{title}: {statements / payments:.1f} statements, {(transactions_now - transactions) / payments:.1f} "
        f"transaction ids, {(log_now - log) / payments / 1000:.1f} kB of WAL\n  CPU ms each: {used}",
        flush=True,
    )


def _finish(rig: Rig, *names: str) -> None:
    _wait(rig, f"SELECT count(*) = 0 FROM core_job WHERE topic = ANY(ARRAY{list(names)})")


def _wait(rig: Rig, condition: str) -> None:
    ends_at = time.monotonic() + LONGEST_STAGE_SECONDS
    while rig.query(condition) != [(True,)]:
        if time.monotonic() > ends_at:
            raise TimeoutError(f"Never true: {condition}")
        time.sleep(0.5)
