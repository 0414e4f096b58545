"""Requests to capture, cancel or refund. The reply is always `received`, and only a webhook has the result."""

from collections.abc import Callable

from sandbox.adyen import holds, methods
from sandbox.adyen.account import PAYMENT, Account, new_psp_reference
from sandbox.adyen.errors import Rejected
from sandbox.adyen.notifications import notify
from sandbox.pricing import HOME
from sandbox.wire import Json

Change = Callable[[Account, Json, Json], None]


def by_psp_reference(code: str, change: Change, account: Account, request: Json) -> Json:
    psp_reference = request["paymentPspReference"]
    payment = account.find(PAYMENT, psp_reference) or _unknown(request, psp_reference, "")
    return _receive(code, change, account, payment, request)


def cancel_by_reference(account: Account, request: Json) -> Json:
    """Of several payments with the reference, only the newest hold is released. No page or challenge is closed."""
    reference = request["paymentReference"]
    authorised = [payment for payment in account.with_reference(PAYMENT, reference) if "authorised_at" in payment]
    found = [payment for payment in authorised if payment["status"] == "authorised"] or authorised
    payment = found[-1] if found else _unknown(request, None, reference)
    return _receive("TECHNICAL_CANCEL", holds.cancel_technically, account, payment, request)


def _receive(code: str, change: Change, account: Account, payment: Json, request: Json) -> Json:
    amount = request.get("amount", payment["amount"])
    modification = {"id": new_psp_reference(), "reference": request.get("reference"), "amount": amount}
    try:
        if payment["status"] == "unknown":
            raise Rejected("Transaction not found")
        methods.check_lines(payment, request)
        change(account, payment, modification)
    except Rejected as rejection:
        notify(account, code, payment, modification, success=False, reason=str(rejection))
    return request | {"pspReference": modification["id"], "status": "received"}


def _unknown(request: Json, psp_reference: str | None, reference: str) -> Json:
    """As much of a payment as the webhook needs."""
    return {
        "id": psp_reference,
        "reference": reference,
        "status": "unknown",
        "amount": {"value": 0, "currency": HOME},
        "brand": None,
        "merchantAccount": request["merchantAccount"],
    }
