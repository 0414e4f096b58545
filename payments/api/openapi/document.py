"""The parts of the OpenAPI document that no storefront view gives: shared objects, events, the providers' route."""

from copy import deepcopy
from typing import Any

from payments.api.openapi import errors, objects
from payments.events import feed
from payments.events.snapshots import Json

DESCRIPTION = """\
Create, capture, cancel and refund payments.

- Amounts are integers of ISO 4217 minor units: 1050 is 10.50 EUR, 1050 JPY or 1.050 KWD.
- A POST only records the request, so its answer is no reason to ship. Wait for the event `payment.captured`.
- On that event, read the payment and ship once, unless `fulfillment_hold` is true. Check again on `payment.released`.
- A request with an unknown field is refused.
- After a timeout or a 5xx, repeat a POST with the same `Idempotency-Key`.
- Card numbers and security codes are refused. Send the provider's token.
- Answers may gain fields. Ignore those that you do not know.
"""
TAGS = {
    "Payments": "One for each order.",
    "Operations": "What is asked of the provider. Each is answered 202, and ends later.",
    "Saved methods": "What a customer can be charged on again.",
    "Events": "The feed, and the same events as signed webhooks.",
    "Balances": "What the merchant is owed.",
    "Books": "What reconciliation and the ledger know. Days are the merchant's.",
    "Customer tokens": "Read access for a buyer's browser.",
    "Providers": "Called by the card provider, not by a storefront.",
}
SECURITY = {
    "apiKey": {"type": "http", "scheme": "bearer", "description": "A merchant's key. Keep it on the server."},
    "customerToken": {"type": "http", "scheme": "bearer", "description": "From `POST /api/v1/customer_tokens`."},
}
SIGNATURE_HEADERS = {
    "webhook-id": "Names the message, and is the same in each try.",
    "webhook-timestamp": "When this try was signed, in Unix seconds.",
    "webhook-signature": "As Standard Webhooks has it. Verify the raw body with the endpoint's secret.",
}


def complete(result: Json, **_: Any) -> Json:
    components = result["components"]
    components["schemas"] |= objects.SCHEMAS | {"Problem": errors.PROBLEM}
    components |= {"headers": errors.HEADERS, "examples": errors.EXAMPLES, "securitySchemes": SECURITY}
    result["info"]["description"] = DESCRIPTION
    result["tags"] = [{"name": name, "description": about} for name, about in TAGS.items()]
    result["paths"]["/api/v1/provider/webhooks/{account_id}"] = {"post": _provider_webhook()}
    result["webhooks"] = {name: {"post": _delivery(name, meaning)} for name, meaning in feed.TYPES.items()}
    return deepcopy(result)


def _delivery(event_type: str, meaning: str) -> Json:
    schema = {"allOf": [objects.ref("Event"), {"properties": {"type": {"const": event_type}}}]}
    return {
        "operationId": "on" + event_type.title().replace(".", "").replace("_", ""),
        "summary": meaning,
        "tags": ["Events"],
        "parameters": [_parameter(name, "header", about) for name, about in SIGNATURE_HEADERS.items()],
        "requestBody": {"required": True, "content": {"application/json": {"schema": schema}}},
        "responses": {"2XX": {"description": "Received. Anything else is tried again, for three days."}},
    }


def _provider_webhook() -> Json:
    stored = {
        "description": "Stored. It is applied later.",
        "headers": errors.headers(),
        "content": {"text/plain": {"schema": {"type": "string"}, "example": "[accepted]"}},
    }
    codes = ["invalid_signature", "invalid_request", "not_found", "length_required", "body_too_large", "unavailable"]
    return {
        "operationId": "receiveProviderWebhook",
        "summary": "Take in a provider's webhook",
        "description": "The body and its signature are the provider's own. It takes no API key.",
        "tags": ["Providers"],
        "security": [],
        "parameters": [_parameter("account_id", "path", "The provider account's id.")],
        "requestBody": {"required": True, "content": {"application/json": {"schema": {"type": "object"}}}},
        "responses": {"200": stored} | errors.responses(codes),
    }


def _parameter(name: str, place: str, description: str) -> Json:
    return {"name": name, "in": place, "required": True, "description": description, "schema": {"type": "string"}}
