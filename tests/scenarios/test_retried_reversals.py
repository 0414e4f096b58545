"""A provider that takes a success back, and may then make it again by itself."""

from itertools import permutations

import pytest

from access import approvals
from core.errors import Refusal
from tests.scenarios.outcomes import CAPTURED, REFUNDED, open_alerts, then
from tests.support.provider import only_with

pytestmark = only_with(retries_reversals=True)

REVERSED = then(REFUNDED, "refund_reversal succeeded", moved=[("refund_reversal", 10_000)], journals=3)


@pytest.fixture
def failed_refund(shop, provider, workers):
    payment = shop.captured_payment()
    refund = shop.refund(payment)
    workers.drain()
    provider.in_dashboard("fail_refund", payment)
    workers.drain()
    return payment, refund


@pytest.mark.parametrize("minutes", list(permutations([1, 2, 3])), ids=str)
def test_captured_failed_and_captured_again_ships_once_in_any_order(shop, provider, workers, books, minutes):
    payment = shop.authorized_payment()
    for late in minutes:
        provider.fail_next("webhook", "delay", seconds=60 * late)
    shop.capture(payment)
    workers.drain()
    provider.in_dashboard("fail_capture", payment)
    provider.in_dashboard("recapture", payment)

    workers.wait(seconds=61, steps=3)

    now = shop.read(payment)
    assert (now["status"], now["captured_amount"], shop.shipped[payment["id"]]) == ("captured", 10_000, 1)
    assert books.ledger() == {("processor_receivable", "EUR"): 10_000, ("merchant_payable", "EUR"): -10_000}
    assert open_alerts() == []
    books.close_cycle()
    assert (books.open_discrepancies(), ("processor_receivable", "EUR") in books.ledger()) == ([], False)


def test_capture_that_failed_before_settling_needs_no_report_lines(shop, provider, workers, books):
    payment = shop.captured_payment()
    provider.in_dashboard("fail_capture", payment)
    provider.in_dashboard("recapture", payment)

    books.close_cycle()

    books.assert_explained()


def test_failed_capture_keeps_its_order_until_two_people_release_it(shop, provider, workers, finance):
    payment = shop.captured_payment(order_id="A1")
    again = {"order_id": "A1", "amount": 10_000, "currency": "EUR"}
    provider.in_dashboard("fail_capture", payment)
    workers.drain()
    assert shop.post(f"/payments/{payment['id']}/capture").status_code == 409
    assert shop.post("/payments", again).status_code == 409

    finance.unreserve(shop.read(payment)["operations"][1])

    moved = [("capture_reversal", 10_000)]
    shop.assert_outcome(
        payment, **then(CAPTURED, "capture_reversal succeeded", moved=moved, status="failed", journals=2)
    )
    assert shop.post("/payments", again).status_code == 201


def test_failed_refund_cannot_be_reissued_until_two_people_release_it(shop, workers, finance, failed_refund):
    payment, refund = failed_refund
    workers.wait(days=30)
    request = finance.ask_to_unreserve(refund)
    with pytest.raises(Refusal):
        approvals.approve(request.pk, staff=finance.asker)
    assert shop.post(f"/payments/{payment['id']}/refunds", {"amount": 1}).json()["code"] == "amount_exceeds_refundable"

    approvals.approve(request.pk, staff=finance.approver)
    shop.refund(payment)
    workers.drain()

    shop.assert_outcome(payment, **then(REVERSED, "refund succeeded", moved=[("refund", 10_000)], journals=4))


def test_refund_that_the_provider_repeats_uses_its_reservation(shop, provider, workers, failed_refund):
    payment, _ = failed_refund

    provider.in_dashboard("retry_refund", payment)
    workers.drain()

    assert len(provider.keys_sent("refund")) == 1
    shop.assert_outcome(payment, **then(REVERSED, "refund succeeded", moved=[("refund", 10_000)], journals=4))


def test_repeat_of_a_refund_that_was_released_and_reissued_is_parked(shop, provider, workers, finance, failed_refund):
    payment, refund = failed_refund
    finance.unreserve(refund)
    shop.refund(payment)
    workers.drain()

    provider.in_dashboard("retry_refund", payment)
    workers.drain()
    workers.wait(minutes=16)

    changes = {"journals": 4, "alerts": ["evidence_parked"]}
    shop.assert_outcome(payment, **then(REVERSED, "refund succeeded", moved=[("refund", 10_000)] * 2, **changes))
