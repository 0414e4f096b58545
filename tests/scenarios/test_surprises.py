"""What the provider does without being asked."""

from dataclasses import replace

import pytest

from core.models import Job
from payments.evidence import apply_evidence
from payments.models import Source
from providers.evidence import Evidence, Subject, Verdict
from tests.scenarios.outcomes import AUTHORIZED, CANCELED, CAPTURED, REFUNDED, SUCCEEDED, then


def held(shop):
    return shop.get("/balances").json()["results"][0]["held"]


@pytest.mark.parametrize("action", ["capture", "cancel", "refund"])
def test_dashboard_action_is_booked_once_as_theirs(shop, provider, workers, action):
    payment = shop.captured_payment() if action == "refund" else shop.authorized_payment()

    provider.in_dashboard(action, payment)
    workers.drain()
    workers.check_with_provider(payment)

    assert shop.assert_outcome(payment, **SUCCEEDED[action])["operations"][-1]["origin"] == "provider"


@pytest.mark.parametrize(("ours", "theirs"), [("capture", "capture"), ("cancel", "capture"), ("capture", "cancel")])
def test_dashboard_action_that_beats_ours_fails_ours(shop, provider, workers, ours, theirs):
    payment = shop.authorized_payment()
    getattr(shop, ours)(payment)

    provider.in_dashboard(theirs, payment)
    workers.drain()

    operations = ["authorize succeeded", f"{ours} failed", f"{theirs} succeeded"]
    shop.assert_outcome(payment, **SUCCEEDED[theirs] | {"operations": operations})


def test_dashboard_refund_is_not_taken_for_ours_of_the_same_amount(shop, provider, workers):
    payment = shop.captured_payment()
    shop.refund(payment, amount=5_000)

    with workers.at_call(
        "send", before=lambda: (provider.in_dashboard("refund", payment, amount=5_000), workers.drain())
    ):
        workers.drain()

    moved = [("refund", 5_000)] * 2
    now = shop.assert_outcome(
        payment, **then(CAPTURED, *["refund succeeded"] * 2, moved=moved, status="refunded", journals=3)
    )
    assert [operation["origin"] for operation in now["operations"][2:]] == ["storefront", "provider"]


def test_slow_refund_stays_reserved_until_it_succeeds(shop, provider, workers, silence):
    payment = shop.captured_payment(token=provider.SLOW_REFUNDS)
    silence.begin()

    shop.refund(payment)
    workers.run_jobs()
    assert shop.read(payment)["pending_refund_amount"] == 10_000
    workers.wait(seconds=10, steps=2)
    silence.end(payment)

    shop.assert_outcome(payment, **REFUNDED)


def test_refund_that_fails_after_succeeding_is_compensated(shop, provider, workers):
    payment = shop.captured_payment(token=provider.FAILING_REFUNDS)
    shop.refund(payment)
    workers.drain()

    workers.wait(seconds=10)

    assert shop.heard(payment)[-2:] == ["refund.succeeded", "refund.reversed"]
    changes = {"status": "captured", "journals": 3, "alerts": ["refund_reversed"]}
    now = shop.assert_outcome(
        payment, **then(REFUNDED, "refund_reversal succeeded", moved=[("refund_reversal", 10_000)], **changes)
    )
    assert now["refundable_amount"] == (0 if provider.capabilities.retries_reversals else 10_000)


def test_refund_heard_before_its_capture_waits_for_it(shop, provider, workers, silence):
    payment = shop.authorized_payment()
    silence.begin()
    provider.in_dashboard("capture", payment)
    provider.recover()
    provider.fail_next("lookup", "unavailable", times=1_000)

    provider.in_dashboard("refund", payment)
    workers.drain()
    workers.wait(minutes=16)
    assert shop.read(payment)["status"] == "authorized"
    assert held(shop) == 10_000
    provider.recover()
    workers.wait(minutes=5)

    assert held(shop) == 0
    shop.assert_outcome(payment, **REFUNDED)


def test_dashboard_refund_waits_while_ours_holds_the_amount(shop, provider, workers):
    payment = shop.captured_payment()
    provider.fail_next("refund", "rate_limit", times=100)
    shop.refund(payment, amount=8_000)

    provider.in_dashboard("refund", payment, amount=4_000)
    workers.drain()
    assert shop.read(payment)["allowed_actions"] == []
    provider.recover()
    workers.wait(minutes=1)

    changes = {"status": "partially_refunded", "journals": 2, "alerts": ["refund_reversed"]}
    shop.assert_outcome(
        payment, **then(CAPTURED, "refund failed", "refund succeeded", moved=[("refund", 4_000)], **changes)
    )


def test_evidence_that_staff_set_aside_stays_aside(shop, provider, workers, finance):
    payment = shop.captured_payment()
    provider.fail_next("refund", "error_before_effect")
    refund = shop.refund(payment)
    workers.wait(seconds=5, steps=2)
    finance.resolve(refund, succeeded=True, reference=provider.UNKNOWN_REFUND)
    provider.in_dashboard("refund", payment)
    workers.drain()
    workers.wait(minutes=16)
    shop.assert_outcome(payment, **REFUNDED | {"alerts": ["evidence_parked"]})

    finance.set_aside_evidence(payment)
    workers.wait(days=1, minutes=1)

    assert (held(shop), Job.objects.count()) == (0, 0)
    shop.assert_outcome(payment, **REFUNDED)


def test_someone_elses_failed_capture_does_not_end_our_cancel(shop, provider, workers):
    payment = shop.authorized_payment()
    shop.cancel(payment)
    failure = Evidence(subject=Subject.CAPTURE, verdict=Verdict.FAILED, account_id=provider.account.pk, external=True)

    apply_evidence(payment["id"], [replace(failure, reference="theirs", amount=10_000)], source=Source.REPORT)
    workers.drain()

    shop.assert_outcome(payment, **then(CANCELED, "capture failed"))


def test_capture_after_the_hold_lapsed_unheard_fails(shop, provider, workers, silence):
    payment = shop.authorized_payment()
    silence.begin()
    provider.in_dashboard("expire", payment)

    shop.capture(payment)
    workers.drain()
    silence.end(payment)

    shop.assert_outcome(
        payment, **then(AUTHORIZED, "capture failed", "cancel succeeded", moved=[("cancel", 10_000)], status="canceled")
    )
