"""Disputes, from the bank's first word to its last, by webhook, lookup and report."""

from datetime import timedelta
from functools import partial
from unittest import mock

import pytest
from django.utils import timezone
from django.utils.dateparse import parse_datetime

from access import approvals
from core.errors import Refusal
from core.models import Alert, Job
from payments.disputes import handling
from payments.models import Dispute
from reconciliation.matching import chargebacks
from reconciliation.models import DisputeLine, Setup
from tests.scenarios.outcomes import CAPTURED, REFUNDED, open_alerts, then
from tests.support.provider import only_with
from tests.support.races import at_once


def disputes(shop, payment):
    """Oldest first, as "stage status amount"."""
    found = shop.get("/disputes", payment_id=payment["id"]).json()["results"]
    return [f"{dispute['stage']} {dispute['status']} {dispute['amount']}" for dispute in reversed(found)]


def refund_is_refused(shop, payment, **body):
    response = shop.post(f"/payments/{payment['id']}/refunds", body)
    return (response.status_code, response.json().get("code")) == (409, "amount_exceeds_refundable")


@pytest.fixture
def bank(provider, workers):
    """Does something in the provider's dashboard, a minute after the last thing."""

    def act(action, payment, **details):
        workers.clock.advance(minutes=1)
        provider.in_dashboard(action, payment, **details)
        workers.drain()

    return act


@pytest.mark.parametrize(("result", "refundable"), [("won", 10_000), ("lost", 6_000)])
def test_chargeback_alerts_and_lowers_what_can_be_refunded_until_it_is_won(shop, bank, result, refundable):
    payment = shop.captured_payment()

    bank("dispute", payment, amount=4_000)

    [dispute] = shop.get("/disputes").json()["results"]
    assert dispute == shop.get(f"/disputes/{dispute['id']}").json()
    assert dispute["reason_description"] == "The cardholder says that they did not make this payment."
    assert (dispute["payment_id"], dispute["currency"], dispute["needs_response"]) == (payment["id"], "EUR", True)
    assert abs(parse_datetime(dispute["respond_by"]) - timezone.now() - timedelta(days=14)) < timedelta(minutes=1)
    assert shop.assert_outcome(payment, **CAPTURED | {"alerts": ["dispute_opened"]})["refundable_amount"] == 6_000
    bank("close_dispute", payment, status=result)

    assert disputes(shop, payment) == [f"chargeback {result} 4000"]
    assert shop.heard(payment)[-2:] == ["dispute.opened", "dispute.closed"]
    assert shop.assert_outcome(payment, **CAPTURED)["refundable_amount"] == refundable


@pytest.mark.parametrize("second", [3_000, 2_000])
def test_two_chargebacks_both_count(shop, bank, second):
    payment = shop.captured_payment()

    bank("dispute", payment, amount=3_000)
    bank("dispute", payment, amount=second)

    assert refund_is_refused(shop, payment, amount=7_000)
    assert shop.read(payment)["disputed_amount"] == 3_000 + second
    bank("close_dispute", payment, status="won")
    assert disputes(shop, payment) == ["chargeback open 3000", f"chargeback won {second}"]
    assert shop.read(payment)["refundable_amount"] == 7_000


def test_inquiry_blocks_no_refund(shop, workers, bank):
    payment = shop.captured_payment()

    bank("dispute", payment, inquiry=True)
    assert (disputes(shop, payment), open_alerts()) == (["inquiry open 10000"], ["dispute_opened"])
    shop.refund(payment)
    workers.drain()

    alerts = [] if shop.provider.capabilities.lookup else ["dispute_opened"]  # Adyen tells no end of an inquiry.
    assert shop.assert_outcome(payment, **REFUNDED | {"alerts": alerts})["disputed_amount"] == 0


def test_inquiry_that_becomes_a_chargeback_is_news_again(shop, bank):
    payment = shop.captured_payment()
    bank("dispute", payment, inquiry=True)
    bank("answer_dispute", payment)
    assert open_alerts() == []

    bank("escalate_dispute", payment)

    assert (disputes(shop, payment), open_alerts()) == (["chargeback open 10000"], ["dispute_opened"])
    assert shop.heard(payment).count("dispute.opened") == 2
    assert refund_is_refused(shop, payment)


def test_appeal_reopens_the_dispute_with_a_new_deadline(shop, provider, workers, bank):
    payment = shop.captured_payment()
    bank("dispute", payment)
    workers.wait(days=5)
    bank("close_dispute", payment, status="lost" if provider.capabilities.lookup else "reversed")

    bank("escalate_dispute", payment)

    assert (disputes(shop, payment), open_alerts()) == (["appeal open 10000"], ["dispute_opened"])
    assert Dispute.objects.get().respond_by > timezone.now() + timedelta(days=13)
    bank("close_dispute", payment, status="won")
    assert (disputes(shop, payment), shop.read(payment)["refundable_amount"]) == (["appeal won 10000"], 10_000)


def test_deadline_is_warned_of_once_and_only_while_an_answer_is_due(shop, workers, bank):
    answered, forgotten = shop.captured_payment(), shop.captured_payment(order_id="A-7")
    bank("dispute", answered)
    bank("dispute", forgotten)
    bank("answer_dispute", answered)

    workers.wait(days=1, steps=10)
    assert open_alerts() == ["dispute_opened"]
    workers.wait(days=1, steps=3)

    due = Alert.objects.get(kind="dispute_due")
    assert (due.count, due.severity, "order A-7 must be answered by" in due.title) == (1, "critical", True)
    for payment in (answered, forgotten):
        bank("close_dispute", payment, status="lost")
    workers.wait(days=1)
    assert (open_alerts(), Job.objects.filter(topic="dispute.watch").count()) == ([], 0)


@only_with(lookup=False)
@pytest.mark.parametrize("bare", [False, True])
def test_reversal_frees_nothing_since_a_second_chargeback_can_follow(shop, books, bank, bare):
    payment = shop.captured_payment()
    bank("dispute", payment, bare=bare)

    bank("close_dispute", payment, status="reversed")
    assert (disputes(shop, payment), refund_is_refused(shop, payment)) == (["chargeback open 10000"], True)
    bank("close_dispute", payment, status="lost")

    books.close_cycle()
    assert disputes(shop, payment) == ["appeal lost 10000"]
    assert [link.line.gross for link in Dispute.objects.get().lines.order_by("line")] == [-10_000, 10_000, -10_000]
    assert books.ledger()["chargebacks", "EUR"] == 10_000


@pytest.mark.parametrize(
    ("amounts", "currency"),
    [([10_000], "EUR"), ([3_000, 3_000, 2_000], "EUR"), ([3_000, 3_000, 2_000], "SEK")],
    ids=str,
)
def test_report_line_opens_a_dispute_whose_webhook_was_lost(shop, provider, workers, books, bank, amounts, currency):
    payment = shop.captured_payment(10_000, currency)
    provider.lose_webhooks()
    for amount in amounts:
        bank("dispute", payment, amount=amount)
    provider.recover()
    assert disputes(shop, payment) == []

    books.pay_out()
    workers.drain()
    books.reconcile()
    workers.drain()

    assert disputes(shop, payment) == [f"chargeback open {amount}" for amount in amounts]
    assert refund_is_refused(shop, payment, amount=10_000 - sum(amounts) + 1)
    assert open_alerts().count("dispute_opened") == shop.heard(payment).count("dispute.opened") == len(amounts)
    for _ in amounts:
        bank("close_dispute", payment, status="won")
    books.close_cycle()
    assert disputes(shop, payment) == [f"chargeback won {amount}" for amount in amounts]
    assert [dispute.lines.count() for dispute in Dispute.objects.all()] == [2] * len(amounts)


def test_report_line_adds_no_second_dispute_beside_its_webhooks(shop, provider, books, bank):
    payment = shop.captured_payment()
    bank("dispute", payment, amount=3_000)
    bank("answer_dispute", payment)
    provider.lose_webhooks()
    bank("dispute", payment, amount=3_000)
    provider.recover()

    books.close_cycle()
    books.reconcile()

    assert disputes(shop, payment) == ["chargeback open 3000"] * 2
    assert list(Dispute.objects.order_by("opened_at").values_list("needs_response", flat=True)) == [False, True]


@only_with(lookup=False)
def test_report_line_with_the_captures_reference_finds_its_dispute(shop, provider, books, bank):
    payment = shop.captured_payment()
    bank("dispute", payment, amount=3_000)
    provider.lose_webhooks()
    books.pay_out()
    capture = provider.control(f"movements?payment_id={payment['id']}", "GET")[-1]["reference"]

    books.upload(books.download("report").replace(Dispute.objects.get().reference.encode(), capture.encode()))
    books.reconcile()

    assert (disputes(shop, payment), Dispute.objects.get().lines.count()) == (["chargeback open 3000"], 1)


@only_with(lookup=True)
def test_lost_closing_webhook_is_made_up_for_within_a_day(shop, provider, workers, bank):
    payment = shop.captured_payment()
    bank("dispute", payment)
    provider.lose_webhooks()
    bank("close_dispute", payment, status="lost")

    workers.wait(days=1)

    assert (disputes(shop, payment), open_alerts()) == (["chargeback lost 10000"], [])


def test_dispute_that_is_first_heard_of_as_lost_is_not_silent(shop, provider, bank):
    payment = shop.captured_payment()
    provider.lose_webhooks()
    bank("dispute", payment)
    provider.recover()

    bank("close_dispute", payment, status="lost")

    assert (disputes(shop, payment), open_alerts()) == (["chargeback lost 10000"], ["dispute_lost"])


def test_refund_that_still_waits_to_be_sent_is_stopped_by_a_chargeback(shop, provider, workers, bank):
    payment = shop.captured_payment()
    provider.fail_next("refund", "rate_limit", times=100)
    shop.refund(payment)
    bank("dispute", payment)
    provider.recover()

    workers.wait(minutes=2)

    now = shop.assert_outcome(payment, **then(CAPTURED, "refund failed", alerts=["dispute_opened", "refund_reversed"]))
    assert now["operations"][-1]["failure"]["code"] == "payment_disputed"


@pytest.mark.parametrize("charged_back", [10_000, 3_000])
def test_unknown_refund_overtaken_by_a_chargeback_is_for_a_person(shop, provider, workers, bank, finance, charged_back):
    payment = shop.captured_payment()
    provider.fail_next("refund", "lose_request", times=100)
    refund = shop.refund(payment, amount=5_000)
    workers.drain()
    bank("dispute", payment, amount=charged_back)
    provider.recover()
    if charged_back < 10_000:  # There is room for both, but the provider sees it otherwise.
        provider.fail_next("refund", "bad_request", times=100)

    workers.wait(minutes=1, steps=2)

    assert (open_alerts(), provider.movements(payment, "refund")) == (["dispute_opened", "operation_unresolved"], [])
    finance.resolve(refund, succeeded=False)
    assert shop.read(payment)["pending_refund_amount"] == 0


@only_with(lookup=False)
def test_staff_record_an_end_that_never_came_and_the_provider_outranks_them(shop, workers, bank, finance):
    payment = shop.captured_payment()
    bank("dispute", payment)

    asked = handling.record_outcome(Dispute.objects.get(), won=True, staff=finance.asker, reason="Seen there.")
    assert refund_is_refused(shop, payment)
    approvals.approve(asked.pk, staff=finance.approver)
    assert (disputes(shop, payment), shop.read(payment)["refundable_amount"]) == (["chargeback won 10000"], 10_000)
    with pytest.raises(Refusal, match="already won"):
        handling.record_outcome(Dispute.objects.get(), won=False, staff=finance.asker, reason="Again.")

    bank("close_dispute", payment, status="lost")
    assert (disputes(shop, payment), open_alerts()) == (["chargeback lost 10000"], ["dispute_lost"])


@only_with(lookup=False)
def test_request_to_record_a_win_is_withdrawn_when_the_provider_decides(shop, bank, finance):
    payment = shop.captured_payment()
    bank("dispute", payment)
    asked = handling.record_outcome(Dispute.objects.get(), won=True, staff=finance.asker, reason="Seen there.")

    bank("close_dispute", payment, status="lost")

    asked.refresh_from_db()
    assert (asked.status, asked.decision_reason) == ("withdrawn", "The dispute has since been lost.")


def test_disputes_and_refunds_are_paged_filtered_and_kept_from_other_merchants(shop, open_shop, workers, bank):
    payment, other = shop.captured_payment(), open_shop("Other Shop")
    refunds = [shop.refund(payment, amount=100)["id"] for _ in range(3)]
    workers.drain()
    for amount in (100, 200, 300):
        bank("dispute", payment, amount=amount)
    bank("close_dispute", payment, status="lost")

    for path, ids in {"/refunds": refunds, "/disputes": sorted(Dispute.objects.values_list("pk", flat=True))}.items():
        first = shop.get(path, limit=2).json()
        rest = shop.get(first["next"].removeprefix(shop.api)).json()
        assert ([row["id"] for row in first["results"] + rest["results"]], rest["next"]) == (ids[::-1], None)
        assert shop.get(f"{path}/{ids[0]}").json()["payment_id"] == payment["id"]
        assert (other.get(path).json()["results"], other.get(f"{path}/{ids[0]}").status_code) == ([], 404)
    assert [row["amount"] for row in shop.get("/disputes", status="lost").json()["results"]] == [300]
    assert shop.get(f"/refunds/{payment['operations'][0]['id']}").status_code == 404


def test_two_reconciliations_at_once_count_a_chargeback_once(shop, provider, workers, books):
    """As when a command runs beside a worker's job."""
    payment = shop.captured_payment()
    provider.in_dashboard("dispute", payment, amount=3_000)
    workers.drain()
    books.pay_out()
    books.upload_report()
    with mock.patch.object(chargebacks, "apply_lines"):
        books.reconcile()
    apply_lines = partial(chargebacks.apply_lines, Setup.objects.get())

    at_once(apply_lines, apply_lines, behind="SELECT FROM payments_payment FOR UPDATE")

    assert (shop.read(payment)["disputed_amount"], DisputeLine.objects.count()) == (3_000, 1)
