"""Stripe's webhooks."""

import hmac
import json
import time
from collections.abc import Iterable
from dataclasses import replace

from core.secrets import Secret
from providers import bodies
from providers.adapter import BadWebhook, WebhookEvent
from providers.evidence import Evidence
from providers.stripe.client import Json
from providers.stripe.objects import EvidenceReader, from_timestamp

TOLERANCE_SECONDS = 300


def verify(signature: str, body: bytes, secrets: Iterable[Secret]) -> WebhookEvent:
    if not _is_signed(signature, body, secrets):
        raise BadWebhook("The signature is wrong, or is more than five minutes old.")
    try:
        event = json.loads(body, object_hook=_without_client_secret)
        return WebhookEvent(str(event["id"]), str(event["type"]), Secret(json.dumps(event, separators=(",", ":"))))
    except (ValueError, KeyError, TypeError, RecursionError):
        raise BadWebhook("The body is not a Stripe event.") from None


def read(account_id: str, payload: Secret) -> tuple[Evidence, ...]:
    event = bodies.decode(payload.reveal())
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


def _is_signed(header: str, body: bytes, secrets: Iterable[Secret]) -> bool:
    """The header is `t=<time>,v1=<hex>`, with a `v1` for each secret that Stripe has in use."""
    fields = [field.partition("=") for field in header.split(",")]
    try:
        signed_at = int(next(value for name, _, value in fields if name == "t"))
    except (StopIteration, ValueError):
        return False
    if signed_at < time.time() - TOLERANCE_SECONDS:
        return False
    given = [value.encode(errors="replace") for name, _, value in fields if name == "v1"]
    signed = b"%d.%b" % (signed_at, body)
    expected = (hmac.digest(secret.reveal().encode(), signed, "sha256").hex().encode() for secret in secrets)
    return any(hmac.compare_digest(ours, theirs) for ours in expected for theirs in given)


def _without_client_secret(resource: Json) -> Json:
    """Stripe forbids storing it, encrypted or not."""
    resource.pop("client_secret", None)
    return resource
