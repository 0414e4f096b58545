"""When things happened at Stripe, and what its older API versions and its go-betweens send."""

from datetime import timedelta

import pytest
from django.utils import timezone

from access.audit import SYSTEM
from core.models import Job
from ledger.models import Journal
from payments.models import Dispute, Operation, Payment
from providers.accounts import webhook_url
from providers.registry import adapter_for
from providers.stripe.constants import NEEDED_EVENTS
from reconciliation.intake import adoption, import_jobs
from tests.scenarios.outcomes import CANCELED, CAPTURED, REFUNDED, then

OLD = {"api_version": "2024-06-20"}
IN_PART = CAPTURED | {"movements": [("authorize", 10_000), ("capture", 6_000)]}


def days_of(payment):
    """Of its journals, counted back from today."""
    days = Journal.objects.filter(payment_id=payment["id"]).order_by("pk").values_list("effective_date", flat=True)
    return [(timezone.now().date() - day).days for day in days]


@pytest.fixture(autouse=True)
def _at_noon(clock):
    clock.advance(hours=36 - timezone.now().hour)


def test_lookup_dates_each_journal_at_the_providers_time(shop, provider, workers):
    payment = shop.authorized_payment()
    provider.lose_webhooks()
    for action, days in [("capture", 2), ("refund", 3), ("fail_refund", 4)]:
        workers.clock.advance(days=days)
        provider.in_dashboard(action, payment)
    workers.clock.advance(days=12)

    workers.check_with_provider(payment)

    assert days_of(payment) == [19, 16, 12]


def test_replayed_reply_dates_the_capture_when_it_was_made(shop, provider, workers):
    payment = shop.authorized_payment()
    provider.lose_webhooks()
    provider.fail_next("capture", "lose_response")
    provider.fail_next("lookup", "unavailable", times=1_000)
    shop.capture(payment)
    workers.drain()

    workers.wait(hours=14)

    assert days_of(payment) == [1]


def test_adopted_payment_is_booked_when_it_was_captured_with_its_dispute(shop, provider, workers):
    provider.lose_webhooks()
    terms = {"amount": 900, "currency": "eur", "payment_method": provider.GOOD, "capture_method": "manual"}
    plain, disputed = (provider._call("POST", "payment_intents", confirm="true", **terms)["id"] for _ in range(2))
    workers.clock.advance(days=2)
    for intent in (plain, disputed):
        provider.control("dashboard", action="capture", payment_intent=intent)
    provider.control("dashboard", action="dispute", payment_intent=disputed)
    workers.clock.advance(days=3)

    adoption.adopt_since(provider.account, timezone.now().date() - timedelta(days=9))

    assert [days_of({"id": payment.pk})[0] for payment in Payment.objects.all()] == [3, 3]
    assert Dispute.objects.get().payment.provider_reference == disputed


@pytest.mark.parametrize("refund_comes_first", [False, True])
def test_rest_of_an_old_partial_capture_is_no_refund(shop, provider, workers, books, refund_comes_first):
    payment = shop.authorized_payment()
    if refund_comes_first:
        provider.fail_next("webhook", "reorder", event="payment_intent.succeeded")

    provider.in_dashboard("capture", payment, amount=6_000, **OLD)
    workers.drain()
    workers.wait(minutes=20)

    assert shop.assert_outcome(payment, **IN_PART)["refundable_amount"] == 6_000
    books.close_cycle()
    books.assert_explained()
    assert adoption.adopt_since(provider.account, timezone.now().date() - timedelta(days=30)).agreeing == 1


@pytest.mark.parametrize("version", [{}, OLD], ids=["current", "old"])
def test_real_refund_of_as_much_as_the_rest_is_booked(shop, provider, workers, version):
    payment = shop.authorized_payment()
    provider.in_dashboard("capture", payment, amount=6_000, **version)

    provider.in_dashboard("refund", payment, amount=4_000)
    workers.drain()

    changes = {"status": "partially_refunded", "journals": 2}
    now = shop.assert_outcome(payment, **then(IN_PART, "refund succeeded", moved=[("refund", 4_000)], **changes))
    assert now["allowed_actions"] == ["refund"]


def test_old_cancel_is_no_refund(shop, provider, workers):
    payment = shop.authorized_payment()

    provider.in_dashboard("cancel", payment, **OLD)
    workers.drain()
    workers.wait(minutes=20)

    shop.assert_outcome(payment, **CANCELED)


def test_old_partial_capture_is_adopted_without_a_refund(provider, workers):
    provider.lose_webhooks()
    terms = {"amount": 10_000, "currency": "eur", "payment_method": provider.GOOD, "capture_method": "manual"}
    intent = provider._call("POST", "payment_intents", confirm="true", **terms)["id"]
    provider.control("dashboard", action="capture", payment_intent=intent, amount=6_000, **OLD)

    import_jobs.request_adoption(provider.account, timezone.now().date(), actor=SYSTEM, reason="Moving over.")
    workers.drain()

    assert Payment.objects.values_list("captured_amount", "refunded_amount").get() == (6_000, 0)


@pytest.mark.parametrize(
    ("endpoint", "says"),
    [
        ({"unpinned": True}, "default API version"),
        ({"events": [name for name in NEEDED_EVENTS if "updated" not in name]}, "charge.dispute.updated"),
        ({"events": [name for name in NEEDED_EVENTS if "funds" not in name]}, "charge.dispute.funds_reinstated"),
    ],
)
def test_endpoint_that_would_miss_something_fails_the_check(provider, endpoint, says):
    url = webhook_url(provider.account)
    provider.control("webhooks", api_key=provider.api_key, url=url, secrets=[provider.webhook_secret], **endpoint)

    [_, finding] = adapter_for(provider.account).check_setup(url)

    assert (finding.ok, says in finding.text) == (False, True)


def test_misshapen_answer_is_an_unknown_outcome_and_crashes_nothing(shop, provider, workers, books):
    provider.lose_webhooks()
    for call in ("create", "authorize", "capture", "refund", "lookup"):
        provider.fail_next(call, "misshapen_response")
    payment = shop.create()
    workers.wait(seconds=30, steps=4)
    shop.capture(payment)
    workers.wait(seconds=30, steps=2)
    shop.refund(payment)
    workers.wait(seconds=30, steps=3)

    shop.assert_outcome(payment, **REFUNDED)
    assert "could not be read" in Operation.objects.get(kind="refund").attempts.get(number=1).note
    assert not Job.objects.exclude(failures=0).exists()
    provider.fail_next("lookup", "misshapen_response", times=2)
    assert "could not be read" in books.reconcile()[0]
    assert next(adapter_for(provider.account).check_setup("")).text == "Stripe's answer could not be read."
