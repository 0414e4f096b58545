"""Signed dispute webhooks, with any status and date."""

import json
import secrets
from datetime import timedelta

from django.utils import timezone

from payments.models import Payment

BARE = ("CHARGEBACK_REVERSED", "SECOND_CHARGEBACK", "PREARBITRATION_WON", "PREARBITRATION_LOST")


def adyen_event(provider, payment, name, step, at, *, bare=False, amount=4_000, currency="EUR", **additional):
    code, _, status = step.partition(":")
    fields = {"pspReference": name, "amount": {"value": amount, "currency": currency}, "eventDate": at.isoformat()}
    if bare and code in BARE:
        fields |= {"pspReference": Payment.objects.get(pk=payment["id"]).provider_reference, "originalReference": ""}
    additional |= {"disputeStatus": status} if status else {}
    assert provider.notify(provider.item(code, payment, additionalData=additional, **fields)).ok


def stripe_event(provider, payment, name, step, at):
    status, _, case_type = step.partition(":")
    dispute = {
        "object": "dispute",
        "id": name,
        "amount": 4_000,
        "currency": "eur",
        "status": status,
        "reason": "duplicate",
        "created": int(timezone.now().timestamp()) - 86_400,
        "payment_intent": Payment.objects.get(pk=payment["id"]).provider_reference,
        "evidence_details": {"due_by": 0},
        "payment_method_details": {"type": "card", "card": {"case_type": case_type or "chargeback"}},
    }
    event = {
        "object": "event",
        "id": f"evt_{secrets.token_hex(8)}",
        "type": "charge.dispute.updated",
        "livemode": False,
    }
    assert provider.post_webhook(
        json.dumps(event | {"created": int(at.timestamp()), "data": {"object": dispute}}).encode()
    ).ok


def ago(hours):
    return timezone.now().replace(microsecond=0) - timedelta(hours=hours)
