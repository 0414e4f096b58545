"""Ask for a capture, a cancel or a refund. The API and the admin both come through here.

`which` is a payment's id, or a change of it that is under way.
"""

from access import audit
from access.audit import Actor
from core.errors import InvalidField, Refusal
from core.money import format_money
from payments import rules
from payments.changes import Change, changing
from payments.models import Kind, Operation, Origin, PaymentAction
from payments.models.conditions import ExceedsRefundable
from providers.registry import adapter_class


def request_capture(
    which: str | Change, *, amount: int | None, actor: Actor, reason: str = "", version: int | None = None
) -> Operation:
    """There is one capture. What it leaves is released."""
    with changing(which) as change:
        payment = change.payment
        check_version(change, version)
        rules.check_allowed(PaymentAction.CAPTURE, payment, change.operations)
        amount = payment.authorized_amount if amount is None else amount
        adapter = adapter_class(change.account.provider)
        if amount > payment.authorized_amount:
            authorized = format_money(payment.authorized_amount, payment.currency)
            raise InvalidField("amount", f"Only {authorized} is authorized.")
        if amount < payment.authorized_amount and not payment.capabilities.partial_capture:
            raise InvalidField("amount", f"{adapter.label} can capture this payment only in full.")
        adapter.units.to_provider(amount, payment.currency)
        return open_operation(change, Kind.CAPTURE, amount, actor, reason)


def request_cancel(which: str | Change, *, actor: Actor, reason: str = "", version: int | None = None) -> Operation:
    with changing(which) as change:
        check_version(change, version)
        rules.check_allowed(PaymentAction.CANCEL, change.payment, change.operations)
        return open_operation(change, Kind.CANCEL, change.payment.amount, actor, reason)


def cancel_if_allowed(payment_id: str, *, actor: Actor, reason: str) -> None:
    with changing(payment_id) as change:
        if PaymentAction.CANCEL in rules.allowed_actions(change.payment, change.operations):
            request_cancel(change, actor=actor, reason=reason)


def request_refund(
    which: str | Change, *, amount: int | None, actor: Actor, reason: str = "", version: int | None = None
) -> Operation:
    """Reserve the amount now, so that a rival refund sees it before the provider does."""
    with changing(which) as change:
        return open_operation(change, Kind.REFUND, check_refund(change, amount, version), actor, reason)


def check_refund(change: Change, amount: int | None, version: int | None) -> int:
    payment = change.payment
    check_version(change, version)
    rules.check_allowed(PaymentAction.REFUND, payment, change.operations)
    left = payment.refundable_amount
    amount = left if amount is None else amount
    if amount > left:
        remains = format_money(left, payment.currency)
        raise ExceedsRefundable(f"Only {remains} of this payment is left to refund.", refundable_amount=left)
    adapter_class(change.account.provider).units.to_provider(amount, payment.currency)
    return amount


def check_version(change: Change, version: int | None) -> None:
    """`version` is the one that a person was looking at when they decided."""
    if version not in (None, change.payment.version):
        raise Refusal("This payment has changed since the form was opened. Look at it again first.")


def open_operation(change: Change, kind: Kind, amount: int, actor: Actor, reason: str) -> Operation:
    payment = change.payment
    operation = change.add(kind, amount, origin_of(actor), requested_by=actor.name, reason=reason)
    summary = f"Asked for a {kind} of {format_money(amount, payment.currency)} on order {payment.order_id}"
    about = {"merchant_id": payment.merchant_id, "summary": summary, "reason": reason}
    audit.record(actor, f"{kind}.requested", payment.pk, **about, money=(amount, payment.currency))
    return operation


def origin_of(actor: Actor) -> Origin:
    return Origin.STOREFRONT if actor.api_key else Origin.STAFF if actor.staff else Origin.SYSTEM
