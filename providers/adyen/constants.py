"""What Adyen can do, and how it counts money."""

from datetime import timedelta

from providers.adapter import Setting
from providers.capabilities import Capabilities, MethodCapabilities
from providers.reports import Category, Purpose
from providers.units import Units

API_VERSION = "v72"

# Adyen itself waits 28 days, but the card schemes give up sooner.
_SCHEME_DAYS = {"card": 7, "visa": 10, "discover": 10}

CAPABILITIES = Capabilities(
    methods={
        name: MethodCapabilities(delayed_capture=True, partial_capture=True, authorization_lasts=timedelta(days=days))
        for name, days in _SCHEME_DAYS.items()
    },
    keys_last=timedelta(days=7),
    lookup=False,
    retries_reversals=True,
)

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
