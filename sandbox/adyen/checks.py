"""Checks the shape of a request's JSON. A field that is not listed here is refused, even where Adyen has it."""

from collections.abc import Callable, Collection

from sandbox.adyen.currencies import EXPONENTS
from sandbox.adyen.errors import AdyenError
from sandbox.wire import Json

MAX_VALUE = 10**15
MAX_METADATA_PAIRS = 20
MAX_METADATA_KEY_LENGTH = 20
MAX_METADATA_VALUE_LENGTH = 80
MISSING_CODES = {"amount": "100", "paymentMethod": "14_006", "returnUrl": "14_030"}

Check = Callable[[object], bool]


def check(body: Json, *, required: Collection[str], optional: Collection[str]) -> None:
    if unknown := sorted(body.keys() - {*required, *optional, "applicationInfo"}):
        raise AdyenError("702", f"The request contains the following unknown fields: {unknown}", status=400)
    if "merchantAccount" in required and not body.get("merchantAccount"):
        raise AdyenError("901", "Invalid Merchant Account", status=403, type="security")
    for name in required:
        if body.get(name) in (None, ""):
            raise AdyenError(MISSING_CODES.get(name, "130"), f"Required field '{name}' is not provided.")
    for name, value in body.items():
        if not FIELDS[name](value):
            raise AdyenError("702", f"Field '{name}' is not valid.", status=400)
    if "amount" in body and body["amount"]["currency"] not in EXPONENTS:
        raise AdyenError("138", "Unsupported currency specified")
    if "amount" in body and not 0 < body["amount"]["value"] < MAX_VALUE:
        raise AdyenError("137", "Invalid amount specified")


def _text(most: int = 256) -> Check:
    return lambda value: isinstance(value, str) and len(value) <= most and value.isprintable()


def _one_of(*options: str) -> Check:
    return lambda value: value in options


def _object(**fields: Check) -> Check:
    return lambda value: (
        isinstance(value, dict) and value.keys() == fields.keys() and all(fields[name](value[name]) for name in fields)
    )


def _whole(value: object) -> bool:
    return type(value) is int


def _strings(value: object) -> bool:
    return isinstance(value, dict) and all(isinstance(item, str) for item in value.values())


def _metadata(value: object) -> bool:
    return (
        isinstance(value, dict)
        and _strings(value)
        and len(value) <= MAX_METADATA_PAIRS
        and all(len(k) <= MAX_METADATA_KEY_LENGTH and len(v) <= MAX_METADATA_VALUE_LENGTH for k, v in value.items())
    )


_LINE_ITEM = _object(
    id=_text(), description=lambda value: isinstance(value, str), quantity=_whole, amountIncludingTax=_whole
)

FIELDS: dict[str, Check] = {
    "additionalData": _strings,
    "allowedPaymentMethods": lambda value: isinstance(value, list) and all(map(_text(), value)),
    "amount": _object(value=_whole, currency=_text()),
    "applicationInfo": lambda value: isinstance(value, dict),
    "browserInfo": _object(
        **dict.fromkeys(["acceptHeader", "language", "userAgent"], _text(2048)),
        **dict.fromkeys(["colorDepth", "screenHeight", "screenWidth", "timeZoneOffset"], _whole),
        javaEnabled=lambda value: isinstance(value, bool),
    ),
    "channel": _one_of("iOS", "Android", "Web"),
    "countryCode": _text(2),
    "details": _object(redirectResult=_text(20_000)),
    "expiresAt": _text(),
    "lineItems": lambda value: isinstance(value, list) and all(map(_LINE_ITEM, value)),
    "merchantAccount": _text(80),
    "merchantOrderReference": _text(),
    "merchantRefundReason": _one_of("FRAUD", "CUSTOMER REQUEST", "RETURN", "DUPLICATE", "OTHER"),
    "metadata": _metadata,
    "mode": _one_of("embedded", "hosted"),
    "origin": _text(80),
    "paymentMethod": _object(type=_one_of("scheme", "sepadirectdebit"), storedPaymentMethodId=_text(64)),
    "paymentReference": _text(80),
    "recurringProcessingModel": _one_of("CardOnFile", "Subscription", "UnscheduledCardOnFile"),
    "reference": _text(80),
    "returnUrl": _text(1024),
    "shopperEmail": _text(),
    "shopperIP": _text(),
    "shopperInteraction": _one_of("Ecommerce", "ContAuth", "Moto", "POS"),
    "shopperLocale": _text(),
    "shopperReference": lambda value: _text()(value) and len(str(value)) >= 3,
    "storePaymentMethodMode": _one_of("askForConsent", "disabled", "enabled"),
}
