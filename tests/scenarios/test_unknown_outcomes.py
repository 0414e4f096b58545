"""Errors that are of no use to repeat, and the ways out of them."""

import pytest
from django.utils import timezone

from access.audit import SYSTEM
from core.errors import Refusal
from ledger.models import Journal
from payments.commands import resolutions
from payments.follow_up.owed_refunds import OWED
from tests.scenarios.outcomes import AUTHORIZED, CANCELED, CAPTURED, FAILED, REFUNDED, SUCCEEDED, ready_for, then
from tests.support.provider import only_with

UNRESOLVED = ["operation_unresolved"]


def stuck(shop, provider, workers, call):
    """A payment and its operation, whose request the provider has answered with a 500 of its own."""
    ask = ready_for(shop, call)
    provider.fail_next(call, "error_before_effect")
    payment = ask()
    workers.wait(seconds=5, steps=3)
    return payment, shop.read(payment)["operations"][-1]


def unseen_success(shop, provider, workers, silence, call):
    """The same, but the money moved, and neither a webhook nor a lookup tells."""
    ask = ready_for(shop, call)
    silence.begin()
    provider.fail_next("lookup", "unavailable", times=1_000)
    provider.fail_next(call, "error_after_effect")
    payment = ask()
    workers.wait(seconds=5, steps=2)
    return payment, shop.read(payment)["operations"][-1]


@pytest.mark.parametrize("call", SUCCEEDED)
def test_500_with_effect_is_settled_by_a_webhook(shop, provider, workers, call):
    ask = ready_for(shop, call)
    provider.fail_next(call, "error_after_effect")

    payment = ask()
    workers.drain()

    assert len(provider.keys_sent(call)) == 1
    shop.assert_outcome(payment, **SUCCEEDED[call])


@only_with(lookup=True)
@pytest.mark.parametrize("call", SUCCEEDED)
def test_cached_500_with_effect_is_settled_by_a_lookup(shop, provider, workers, call):
    ask = ready_for(shop, call)
    provider.lose_webhooks()
    provider.fail_next(call, "error_after_effect")

    payment = ask()
    workers.wait(seconds=5, steps=2)

    shop.assert_outcome(payment, **SUCCEEDED[call])


def test_authorization_stuck_on_a_500_is_voided_and_only_then_failed(shop, provider, workers):
    payment, authorization = stuck(shop, provider, workers, "authorize")

    workers.wait(seconds=30)

    assert authorization["status"] == "unknown"
    assert len(provider.keys_sent("cancel")) == 1
    assert shop.assert_outcome(payment, **FAILED)["failure"]["code"] == "provider_error"


def test_cancel_stuck_on_a_500_goes_on_under_a_new_key(shop, provider, workers):
    payment, _ = stuck(shop, provider, workers, "cancel")

    assert len(set(provider.keys_sent("cancel"))) == 2
    shop.assert_outcome(payment, **CANCELED)


def test_capture_stuck_on_a_500_is_settled_by_a_void(shop, provider, workers):
    payment, _ = stuck(shop, provider, workers, "capture")
    shop.assert_outcome(payment, **then(AUTHORIZED, "capture unknown", alerts=UNRESOLVED))

    resolutions.request_void(payment["id"], actor=SYSTEM, reason="Stuck.")
    workers.drain()

    shop.assert_outcome(
        payment,
        **then(AUTHORIZED, "capture failed", "release succeeded", moved=[("cancel", 10_000)], status="canceled"),
    )


@pytest.mark.parametrize("void_is_lost", [False, True])
def test_void_of_a_capture_that_did_happen_fails(shop, provider, workers, silence, void_is_lost):
    payment, _ = unseen_success(shop, provider, workers, silence, "capture")
    provider.recover()
    if void_is_lost:
        provider.fail_next("cancel", "lose_request")

    resolutions.request_void(payment["id"], actor=SYSTEM, reason="Stuck.")
    workers.drain()
    workers.wait(minutes=1)
    silence.end(payment)

    shop.assert_outcome(payment, **then(CAPTURED, "release failed"))


@pytest.mark.parametrize("call", ["capture", "refund"])
def test_two_people_fail_a_stuck_operation_and_it_can_be_asked_again(shop, provider, workers, finance, call):
    payment, operation = stuck(shop, provider, workers, call)

    finance.resolve(operation, succeeded=False)
    getattr(shop, call)(payment)
    workers.drain()

    *earlier, last = SUCCEEDED[call]["operations"]
    shop.assert_outcome(payment, **SUCCEEDED[call] | {"operations": [*earlier, f"{call} failed", last]})


def test_unknown_refund_keeps_its_reservation_however_many_lookups_find_nothing(shop, provider, workers):
    payment, refund = stuck(shop, provider, workers, "refund")

    workers.wait(days=10, steps=4)

    assert shop.post(f"/payments/{payment['id']}/refunds", {"amount": 1}).json()["code"] == "amount_exceeds_refundable"
    assert set(provider.keys_sent("refund")) == {refund["id"]}
    shop.assert_outcome(payment, **then(CAPTURED, "refund unknown", alerts=UNRESOLVED))


def test_success_recorded_by_two_people_is_not_booked_again(shop, provider, workers, finance, silence):
    payment, refund = unseen_success(shop, provider, workers, silence, "refund")

    finance.resolve(refund, succeeded=True, reference=provider.refund_references(payment)[0])
    provider.recover()
    workers.check_with_provider(payment)
    silence.end()

    shop.assert_outcome(payment, **REFUNDED)


def test_two_people_cannot_book_one_refund_twice(shop, provider, workers, finance):
    payment = shop.captured_payment()
    provider.in_dashboard("refund", payment, amount=3_000)
    workers.drain()
    provider.fail_next("refund", "error_before_effect")
    refund = shop.refund(payment, amount=3_000)
    workers.wait(seconds=5, steps=2)

    with pytest.raises(Refusal, match="another refund"):
        finance.resolve(refund, succeeded=True, reference=provider.refund_references(payment)[0])

    changes = {"status": "partially_refunded", "journals": 2, "alerts": UNRESOLVED}
    shop.assert_outcome(
        payment, **then(CAPTURED, "refund succeeded", "refund unknown", moved=[("refund", 3_000)], **changes)
    )


@pytest.mark.parametrize("call", ["capture", "refund"])
def test_late_success_after_staff_failed_it_is_a_linked_operation(shop, provider, workers, finance, silence, call):
    payment, operation = unseen_success(shop, provider, workers, silence, call)
    finance.resolve(operation, succeeded=False)

    provider.recover()
    workers.check_with_provider(payment)
    silence.end()

    *earlier, last = SUCCEEDED[call]["operations"]
    now = shop.assert_outcome(payment, **SUCCEEDED[call] | {"operations": [*earlier, f"{call} failed", last]})
    assert now["operations"][-1]["follows"] == operation["id"]


@pytest.mark.parametrize("refusal", ["bad_request", "unauthorized", "rate_limit"])
def test_4xx_on_a_resend_fails_nothing(shop, provider, workers, finance, silence, refusal):
    payment = shop.captured_payment()
    silence.begin()
    provider.fail_next("lookup", "unavailable", times=2)
    provider.fail_next("refund", "lose_response")
    provider.fail_next("refund", refusal)
    refund = shop.refund(payment)

    workers.wait(seconds=3, steps=2)
    assert shop.read(payment)["pending_refund_amount"] == 10_000
    with pytest.raises(Refusal, match="still being tried"):
        finance.resolve(refund, succeeded=False)
    workers.wait(seconds=10)
    silence.end(payment)

    shop.assert_outcome(payment, **REFUNDED)


def test_4xx_on_the_first_send_fails_it_and_frees_the_amount(shop, provider, workers):
    payment = shop.captured_payment()
    provider.fail_next("refund", "bad_request")

    shop.refund(payment)
    workers.drain()

    assert shop.assert_outcome(payment, **then(CAPTURED, "refund failed", alerts=[OWED]))["refundable_amount"] == 10_000


def test_nothing_is_sent_once_the_provider_has_forgotten_the_key(shop, provider, workers):
    payment = shop.captured_payment()
    provider.fail_next("refund", "lose_request")
    shop.refund(payment)
    workers.drain()

    workers.wait(days=8, steps=2)

    assert len(provider.keys_sent("refund")) == 1
    shop.assert_outcome(payment, **then(CAPTURED, "refund unknown", alerts=UNRESOLVED))


def test_success_recorded_by_two_people_is_dated_when_it_was_sent(shop, provider, workers, finance):
    payment, refund = stuck(shop, provider, workers, "refund")
    sent_on = timezone.now().date()
    workers.wait(days=3)

    finance.resolve(refund, succeeded=True, reference=provider.UNKNOWN_REFUND)

    assert Journal.objects.filter(payment_id=payment["id"]).latest("pk").effective_date == sent_on
