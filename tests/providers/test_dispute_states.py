"""Each provider's table of dispute states, through its signed webhooks, in order and out of it."""

from itertools import permutations
from random import Random

import pytest

from payments.models import Dispute
from tests.scenarios.outcomes import open_alerts
from tests.support.dispute_webhooks import BARE, adyen_event, ago, stripe_event
from tests.support.verification import find_faults

CHARGED = "NOTIFICATION_OF_CHARGEBACK CHARGEBACK"
CONTESTED = f"{CHARGED} CHARGEBACK_REVERSED PREARBITRATION_OPEN"
# The events in the order of their dates, and then the stage, the status, and whether an answer is due.
ADYEN = {
    "REQUEST_FOR_INFORMATION": "inquiry open due",
    "REQUEST_FOR_INFORMATION INFORMATION_SUPPLIED": "inquiry open",
    "REQUEST_FOR_INFORMATION INFORMATION_SUPPLIED CHARGEBACK": "chargeback open due",
    "NOTIFICATION_OF_CHARGEBACK": "chargeback open due",
    f"{CHARGED} ISSUER_COMMENTS": "chargeback open due",
    f"{CHARGED} INFORMATION_SUPPLIED ISSUER_COMMENTS": "chargeback open",
    f"{CHARGED} CHARGEBACK_REVERSED": "chargeback open",
    f"{CHARGED} CHARGEBACK_REVERSED:Won": "chargeback open",
    f"{CHARGED} CHARGEBACK_REVERSED ISSUER_RESPONSE_TIMEFRAME_EXPIRED": "chargeback won",
    f"{CHARGED} DISPUTE_DEFENSE_PERIOD_ENDED": "chargeback lost",
    f"{CHARGED} CHARGEBACK_REVERSED SECOND_CHARGEBACK": "appeal lost",
    CONTESTED: "appeal open due",
    f"{CONTESTED} PREARBITRATION_DECLINED SCHEME_ARBITRATION": "appeal open",
    f"{CONTESTED} PREARBITRATION_ACCEPTED": "appeal open",
    f"{CONTESTED} PREARBITRATION_ISSUER_WITHDRAWN": "appeal open",
    f"{CONTESTED} PREARBITRATION_ISSUER_WITHDRAWN:Won": "appeal won",
    f"{CONTESTED} PREARBITRATION_WON": "appeal won",
    f"{CONTESTED} PREARBITRATION_LOST": "appeal lost",
    f"{CONTESTED} DISPUTE_DEFENSE_PERIOD_ENDED": "appeal lost",
    f"{CONTESTED} SCHEME_ARBITRATION SCHEME_ARBITRATION_WON": "appeal won",
    f"{CONTESTED} SCHEME_ARBITRATION_LOST SECOND_CHARGEBACK": "appeal lost",
    "NOTIFICATION_OF_CHARGEBACK CHARGEBACK:Lost": "chargeback lost",
    "CHARGEBACK SECOND_CHARGEBACK CHARGEBACK_REVERSED PREARBITRATION_OPEN": "appeal lost",
    "DISPUTE_DEFENSE_PERIOD_ENDED CHARGEBACK INFORMATION_SUPPLIED": "chargeback lost",
}
STRIPE = {
    "warning_needs_response": "inquiry open due",
    "warning_needs_response warning_under_review": "inquiry open",
    "warning_needs_response warning_closed": "inquiry won",
    "warning_needs_response warning_under_review needs_response": "chargeback open due",
    "warning_needs_response warning_closed needs_response": "chargeback open due",
    "needs_response under_review": "chargeback open",
    "needs_response under_review won": "chargeback won",
    "needs_response lost": "chargeback lost",
    "needs_response lost under_review": "chargeback lost",
    "needs_response lost won": "chargeback won",
    "needs_response lost appeal_needs_response": "appeal open due",
    "lost appeal_needs_response appeal_under_review": "appeal open",
    "lost appeal_needs_response won": "appeal won",
    "lost appeal_under_review lost": "appeal lost",
    "prevented:block": "inquiry won",
    "prevented:resolution": "chargeback lost",
    "a_status_of_the_future": "chargeback open due",
}


@pytest.mark.parametrize(
    ("name", "table", "options"),
    [("adyen", ADYEN, {}), ("adyen", ADYEN, {"bare": True}), ("stripe", STRIPE, {})],
    ids=["adyen", "adyen without originalReference", "stripe"],
)
def test_every_story_ends_the_same_in_any_order(open_shop, workers, name, table, options):
    shop, wrong = open_shop(provider=name), {}
    send, random = {"adyen": adyen_event, "stripe": stripe_event}[name], Random(1)
    for number, (story, ending) in enumerate(table.items()):
        if number % 4 == 0:  # Each event reads all of its payment's disputes.
            payment = shop.captured_payment(1_000_000)
        if options and not set(BARE) & set(story.split()):
            continue
        steps = [(step, ago(20 - place)) for place, step in enumerate(story.split())]
        for order in {tuple(steps), tuple(steps[::-1]), tuple(random.sample(steps, len(steps)))}:
            if options:  # These find their dispute by its amount.
                options["amount"] = 4_000 + Dispute.objects.count()
            known, before = list(Dispute.objects.values_list("pk", flat=True)), shop.read(payment)["disputed_amount"]
            for step, at in order:
                send(shop.provider, payment, f"D{number}X{len(known)}", step, at, **options)
                workers.run_jobs()
            found = [f"{d.stage} {d.status}{' due' * d.needs_response}" for d in Dispute.objects.exclude(pk__in=known)]
            at_stake = 0 if "inquiry" in ending or "won" in ending else options.get("amount", 4_000)
            if (found, shop.read(payment)["disputed_amount"] - before) != ([ending], at_stake):
                wrong[" ".join(step for step, _ in order)] = found

    assert wrong == {}
    assert find_faults() == []


@pytest.fixture
def shop(open_shop):
    return open_shop(provider="adyen")


def test_two_disputes_are_told_apart_in_any_order_without_their_references(shop, provider, workers):
    steps = [("A", "CHARGEBACK", 3_000), ("B", "CHARGEBACK", 2_000), ("B", "PREARBITRATION_WON", 2_000)]
    for order in permutations(enumerate(steps)):
        payment = shop.captured_payment()
        for place, (name, code, amount) in order:
            adyen_event(provider, payment, name + payment["id"][-8:], code, ago(9 - place), bare=True, amount=amount)
            workers.run_jobs()

        found = Dispute.objects.filter(payment=payment["id"]).order_by("reference").values_list("status", "amount")
        assert list(found) == [("open", 3_000), ("won", 2_000)]


def test_deadline_and_reason_are_read_and_a_close_deadline_alerts_at_once(shop, provider, workers):
    deadline = ago(-30)
    details = {"defensePeriodEndsAt": deadline.isoformat(), "chargebackReasonCode": " 13.1"}

    adyen_event(provider, shop.captured_payment(), "D1", "NOTIFICATION_OF_CHARGEBACK", ago(1), **details)
    workers.drain()

    assert (Dispute.objects.get().respond_by, open_alerts()) == (deadline, ["dispute_due", "dispute_opened"])
    assert "never came" in shop.get("/disputes").json()["results"][0]["reason_description"]


def test_dispute_in_another_currency_counts_for_the_whole_payment(shop, provider, workers):
    payment = shop.captured_payment()

    adyen_event(
        provider, payment, "D1", "CHARGEBACK", ago(1), amount=11_500, currency="USD", defensePeriodEndsAt="soon"
    )
    workers.drain()

    assert shop.read(payment)["disputed_amount"] == 10_000


def test_fraud_warning_alerts_and_lowers_nothing_until_its_chargeback(shop, provider, workers):
    payment = shop.captured_payment()

    adyen_event(provider, payment, "F1", "NOTIFICATION_OF_FRAUD", ago(2))
    workers.drain()
    assert (open_alerts(), Dispute.objects.count(), shop.read(payment)["refundable_amount"]) == (
        ["fraud_warning"],
        0,
        10_000,
    )

    adyen_event(provider, payment, "D1", "CHARGEBACK", ago(1))
    workers.drain()
    assert open_alerts() == ["dispute_opened"]
