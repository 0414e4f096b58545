"""Every error code, and the responses that carry them."""

from collections.abc import Iterable
from http import HTTPStatus

from payments.api.openapi.objects import PAYMENT_ID, choice, integer, record, ref, text
from payments.events.snapshots import Json

CODES = {
    "invalid_request": (400, "`fields` names what is wrong. Unknown fields and card data are wrong too."),
    "idempotency_key_missing": (400, "Every POST needs an `Idempotency-Key`."),
    "invalid_signature": (400, "The webhook is not signed with the account's secret."),
    "unauthorized": (401, "The key or token is missing, unknown, expired or revoked."),
    "missing_scope": (403, "The key lacks the scope, or the route is closed to customer tokens."),
    "not_found": (404, "There is no such object, or it is someone else's."),
    "method_not_allowed": (405, "The route does not take this method."),
    "invalid_state": (409, "The payment or the provider account does not allow this now."),
    "order_already_has_payment": (409, "The order has a payment that is not failed or canceled."),
    "amount_exceeds_refundable": (409, "Less than this is left to refund."),
    "length_required": (411, "Send the body with a `Content-Length`, not in chunks."),
    "body_too_large": (413, "The body is over the limit."),
    "idempotency_key_reused": (422, "The key was used for a different request."),
    "rate_limited": (429, "Too many requests. Repeat this one after `Retry-After` seconds."),
    "internal_error": (500, "Repeat the request with the same key."),
    "unavailable": (503, "The server is past its capacity, or its database is away. Repeat it after `Retry-After`."),
}
MEMBERS: dict[str, Json] = {
    "invalid_request": {"fields": {"amount": ["This field is required."]}},
    "order_already_has_payment": {"payment_id": PAYMENT_ID},
    "amount_exceeds_refundable": {"refundable_amount": 300},
}
REQUEST_ID = "req_01kd3v0q7d6w1k4s8v3b5q9ryg"

PROBLEM = record(
    "An error, as RFC 9457 has it.",
    optional=["fields", "payment_id", "refundable_amount"],
    type=text("Always `about:blank`.", "about:blank"),
    title=text("The status in words.", "Conflict"),
    status=integer("The HTTP status.", 409),
    code=choice("Stable: branch on this.", CODES),
    detail=text("For people.", "The payment is canceled."),
    request_id=text("Finds the request in the server's log.", REQUEST_ID),
    fields={
        "type": "object",
        "description": "With `invalid_request`: what is wrong with each field.",
        "additionalProperties": {"type": "array", "items": {"type": "string"}},
    },
    payment_id=text("With `order_already_has_payment`: that payment.", PAYMENT_ID),
    refundable_amount=integer("With `amount_exceeds_refundable`: what is left.", 300),
)
HEADERS = {
    "Request-Id": {"description": "Finds the request in the log.", "required": True, "schema": {"type": "string"}},
    "Retry-After": {"description": "Seconds to wait.", "required": True, "schema": {"type": "integer"}},
    "Idempotent-Replayed": {"description": "Set on the answer to a repeat.", "schema": {"const": "true"}},
}
EXAMPLES = {
    code: {
        "summary": code,
        "value": {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status, "code": code}
        | {"detail": meaning, "request_id": REQUEST_ID, **MEMBERS.get(code, {})},
    }
    for code, (status, meaning) in CODES.items()
}


def headers(*names: str) -> Json:
    return {name: {"$ref": f"#/components/headers/{name}"} for name in ("Request-Id", *names)}


def responses(codes: Iterable[str]) -> Json:
    by_status: dict[int, list[str]] = {}
    for code in codes:
        by_status.setdefault(CODES[code][0], []).append(code)
    return {str(status): _response(status, by_status[status]) for status in sorted(by_status)}


def _response(status: int, codes: list[str]) -> Json:
    examples = {code: {"$ref": f"#/components/examples/{code}"} for code in codes}
    return {
        "description": "\n\n".join(f"`{code}`: {CODES[code][1]}" for code in codes),
        "headers": headers("Retry-After") if status in (429, 503) else headers(),
        "content": {"application/problem+json": {"schema": ref("Problem"), "examples": examples}},
    }
