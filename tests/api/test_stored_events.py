"""An event keeps little, and shows its payment as it was however late it is read."""

from unittest import mock

from django.db import connection
from django.test.utils import CaptureQueriesContext

from access.api import paging
from access.audit import SYSTEM
from core import sql
from core.models import Job
from payments.changes import Change
from payments.commands.modifications import request_refund
from payments.events.snapshots import payment_json
from payments.models import Event
from webhooks.endpoints import save_endpoint
from webhooks.models import Receipt


def feed(shop, **query):
    pages = [shop.get("/events", limit=100, **query)]
    while pages[-1].json()["next"]:
        pages.append(shop.get("/events", limit=100, after=pages[-1].json()["results"][-1]["id"], **query))
    return pages


def test_event_read_later_shows_the_payment_as_it_was(shop, provider, workers):
    close_version, then = Change.close_version, {}

    def note_payment(change):
        close_version(change)
        then[change.payment.version] = payment_json(change.payment, change.operations)

    with mock.patch.object(Change, "close_version", note_payment):
        payment = shop.authorized_payment(metadata={"a": "b"}, customer_id="c", description="d")
        shop.capture(payment, amount=9_000)
        workers.drain()
        shop.refund(payment, amount=100)
        shop.refund(payment, amount=200)
        workers.drain()
        provider.in_dashboard("fail_refund", payment)
        workers.drain()
        shop.refund(payment)
        workers.drain()

    events = feed(shop)[0].json()["results"]
    assert "refund.reversed" in [event["type"] for event in events]
    assert events == [shop.events[event["id"]] for event in events]
    for event in events:
        assert event["data"]["payment"] == then[event["data"]["payment"]["version"]]
        assert event["data"]["operation"] in event["data"]["payment"]["operations"]


def test_storage_grows_with_the_number_of_refunds_and_a_page_is_bounded_in_bytes(shop, workers, monkeypatch):
    monkeypatch.setattr(paging, "PAGE_BYTES", 50_000)
    payment = shop.captured_payment()
    for _ in range(40):
        request_refund(payment["id"], amount=1, actor=SYSTEM)
        workers.run_jobs()

    sizes = sql.rows("SELECT length(data::text) FROM payments_event WHERE type = 'refund.succeeded' ORDER BY id")
    pages = feed(shop)

    assert len(sizes) == 40
    assert sizes[-1][0] < sizes[0][0] + 10
    assert max(len(page.content) for page in pages) < 70_000
    listed = [event for page in pages for event in page.json()["results"]]
    assert [event["id"] for event in listed] == list(Event.objects.order_by("position").values_list("pk", flat=True))
    assert len(listed[-1]["data"]["payment"]["operations"]) == 42


def test_events_of_an_endpoint_that_is_off_wait_without_jobs_and_come_when_it_is_on(shop, workers):
    shop.endpoint.active = False
    save_endpoint(shop.endpoint, actor=SYSTEM)
    payment = shop.captured_payment()
    workers.wait(days=5)
    assert (shop.events, Job.objects.count()) == ({}, 0)

    shop.endpoint.active = True
    save_endpoint(shop.endpoint, actor=SYSTEM)
    workers.drain()

    assert shop.heard(payment) == ["payment.authorized", "payment.captured"]
    assert not shop.endpoint.deliveries.filter(started_at__lt=Event.objects.latest("created_at").created_at).exists()


def test_webhook_that_repeats_what_is_known_is_stored_and_needs_no_job(shop, workers):
    payment = shop.create()
    workers.run_jobs()

    assert workers.deliver_webhooks()

    assert not Job.objects.exists()
    assert set(Receipt.objects.exclude(status="ignored").values_list("status", "payment")) == {
        ("processed", payment["id"])
    }


def test_create_writes_in_one_statement_and_a_status_read_is_one(shop, client):
    headers = {"Authorization": f"Bearer {shop.key}", "Idempotency-Key": "k"}
    body = {"order_id": "1", "amount": 100, "currency": "EUR", "payment_method": "pm_1Saved", "customer_id": "c"}

    client.get("/api/v1/balances", headers=headers)  # A process asks once whose a key is, to share out its slots.

    with CaptureQueriesContext(connection) as create:
        payment = client.post("/api/v1/payments", body, "application/json", headers=headers).json()
    writes = [query for query in create if "INSERT" in query["sql"]]
    with CaptureQueriesContext(connection) as read:
        assert client.get(f"/api/v1/payments/{payment['id']}", headers=headers).json() == payment

    assert (len(create), len(writes), len(read)) == (2, 1, 1)
