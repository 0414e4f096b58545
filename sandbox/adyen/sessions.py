"""Hosted sessions. Each try on the page is a payment of its own, under the session's reference."""

import secrets
from datetime import datetime

from sandbox.adyen import methods, payments
from sandbox.adyen.account import PAYMENT, SESSION, Account, timestamp
from sandbox.adyen.errors import AdyenError
from sandbox.days import DAY_SECONDS
from sandbox.wire import Json

PAGE_PATH = "/adyen/pay/"
DEFAULT_SECONDS = 3600


def create(account: Account, request: Json) -> Json:
    if request.get("mode") != "hosted":
        raise AdyenError("702", "The sandbox has sessions only in the mode 'hosted'.", status=400)
    if "lineItems" in request and not methods.adds_up(request):
        raise AdyenError("702", "The line items do not add up to the amount.")
    if "storePaymentMethodMode" in request and not request.keys() >= {"shopperReference", "recurringProcessingModel"}:
        raise AdyenError("217", "Storing needs 'shopperReference' and 'recurringProcessingModel'.")
    session_id, expires = f"CS{secrets.token_hex(11).upper()}", _expiry(account, request)
    terms = payments.terms_of(request) | {"session": session_id}
    session = account.add(SESSION, terms | {"id": session_id, "expires": expires, "offers": methods.offered(request)})
    return request | {"id": session_id, "expiresAt": timestamp(expires), "url": url_of(account, session)}


def url_of(account: Account, session: Json) -> str:
    return f"{account.world.url}{PAGE_PATH}{session['id']}"


def tries(account: Account, session: Json) -> list[Json]:
    found = account.with_reference(PAYMENT, session["reference"])
    return [payment for payment in found if payment["session"] == session["id"]]


def is_paid(account: Account, session: Json) -> bool:
    return any("authorised_at" in payment for payment in tries(account, session))


def _expiry(account: Account, request: Json) -> int:
    if "expiresAt" not in request:
        return account.now + DEFAULT_SECONDS
    try:
        moment = datetime.fromisoformat(request["expiresAt"])
    except ValueError:
        moment = None
    if moment is None or moment.tzinfo is None:
        raise AdyenError("702", "'expiresAt' must be an ISO 8601 time with an offset.", status=400)
    if int(moment.timestamp()) > account.now + DAY_SECONDS:
        raise AdyenError("14_0408", "'expiresAt' must be within 24 hours.")
    return int(moment.timestamp())
