"""A hosted page that is paid late or twice, by a method without a hold, has taken real money.

That money becomes a payment of its own, so that it is booked, reconciled and refunded like any other. It is followed,
so no storefront hears of it, and the order's own payment stays as it is.
"""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

from core import rows
from core.money import MAX_AMOUNT, format_money
from payments.changes import Change, changing
from payments.models import Kind, Operation, Origin, Payment
from providers.evidence import Evidence, Subject, Verdict
from providers.registry import adapter_class

REFUNDED = "surplus_payment"
# Leaves room for the reference that tells a second payment from the first.
ORDER_CHARACTERS = 120


def change_for(change: Change, evidence: Evidence) -> AbstractContextManager[Change] | None:
    """None unless the evidence names this payment and is about such money."""
    payment = change.payment
    if not _is_beside(payment, evidence):
        return None
    if known := payment.surplus_payments.filter(provider_reference=evidence.payment_reference).first():
        return changing(known.pk)
    return _beginning(payment, evidence) if is_surplus(payment, change.operations, evidence) else None


def is_surplus(payment: Payment, operations: Sequence[Operation], evidence: Evidence) -> bool:
    """A report's line names no method. Then it is enough that the page offered such a one, and no hold is known."""
    is_money = (evidence.subject, evidence.verdict) == (Subject.CAPTURE, Verdict.SUCCEEDED)
    fits = evidence.currency == payment.currency and 0 < (evidence.amount or 0) <= MAX_AMOUNT
    if not (_is_beside(payment, evidence) and is_money and fits and evidence.livemode in (None, payment.livemode)):
        return False
    known = adapter_class(payment.provider).capabilities
    methods = [evidence.method] if evidence.method else payment.offered_methods or []
    was_held = any(operation.reference == evidence.payment_reference for operation in operations)
    return not was_held and any(not known.method(name=name).delayed_capture for name in methods)


def _is_beside(payment: Payment, evidence: Evidence) -> bool:
    is_another = evidence.payment_reference not in ("", payment.provider_reference)
    has_ended = bool(payment.provider_reference) or payment.is_closed
    return payment.hosted and is_another and has_ended and evidence.account_id == payment.account_id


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
    advice = f"The buyer's {money} is refunded by itself, and ships nothing. Tell the buyer."
    change.alert(REFUNDED, payment.pk, title=why, advice=advice)
