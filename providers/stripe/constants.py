"""What Stripe can do, and how it counts money."""

from dataclasses import replace
from datetime import timedelta

from providers.capabilities import EUROS, WITHOUT_HOLD, Capabilities, MethodCapabilities
from providers.units import Units

API_URL = "https://api.stripe.com"
API_VERSION = "2026-12-16.endive"

_CARD = MethodCapabilities(
    delayed_capture=True, partial_capture=True, authorization_lasts=timedelta(days=7), can_be_saved=True
)
_HALF_A_YEAR = timedelta(days=180)
_BANK_REDIRECT = replace(WITHOUT_HOLD, refund_window=_HALF_A_YEAR, can_be_disputed=False, currencies=EUROS)

CAPABILITIES = Capabilities(
    methods={
        **dict.fromkeys(["card", "apple_pay", "google_pay"], _CARD),
        **dict.fromkeys(["ideal", "bancontact"], _BANK_REDIRECT),
        "sepa_debit": replace(
            WITHOUT_HOLD,
            result_takes=timedelta(days=20),  # 14 business days.
            refund_window=_HALF_A_YEAR,
            returnable_for=timedelta(weeks=8),
            currencies=EUROS,
            largest_amount=1_000_000,
            can_be_saved=True,
        ),
        "klarna": MethodCapabilities(
            delayed_capture=True,
            partial_capture=True,
            authorization_lasts=timedelta(days=27),  # Until midnight UTC of the 28th day.
            refund_window=_HALF_A_YEAR,
            currencies=frozenset(
                {*EUROS, "AUD", "CAD", "CHF", "CZK", "DKK", "GBP", "NOK", "NZD", "PLN", "RON", "SEK", "USD"}
            ),
            needs=("order_lines",),
        ),
    },
    keys_last=timedelta(hours=24),
    lookup=True,
    retries_reversals=False,
    reports_name_disputes=True,
    checkout_minutes=(31, 23 * 60),  # Its hosted pages live from 30 minutes to 24 hours.
    captures_at_once=True,
)

# To Stripe a wallet is a card, and a page that takes one takes the other.
WALLETS = ("apple_pay", "google_pay")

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
# Needed only by an account that offers a method whose result takes days.
DEBIT_EVENTS = ("payment_intent.processing",)
