from unittest import mock

import pytest
from django.db import IntegrityError, transaction
from django.utils import timezone

from core.errors import Refusal
from ledger import posting
from ledger.models import AccountKind
from tests.api.answers import ORDER


def test_authorizations_captures_and_refunds_are_counted_apart(scrape, shop, provider, workers):
    payment = shop.authorized_payment()
    shop.create(token=provider.DECLINED)
    workers.wait(hours=2)
    provider.fail_next("capture", "lose_response")
    shop.capture(payment)
    workers.wait(seconds=2, steps=2)
    shop.refund(payment, amount=100)
    workers.drain()

    found = scrape()

    assert found("operations_total", "kind", "status") == {
        "authorize pending": 2,
        "authorize succeeded": 1,
        "authorize failed": 1,
        "capture pending": 1,
        "capture unknown": 1,
        "capture succeeded": 1,
        "refund pending": 1,
        "refund succeeded": 1,
    }
    statuses = {"created": 2, "authorized": 1, "failed": 1, "captured": 1, "partially_refunded": 1}
    assert found("payments_total", "status") == statuses
    assert found("authorization_to_capture_seconds_count", "provider", "mode") == {"stripe test": 1}
    assert found("authorization_to_capture_seconds_sum") == pytest.approx(7200, abs=60)
    assert min(map(float, found("authorization_to_capture_seconds_bucket", "le"))) == 6 * 3600


def test_requests_count_by_route_and_a_repeat_makes_no_second_payment(scrape, shop):
    payment, _ = (shop.post("/payments", ORDER, key="same").json() for _ in range(2))
    shop.get(f"/payments/{payment['id']}")
    shop.get("/chosen-by-the-caller")
    with mock.patch("payments.api.views.merchant_balances", side_effect=RuntimeError):
        shop.get("/balances")

    found = scrape()

    assert found("api_requests_total", "method", "route", "status") == {
        "POST /api/v1/payments 201": 2,
        "GET /api/v1/payments/<id:id> 200": 1,
        "GET /api/v1/ 404": 1,
        "GET /api/v1/balances 500": 1,
    }
    assert found("api_outcomes_total", "outcome") == {"ok": 4, "error": 1}
    assert found("api_duration_seconds_count") == 5
    assert found("payments_total", "status") == {"created": 1}
    assert [word for word in (payment["id"], shop.merchant.pk, "chosen") if word in found.text] == []


def test_throttling_is_told_from_a_providers_other_errors(scrape, shop, provider, workers):
    for fault in ("rate_limit", "unauthorized", "unavailable"):
        provider.fail_next("authorize", fault)
    provider.lose_webhooks()
    shop.create()
    workers.wait(seconds=10, steps=4)

    found = scrape()

    results = found("provider_calls_total", "result")
    assert results == {"throttled": 1, "unauthorized": 1, "unknown": 1, "answered": mock.ANY}
    assert found("provider_call_duration_seconds_count") == sum(results.values()) == len(provider.requests())


def test_a_call_that_our_own_limit_puts_off_is_no_call(scrape, shop, provider, workers):
    provider.configure(requests_per_second=1)
    shop.create()
    with mock.patch("core.rate_limits.admit", return_value=False):
        workers.run_jobs()

    found = scrape()

    assert (found("provider_calls_deferred_total"), found("provider_calls_total")) == (1, 0)


def test_webhooks_count_as_new_repeated_or_refused_and_both_lags_are_timed(scrape, shop, provider, workers, clock):
    provider.lose_webhooks()
    payment = shop.authorized_payment()
    provider.in_dashboard("capture", payment)
    body = provider.capture_webhook()
    clock.advance(minutes=10)
    for secret in (None, None, "whsec_another"):
        provider.post_webhook(body, secret=secret)
    clock.advance(minutes=2)
    workers.drain()

    found = scrape()

    assert found("webhooks_total", "outcome") == {"new": 1, "duplicate": 1}
    assert found("webhooks_refused_total", "cause") == {"signature": 1}
    assert found("webhook_arrival_lag_seconds_sum") == pytest.approx(600, abs=30)
    assert found("webhook_processing_lag_seconds_sum") == pytest.approx(120, abs=30)


def test_a_rejected_journal_counts_although_its_transaction_is_rolled_back(scrape, shop):
    lines = posting.transfer(5, "EUR", debit=AccountKind.RECEIVABLE, credit=AccountKind.PAYABLE, scope="any")
    about = {"merchant_id": shop.merchant.pk, "description": "A fact", "effective": timezone.now()}
    posting.post("fact", lines, **about)

    with pytest.raises(IntegrityError), transaction.atomic():
        posting.post("fact", lines, **about)
    with pytest.raises(Refusal), transaction.atomic():
        posting.post("another", lines[:1], **about)

    assert scrape()("journals_rejected_total", "cause") == {"constraint": 1, "unbalanced": 1}
