"""A token with automatic capture, at a provider that authorizes and captures in one call."""

from dataclasses import replace
from unittest import mock

import pytest
from django.utils import timezone

from ledger.models import Journal
from payments.evidence import apply_evidence
from payments.models import Payment, Source
from providers.evidence import Evidence, Subject, Verdict
from providers.registry import adapter_class
from tests.maintenance.commands import tillbook
from tests.scenarios.outcomes import AUTHORIZED, CANCELED_UNAUTHORIZED, CAPTURED, FAILED, TOO_LATE_TO_CANCEL
from tests.support.provider import only_with

pytestmark = only_with(captures_at_once=True)

PAID = ["payment.authorized", "payment.captured"]


def assert_captured_at_once(shop, payment, heard=PAID):
    now = shop.assert_outcome(payment, **CAPTURED)
    asked = [(operation["origin"], operation["reason"], operation["amount"]) for operation in now["operations"]]
    assert asked == [("storefront", None, 10_000), ("system", "Automatic capture.", 10_000)]
    assert (shop.heard(payment), shop.provider.keys_sent("capture")) == (heard, [])
    return now


def without_the_capability(provider):
    """Payments are made as before there was one."""
    capabilities = replace(provider.capabilities, captures_at_once=False)
    return mock.patch.object(adapter_class(provider.NAME), "capabilities", capabilities)


def taken_unheard(shop, provider, workers, fault="lose_response"):
    provider.lose_webhooks()
    provider.fail_next("authorize", fault)
    payment = shop.create(capture="automatic")
    workers.drain()
    assert (shop.read(payment)["status"], provider.movements(payment)) == ("created", CAPTURED["movements"])
    return payment


def test_intent_is_on_record_before_the_one_call_that_takes_the_money(shop, provider, workers):
    payment, before = shop.create(capture="automatic"), []

    def look():
        before.extend([Payment.objects.get().provider_reference, provider.movements(payment)])

    with workers.at_call("send", before=look):
        workers.drain()

    create, confirm = provider.requests()
    assert (before, confirm["reply"]["status"]) == ([create["reply"]["id"], []], "succeeded")
    assert assert_captured_at_once(shop, payment)["card"] == {"brand": "visa", "last4": "4242"}


def test_storefront_is_told_what_two_calls_would_tell_it(shop, provider):
    def story(payment):
        events = shop.get("/events", payment_id=payment["id"]).json()["results"]
        about = [(event["type"], event["data"]["operation"] | particular) for event in events]
        shown = [event["data"]["payment"] for event in events]
        assert [(one["status"], one["processing"]) for one in shown] == [("authorized", True), ("captured", False)]
        assert shown[0]["version"] < shown[1]["version"]
        return payment | particular | {"operations": [one | particular for one in payment["operations"]]}, about

    particular = dict.fromkeys(["id", "payment_id", "order_id", "created_at", "version", "capture_before"])
    particular["provider_reference"] = None
    with without_the_capability(provider):
        in_two = shop.captured_payment()

    assert story(shop.captured_payment()) == story(in_two)
    assert len(provider.keys_sent("capture")) == 1


@pytest.mark.parametrize("lookups_fail", [False, True])
def test_webhook_that_comes_before_the_reply(shop, provider, workers, lookups_fail):
    payment = shop.create(capture="automatic")
    if lookups_fail:
        provider.fail_next("lookup", "unavailable", times=100)

    def hear():
        workers.drain()
        assert shop.read(payment)["status"] == "captured"

    with workers.at_call("send", after=hear):
        workers.drain()

    assert assert_captured_at_once(shop, payment)["card"] == {"brand": "visa", "last4": "4242"}


def test_hearing_it_again_in_every_way_changes_nothing(shop, provider, workers, books):
    provider.fail_next("webhook", "duplicate", times=100)
    payment = shop.captured_payment()

    workers.check_with_provider(payment)
    books.close_cycle()

    books.assert_explained()
    assert assert_captured_at_once(shop, payment)["version"] == payment["version"]


@pytest.mark.parametrize("fault", ["lose_response", "error_after_effect", "misshapen_response"])
def test_lost_reply_and_webhook_are_made_up_for_by_a_lookup(shop, provider, workers, fault):
    payment = taken_unheard(shop, provider, workers, fault)

    workers.wait(seconds=3)

    assert len(provider.keys_sent("authorize")) == 1
    assert_captured_at_once(shop, payment)


def test_replayed_reply_is_booked_on_the_day_that_the_money_moved(shop, provider, workers):
    workers.clock.advance(hours=36 - timezone.now().hour)
    payment, day = taken_unheard(shop, provider, workers), timezone.now().date()
    provider.fail_next("lookup", "unavailable", times=1_000)

    workers.wait(hours=14)

    assert provider.keys_sent("authorize") == [payment["operations"][0]["id"]] * 2
    assert Journal.objects.get().effective_date == day != timezone.now().date()
    assert_captured_at_once(shop, payment)


def test_report_that_comes_first_settles_both_operations(shop, provider, workers, books, monkeypatch):
    payment = taken_unheard(shop, provider, workers, "error_after_effect")
    provider.fail_next("lookup", "unavailable", times=1_000)
    books.by_files_alone(monkeypatch)

    books.upload_report()
    books.reconcile()
    workers.drain()

    assert (books.open_discrepancies(), books.states()) == ([], {"matched": 1})
    assert (shop.heard(payment), shop.read(payment)["card"]) == (PAID, None)
    provider.recover()
    workers.check_with_provider(payment)
    now = shop.read(payment)
    assert [(operation["kind"], operation["origin"]) for operation in now["operations"]][1:] == [("capture", "system")]
    assert (now["status"], now["card"]["last4"], shop.heard(payment)) == ("captured", "4242", PAID)


@pytest.mark.parametrize("moment", ["before", "after"])
def test_worker_that_dies_mid_call_is_taken_over(shop, provider, workers, moment):
    provider.lose_webhooks()
    payment = shop.create(capture="automatic")

    workers.die_sending(moment)
    workers.wait(minutes=1)

    assert_captured_at_once(shop, payment)


def test_passed_challenge_takes_the_money(shop, provider, workers):
    payment = shop.create(token=provider.CHALLENGED, capture="automatic")
    workers.drain()
    assert provider.movements(payment) == []

    provider.pass_challenge(payment)
    workers.drain()

    assert_captured_at_once(shop, payment, ["payment.requires_action", *PAID])


def test_declined_card_is_voided_and_fails(shop, provider, workers):
    payment = shop.create(token=provider.DECLINED, capture="automatic")

    workers.drain()

    assert (shop.heard(payment), len(provider.keys_sent("cancel"))) == (["payment.failed"], 1)
    shop.assert_outcome(payment, **FAILED)


def test_hosted_page_still_holds_first(shop, provider, workers):
    payment = shop.create(token=None, capture="automatic")
    workers.drain()

    provider.pay_on_page(payment, provider.GOOD)

    assert provider.movements(payment) == AUTHORIZED["movements"]
    workers.drain()
    shop.assert_outcome(payment, **CAPTURED)


@pytest.mark.parametrize("lookup_faults", [1, 2])
def test_cancel_that_comes_too_late_fails_and_the_order_ships(shop, provider, workers, lookup_faults):
    payment = taken_unheard(shop, provider, workers)
    provider.fail_next("lookup", "unavailable", times=lookup_faults)

    shop.cancel(payment)
    workers.drain()
    workers.wait(seconds=10, steps=2)

    assert sorted(shop.heard(payment)) == ["cancel.failed", *PAID]
    assert shop.assert_outcome(payment, **TOO_LATE_TO_CANCEL)["operations"][-1]["origin"] == "system"


def test_buyer_who_passes_the_challenge_as_we_give_up_has_paid(shop, provider, workers):
    payment = shop.create(token=provider.CHALLENGED, capture="automatic")
    workers.drain()
    page = provider.page_of(payment)
    provider.lose_webhooks()

    with workers.at_call("void", before=lambda: provider.pass_challenge(payment, page=page)):
        workers.wait(minutes=61)

    assert assert_captured_at_once(shop, payment, ["payment.requires_action", *PAID])["failure"] is None


def test_challenge_that_we_gave_up_on_takes_no_money(shop, provider, workers):
    payment = shop.create(token=provider.CHALLENGED, capture="automatic")
    workers.drain()
    page = provider.page_of(payment)

    workers.wait(minutes=61)
    provider.pass_challenge(payment, page=page)
    workers.drain()

    shop.assert_outcome(payment, **FAILED | {"status": "canceled"})


def test_money_taken_for_a_closed_payment_ships_nothing_and_is_held_for_staff(shop, provider, workers, books):
    provider.fail_next("authorize", "rate_limit", times=100)
    payment = shop.create(capture="automatic")
    workers.drain()
    shop.cancel(payment)
    workers.drain()
    provider.recover()

    provider.authorize_by_itself(payment)
    workers.drain()
    workers.wait(minutes=16)

    told = {"alerts": ["evidence_parked"], "movements": CAPTURED["movements"]}
    shop.assert_outcome(payment, **CANCELED_UNAUTHORIZED | told)
    assert books.held() == {"EUR": 10_000}


def test_authorization_that_is_heard_of_by_itself_first_gets_one_capture(shop, provider, workers):
    payment = taken_unheard(shop, provider, workers)
    decision = Evidence(subject=Subject.AUTHORIZATION, verdict=Verdict.SUCCEEDED, account_id=provider.account.pk)

    apply_evidence(payment["id"], [decision], source=Source.STAFF)
    workers.drain()

    assert shop.heard(payment) == PAID
    shop.assert_outcome(payment, **CAPTURED)


def test_capture_of_another_amount_is_not_believed(shop, provider, workers):
    payment = taken_unheard(shop, provider, workers)
    body = provider.capture_webhook(amount=9_000)
    provider.fail_next("lookup", "unavailable", times=100)

    provider.post_webhook(body)
    workers.drain()

    unmoved = {"status": "created", "operations": ["authorize unknown"], "journals": 0, "shipped": 0}
    shop.assert_outcome(payment, **CAPTURED | unmoved | {"alerts": ["evidence_mismatch"]})


@pytest.mark.parametrize("fault", ["rate_limit", "lose_request", "lose_response"])
def test_payment_that_was_begun_with_a_hold_repeats_its_request_and_is_captured_after(shop, provider, workers, fault):
    provider.lose_webhooks()
    provider.fail_next("authorize", fault)
    provider.fail_next("lookup", "unavailable")
    with without_the_capability(provider):
        payment = shop.create(capture="automatic")
        workers.drain()

    workers.wait(seconds=5, steps=2)

    first, again = [request for request in provider.requests() if request["path"].endswith("/confirm")]
    assert (again["idempotency_key"], again["params"]) == (first["idempotency_key"], first["params"])
    assert (shop.heard(payment), len(provider.keys_sent("capture"))) == (PAID, 1)
    shop.assert_outcome(payment, **CAPTURED)


@pytest.mark.parametrize("is_prepared", [False, True])
def test_restore_to_before_the_call_takes_no_money_twice(shop, provider, workers, tmp_path, is_prepared):
    payment = shop.create(capture="automatic")
    if is_prepared:
        provider.fail_next("authorize", "rate_limit")
        workers.drain()
    tillbook("backup", tmp_path / "backup")
    workers.wait(seconds=5)
    sent = provider.keys_sent("authorize")

    tillbook("restore", tmp_path / "backup", "--replace")
    tillbook("resume_sending")
    workers.wait(seconds=5)

    now = shop.assert_outcome(payment, **CAPTURED)
    assert (now["operations"][-1]["origin"], provider.keys_sent("authorize")) == ("system", sent)
