"""The calls of the Checkout API that the sandbox answers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from sandbox.adyen import API_PREFIX, captures, holds, methods, modifications, payments, refunds, sessions
from sandbox.adyen.account import Account
from sandbox.adyen.errors import AdyenError
from sandbox.faults import Call
from sandbox.wire import Json, path_pattern


@dataclass(frozen=True)
class Route:
    call: Call
    status: int
    work: Callable[[Account, Json], Json]
    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    method: str = "POST"
    # What the reply calls the id in the path.
    path_name: str = "paymentPspReference"


def find(method: str, path: str) -> tuple[Route, Json]:
    """Also returns what the path says, under the name that the reply gives it."""
    for template, route in ROUTES.items():
        if method == route.method and (match := path_pattern(API_PREFIX + template).fullmatch(path)):
            return route, {route.path_name: match["id"]} if match.groupdict() else {}
    raise AdyenError("000", f"The sandbox has no {method} {path}.", status=404)


def _pay(account: Account, request: Json) -> Json:
    token = methods.card_named_in(account, request)
    can_challenge = request.keys() >= payments.NEEDED_FOR_A_CHALLENGE
    payment = payments.start(account, payments.terms_of(request), token, can_challenge=can_challenge)
    return payments.result(account, payment)


def _details(account: Account, request: Json) -> Json:
    return payments.result(account, payments.proven_by(account, request["details"]["redirectResult"]))


def _payment_methods(account: Account, request: Json) -> Json:
    return {"paymentMethods": [{"type": "scheme", "name": "Cards", "brands": list(methods.BRANDS.values())}]}


def _modification(
    call: Call, code: str, change: modifications.Change, *required: str, also: tuple[str, ...] = ()
) -> Route:
    work = partial(modifications.by_psp_reference, code, change)
    return Route(call, 201, work, ("merchantAccount", *required), ("reference", *also))


_TERMS = ("merchantAccount", "amount", "reference", "returnUrl")
_SHOPPER = ("channel", "countryCode", "shopperEmail", "shopperLocale", "shopperReference")
_EXTRAS = (
    *_SHOPPER,
    "additionalData",
    "merchantOrderReference",
    "metadata",
    "recurringProcessingModel",
    "shopperInteraction",
)
_OF_A_PAGE = ("allowedPaymentMethods", "expiresAt", "lineItems", "mode", "storePaymentMethodMode")

ROUTES = {
    "payments": Route(
        Call.AUTHORIZE, 200, _pay, (*_TERMS, "paymentMethod"), (*_EXTRAS, "browserInfo", "origin", "shopperIP")
    ),
    "payments/details": Route(Call.LOOKUP, 200, _details, ("details",)),
    "sessions": Route(Call.CREATE, 201, sessions.create, _TERMS, (*_EXTRAS, *_OF_A_PAGE)),
    "payments/{id}/captures": _modification(Call.CAPTURE, "CAPTURE", captures.capture, "amount", also=("lineItems",)),
    "payments/{id}/cancels": _modification(Call.CANCEL, "CANCELLATION", holds.cancel),
    "payments/{id}/refunds": _modification(
        Call.REFUND, "REFUND", refunds.create, "amount", also=("merchantRefundReason", "lineItems")
    ),
    "cancels": Route(
        Call.CANCEL, 201, modifications.cancel_by_reference, ("merchantAccount", "paymentReference"), ("reference",)
    ),
    "storedPaymentMethods/{id}": Route(
        Call.CANCEL, 204, methods.delete, ("merchantAccount", "shopperReference"), (), "DELETE", "storedPaymentMethodId"
    ),
    "paymentMethods": Route(Call.LOOKUP, 200, _payment_methods, ("merchantAccount",), (*_SHOPPER, "amount")),
}
