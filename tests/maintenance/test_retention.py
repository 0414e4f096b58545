from datetime import timedelta

import pytest
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from access.audit import SYSTEM
from config.celery import app
from config.tasks import purge_expired_payloads
from core import alerts, sql
from core.errors import Refusal
from ops import retention
from payments.models import IdempotencyRecord, Operation
from tests.support.factories import IdempotencyRecordFactory
from webhooks import receipts
from webhooks.models import Receipt

PURGED_TABLES = {"webhooks_receipt", "payments_idempotencyrecord", "ops_bookmark"}


def purge(*, days_on=91):
    retention.purge_expired(now=timezone.now() + timedelta(days=days_on))


def kept():
    return Receipt.objects.exclude(payload=None).count(), IdempotencyRecord.objects.exclude(body=None).count()


def everything_else():
    tables = set(connection.introspection.table_names()) - PURGED_TABLES
    return {table: sql.rows(f"SELECT whole::text FROM {table} whole ORDER BY 1") for table in tables}


def test_expired_payloads_go_and_nothing_else_changes(shop, workers):
    shop.refund(shop.captured_payment(), amount=100)
    workers.drain()
    rows, rest = kept(), everything_else()

    purge(days_on=89)
    assert kept() == rows
    workers.clock.advance(days=91)
    purge_expired_payloads()

    assert (kept(), everything_else()) == ((0, 0), rest)
    assert (Receipt.objects.count(), IdempotencyRecord.objects.count()) == rows
    assert app.conf.beat_schedule["retention"]["task"] == purge_expired_payloads.name


def test_a_purged_request_takes_no_effect_again(shop, provider, workers):
    payment = shop.captured_payment()
    path = f"/payments/{payment['id']}/refunds"
    shop.post(path, {"amount": 100}, key="once")
    workers.drain()
    purge()

    same, other = (shop.post(path, {"amount": amount}, key="once") for amount in (100, 200))
    workers.drain()

    assert (same.status_code, other.status_code) == (409, 422)
    assert "was carried out" in same.json()["detail"]
    assert provider.movements(payment, "refund") == [100]


def test_a_purged_webhook_takes_no_effect_again(shop, provider, workers):
    shop.captured_payment()
    purge()
    rest = everything_else()

    assert provider.post_webhook(provider.capture_webhook()).status_code == 200
    receipt = Receipt.objects.get(duplicates=1)
    with pytest.raises(Refusal, match="purged"):
        receipts.reprocess(receipt, actor=SYSTEM, reason="Curious.")

    assert (receipt.status, receipt.payload, everything_else()) == ("processed", None, rest)


def test_an_open_operation_keeps_its_answer_and_its_webhooks_until_it_ends(shop, workers):
    shop.captured_payment()
    payment = shop.captured_payment()
    refund = shop.refund(payment)

    purge()
    assert kept() == (Receipt.objects.filter(payment=payment["id"]).count(), 2)

    workers.drain()
    purge()
    assert (Operation.objects.get(pk=refund["id"]).status, kept()) == ("succeeded", (0, 0))


def test_a_webhook_is_kept_until_it_is_processed_and_its_alert_is_resolved(shop, provider, workers):
    payment = shop.captured_payment()
    purge()
    provider.in_dashboard("refund", payment, amount=100)
    workers.deliver_webhooks()
    waiting = Receipt.objects.filter(status="waiting").count()

    purge()
    assert kept() == (waiting, 0) != (0, 0)
    workers.drain()
    assert shop.read(payment)["refunded_amount"] == 100

    alerts.raise_alert("evidence_mismatch", payment["id"], title="It differs", advice="Look.")
    purge()
    assert kept()[0] > 0
    alerts.resolve("evidence_mismatch", payment["id"])
    purge()
    assert kept() == (0, 0)


def test_a_run_is_bounded_and_never_goes_back_over_history(shop, monkeypatch):
    monkeypatch.setattr(retention, "ROWS_AT_ONCE", 10)
    monkeypatch.setattr(retention, "BATCHES_PER_RUN", 2)
    now = timezone.now()
    times = [now + timedelta(days=5_000), *[now] * 29]
    records = [IdempotencyRecordFactory(merchant=shop.merchant, created_at=at) for at in times]

    purge()
    assert kept() == (0, 11)
    purge()
    assert kept() == (0, 1)

    with CaptureQueriesContext(connection) as queries:
        purge()
    reads = [query["sql"] for query in queries if 'FROM "payments_idempotencyrecord"' in query["sql"]]
    [walk] = [read for read in reads if '"id" IN (' not in read]
    assert f'"id" > {records[-1].pk} ' in walk


def test_a_retention_of_no_days_purges_nothing(shop, monkeypatch):
    shop.create()
    monkeypatch.setattr(settings, "RETENTION_DAYS", 0)

    with pytest.raises(ImproperlyConfigured, match="at least 1"):
        purge()

    assert kept() == (0, 1)
