"""A payment's cost in a database that already holds many, beside its cost in an empty one."""

import math
import time
from datetime import UTC, datetime, timedelta

from bench.speed import copies, cost, database, orders, sides
from bench.speed.shop import Shop
from bench.versions import Version

SAMPLE_PAYMENTS = 100
# The history is dated as if it had come at this rate, so none of it is old enough to be purged.
PAST_PER_SECOND = 58
# What is in these is waiting for a worker, and is not kept.
QUEUES = {"core_job", "ledger_unsealed"}
# Or every copy would be left for them too.
LEFT_FOR_PERIODIC_TASKS = """
    SELECT (SELECT count(*) FROM payments_event WHERE position IS NULL) + (SELECT count(*) FROM ledger_unsealed)
"""
WITHOUT_WAL = {"wal_level": "minimal", "max_wal_senders": "0"}
RECONCILE_NOW = "from config.celery import app; app.send_task('schedule_reconciliation', queue='background')"
# A real history was added up for the reports as it came. Left to the workers, all of it would fall in the first turn.
ADD_UP_NOW = "from config.tasks import add_up_figures; add_up_figures()"


def measure(version: Version, payments: int, plan: cost.Plan) -> None:
    times = math.ceil(payments / SAMPLE_PAYMENTS)
    with sides.running([version, version]) as [empty, full]:
        empty.name, full.name = f"{version.name}, empty", f"with {times * SAMPLE_PAYMENTS:,}"
        shops = [Shop(empty), Shop(full)]
        _take_sample(shops[0])
        _seed(shops[1], times)
        for rig in (empty, full):
            database.start_counting(rig)
            rig.start("web", *rig.celery_processes)
        cost.compare(shops, orders.AUTOMATIC, plan)


def _take_sample(shop: Shop) -> None:
    """The day's reconciliation comes first, or it could fall in a turn and ask the provider about all the copies."""
    rig = shop.rig
    rig.tillbook("shell", "-c", RECONCILE_NOW)
    rig.start("web", *rig.celery_processes)
    shop.sell_at_once(orders.AUTOMATIC, SAMPLE_PAYMENTS)
    shop.finish()
    shop.await_none("periodic tasks have not caught up", lambda: rig.count(LEFT_FOR_PERIODIC_TASKS))
    for name in ("web", *rig.celery_processes):
        rig.kill(name)


def _seed(shop: Shop, times: int) -> None:
    rig, before = shop.rig, datetime.now(UTC)
    earlier = copies.row_counts(rig.database_url)
    _take_sample(shop)
    grown = {table: count - earlier[table] for table, count in copies.row_counts(rig.database_url).items()}
    tables = [table for table, count in grown.items() if count >= SAMPLE_PAYMENTS and table not in QUEUES]
    began, step = time.monotonic(), timedelta(seconds=SAMPLE_PAYMENTS / PAST_PER_SECOND)
    rig.restart_postgres(WITHOUT_WAL)
    copies.multiply(rig.database_url, tables, payments=SAMPLE_PAYMENTS, times=times, before=before, step=step)
    rig.restart_postgres(dict.fromkeys(WITHOUT_WAL, "DEFAULT"))
    rig.tillbook("shell", "-c", ADD_UP_NOW)
    size = rig.count("SELECT pg_database_size(current_database())")
    counts = ", ".join(f"{table} {rig.count(f'SELECT count(*) FROM {table}'):,}" for table in sorted(tables))
    print(f"\nSeeded {size / 1e9:.2f} GB in {time.monotonic() - began:.0f} s: {counts}", flush=True)
