"""Lists, search, and what an account can learn about itself."""

import re
from dataclasses import replace

from sandbox.objects import Selection
from sandbox.pricing import HOME
from sandbox.stripe import API_VERSION, transactions
from sandbox.stripe.account import Account
from sandbox.stripe.errors import ParameterError, no_such
from sandbox.wire import Json

DEFAULT_LIMIT = 10
EVENT_RETENTION_SECONDS = 30 * 24 * 3600
MAX_SEARCH_CLAUSES = 10

_QUOTED = r"""('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_CLAUSE = re.compile(rf"metadata\[{_QUOTED}\]:{_QUOTED}(?:\s+(?:AND\s+)?|$)")


def list_intents(account: Account, params: Json) -> Json:
    return _page(account, Selection(account.id, "payment_intent"), params, "/v1/payment_intents")


def list_refunds(account: Account, params: Json) -> Json:
    selection = Selection(account.id, "refund")
    if "charge" in params:
        charge = account.get("charge", params["charge"], param="charge")
        selection = replace(selection, parent=charge["payment_intent"], globs={"charge": [charge["id"]]})
    if "payment_intent" in params:
        intent = account.get("payment_intent", params["payment_intent"], param="payment_intent")
        selection = replace(selection, parent=intent["id"])
    return _page(account, selection, params, "/v1/refunds")


def list_charges(account: Account, params: Json) -> Json:
    return _page(account, _of_intent(account, "charge", params), params, "/v1/charges")


def list_disputes(account: Account, params: Json) -> Json:
    return _page(account, _of_intent(account, "dispute", params), params, "/v1/disputes")


def list_payouts(account: Account, params: Json) -> Json:
    equal = {"status": params["status"]} if "status" in params else {}
    return _page(account, Selection(account.id, "payout", equal=equal), params, "/v1/payouts")


def list_transactions(account: Account, params: Json) -> Json:
    equal: Json = {name: params[name] for name in ("currency", "type") if name in params}
    if "payout" in params:
        if "source" in params:
            raise ParameterError("You may only specify one of these parameters: payout, source.", "source")
        if not account.get("payout", params["payout"], param="payout")["automatic"]:
            raise ParameterError("Balance transactions can only be filtered on automatic payouts.", "payout")
        equal["_payout"] = params["payout"]
    selection = Selection(account.id, transactions.KIND, parent=params.get("source"), equal=equal)
    return _page(account, selection, params, "/v1/balance_transactions")


def list_events(account: Account, params: Json) -> Json:
    if "type" in params and "types" in params:
        raise ParameterError("You may only specify one of these parameters: type, types.", "types")
    types = [params["type"]] if "type" in params else params.get("types")
    created = params.get("created", {})
    created = created | {"gte": max(created.get("gte", 0), account.now - EVENT_RETENTION_SECONDS)}
    selection = Selection(account.id, "event", globs={"type": types} if types else {})
    return _page(account, selection, params | {"created": created}, "/v1/events")


def retrieve_event(account: Account, params: Json) -> Json:
    event = account.get("event", params["id"])
    if event["created"] < account.now - EVENT_RETENTION_SECONDS:
        raise no_such("event", event["id"], "id", status=404)
    return event


def search_intents(account: Account, params: Json) -> Json:
    selection = Selection(account.id, "payment_intent", tags=_parse_query(params["query"]))
    paging = {"limit": params.get("limit", DEFAULT_LIMIT), "starting_after": params.get("page")}
    page = _page(account, selection, paging, "/v1/payment_intents/search")
    return page | {"object": "search_result", "next_page": page["data"][-1]["id"] if page["has_more"] else None}


def list_endpoints(account: Account, params: Json) -> Json:
    data: list[Json] = []
    if account.endpoint:
        data.append(
            {
                "id": account.id.replace("acct_", "we_"),
                "object": "webhook_endpoint",
                "api_version": None if account.endpoint.unpinned else API_VERSION,
                "created": account.endpoint.created,
                "enabled_events": list(account.endpoint.events),
                "livemode": False,
                "metadata": {},
                "status": "enabled",
                "url": account.endpoint.url,
            }
        )
    return {"object": "list", "data": data, "has_more": False, "url": "/v1/webhook_endpoints"}


def balance(account: Account, params: Json) -> Json:
    held = transactions.in_balance(account)
    currencies = sorted({HOME.lower(), *(transaction["currency"] for transaction in held)})
    totals = {status: dict.fromkeys(currencies, 0) for status in ("available", "pending")}
    for transaction in held:
        totals[transactions.status(account, transaction)][transaction["currency"]] += transaction["net"]
    funds = {
        status: [{"amount": amount, "currency": currency} for currency, amount in amounts.items()]
        for status, amounts in totals.items()
    }
    return {"object": "balance", "livemode": False, **funds}


def own_account(account: Account, params: Json) -> Json:
    return {"id": account.id, "object": "account", "type": "standard", "default_currency": HOME.lower()}


def _of_intent(account: Account, kind: str, params: Json) -> Selection:
    if "payment_intent" in params:
        account.get("payment_intent", params["payment_intent"], param="payment_intent")
    return Selection(account.id, kind, parent=params.get("payment_intent"))


def _page(account: Account, selection: Selection, params: Json, url: str) -> Json:
    newer = "ending_before" in params
    if newer and "starting_after" in params:
        raise ParameterError("You may only specify one of: starting_after, ending_before.", "ending_before")
    cursor_name = "ending_before" if newer else "starting_after"
    if cursor := params.get(cursor_name):
        account.get(selection.kind, cursor, param=cursor_name)
    limit = params.get("limit", DEFAULT_LIMIT)
    selection = replace(selection, created=params.get("created", {}))
    found = account.world.objects.page(selection, limit + 1, cursor=cursor, newer=newer)
    data = found[:limit]
    return {"object": "list", "data": data[::-1] if newer else data, "has_more": len(found) > limit, "url": url}


def _parse_query(query: str) -> list[tuple[str, str]]:
    tags: list[tuple[str, str]] = []
    rest = query.strip()
    while rest or not tags:
        clause = _CLAUSE.match(rest)
        if clause is None or len(tags) == MAX_SEARCH_CLAUSES:
            raise ParameterError("The sandbox searches only by metadata['key']:'value', joined with AND.", "query")
        name, value = (re.sub(r"\\(.)", r"\1", quoted[1:-1]) for quoted in clause.groups())
        tags.append((name, value))
        rest = rest[clause.end() :]
    return tags
