"""What Adyen can do, and how it counts money."""

from dataclasses import replace
from datetime import timedelta

from providers.adapter import Setting
from providers.capabilities import EUROS, WITHOUT_HOLD, Capabilities, MethodCapabilities
from providers.reports import Category, Purpose
from providers.units import Units

API_VERSION = "v72"

# Adyen itself waits 28 days, but the card schemes give up sooner.
_WALLET = MethodCapabilities(delayed_capture=True, partial_capture=True, authorization_lasts=timedelta(days=7))
_CARD = replace(_WALLET, can_be_saved=True)
_HELD_BY_ADYEN = replace(_WALLET, authorization_lasts=timedelta(days=28))

CAPABILITIES = Capabilities(
    methods={
        "card": _CARD,
        **dict.fromkeys(["visa", "discover"], replace(_CARD, authorization_lasts=timedelta(days=10))),
        **dict.fromkeys(["apple_pay", "google_pay"], _WALLET),
        **dict.fromkeys(["ideal", "bancontact"], replace(WITHOUT_HOLD, can_be_disputed=False, currencies=EUROS)),
        "sepa_debit": replace(
            _HELD_BY_ADYEN,
            returnable_for=timedelta(weeks=8),
            confirms_before_funds=True,
            currencies=EUROS,
            can_be_saved=True,
        ),
        "klarna": replace(_HELD_BY_ADYEN, needs=("order_lines", "customer_id", "customer_email", "customer_country")),
    },
    keys_last=timedelta(days=7),
    lookup=False,
    retries_reversals=True,
)

# Adyen's names for each method. A saved one is charged under the first.
METHOD_TYPES = {
    "card": ["scheme"],
    "apple_pay": ["applepay"],
    "google_pay": ["googlepay", "paywithgoogle"],
    "ideal": ["ideal"],
    "bancontact": ["bcmc", "bcmc_mobile"],
    "sepa_debit": ["sepadirectdebit"],
    "klarna": ["klarna", "klarna_account", "klarna_paynow"],
}

_WHOLE = ["CVE", "DJF", "GNF", "IDR", "JPY", "KMF", "KRW", "PYG", "RWF", "UGX", "VND", "VUV", "XAF", "XOF", "XPF"]
_THOUSANDTHS = ["BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND"]

UNITS = Units(
    "Adyen",
    exponents={**dict.fromkeys(_WHOLE, 0), **dict.fromkeys(_THOUSANDTHS, 3), "CLP": 2, "ISK": 2},
    refused=frozenset({"MGA"}),  # No source says how Adyen counts it.
)

LINE_PURPOSES: dict[Purpose | Category, str] = {
    Purpose.TOP_UP: "MerchantPayin",
    Purpose.TOP_UP_REVERSAL: "MerchantPayinReversed",
    Purpose.UNCLEARED_REFUND: "RefundNotCleared RefundNotProcessed",
    Purpose.NOTICE: "SentForSettle SentForRefund AcquirerPayout",
}

SETTINGS = {
    "merchant_account": Setting("Merchant account"),
    "live_prefix": Setting("Live URL prefix"),
    "webhook_user": Setting("Webhook user name"),
    "webhook_password": Setting("Webhook password", secret=True),
    "report_host": Setting("Report host, if not Adyen's usual one"),
    "report_key": Setting("Report user's API key, if not the same", secret=True),
}
