"""The way of a request through PayPal: the token, the edge, then the work."""

import base64
import json
import re
from urllib.parse import parse_qsl

from sandbox.faults import API_FAULTS, EDGE_FAULTS, MISSHAPEN, Call, Fault
from sandbox.paypal import reporting, signing, trading
from sandbox.paypal.account import (
    CAPTURE,
    DISPUTE,
    REFUND,
    REQUEST,
    Account,
    PayPalError,
    account_for,
    acting,
    read_money,
)
from sandbox.wire import READ_ONLY, HangUp, Json, Request, Response, json_response
from sandbox.world import World

TOKEN_SECONDS = 9 * 3600
SCOPES = "https://uri.paypal.com/services/reporting/search/read https://uri.paypal.com/services/disputes/read-seller"
REFUND_SCOPE = "https://uri.paypal.com/services/payments/refund"
OBJECTS = {"/v2/payments/captures": CAPTURE, "/v2/payments/refunds": REFUND, "/v1/customer/disputes": DISPUTE}
UNAUTHENTICATED = PayPalError(401, "AUTHENTICATION_FAILURE", message="The access token is missing or has expired.")
SERVER_ERROR = PayPalError(500, "INTERNAL_SERVER_ERROR", message="An internal server error occurred.")
WITHOUT_WORK = {
    Fault.UNAVAILABLE: PayPalError(503, "SERVICE_UNAVAILABLE", message="Service unavailable."),
    Fault.RATE_LIMIT: PayPalError(429, "RATE_LIMIT_REACHED", message="Too many requests."),
    Fault.UNAUTHORIZED: UNAUTHENTICATED,
    Fault.BAD_REQUEST: PayPalError(400, "INVALID_REQUEST", message="The request was refused, as a fault ordered."),
    Fault.MISCONFIGURED: PayPalError(422, "UNPROCESSABLE_ENTITY", "PAYEE_ACCOUNT_RESTRICTED"),
    Fault.ERROR_BEFORE_EFFECT: SERVER_ERROR,
}


def respond(world: World, request: Request) -> Response:
    world.pause(world.faults.latency_seconds)
    if request.path.startswith(signing.CERTIFICATES):
        return _certificate(world, request)
    if (request.method, request.path) == ("POST", "/v1/oauth2/token"):
        return _token(world, request)
    params, response = dict(parse_qsl(request.query)), None
    try:
        params |= _body(request)
        response = _serve(world, request, params)
    except PayPalError as error:
        response = error.response()
    finally:
        world.record(request, params, response)
    return response


def _certificate(world: World, request: Request) -> Response:
    if order := world.faults.take(Call.LOOKUP, {Fault.UNAVAILABLE}):
        return WITHOUT_WORK[order.fault].response()
    content = signing.certificate(request.path.removeprefix(signing.CERTIFICATES))
    return Response(200, content) if content else PayPalError(404, "RESOURCE_NOT_FOUND").response()


def _token(world: World, request: Request) -> Response:
    """The token says whose it is, until when and for what, so that none is stored."""
    try:
        login = base64.b64decode(request.headers.get("authorization", "").removeprefix("Basic ")).decode()
    except ValueError:
        login = ""
    client_id, _, secret = login.partition(":")
    if not client_id or not (account_id := account_for(secret)):
        return json_response({"error": "invalid_client", "error_description": "Client Authentication failed"}, 401)
    if request.body != b"grant_type=client_credentials":
        return json_response({"error": "unsupported_grant_type", "error_description": "Unknown grant_type"}, 400)
    may_write = not secret.endswith(READ_ONLY)
    token = f"A21.{account_id}.{int(world.clock.now()) + TOKEN_SECONDS}.{'w' if may_write else 'r'}"
    scope = f"{SCOPES} {REFUND_SCOPE}" if may_write else SCOPES
    return json_response({"scope": scope, "access_token": token, "token_type": "Bearer", "expires_in": TOKEN_SECONDS})


def _body(request: Request) -> Json:
    try:
        return dict(json.loads(request.body or b"{}"))
    except (ValueError, TypeError, RecursionError):
        raise PayPalError(400, "INVALID_REQUEST", "MALFORMED_REQUEST_JSON") from None


def _serve(world: World, request: Request, params: Json) -> Response:
    token = re.fullmatch(r"Bearer A21\.(\w+)\.([0-9]{1,12})\.([rw])", request.headers.get("authorization", ""))
    if not token or int(token[2]) < world.clock.now():
        raise UNAUTHENTICATED
    is_write = request.method != "GET"
    if is_write and token[3] == "r":
        raise PayPalError(403, "NOT_AUTHORIZED", "PERMISSION_DENIED", "You do not have permission to do this.")
    order = world.faults.take(Call.REFUND if is_write else Call.LOOKUP, API_FAULTS if is_write else EDGE_FAULTS)
    fault = order.fault if order else None
    if fault is Fault.LOSE_REQUEST:
        raise HangUp
    if fault in WITHOUT_WORK:
        raise WITHOUT_WORK[fault]
    world.pause(order.seconds if order and fault is Fault.DELAY else 0)
    with acting(world, token[1], may_be_early=is_write) as account:
        response = (
            _refund(account, request, params) if is_write else json_response(_read(account, request.path, params))
        )
    for delivery in account.early:
        world.sender.send(delivery)
    if fault is Fault.LOSE_RESPONSE:
        raise HangUp
    if fault is Fault.ERROR_AFTER_EFFECT:
        raise SERVER_ERROR
    return json_response(MISSHAPEN) if fault is Fault.MISSHAPEN_RESPONSE else response


def _read(account: Account, path: str, query: Json) -> Json:
    match path:
        case "/v1/reporting/transactions":
            return reporting.search(account, query)
        case "/v1/reporting/balances":
            return reporting.balances(account)
        case "/v1/customer/disputes":
            found = account.all(DISPUTE, parent=query.get("disputed_transaction_id"))
            listed = ("dispute_id", "create_time", "update_time", "reason", "status", "dispute_amount")
            return {"items": [{name: one["resource"][name] for name in listed} for one in found]} if found else {}
        case "/v1/notifications/webhooks":
            if not (endpoint := account.endpoint):
                return {"webhooks": []}
            events = [{"name": name} for name in endpoint.events]
            return {"webhooks": [{"id": endpoint.secrets[0], "url": endpoint.url, "event_types": events}]}
    collection, _, id = path.rpartition("/")
    return dict(account.get(OBJECTS.get(collection, ""), id)["resource"])


def _refund(account: Account, request: Request, body: Json) -> Response:
    """A repeat under the same request id gives the refund as it is now."""
    named = re.fullmatch("/v2/payments/captures/([^/]+)/refund", request.path)
    capture = account.get(CAPTURE, named[1] if named and request.method == "POST" else "")
    key = f"{account.id}:{value}" if (value := request.headers.get("paypal-request-id")) else ""
    if first := account.world.objects.get(account.id, REQUEST, key):
        made = account.get(REFUND, first["resource"]["id"])
    else:
        money = read_money(body["amount"]) if "amount" in body else None
        made = trading.refund(account, capture, money, str(body.get("invoice_id", "")))
        if key:
            account.add(REQUEST, key, {"id": made["id"]})
    is_whole = request.headers.get("prefer") == "return=representation"
    shown = {name: value for name, value in made["resource"].items() if is_whole or name in ("id", "status", "links")}
    return json_response(shown, 201)
