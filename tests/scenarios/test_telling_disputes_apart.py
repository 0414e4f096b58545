"""Which dispute a webhook, a report line or a person's decision is about, at a provider that cannot be asked."""

from datetime import timedelta

import pytest
from django.utils import timezone

from access import approvals
from payments.disputes import handling
from payments.models import Dispute
from reconciliation.models import Match
from tests.scenarios.outcomes import open_alerts
from tests.support.dispute_webhooks import adyen_event, ago


def disputes():
    return [f"{d.stage} {d.status} {d.amount}" for d in Dispute.objects.order_by("created_at")]


@pytest.fixture
def shop(open_shop):
    return open_shop(provider="adyen")


@pytest.fixture
def payment(shop):
    return shop.captured_payment()


@pytest.fixture
def webhook(provider, workers, payment):
    def send(name, step, at, **details):
        adyen_event(provider, payment, name, step, at, **details)
        workers.drain()

    return send


@pytest.fixture
def only_reported(provider, workers, books, payment):
    """Loses the webhooks of what the bank does. Calling the result brings its line, and gives the line's reference."""

    def report():
        books.pay_out()
        workers.drain()
        return Match.objects.get(line__category="chargeback").reference

    def act(action, **details):
        provider.lose_webhooks()
        provider.in_dashboard(action, payment, **details)
        provider.recover()
        return report

    return act


def test_closing_an_inquiry_does_not_win_its_chargeback(provider, workers, payment, only_reported, finance):
    provider.in_dashboard("dispute", payment, inquiry=True)
    workers.wait(seconds=60)
    report = only_reported("escalate_dispute")
    workers.clock.advance(minutes=5)
    handling.record_outcome(Dispute.objects.get(), won=True, staff=finance.asker, reason="It went quiet.")
    assert disputes() == ["inquiry won 10000"]

    report()

    assert (disputes(), open_alerts()) == (["chargeback open 10000"], ["dispute_opened"])


def test_recording_a_win_does_not_win_an_appeal_that_was_on_its_way(webhook, finance):
    webhook("A", "CHARGEBACK", ago(9))
    asked = handling.record_outcome(Dispute.objects.get(), won=True, staff=finance.asker, reason="Reversed.")
    approvals.approve(asked.pk, staff=finance.approver)

    webhook("A", "PREARBITRATION_OPEN", ago(1))

    assert (disputes(), open_alerts()) == (["appeal open 4000"], ["dispute_opened"])


def test_second_chargeback_for_a_part_ends_the_first(webhook):
    webhook("A", "CHARGEBACK", ago(9), amount=6_000)
    webhook("A", "CHARGEBACK_REVERSED", ago(8), amount=6_000, bare=True)
    webhook("A", "SECOND_CHARGEBACK", ago(7), amount=4_000, bare=True)

    assert disputes() == ["appeal lost 6000"]


def test_unnamed_win_goes_to_the_dispute_that_is_at_its_stage(webhook):
    for hours, name, step in [(9, "A", "CHARGEBACK"), (8, "B", "CHARGEBACK"), (7, "B", "PREARBITRATION_OPEN")]:
        webhook(name, step, ago(hours))

    webhook("B", "PREARBITRATION_WON", ago(6), bare=True)

    assert disputes() == ["chargeback open 4000", "appeal won 4000"]


@pytest.mark.parametrize("step", ["CHARGEBACK", "CHARGEBACK:Pending", "CHARGEBACK:Lost"])
def test_later_chargeback_is_not_one_that_a_line_opened(shop, payment, webhook, only_reported, step):
    only_reported("dispute", amount=4_000)()

    webhook("B", step, timezone.now() + timedelta(days=20))

    assert (len(disputes()), shop.read(payment)["refundable_amount"]) == (2, 2_000)


@pytest.mark.parametrize(
    ("step", "money"), [("REQUEST_FOR_INFORMATION", {"amount": 10_000}), ("CHARGEBACK", {"currency": "USD"})]
)
def test_webhook_with_its_lines_reference_needs_no_amount(webhook, only_reported, step, money):
    name = only_reported("dispute", amount=3_000)()

    webhook(name, step, ago(0), **money)

    assert (disputes(), Dispute.objects.get().reference) == (["chargeback open 3000"], name)


def test_new_line_does_not_fall_on_a_dispute_that_was_won_long_ago(webhook, only_reported):
    webhook("OLD", "NOTIFICATION_OF_CHARGEBACK", ago(900))
    webhook("OLD", "ISSUER_RESPONSE_TIMEFRAME_EXPIRED", ago(800))

    only_reported("dispute", amount=4_000)()

    assert disputes() == ["chargeback won 4000", "chargeback open 4000"]


def test_alert_of_a_loss_ends_with_a_late_win(webhook):
    webhook("A", "DISPUTE_DEFENSE_PERIOD_ENDED", ago(3))
    assert open_alerts() == ["dispute_lost"]

    webhook("A", "PREARBITRATION_WON", ago(2))

    assert open_alerts() == []
