"""The same request, job or webhook more than once, and webhooks out of order."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.conf import settings
from django.db import DatabaseError, connection, transaction

from access import load_shedding
from core.errors import Refusal
from ledger import posting
from ledger.models import AccountKind
from payments.models import EvidenceRecord
from tests.scenarios.outcomes import CAPTURED, REFUNDED, SUCCEEDED, ready_for, then
from tests.support.provider import only_with
from tests.support.races import PATIENCE_SECONDS
from webhooks.models import Receipt, RefusalCount

ORDER = {
    "order_id": "A1",
    "amount": 10_000,
    "currency": "EUR",
    "payment_method": "pm_card_visa",
    "capture": "automatic",
}


def test_retry_with_the_same_key_pays_once(shop, workers):
    first = shop.post("/payments", ORDER, key="k")
    workers.drain()

    again = shop.post("/payments", ORDER, key="k")
    workers.drain()

    assert (again.status_code, again.json(), again.headers["Idempotent-Replayed"]) == (201, first.json(), "true")
    shop.assert_outcome(first.json(), **CAPTURED)


def test_changed_amount_under_the_same_key_is_refused(shop, workers):
    payment = shop.post("/payments", ORDER, key="k").json()

    changed = shop.post("/payments", ORDER | {"amount": 20_000}, key="k")
    workers.drain()

    assert (changed.status_code, changed.json()["code"]) == (422, "idempotency_key_reused")
    shop.assert_outcome(payment, **CAPTURED)


def test_job_that_two_workers_look_for_makes_one_call(shop, provider, workers):
    payment = shop.captured_payment()
    shop.refund(payment)

    with workers.at_call("send", before=workers.run_jobs):
        workers.run_jobs()
    workers.drain()

    assert len(provider.keys_sent("refund")) == 1
    shop.assert_outcome(payment, **REFUNDED)


@pytest.mark.parametrize("call", SUCCEEDED)
def test_webhook_before_the_reply_is_known_as_our_own(shop, workers, call):
    payment = ready_for(shop, call)()

    with workers.at_call("void" if call == "cancel" else "send", after=workers.drain):
        workers.drain()

    assert EvidenceRecord.objects.filter(source="reply").latest("id").disposition == "stale"
    assert shop.assert_outcome(payment, **SUCCEEDED[call])["operations"][-1]["origin"] == "storefront"


@only_with(lookup=True)
def test_webhook_just_before_the_reply_waits_for_it_and_needs_no_job(shop, workers, monkeypatch):
    payment, is_waiting, is_written = shop.authorized_payment(), threading.Event(), threading.Event()

    def wait(_):
        is_waiting.set()
        is_written.wait(PATIENCE_SECONDS)

    monkeypatch.setattr(load_shedding, "sleep", wait)
    shop.capture(payment)
    monkeypatch.setattr(load_shedding.process_slots(settings.API_REQUESTS_AT_A_TIME), "_free", 1)
    with ThreadPoolExecutor() as provider:

        def overtake():
            provider.submit(workers.deliver_webhooks)
            assert is_waiting.wait(PATIENCE_SECONDS)
            assert shop.read(payment)["processing"]  # In the one slot that there is.

        with workers.at_call("send", after=overtake):
            workers.run_jobs()
        is_written.set()

    assert Receipt.objects.latest("pk").status == "processed"
    workers.drain()
    shop.assert_outcome(payment, **CAPTURED)


def test_duplicate_webhooks_book_once(shop, provider, workers):
    provider.fail_next("webhook", "duplicate", times=100)

    payment = shop.captured_payment()
    shop.refund(payment)
    workers.drain()

    assert set(Receipt.objects.values_list("duplicates", flat=True)) == {1}
    shop.assert_outcome(payment, **REFUNDED)


@pytest.mark.parametrize("fault", ["reorder", "delay"])
def test_captured_heard_before_authorized(shop, provider, workers, fault):
    payment = shop.create(token=provider.CHALLENGED)
    workers.drain()
    provider.fail_next("webhook", fault, times=100)
    provider.pass_challenge(payment)
    provider.recover()
    provider.fail_next("lookup", "unavailable", times=100)

    provider.in_dashboard("capture", payment)
    workers.drain()
    workers.wait(seconds=5)

    assert shop.heard(payment) == ["payment.requires_action", "payment.authorized", "payment.captured"]
    shop.assert_outcome(payment, **CAPTURED)


@only_with(lookup=True)
def test_webhooks_that_come_a_day_late_move_nothing_back(shop, provider, workers):
    provider.fail_next("webhook", "delay", times=100, seconds=86_400)
    payment = shop.captured_payment()
    shop.refund(payment)
    workers.drain()
    version = shop.read(payment)["version"]

    workers.wait(hours=25)

    assert Receipt.objects.filter(status="processed").exists()
    assert shop.assert_outcome(payment, **REFUNDED)["version"] == version


@only_with(lookup=False)
def test_nothing_ships_until_a_webhook_that_is_a_day_late_has_come(shop, provider, workers):
    provider.fail_next("webhook", "delay", times=100, seconds=86_400)
    payment = shop.create(capture="automatic")
    workers.drain()

    workers.wait(hours=23)
    assert (shop.read(payment)["status"], shop.shipped[payment["id"]]) == ("authorized", 0)
    workers.wait(hours=1, minutes=1)

    shop.assert_outcome(payment, **CAPTURED)


def test_webhook_secret_rotation_loses_nothing(shop, provider, workers):
    payment = shop.authorized_payment()
    new_secret = provider.rotate_webhook_secret()

    provider.in_dashboard("capture", payment)
    workers.drain()
    provider.sign_webhooks_with(new_secret)
    provider.in_dashboard("refund", payment)
    workers.drain()

    assert not RefusalCount.objects.exists()
    shop.assert_outcome(payment, **REFUNDED)


def test_two_refunds_racing_cannot_exceed_the_capture(shop, workers):
    payment = shop.captured_payment()

    with ThreadPoolExecutor() as pool:
        replies = list(pool.map(lambda _: shop.post(f"/payments/{payment['id']}/refunds", {"amount": 6_000}), range(2)))
    workers.drain()

    assert sorted(reply.status_code for reply in replies) == [202, 409]
    shop.assert_outcome(
        payment,
        **then(CAPTURED, "refund succeeded", moved=[("refund", 6_000)], status="partially_refunded", journals=2),
    )


def test_full_refund_after_a_partial_one_takes_what_remains(shop, workers):
    payment = shop.captured_payment()
    shop.refund(payment, amount=3_000)
    workers.drain()

    too_much = shop.post(f"/payments/{payment['id']}/refunds", {"amount": 10_000})
    shop.refund(payment)
    workers.drain()

    assert too_much.json()["code"] == "amount_exceeds_refundable"
    moved = [("refund", 3_000), ("refund", 7_000)]
    shop.assert_outcome(
        payment, **then(CAPTURED, *["refund succeeded"] * 2, moved=moved, status="refunded", journals=3)
    )


def test_one_sided_journal_is_refused_by_the_code_and_by_the_database(shop, monkeypatch):
    payment = shop.captured_payment()

    def post_one_side():
        with transaction.atomic():
            lines = [posting.Line(AccountKind.PAYABLE, 500, "EUR")]
            about = {"merchant_id": shop.merchant.pk, "payment_id": payment["id"], "description": "One side"}
            posting.post("test:one-sided", lines, effective=shop.merchant.created_at, **about)

    with pytest.raises(Refusal):
        post_one_side()
    monkeypatch.setattr(posting, "check_balanced", lambda lines: None)
    with pytest.raises(DatabaseError):
        post_one_side()
    connection.close()

    shop.assert_outcome(payment, **CAPTURED)
