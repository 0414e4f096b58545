"""Stripe's webhooks."""

import json
from collections.abc import Iterable
from dataclasses import replace

import stripe

from core.secrets import Secret
from providers.adapter import BadWebhook, WebhookEvent
from providers.evidence import Evidence
from providers.stripe.client import Json
from providers.stripe.objects import EvidenceReader, from_timestamp

TOLERANCE_SECONDS = 300


def verify(signature: str, body: bytes, secrets: Iterable[Secret]) -> WebhookEvent:
    if not any(_is_signed(signature, body, secret) for secret in secrets):
        raise BadWebhook("The signature is wrong, or is more than five minutes old.")
    try:
        event = json.loads(body, object_hook=_without_client_secret)
        return WebhookEvent(str(event["id"]), str(event["type"]), Secret(json.dumps(event)))
    except (ValueError, KeyError, TypeError, RecursionError):
        raise BadWebhook("The body is not a Stripe event.") from None


def read(account_id: str, payload: Secret) -> tuple[Evidence, ...]:
    event = json.loads(payload.reveal())
    if event.get("object") != "event":  # A thin event, which carries no object.
        return ()
    key = (event.get("request") or {}).get("idempotency_key") or ""
    reader = EvidenceReader(account_id, seen_at=from_timestamp(event["created"]), key=key)
    resource = event["data"]["object"]
    readers = {
        "payment_intent": reader.intent,
        "checkout.session": reader.session,
        "refund": reader.refund,
        "dispute": reader.dispute,
    }
    found = readers[resource["object"]](resource) if resource.get("object") in readers else ()
    return tuple(replace(evidence, livemode=event["livemode"]) for evidence in found)


def _is_signed(signature: str, body: bytes, secret: Secret) -> bool:
    try:
        stripe.WebhookSignature.verify_header(body.decode(), signature, secret.reveal(), tolerance=TOLERANCE_SECONDS)
    except (stripe.SignatureVerificationError, UnicodeError, TypeError):
        return False
    return True


def _without_client_secret(resource: Json) -> Json:
    """Stripe forbids storing it, encrypted or not."""
    resource.pop("client_secret", None)
    return resource
