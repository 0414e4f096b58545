"""The way of a request through Stripe: authentication, the edge, idempotency, then the work.

Where a fault strikes on that way decides what a retry finds, which is the point of the sandbox.
"""

import base64
from dataclasses import dataclass

from sandbox.deliveries import Delivery
from sandbox.faults import API_FAULTS, EDGE_FAULTS, MISSHAPEN, REPLAY_FAULTS, Call, Fault, Order
from sandbox.stripe import API_VERSION, expansion, forms, routes
from sandbox.stripe.account import account_for, acting, new_id
from sandbox.stripe.errors import Declined, ParameterError, StripeError
from sandbox.stripe.idempotency import Key, Keys
from sandbox.wire import READ_ONLY, HangUp, Json, Request, Response, json_response
from sandbox.world import World

INVALID_KEY = StripeError("Invalid API Key provided.", status=401).response()
SERVER_ERROR = StripeError("An unknown error occurred.", status=500, type="api_error").response()
EDGE_REPLIES = {
    Fault.UNAVAILABLE: StripeError("The service is unavailable.", status=503, type="api_error").response(),
    Fault.RATE_LIMIT: StripeError("Request rate limit exceeded.", status=429, code="rate_limit")
    .response()
    .with_headers({"Stripe-Rate-Limited-Reason": "global-rate"}),
    Fault.UNAUTHORIZED: INVALID_KEY,
    Fault.BAD_REQUEST: StripeError("The request was refused, as a fault ordered.").response(),
    Fault.MISCONFIGURED: StripeError("Your account cannot currently make charges.", code="account_invalid").response(),
}
# A 409 ends when its rival does. A 500 is kept under the key, so repeating it changes nothing.
RETRY_HINTS = {409: "true", 500: "false"}


@dataclass(frozen=True)
class Attempt:
    request_id: str
    account_id: str
    route: routes.Route
    call: Call
    form: Json
    path_ids: Json
    key: Key | None


class Gateway:
    def __init__(self, world: World) -> None:
        self._world = world
        self._keys = Keys(world.store, world.clock)

    def respond(self, request: Request) -> Response:
        request_id = new_id("req")
        form: Json = {}
        response = None
        try:
            self._world.pause(self._world.faults.latency_seconds)
            form = forms.decode(b"&".join(filter(None, [request.query.encode("latin-1"), request.body])))
            response = self._serve(_read_attempt(request, request_id, form))
        except StripeError as error:
            response = error.response()
        finally:
            self._world.record(request, form, response)
        headers = {"Request-Id": request_id, "Stripe-Version": API_VERSION}
        if request.method == "POST" and response.status in RETRY_HINTS:
            headers["Stripe-Should-Retry"] = RETRY_HINTS[response.status]
        return response.with_headers(headers)

    def _serve(self, attempt: Attempt) -> Response:
        with self._world.store.transaction():
            params, response, order = self._admit(attempt)
        fault = order.fault if order else None
        if fault is Fault.LOSE_REQUEST:
            raise HangUp
        if fault in EDGE_REPLIES:
            return EDGE_REPLIES[fault]
        if response is None:
            response = self._execute(attempt, params, order)
        if fault is Fault.LOSE_RESPONSE:
            raise HangUp
        return json_response(MISSHAPEN) if fault is Fault.MISSHAPEN_RESPONSE else response

    def _admit(self, attempt: Attempt) -> tuple[Json, Response | None, Order | None]:
        """Find the reply if there is no work to do, take a fault that can strike, and claim the key if there is."""
        take = self._world.faults.take
        try:
            if attempt.key and (replay := self._keys.replay(attempt.key)):
                return {}, replay, take(attempt.call, REPLAY_FAULTS)
            params = attempt.route.check(attempt.form) | attempt.path_ids
        except StripeError as error:
            return {}, error.response(), take(attempt.call, EDGE_FAULTS)
        order = take(attempt.call, API_FAULTS)
        if attempt.key and not (order and order.fault in EDGE_FAULTS):
            self._keys.claim(attempt.key)
        return params, None, order

    def _execute(self, attempt: Attempt, params: Json, order: Order | None) -> Response:
        """The effect and its cached reply commit together, so no crash leaves one without the other."""
        fault = order.fault if order else None
        try:
            if order and fault is Fault.DELAY:
                self._world.pause(order.seconds)
            with self._world.store.transaction():
                if fault is Fault.ERROR_BEFORE_EFFECT:
                    response, early = SERVER_ERROR, list[Delivery]()
                else:
                    response, early = self._work(attempt, params)
                if fault is Fault.ERROR_AFTER_EFFECT:
                    response = SERVER_ERROR
                if attempt.key:
                    self._keys.remember(attempt.key, attempt.request_id, response)
        except ParameterError as error:
            return error.response()
        finally:
            if attempt.key:
                self._keys.unclaim(attempt.key)
        for delivery in early:
            self._world.sender.send(delivery)
        return response

    def _work(self, attempt: Attempt, params: Json) -> tuple[Response, list[Delivery]]:
        try:
            with acting(
                self._world,
                attempt.account_id,
                request_id=attempt.request_id,
                idempotency_key=attempt.key.value if attempt.key else None,
                # A bare create decides nothing. The race worth staging is with the confirm that follows it.
                may_be_early=attempt.call is not Call.CREATE,
            ) as account:
                try:
                    result = attempt.route.work(account, params)
                    response = json_response(expansion.render(account, result, params.get("expand", [])))
                except Declined as decline:
                    response = decline.response()
        except ParameterError:
            raise
        except StripeError as error:
            return error.response(), []
        return response, account.early


def _read_attempt(request: Request, request_id: str, form: Json) -> Attempt:
    account_id = account_for(_api_key(request))
    if account_id is None:
        raise StripeError("Invalid API Key provided. The sandbox takes keys that start with sk_test_.", status=401)
    route, path_ids = routes.find(request.method, request.path)
    is_a_forbidden_write = request.method == "POST" and _api_key(request).endswith(READ_ONLY)
    if is_a_forbidden_write or (route.kind == "account" and _api_key(request).startswith("rk_")):
        message = f"This key does not have the required permissions for this endpoint on account '{account_id}'."
        raise StripeError(message, status=403)
    value = request.headers.get("idempotency-key") if request.method == "POST" else None
    key = Key.of(account_id, value, request.path, form) if value else None
    return Attempt(request_id, account_id, route, route.call_for(form), form, path_ids, key)


def _api_key(request: Request) -> str:
    scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        try:
            return base64.b64decode(credentials).decode().partition(":")[0]
        except ValueError:
            return ""
    return credentials if scheme.lower() == "bearer" else ""
