"""The way of a request through Adyen: authentication, the edge, idempotency, then the work.

No error is remembered under a key. Work that was done is, even if the client was told 500.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from urllib.parse import parse_qsl

from sandbox.adyen import checks, downloads, routes
from sandbox.adyen.account import Account, account_for, acting
from sandbox.adyen.errors import AdyenError
from sandbox.adyen.idempotency import IN_PROGRESS, Key, Keys
from sandbox.faults import API_FAULTS, EDGE_FAULTS, MISSHAPEN, REPLAY_FAULTS, Call, Fault, Order
from sandbox.wire import READ_ONLY, HangUp, Json, Request, Response, json_response
from sandbox.world import World

UNAUTHORIZED = AdyenError("000", "HTTP Status Response - Unauthorized", status=401, type="security").response()
SERVER_ERROR = AdyenError("903", "Internal error", status=500, type="internal").response()
KEY_STORE_DOWN = AdyenError("703", "required resource temporarily unavailable", status=503, type="internal")
REPLIES_WITHOUT_WORK = {
    Fault.UNAVAILABLE: KEY_STORE_DOWN.response(transient=True),
    Fault.RATE_LIMIT: AdyenError("705", "Rate limited", status=429, type="security").response(transient=True),
    Fault.UNAUTHORIZED: UNAUTHORIZED,
    Fault.BAD_REQUEST: AdyenError("702", "The request was refused on the sandbox's orders.", status=400).response(),
    Fault.MISCONFIGURED: AdyenError(
        "905", "Payment details are not supported", status=500, type="configuration"
    ).response(),
    Fault.ERROR_BEFORE_EFFECT: SERVER_ERROR,
}


@dataclass(frozen=True)
class Attempt:
    account_id: str
    call: Call
    key: Key | None
    work: Callable[[Account], Response]


class Gateway:
    def __init__(self, world: World) -> None:
        self._world = world
        self._keys = Keys(world.store, world.clock)

    def call(self, request: Request) -> Response:
        body = dict(parse_qsl(request.query)) if request.method == "DELETE" else _parsed(request.body)
        key = request.headers.get("idempotency-key")
        response = None
        try:
            response = self._respond(request, partial(_api_attempt, request, body))
        finally:
            self._world.record(request, body or {}, response)
        return response.with_headers({"Idempotency-Key": key} if key and key.isprintable() else {})

    def download(self, request: Request) -> Response:
        work = partial(downloads.download, path=request.path)
        return self._respond(request, lambda account_id: Attempt(account_id, Call.LOOKUP, None, work))

    def _respond(self, request: Request, read_attempt: Callable[[str], Attempt]) -> Response:
        self._world.pause(self._world.faults.latency_seconds)
        account_id = account_for(request.headers.get("x-api-key", ""))
        try:
            return self._serve(read_attempt(account_id)) if account_id else UNAUTHORIZED
        except AdyenError as error:
            return error.response()

    def _serve(self, attempt: Attempt) -> Response:
        with self._world.store.transaction():
            response, order = self._admit(attempt)
        fault = order.fault if order else None
        if fault is Fault.LOSE_REQUEST:
            raise HangUp
        if fault in REPLIES_WITHOUT_WORK:
            return REPLIES_WITHOUT_WORK[fault]
        if response is None:
            response = self._execute(attempt, delay_seconds=order.seconds if order and fault is Fault.DELAY else 0)
        if fault is Fault.LOSE_RESPONSE:
            raise HangUp
        if fault is Fault.MISSHAPEN_RESPONSE:
            return json_response(MISSHAPEN)
        return SERVER_ERROR if fault is Fault.ERROR_AFTER_EFFECT else response

    def _admit(self, attempt: Attempt) -> tuple[Response | None, Order | None]:
        """Find the reply if there is no work to do, take a fault that can strike, and claim the key if there is."""
        take = self._world.faults.take
        if attempt.key and (replay := self._keys.replay(attempt.key)):
            return replay, take(attempt.call, EDGE_FAULTS if replay is IN_PROGRESS else REPLAY_FAULTS)
        order = take(attempt.call, API_FAULTS)
        if attempt.key and not (order and order.fault in {Fault.LOSE_REQUEST, *REPLIES_WITHOUT_WORK}):
            self._keys.claim(attempt.key)
        return None, order

    def _execute(self, attempt: Attempt, *, delay_seconds: float) -> Response:
        """The effect and its remembered reply commit together, so no crash leaves one without the other."""
        try:
            self._world.pause(delay_seconds)
            with acting(self._world, attempt.account_id, may_be_early=True) as account:
                response = attempt.work(account)
                if attempt.key:
                    self._keys.remember(attempt.key, response)
        except AdyenError as error:
            return error.response()
        finally:
            if attempt.key:
                self._keys.unclaim(attempt.key)
        for delivery in account.early:
            self._world.sender.send(delivery)
        return response


def _api_attempt(request: Request, body: Json | None, account_id: str) -> Attempt:
    route, path_ids = routes.find(request.method, request.path)
    if request.headers.get("x-api-key", "").endswith(READ_ONLY):
        raise AdyenError("010", "Not allowed", status=403, type="security")
    if body is None:
        raise AdyenError("702", "The body is not a JSON object.", status=400)
    checks.check(body, required=route.required, optional=route.optional)
    fields = {name: value for name, value in body.items() if name != "applicationInfo"} | path_ids

    def work(account: Account) -> Response:
        if "merchantAccount" in fields:
            account.name_merchant(fields["merchantAccount"])
        answer = route.work(account, fields)
        return json_response(answer, route.status) if answer else Response(route.status)

    key = request.headers.get("idempotency-key")
    return Attempt(account_id, route.call, Key(account_id, key) if key else None, work)


def _parsed(content: bytes) -> Json | None:
    try:
        body = json.loads(content)
    except (ValueError, RecursionError):
        return None
    return body if isinstance(body, dict) else None
