"""The calls under /v1: for each, its parameters, the faults that aim at it, and its work."""

from collections.abc import Callable
from dataclasses import dataclass

from sandbox.faults import Call
from sandbox.stripe import cards, checkout, expansion, intents, reads, refunds, schemas
from sandbox.stripe.account import Account
from sandbox.stripe.checks import Check
from sandbox.stripe.errors import Declined, ParameterError, StripeError
from sandbox.wire import Json, path_pattern


@dataclass(frozen=True)
class Route:
    """The work is given the parameters, with the id from the path under "id"."""

    method: str
    path: str
    kind: str
    schema: Check
    work: Callable[[Account, Json], Json]
    call: Call = Call.LOOKUP
    many: bool = False

    def check(self, form: Json) -> Json:
        params: Json = self.schema(form, "")
        expansion.check_paths(self.kind, params.get("expand", []), many=self.many)
        return params

    def call_for(self, form: Json) -> Call:
        confirms = self.call is Call.CREATE and form.get("confirm") in ("true", "True")
        return Call.AUTHORIZE if confirms else self.call


def _create_intent(account: Account, params: Json) -> Json:
    intent = intents.create(account, params)
    return _confirm(account, intent, params) if params.get("confirm") else intent


def _confirm_intent(account: Account, params: Json) -> Json:
    intent = account.get(INTENT, params["id"])
    if intent["_session"]:
        raise intents.unexpected_state(intent, "You cannot confirm a PaymentIntent that Checkout created.")
    return _confirm(account, intent, params)


def _confirm(account: Account, intent: Json, params: Json) -> Json:
    intents.confirm(account, intent, params)
    if intent["last_payment_error"]:
        raise Declined(expansion.render(account, intent, params.get("expand", [])))
    return intent


def _capture_intent(account: Account, params: Json) -> Json:
    intent = account.get(INTENT, params["id"])
    intents.capture(account, intent, params)
    checkout.note_capture(account, intent)
    return intent


def _cancel_intent(account: Account, params: Json) -> Json:
    intent = account.get(INTENT, params["id"])
    intents.cancel_on_request(account, intent, params.get("cancellation_reason"))
    return intent


def _create_refund(account: Account, params: Json) -> Json:
    if ("charge" in params) == ("payment_intent" in params):
        raise ParameterError("Give exactly one of these parameters: payment_intent, charge.", "payment_intent")
    if "payment_intent" in params:
        return refunds.create(account, account.get(INTENT, params["payment_intent"], param="payment_intent"), params)
    charge = account.get("charge", params["charge"], param="charge")
    if not charge["paid"]:
        raise StripeError(f"Charge {charge['id']} failed, so it cannot be refunded.", param="charge")
    return refunds.create(account, account.get(INTENT, charge["payment_intent"]), params)


def _expire_session(account: Account, params: Json) -> Json:
    session = account.get(SESSION, params["id"])
    checkout.expire(account, session)
    return session


def _retrieval(collection: str, kind: str) -> Route:
    def retrieve(account: Account, params: Json) -> Json:
        return account.get(kind, params["id"])

    return Route("GET", f"/v1/{collection}/{{id}}", kind, schemas.RETRIEVE, retrieve)


INTENT = "payment_intent"
SESSION = "checkout.session"
TXN = "balance_transaction"

ROUTES = [
    Route("POST", "/v1/payment_intents", INTENT, schemas.CREATE_INTENT, _create_intent, Call.CREATE),
    Route("POST", "/v1/payment_intents/{id}/confirm", INTENT, schemas.CONFIRM_INTENT, _confirm_intent, Call.AUTHORIZE),
    Route("POST", "/v1/payment_intents/{id}/capture", INTENT, schemas.CAPTURE_INTENT, _capture_intent, Call.CAPTURE),
    Route("POST", "/v1/payment_intents/{id}/cancel", INTENT, schemas.CANCEL_INTENT, _cancel_intent, Call.CANCEL),
    Route("POST", "/v1/refunds", "refund", schemas.CREATE_REFUND, _create_refund, Call.REFUND),
    Route("POST", "/v1/checkout/sessions", SESSION, schemas.CREATE_SESSION, checkout.create, Call.CREATE),
    Route("POST", "/v1/checkout/sessions/{id}/expire", SESSION, schemas.RETRIEVE, _expire_session, Call.CANCEL),
    Route("POST", "/v1/payment_methods/{id}/detach", cards.KIND, schemas.RETRIEVE, cards.detach, Call.CANCEL),
    Route("GET", "/v1/payment_intents", INTENT, schemas.LIST, reads.list_intents, many=True),
    Route("GET", "/v1/payment_intents/search", INTENT, schemas.SEARCH, reads.search_intents, many=True),
    Route("GET", "/v1/refunds", "refund", schemas.LIST_REFUNDS, reads.list_refunds, many=True),
    Route("GET", "/v1/charges", "charge", schemas.LIST_BY_INTENT, reads.list_charges, many=True),
    Route("GET", "/v1/disputes", "dispute", schemas.LIST_BY_INTENT, reads.list_disputes, many=True),
    Route("GET", "/v1/payouts", "payout", schemas.LIST_PAYOUTS, reads.list_payouts, many=True),
    Route("GET", "/v1/balance_transactions", TXN, schemas.LIST_TRANSACTIONS, reads.list_transactions, many=True),
    Route("GET", "/v1/events", "event", schemas.LIST_EVENTS, reads.list_events, many=True),
    Route("GET", "/v1/events/{id}", "event", schemas.RETRIEVE, reads.retrieve_event),
    Route("GET", "/v1/webhook_endpoints", "webhook_endpoint", schemas.LIST_ENDPOINTS, reads.list_endpoints, many=True),
    Route("GET", "/v1/balance", "balance", schemas.RETRIEVE, reads.balance),
    Route("GET", "/v1/account", "account", schemas.RETRIEVE, reads.own_account),
    _retrieval("payment_intents", INTENT),
    _retrieval("charges", "charge"),
    _retrieval("refunds", "refund"),
    _retrieval("disputes", "dispute"),
    _retrieval("payouts", "payout"),
    _retrieval("balance_transactions", TXN),
    _retrieval("checkout/sessions", SESSION),
]
_PATTERNS = [(route, path_pattern(route.path)) for route in ROUTES]


def find(method: str, path: str) -> tuple[Route, Json]:
    for route, pattern in _PATTERNS:
        if route.method == method and (match := pattern.fullmatch(path)):
            return route, match.groupdict()
    raise StripeError(f"Unrecognized request URL ({method}: {path}).", status=404)
