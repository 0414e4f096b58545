import pytest
from django.db import connection, transaction
from django.utils import timezone

from config.topics import LANES
from core import outbox, sql
from core.metrics import totals
from core.models import Job
from core.outbox import runner
from ledger import sealing
from ops.metrics.readings import READINGS

# A row for each provider account, or for each piece of work that is still owed.
BOUNDED_TABLES = {"providers_provideraccount", "reconciliation_setup", "core_job", "ledger_unsealed"}


def test_unknown_refunds_show_with_their_age_and_reserve_each_currency_apart(scrape, shop, provider, workers, clock):
    payments = [shop.captured_payment(10_000, currency) for currency in ("EUR", "EUR", "JPY")]
    shop.authorized_payment()
    provider.fail_next("refund", "lose_request", times=3)
    for payment, amount in zip(payments, (100, 250, 4_000), strict=True):
        shop.refund(payment, amount=amount)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("payments.calls.plan.retry_at", lambda *_, **__: timezone.now().replace(year=2100))
        workers.run_jobs()
    clock.advance(minutes=20)

    found = scrape()

    assert found("unknown_operations", "provider", "mode", "kind") == {"stripe test refund": 3}
    assert found("unknown_operations_oldest_seconds") == pytest.approx(1200, abs=30)
    assert found("reserved_refunds", "currency") == {"EUR": 2, "JPY": 1}
    assert found("reserved_refunds_minor_units", "currency") == {"EUR": 350, "JPY": 4_000}
    assert found("open_payments", "status") == {"authorized": 1}
    assert found("unsealed_journals") == 3
    assert found("unsealed_journals_oldest_seconds") == pytest.approx(1200, abs=30)

    Job.objects.update(due_at=timezone.now())
    workers.drain()
    sealing.seal_journals()
    found = scrape()

    assert (found("unknown_operations"), found("unknown_operations_oldest_seconds")) == (0, 0)
    assert (found("unsealed_journals"), found("unsealed_journals_oldest_seconds")) == (0, 0)
    assert not found.has("reserved_refunds")


def test_backlog_is_what_is_due_and_neither_running_nor_parked(scrape, clock):
    during = []
    handlers = {
        "crashes": runner.Handler(lambda job: 1 / 0, may_retry=False),
        "runs": runner.Handler(lambda job: during.append(scrape()), may_retry=True),
    }
    for topic in ("crashes", "runs", "waits"):
        outbox.enqueue(topic, "subject", lane=f"calls:{topic}")
    outbox.enqueue("later", "subject", lane="deliveries:one", due_at=timezone.now().replace(year=2100))
    totals.client().lpush("calls", "a message", "another")
    clock.advance(minutes=5)

    for _ in handlers:
        runner.run_next(LANES, handlers)

    [found] = during
    assert found("outbox_jobs", "lane") == {"calls": 3, "deliveries": 1}
    assert found("outbox_waiting_jobs", "lane") == found("outbox_parked_jobs", "lane") == {"calls": 1}
    assert found("outbox_oldest_wait_seconds", "lane") == {"calls": pytest.approx(300, abs=30)}
    assert found("queue_messages", "queue") == {"calls": 2}
    assert found("job_runs_total", "topic", "outcome") == {"crashes crashed": 1}
    assert found("open_alerts", "kind", "severity") == {"job_parked critical": 1}


def test_settlement_follows_money_from_the_capture_to_the_bank(scrape, shop, provider, books, clock):
    payments = [shop.captured_payment(amount) for amount in (10_000, 7_000, 3_000)]
    shop.refund(payments[0], amount=500)
    books.workers.drain()
    books.plant("missing", payments[1])
    books.pay_out()
    clock.advance(days=1, hours=2)
    books.reconcile()
    clock.advance(hours=3)
    provider.configure(sending_paused=True)

    found = scrape()

    assert found("settlement_sample_due", "kind") == {"capture": 3, "refund": 1}
    assert found("settlement_sample_settled", "kind") == {"capture": 2, "refund": 1}
    assert found("open_discrepancies", "risk") == {"high": 1}
    assert found("open_discrepancies_minor_units", "currency") == {"EUR": 7_000}
    assert found("open_discrepancies_oldest_seconds") == pytest.approx(3 * 3600, abs=60)
    assert found("reconciliation_age_seconds") == pytest.approx(3 * 3600, abs=60)
    assert found("paused_accounts") == found("payouts_in_transit") == 1
    in_transit = books.ledger()["payouts_in_transit", "EUR"]
    assert found("payouts_in_transit_minor_units", "currency") == {"EUR": in_transit}

    provider.configure(sending_paused=False)
    books.close_cycle()

    assert not scrape().has("payouts_in_transit")


def test_every_amount_has_its_currency():
    with_money = [one for one in READINGS if any(name.endswith("_minor_units") for name in one.gauges)]

    assert with_money == [one for one in READINGS if "currency" in one.labels] != []


def test_no_reading_has_to_walk_a_table_that_grows_with_history(db):
    """Each such table must be entered by a key, or through an index that holds open rows only."""
    open_rows_only = sql.rows(
        "SELECT indexname FROM pg_indexes WHERE indexname LIKE 'gauge%' OR indexdef LIKE '%(resolved_at IS NULL)'"
    )
    walks = []
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; SET LOCAL jit = off")
        # What earlier tests left in the statistics would sway the planner.
        cursor.execute("SET LOCAL session_replication_role = replica; DELETE FROM pg_statistic")
        cursor.execute(f"TRUNCATE {', '.join(connection.introspection.table_names())}")
        for reading in READINGS:
            cursor.execute(f"EXPLAIN (FORMAT JSON) {reading.sql}", {"now": timezone.now()})
            walks += [
                (reading.name, node["Relation Name"], node.get("Index Name"))
                for node in _nodes(cursor.fetchone()[0][0]["Plan"])
                if node.get("Relation Name") not in (None, *BOUNDED_TABLES)
                and (node.get("Index Name"),) not in open_rows_only
                and "Index Cond" not in node
            ]
        transaction.set_rollback(True)

    assert walks == []


def test_finished_payments_are_not_read(shop):
    """With statistics, where the planner is free to prefer an index that would walk them all."""
    shop.captured_payment()
    with transaction.atomic(), connection.cursor() as cursor:
        _multiply("payments_payment", "id", "order_id")
        _multiply("payments_operation", "id", "payment_id")
        rows_read = {}
        for reading in READINGS:
            cursor.execute(f"EXPLAIN (ANALYZE, FORMAT JSON) {reading.sql}", {"now": timezone.now()})
            rows_read[reading.name] = sum(
                (node["Actual Rows"] + node.get("Rows Removed by Filter", 0)) * node["Actual Loops"]
                for node in _nodes(cursor.fetchone()[0][0]["Plan"])
                if "Relation Name" in node
            )
        transaction.set_rollback(True)

    assert {name: rows for name, rows in rows_read.items() if rows > 100} == {}


def _multiply(table, *keys):
    changes = ", ".join(f"'{key}', 'copy' || n || right({key}, 12)" for key in keys)
    sql.rows(f"""
        INSERT INTO {table}
        SELECT copy.* FROM {table} original, generate_series(1, 2000) n,
            jsonb_populate_record(original, jsonb_build_object({changes})) copy;
        ANALYZE {table}
    """)


def _nodes(plan):
    yield plan
    for child in plan.get("Plans", []):
        yield from _nodes(child)
