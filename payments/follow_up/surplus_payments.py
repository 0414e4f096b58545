"""A hosted page that is paid late or twice, by a method without a hold, has taken real money.

That money becomes a payment of its own, so that it is booked, reconciled and refunded like any other. It is followed,
so no storefront hears of it, and the order's own payment stays as it is.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from core import rows
from core.money import MAX_AMOUNT, format_money
from payments.changes import Change, changing
from payments.effects.authorizations import capabilities_for
from payments.models import Kind, Origin, Payment
from providers.capabilities import label_of
from providers.evidence import Evidence, Subject, Verdict

REFUNDED = "surplus_payment"
# Leaves room for the reference that tells a second payment from the first.
ORDER_CHARACTERS = 120


def change_for(change: Change, evidence: Evidence) -> AbstractContextManager[Change] | None:
    """None unless the evidence names this payment and is about such money."""
    payment, reference = change.payment, evidence.payment_reference
    is_beside = reference not in ("", payment.provider_reference) and (payment.provider_reference or payment.is_closed)
    if not (payment.hosted and is_beside and evidence.account_id == payment.account_id):
        return None
    if known := payment.surplus_payments.filter(provider_reference=reference).first():
        return changing(known.pk)
    is_money = (evidence.subject, evidence.verdict) == (Subject.CAPTURE, Verdict.SUCCEEDED)
    fits = evidence.currency == payment.currency and 0 < (evidence.amount or 0) <= MAX_AMOUNT
    if is_money and fits and evidence.livemode in (None, payment.livemode) and evidence.method:
        return None if capabilities_for(payment, evidence).delayed_capture else _beginning(payment, evidence)
    return None


def second_order_id(order: str, reference: str) -> str:
    return f"{order[:ORDER_CHARACTERS]} ({reference[-70:]})"


@contextmanager
def _beginning(first: Payment, evidence: Evidence) -> Iterator[Change]:
    payment = rows.new(
        Payment,
        merchant_id=first.merchant_id,
        account=first.account,
        livemode=first.livemode,
        followed=True,
        surplus_of=first,
        order_id=second_order_id(first.order_id, evidence.payment_reference),
        provider_reference=evidence.payment_reference,
        amount=evidence.amount,
        currency=first.currency,
    )
    why = f"Order {first.order_id} was paid {'after its checkout had ended' if first.is_closed else 'a second time'}"
    change = Change(payment, [], silent=True)
    change.add(Kind.AUTHORIZE, payment.amount, Origin.PROVIDER, reason=f"{why}.")
    yield change
    change.add(Kind.REFUND, payment.captured_amount, Origin.SYSTEM, reason=f"{why}.")
    change.write()
    money = format_money(payment.amount, payment.currency)
    advice = f"The buyer paid {money} by {label_of(payment.method)}. It is refunded by itself, and ships nothing."
    change.alert(REFUNDED, payment.pk, title=why, advice=f"{advice} Tell the buyer.")
