import json
from datetime import datetime, timedelta

from django.conf import settings

from core.secrets import Secret
from payments.changes import Change
from payments.checkout.links import provider_return_url
from payments.effects.authorizations import captures_at_once
from payments.models import Kind, Operation, Payment
from providers.adapter import Browser, Instruction, OrderLine
from providers.capabilities import PaymentMethod, Usage
from providers.evidence import Subject
from providers.registry import adapter_class

SUBJECTS: dict[str, Subject] = {
    Kind.AUTHORIZE: Subject.AUTHORIZATION,
    Kind.CAPTURE: Subject.CAPTURE,
    Kind.CANCEL: Subject.CANCEL,
    Kind.RELEASE: Subject.CANCEL,
    Kind.REFUND: Subject.REFUND,
}


def instruction_for(change: Change, operation: Operation, *, key: str = "") -> Instruction:
    payment = change.payment
    is_authorization = operation.kind == Kind.AUTHORIZE
    return Instruction(
        subject=SUBJECTS[operation.kind],
        operation_id=operation.pk,
        key=key or operation.pk,
        payment_id=payment.pk,
        order_id=payment.order_id,
        amount=operation.amount,
        currency=payment.currency,
        payment_reference=operation.reference if operation.kind == Kind.RELEASE else payment.provider_reference,
        checkout_reference=payment.checkout_reference,
        reference=operation.reference,
        payment_method=payment.payment_method,
        customer_id=payment.customer_id,
        provider_customer_id=payment.provider_customer_id,
        customer_email=payment.customer_email,
        description=payment.description,
        return_url=Secret(provider_return_url(payment.pk)) if is_authorization else None,
        returned=payment.returned,
        expires_at=checkout_end(change) if is_authorization and payment.hosted else None,
        browser=Browser(**json.loads(payment.browser.reveal())) if payment.browser else Browser(),
        capture_at_once=is_authorization and captures_at_once(payment),
        methods=payment.offered_methods or (PaymentMethod.CARD,),
        order_lines=_order_lines(payment, operation),
        customer_country=payment.customer_country,
        save_method=payment.saves_method,
        # One that has waited for its buyer is sent only once they are there.
        usage=(payment.status == Payment.Status.CREATED and payment.usage) or Usage.BUYER_PRESENT,
    )


def checkout_end(change: Change) -> datetime:
    shortest, longest = adapter_class(change.account.provider).capabilities.checkout_minutes
    return change.now + timedelta(minutes=min(max(settings.CHECKOUT_MINUTES, shortest), longest))


def _order_lines(payment: Payment, operation: Operation) -> list[OrderLine]:
    """A storefront does not say which lines a part is for, so a part is one line."""
    if operation.kind != Kind.AUTHORIZE and "order_lines" not in payment.capabilities.needs:
        return []
    if operation.kind == Kind.AUTHORIZE or (payment.order_lines and operation.amount == payment.amount):
        return [OrderLine(**line) for line in payment.order_lines or ()]
    return [OrderLine(f"Order {payment.order_id}", 1, operation.amount)]
