"""What Stripe can do, and how it counts money."""

from datetime import timedelta

from providers.capabilities import Capabilities, MethodCapabilities
from providers.units import Units

API_URL = "https://api.stripe.com"
API_VERSION = "2026-12-16.endive"

CAPABILITIES = Capabilities(
    methods={
        "card": MethodCapabilities(delayed_capture=True, partial_capture=True, authorization_lasts=timedelta(days=7))
    },
    keys_last=timedelta(hours=24),
    lookup=True,
    retries_reversals=False,
    reports_name_disputes=True,
    checkout_minutes=(31, 23 * 60),  # Its hosted pages live from 30 minutes to 24 hours.
    captures_at_once=True,
)

_WHOLE = ["BIF", "CLP", "DJF", "GNF", "JPY", "KMF", "KRW", "MGA", "PYG", "RWF", "VND", "VUV", "XAF", "XOF", "XPF"]
_THOUSANDTHS = ["BHD", "JOD", "KWD", "OMR", "TND"]

# UGX is left out, and so refused: Stripe's own list gives it both no decimals and two.
UNITS = Units(
    "Stripe",
    exponents={**dict.fromkeys(_WHOLE, 0), **dict.fromkeys(_THOUSANDTHS, 3), "ISK": 2},
    steps=dict.fromkeys(_THOUSANDTHS, 10),
)

PAYMENT_TAG = "tillbook_payment"
OPERATION_TAG = "tillbook_operation"
CAPTURE_TAG = "tillbook_capture"

NEEDED_EVENTS = (
    "payment_intent.amount_capturable_updated",
    "payment_intent.succeeded",
    "payment_intent.payment_failed",
    "payment_intent.canceled",
    "checkout.session.expired",
    "refund.created",
    "refund.updated",
    "refund.failed",
    "charge.dispute.created",
    "charge.dispute.updated",
    "charge.dispute.closed",
    "charge.dispute.funds_withdrawn",
    "charge.dispute.funds_reinstated",
)
