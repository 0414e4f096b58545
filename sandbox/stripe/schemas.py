"""The parameters of each call. Those that Stripe has but the sandbox does not model are refused, not ignored."""

from typing import Any

from sandbox.objects import COMPARISONS
from sandbox.stripe.checks import Check, array, boolean, email, fields, integer, metadata, one_of, string, url
from sandbox.stripe.currencies import currency
from sandbox.stripe.errors import ParameterError


def _withdrawn(value: Any, name: str) -> None:
    raise ParameterError(
        "payment_method_types is no longer supported. Use allowed_payment_method_types.",
        name,
        "payment_method_types_no_longer_supported",
    )


def _customer(value: Any, name: str) -> Any:
    """The sandbox keeps no customers, so any id of the right form exists."""
    if not string()(value, name).startswith("cus_"):
        raise ParameterError(f"No such customer: '{value}'", name, "resource_missing")
    return value


def _created(value: Any, name: str) -> Any:
    if isinstance(value, str):
        value = {"gte": value, "lte": value}
    return fields(dict.fromkeys(COMPARISONS, integer()))(value, name)


_EXPAND: dict[str, Check] = {"expand": array(string())}
_PAGING: dict[str, Check] = {**_EXPAND, "limit": integer(1, 100), "starting_after": string(), "ending_before": string()}
_LISTING: dict[str, Check] = {**_PAGING, "created": _created}
_METHOD_TYPES: dict[str, Check] = {"allowed_payment_method_types": array(string()), "payment_method_types": _withdrawn}
_CAPTURE_METHOD = one_of("automatic", "automatic_async", "manual")
_INTENT_DATA: dict[str, Check] = {
    "capture_method": _CAPTURE_METHOD,
    "description": string(1000),
    "metadata": metadata,
    "receipt_email": email,
    "statement_descriptor_suffix": string(22),
}
_CONFIRMATION: dict[str, Check] = {
    **_EXPAND,
    **_METHOD_TYPES,
    "capture_method": _CAPTURE_METHOD,
    "error_on_requires_action": boolean,
    "off_session": boolean,
    "payment_method": string(),
    "receipt_email": email,
    "return_url": url,
}

RETRIEVE = fields(_EXPAND)
LIST = fields(_LISTING)
LIST_ENDPOINTS = fields(_PAGING)
LIST_REFUNDS = fields({**_LISTING, "payment_intent": string(), "charge": string()})
LIST_BY_INTENT = fields({**_LISTING, "payment_intent": string()})
LIST_PAYOUTS = fields({**_LISTING, "status": one_of("pending", "in_transit", "paid", "failed", "canceled")})
LIST_TRANSACTIONS = fields({**_LISTING, "currency": currency, "payout": string(), "source": string(), "type": string()})
LIST_EVENTS = fields({**_LISTING, "type": string(), "types": array(string(), 20)})
SEARCH = fields({**_EXPAND, "query": string(), "limit": integer(1, 100), "page": string()}, required=["query"])

CREATE_INTENT = fields(
    {
        **_CONFIRMATION,
        **_INTENT_DATA,
        "amount": integer(1),
        "automatic_payment_methods": fields(
            {"enabled": boolean, "allow_redirects": one_of("always", "never")}, required=["enabled"]
        ),
        "confirm": boolean,
        "currency": currency,
        "customer": _customer,
    },
    required=["amount", "currency"],
)
CONFIRM_INTENT = fields(_CONFIRMATION)
CAPTURE_INTENT = fields({**_EXPAND, "amount_to_capture": integer(1), "final_capture": boolean, "metadata": metadata})
CANCEL_INTENT = fields(
    {**_EXPAND, "cancellation_reason": one_of("abandoned", "duplicate", "fraudulent", "requested_by_customer")}
)
CREATE_REFUND = fields(
    {
        **_EXPAND,
        "amount": integer(1),
        "charge": string(),
        "metadata": metadata,
        "payment_intent": string(),
        "reason": one_of("duplicate", "fraudulent", "requested_by_customer"),
    }
)

_PRICE = fields(
    {
        "currency": currency,
        "product_data": fields({"name": string(), "description": string(), "metadata": metadata}, required=["name"]),
        "unit_amount": integer(),
    },
    required=["currency", "product_data", "unit_amount"],
)
CREATE_SESSION = fields(
    {
        **_EXPAND,
        **_METHOD_TYPES,
        "cancel_url": url,
        "client_reference_id": string(200),
        "customer": _customer,
        "customer_creation": one_of("always", "if_required"),
        "customer_email": email,
        "expires_at": integer(),
        "line_items": array(fields({"price_data": _PRICE, "quantity": integer(1)}, ["price_data", "quantity"])),
        "metadata": metadata,
        "mode": one_of("payment"),
        "payment_intent_data": fields({**_INTENT_DATA, "setup_future_usage": one_of("off_session", "on_session")}),
        "payment_method_options": fields(
            dict.fromkeys(["card", "klarna"], fields({"capture_method": one_of("manual")}))
        ),
        "success_url": url,
        "ui_mode": one_of("hosted_page"),
    },
    required=["mode", "line_items", "success_url"],
)
