import json
from datetime import datetime, timedelta

from django.conf import settings

from core.secrets import Secret
from payments.changes import Change
from payments.checkout.links import provider_return_url
from payments.effects.authorizations import captures_at_once
from payments.models import Kind, Operation
from providers.adapter import Browser, Instruction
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
    )


def checkout_end(change: Change) -> datetime:
    shortest, longest = adapter_class(change.account.provider).capabilities.checkout_minutes
    return change.now + timedelta(minutes=min(max(settings.CHECKOUT_MINUTES, shortest), longest))
