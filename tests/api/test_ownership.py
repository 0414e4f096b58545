"""Every route under /api/v1, tried by a merchant who owns nothing. A new route fails here until it is listed."""

import pytest
import requests
from django.urls import URLResolver, get_resolver

from access.api import throttling
from access.api.views import MerchantView
from payments.models import Payment
from tests.api.answers import ORDER, ask_with, everything_stored, issue_customer_token, refusal, without_id

PREFIX = "api/v1/"
# The kind of object that fills the id, chosen so that its owner would be served.
BY_ID = {
    ("GET", "payments/<id:id>"): "captured",
    ("GET", "operations/<id:id>"): "operation",
    ("GET", "refunds/<id:id>"): "refund",
    ("GET", "disputes/<id:id>"): "dispute",
    ("GET", "payouts/<id:id>"): "payouts",
    ("GET", "journals/<id:id>"): "journals",
    ("GET", "discrepancies/<id:id>"): "discrepancies",
    ("POST", "payments/<id:id>/capture"): "to capture",
    ("POST", "payments/<id:id>/cancel"): "to cancel",
    ("POST", "payments/<id:id>/refunds"): "captured",
    ("GET", "saved_methods/<id:id>"): "saved",
    ("POST", "saved_methods/<id:id>/remove"): "saved",
}
LISTS = {("GET", "payments"), ("GET", "refunds"), ("GET", "disputes"), ("GET", "events"), ("GET", "balances")}
BOOKS = ["payouts", "journals", "discrepancies"]
LISTS |= {("GET", route) for route in [*BOOKS, "reports/summary", "saved_methods"]}
QUERIES = {"reports/summary": {"from": "2020-01-01", "to": "2199-01-01"}, "saved_methods": {"customer_id": "buyer-1"}}
CREATIONS = {("POST", "payments"): ORDER}
MINT = ("POST", "customer_tokens")
FOR_CUSTOMERS = {("GET", "payments"), ("GET", "payments/<id:id>"), ("GET", "operations/<id:id>")}
WEBHOOK, CATCH_ALL = (None, "provider/webhooks/<id:account_id>"), (None, "")


def routes(patterns=None, prefix=""):
    """The method is None for a view that is not a `MerchantView`, and so checks no owner by itself."""
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(pattern.pattern).removeprefix("^")
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, route)
        elif route.startswith(PREFIX):
            view = getattr(pattern.callback, "view_class", object)
            for method in view().allowed_methods if issubclass(view, MerchantView) else [None]:
                yield method, route.removeprefix(PREFIX)


@pytest.fixture
def captured(shop, workers, books):
    """With a saved card, a refund, a dispute, a payout and a discrepancy."""
    payment = shop.paid_on_page("card", save_method=True)
    shop.refund(payment, amount=100)
    workers.drain()
    shop.provider.in_dashboard("dispute", payment, amount=100)
    books.plant("external_charge")
    books.pay_out()
    books.reconcile()
    return shop.read(payment)


def test_every_route_is_tried():
    assert set(routes()) == {*BY_ID, *LISTS, *CREATIONS, MINT, WEBHOOK, CATCH_ALL}


def test_another_merchants_object_is_as_good_as_missing(shop, open_shop, captured):
    stranger = open_shop()
    ids = {"captured": captured["id"], "operation": captured["operations"][0]["id"]}
    ids |= {"saved": captured["saved_method_id"]}
    ids |= {name: shop.get(f"/{name}s").json()["results"][0]["id"] for name in ("refund", "dispute")}
    ids |= {name: str(shop.get(f"/{name}").json()["results"][0]["id"]) for name in BOOKS}
    ids |= {name: shop.authorized_payment()["id"] for name in ("to capture", "to cancel")}

    def ask(who, method, route, object_id):
        return getattr(who, method.lower())("/" + route.replace("<id:id>", object_id))

    for (method, route), name in BY_ID.items():
        before = everything_stored()
        response = ask(stranger, method, route, ids[name])
        assert refusal(response) == (404, "not_found"), route
        assert without_id(response) == without_id(ask(stranger, method, route, "missing"))
        assert everything_stored() == before
        assert ask(shop, method, route, ids[name]).ok


def test_lists_hold_nothing_of_another_merchant(shop, open_shop, captured):
    stranger = open_shop()

    for _, route in LISTS:
        query = QUERIES.get(route, {})
        assert shop.get(f"/{route}", **query).json()["results"]
        assert stranger.get(f"/{route}", **query).json()["results"] == []
    assert stranger.get("/payments", order_id=captured["order_id"]).json()["results"] == []
    for route in ("/events", "/refunds", "/disputes", "/journals"):
        assert stranger.get(route, payment_id=captured["id"]).json()["results"] == []
    theirs, missing = (stranger.get("/events", after=after) for after in (next(iter(shop.events)), "evt_0"))
    assert without_id(theirs) == without_id(missing)


def test_what_is_created_belongs_to_the_caller(shop, open_shop):
    stranger = open_shop()

    for (_, route), body in CREATIONS.items():
        assert stranger.post(f"/{route}", body | {"merchant": shop.merchant.pk}).status_code == 400
        made = stranger.post(f"/{route}", body).json()
        assert [who.get(f"/{route}/{made['id']}").status_code for who in (stranger, shop)] == [200, 404]
    assert Payment.objects.get().account == stranger.provider.account


def test_customer_token_opens_only_the_reading_routes(shop, monkeypatch):
    payment, token = shop.captured_payment(customer_id="ada"), issue_customer_token(shop, "ada")
    monkeypatch.setattr(throttling, "CUSTOMER_REQUESTS_PER_SECOND", 1_000)
    before = everything_stored()

    for method, route in set(routes()) - {WEBHOOK, CATCH_ALL}:
        own = payment["operations"][0] if route.startswith("operations") else payment
        path = "/" + route.replace("<id:id>", own["id"])
        expected = (200,) if (method, route) in FOR_CUSTOMERS else (403, "missing_scope")
        assert refusal(ask_with(token, shop, path, method)) == expected, route
        assert refusal(ask_with(token, shop, path, "DELETE")) == (403, "missing_scope"), route
    assert everything_stored() == before


def test_customer_token_finds_nothing_of_anyone_else(shop, open_shop):
    others = [shop.create(customer_id="bob"), shop.create(), open_shop().create(customer_id="ada")]
    token = issue_customer_token(shop, "ada")
    missing = without_id(ask_with(token, shop, "/payments/missing"))

    for payment in others:
        for path in (f"/payments/{payment['id']}", f"/operations/{payment['operations'][0]['id']}"):
            assert without_id(ask_with(token, shop, path)) == missing
        for query in ("", "customer_id=bob", f"order_id={payment['order_id']}"):
            assert ask_with(token, shop, f"/payments?{query}").json()["results"] == []


def test_no_route_serves_a_caller_without_a_key(shop):
    for method, route in set(routes()) - {WEBHOOK, CATCH_ALL}:
        response = requests.request(method, f"{shop.api}/{route.replace('<id:id>', 'x')}", timeout=30)
        assert refusal(response) == (401, "unauthorized"), route


def test_api_key_does_not_open_a_webhook_route(shop, open_shop):
    response = open_shop().post(f"/provider/webhooks/{shop.provider.account.pk}", {"id": "evt_1"})

    assert refusal(response) == (400, "invalid_signature")
