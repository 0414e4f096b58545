"""Payments: one for each try of a card.

A payment's `status` is `challenged`, `refused`, `authorised`, `captured`, `cancelled` or `expired`.
"""

import secrets

from sandbox.adyen import captures, holds, methods
from sandbox.adyen.account import PAYMENT, Account, new_psp_reference
from sandbox.adyen.errors import AdyenError
from sandbox.adyen.notifications import notify
from sandbox.cards import CARDS, EXPIRED, GENERIC, INSUFFICIENT_FUNDS, REFUSED
from sandbox.movements import Kind
from sandbox.wire import Json

CHALLENGE_PATH = "/adyen/challenge/"
REFUSALS = {
    GENERIC: ("2", "Refused"),
    REFUSED: ("2", "Refused"),
    EXPIRED: ("6", "Expired Card"),
    INSUFFICIENT_FUNDS: ("12", "Not enough balance"),
}
NOT_AUTHENTICATED = ("11", "3D Not Authenticated")
AUTHENTICATION_REQUIRED = ("38", "Authentication required")
NEEDED_FOR_A_CHALLENGE = {"browserInfo", "channel", "origin"}
TERMS = ("amount", "merchantAccount", "reference", "returnUrl", "manual", "session", "stores_for")


def terms_of(request: Json) -> Json:
    """What a payment takes from the request, or from the session, that starts it."""
    manual = request.get("additionalData", {}).get("manualCapture") == "true"
    stores_for = request.get("shopperReference") if request.get("storePaymentMethodMode") == "enabled" else None
    return {name: request.get(name) for name in TERMS} | {"manual": manual, "stores_for": stores_for}


def start(account: Account, terms: Json, token: str, *, can_challenge: bool = True) -> Json:
    card = CARDS[token]
    payment = account.add(
        PAYMENT,
        {name: terms.get(name) for name in TERMS}
        | {"card": token, "brand": methods.brand_of(card), "status": "challenged", "refusal": None, "proof": None},
    )
    if card.needs_authentication and not can_challenge:
        _refuse(account, payment, AUTHENTICATION_REQUIRED)
    elif card.needs_authentication:
        is_posted = card.challenge_is_posted and not payment["session"]
        form = {"MD": secrets.token_urlsafe(24), "PaReq": secrets.token_urlsafe(48)} if is_posted else None
        account.save(payment, proof=f"{payment['id']}.{secrets.token_urlsafe(24)}", awaits_form=form)
    elif card.decline:
        _refuse(account, payment, REFUSALS[card.decline])
    else:
        _authorise(account, payment)
    return payment


def finish_challenge(account: Account, payment: Json, *, passed: bool) -> None:
    if passed:
        _authorise(account, payment)
    else:
        _refuse(account, payment, NOT_AUTHENTICATED)


def challenge_url(account: Account, payment: Json) -> str:
    return f"{account.world.url}{CHALLENGE_PATH}{payment['id']}"


def proven_by(account: Account, redirect_result: str) -> Json:
    payment = account.find(PAYMENT, redirect_result.partition(".")[0])
    if payment is None or payment["proof"] != redirect_result:
        raise AdyenError("14_018", "Invalid payload provided")
    return payment


def result(account: Account, payment: Json) -> Json:
    """How the authorisation went, whatever has happened to the payment since."""
    if payment["status"] == "challenged":
        action = {"type": "redirect", "method": "GET", "paymentMethodType": "scheme"}
        if payment.get("awaits_form"):
            action |= {"method": "POST", "data": payment["awaits_form"]}
        return {"resultCode": "RedirectShopper", "action": action | {"url": challenge_url(account, payment)}}
    reply = {"pspReference": payment["id"], "merchantReference": payment["reference"]}
    if CARDS[payment["card"]].takes_seconds:
        return reply | {"resultCode": "Received"}
    reply["additionalData"] = methods.details(payment) | {"paymentMethod": payment["brand"]}
    if payment["refusal"]:
        code, reason = payment["refusal"]
        return reply | {"resultCode": "Refused", "refusalReason": reason, "refusalReasonCode": code}
    method = {"type": "scheme", "brand": payment["brand"]}
    return reply | {"resultCode": "Authorised", "amount": payment["amount"], "paymentMethod": method}


def _authorise(account: Account, payment: Json) -> None:
    account.save(payment, authorised_at=account.now)
    holds.place(account, payment)
    account.move(Kind.AUTHORIZE, payment, payment)
    is_held = payment["manual"] and CARDS[payment["card"]].can_hold
    operations = ["CANCEL", "CAPTURE", "REFUND"] if is_held else ["REFUND"]
    additional = _additional(payment) | methods.store(account, payment)
    notify(account, "AUTHORISATION", payment, payment, additionalData=additional, operations=operations)
    if not is_held:
        captures.take(account, payment, {"id": new_psp_reference(), "reference": None, "amount": payment["amount"]})


def _refuse(account: Account, payment: Json, refusal: tuple[str, str]) -> None:
    account.save(payment, status="refused", refusal=refusal)
    additional = _additional(payment)
    notify(account, "AUTHORISATION", payment, payment, success=False, reason=refusal[1], additionalData=additional)


def _additional(payment: Json) -> Json:
    session = {"checkoutSessionId": payment["session"]} if payment["session"] else {}
    return methods.details(payment) | session
