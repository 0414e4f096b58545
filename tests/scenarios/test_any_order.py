"""Any order and repetition of one payment's evidence ends as the true order does."""

import uuid
from dataclasses import dataclass, replace
from datetime import timedelta

import pytest
from django.db.models import Sum
from django.utils import timezone
from hypothesis import given, settings
from hypothesis import strategies as st

from access.audit import SYSTEM
from core.secrets import Secret
from ledger.models import Entry
from payments.commands.creation import NewPayment, create_payment
from payments.commands.modifications import request_capture, request_refund
from payments.evidence import apply_evidence
from payments.models import Payment, Source
from providers.evidence import Evidence, Subject, Verdict
from tests.support.provider import providers_with
from tests.support.verification import find_faults

TOTALS = ["authorized", "captured", "refunded", "pending_refund", "disputed", "overdrawn"]


@dataclass(frozen=True)
class Story:
    """A fact is "subject verdict amount name". We have asked for the one named `ours`, and for what it needs."""

    facts: list[str]
    status: str
    payable: int
    provider_retries: bool = False


AUTHORIZED = "authorization succeeded 100 a"
PAID = [AUTHORIZED, "capture succeeded 100 c"]
OURS_PAID = [AUTHORIZED, "capture succeeded 100 ours"]
STORIES = {
    "canceled": Story(["authorization pending 100 a", AUTHORIZED, "cancel succeeded 100 a"], "canceled", 0),
    "refunded by both": Story(
        [*PAID, "refund pending 30 ours", "refund succeeded 30 ours", "refund pending 70 r", "refund succeeded 70 r"],
        "refunded",
        0,
    ),
    "refund reversed and made again": Story(
        [*PAID, "refund succeeded 60 ours", "refund reversed 60 ours", "refund succeeded 80 r"],
        "partially_refunded",
        20,
    ),
    "their refund failed and made again": Story(
        [*PAID, "refund succeeded 60 r", "refund failed 60 r", "refund succeeded 100 s"], "refunded", 0
    ),
    "refund awaiting a retry": Story(
        [*PAID, "refund succeeded 60 ours", "refund failed 60 ours"], "captured", 100, True
    ),
    "refund retried": Story(
        [*PAID, "refund succeeded 60 r", "refund reversed 60 r", "refund succeeded 60 r"],
        "partially_refunded",
        40,
        True,
    ),
    "disputed": Story(
        [*PAID, "refund succeeded 10 r", "dispute opened 50 d", "dispute won 50 d", "dispute lost 20 e"],
        "partially_refunded",
        90,
    ),
    "capture taken back": Story([*OURS_PAID, "capture failed 100 ours"], "failed", 0),
    "refunded capture taken back": Story([*PAID, "refund succeeded 30 r", "capture reversed 100 c"], "failed", -30),
    "capture restored": Story(
        [*PAID, "refund succeeded 30 r", "capture reversed 100 c", "capture succeeded 100 c"],
        "partially_refunded",
        70,
        True,
    ),
    "capture taken back and canceled": Story(
        [*OURS_PAID, "capture reversed 100 ours", "cancel succeeded 100 a"], "canceled", 0, True
    ),
}


def play(shop, story, order):
    new = NewPayment(order_id=str(uuid.uuid4()), amount=100, currency="EUR", payment_method=Secret("token"))
    payment = create_payment(shop.merchant, new, actor=SYSTEM).payment
    facts = [read_fact(payment, line, minute) for minute, line in enumerate(story.facts)]
    if ours := next((fact for fact in facts if fact.reference == "ours"), None):
        apply_evidence(payment.pk, facts[: facts.index(ours)], source=Source.REPLY)
        ask = request_capture if ours.subject is Subject.CAPTURE else request_refund
        named = {"operation_id": ask(payment.pk, amount=ours.amount, actor=SYSTEM).pk, "external": False}
        facts = [replace(fact, **named) if fact.reference == "ours" else fact for fact in facts]
    for index in order:
        apply_evidence(payment.pk, [facts[index]], source=Source.WEBHOOK)
    return ending(Payment.objects.get(pk=payment.pk))


def read_fact(payment, line, minute):
    subject, verdict, amount, name = line.split()
    return Evidence(
        subject=Subject(subject),
        verdict=Verdict(verdict),
        account_id=payment.account_id,
        payment_reference=f"ref_{payment.pk}",
        reference=name,
        amount=int(amount),
        currency="EUR",
        external=True,
        occurred_at=timezone.now() - timedelta(minutes=60 - minute),
    )


def ending(payment):
    assert payment.events.filter(type="payment.captured").count() in ([1] if payment.is_paid else [0, 1])
    sums = Entry.objects.filter(journal__payment_id=payment.pk).values_list("account__kind").annotate(Sum("amount"))
    return {
        "status": payment.status,
        "totals": {name: getattr(payment, f"{name}_amount") for name in TOTALS},
        "balances": {kind: amount for kind, amount in sums if amount},
        "parked": payment.parked_since,
    }


TELLINGS = [
    pytest.param(provider, story, id=f"{provider}-{name}")
    for name, story in STORIES.items()
    for provider in providers_with(retries_reversals=story.provider_retries)
]


@pytest.mark.parametrize(("shop", "story"), TELLINGS, indirect=["shop"])
def test_any_order_and_repetition_ends_the_same(shop, story):
    in_order = list(range(len(story.facts)))
    expected = play(shop, story, in_order)
    assert (expected["status"], expected["parked"]) == (story.status, None)
    assert expected["balances"].get("merchant_payable", 0) == -story.payable

    @settings(max_examples=12)
    @given(st.lists(st.sampled_from(in_order), max_size=3).flatmap(lambda again: st.permutations(in_order + again)))
    def ends_the_same(order):
        assert play(shop, story, order) == expected

    ends_the_same()
    assert play(shop, story, in_order[::-1]) == expected
    assert find_faults() == []
