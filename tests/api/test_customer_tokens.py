import pytest
import requests
from django.test import RequestFactory
from rest_framework.response import Response

from access.api.views import MerchantView
from access.audit import SYSTEM
from access.keys import issue_key, revoke_key
from access.models import Scope
from payments.models import Event, Payment
from tests.api.answers import ask_with, everything_stored, issue_customer_token, refusal
from tests.support.servers import serving

FETCH = """([url, token]) => fetch(url, {headers: {Authorization: `Bearer ${token}`}})
    .then(answer => [answer.status, answer.headers.has("Request-Id")], () => "blocked")"""


def test_customer_reads_payments_without_the_merchants_notes(shop):
    payment = shop.captured_payment(customer_id="ada", metadata={"margin": "private"})
    refund = shop.refund(payment, reason="private")
    token = issue_customer_token(shop, "ada")

    one, listed, operation = (
        ask_with(token, shop, path)
        for path in (f"/payments/{payment['id']}", "/payments", f"/operations/{refund['id']}")
    )

    assert set(payment) - set(one.json()) == {
        "metadata",
        "provider",
        "provider_reference",
        "fee",
        "net",
        "settlement_currency",
    }
    assert listed.json()["results"] == [one.json()]
    assert operation.json() == refund | {"reason": None}
    assert "private" not in one.text
    assert token not in str(everything_stored())


def test_minting_is_idempotent_and_needs_only_read(shop):
    shop.key = issue_key(shop.merchant, name="reader", scopes=["read"], actor=SYSTEM)[1].reveal()
    first, again = (shop.post("/customer_tokens", {"customer_id": "ada"}, key="k") for _ in range(2))
    assert (first.status_code, again.text, again.headers["Idempotent-Replayed"]) == (201, first.text, "true")

    shop.key = issue_key(shop.merchant, name="payer", scopes=["pay", "refund"], actor=SYSTEM)[1].reveal()
    assert refusal(shop.post("/customer_tokens", {"customer_id": "ada"})) == (403, "missing_scope")


def test_wrong_requests_for_a_token(shop):
    wrong = {"expires_in": [0, 3601, "60", 1.5, True, None], "customer_id": ["", None, 7]}

    for field, values in wrong.items():
        for value in values:
            response = shop.post("/customer_tokens", {"customer_id": "ada"} | {field: value})
            assert refusal(response) == (400, "invalid_request", field), value


def test_token_ends_with_its_lifetime_or_its_key(shop, clock):
    tokens = [issue_customer_token(shop, "ada", expires_in=600), issue_customer_token(shop, "ada", expires_in=3600)]

    def statuses():
        return [ask_with(token, shop, "/payments").status_code for token in tokens]

    assert statuses() == [200, 200]
    clock.advance(seconds=601)
    assert statuses() == [401, 200]
    revoke_key(shop.merchant.api_keys.get(), actor=SYSTEM, reason="Leaked.")
    assert statuses() == [401, 401]


def test_altered_token_is_refused(shop):
    (claims, signature), (other_claims, _) = (issue_customer_token(shop, name).split(".") for name in ("ada", "bob"))

    for token in (f"{other_claims}.{signature}", claims, f"{claims}.", "tb_customer_", "tb_customer_é.é"):
        assert refusal(ask_with(token, shop, "/payments")) == (401, "unauthorized")


def test_new_endpoint_is_closed_to_customers_and_so_is_a_model_that_it_does_not_list(shop):
    class Closed(MerchantView):
        scopes = {"GET": Scope.READ}

        def get(self, request):
            return Response([self.own(model.objects.all()).count() for model in (Payment, Event)])

    class Opened(Closed):
        customer_paths = {Payment: "customer_id"}

    shop.captured_payment(customer_id="ada")
    request = RequestFactory().get("/", headers={"Authorization": f"Bearer {issue_customer_token(shop, 'ada')}"})

    assert Closed.as_view()(request).status_code == 403
    assert Opened.as_view()(request).data == [1, 0]


@pytest.mark.parametrize(("path", "method"), [("/payments", "POST"), ("/events", "GET"), ("/customer_tokens", "POST")])
def test_no_preflight_passes_for_other_routes(shop, path, method):
    response = requests.options(shop.api + path, headers={"Access-Control-Request-Method": method}, timeout=30)

    assert (response.ok, "Access-Control-Allow-Origin" in response.headers) == (False, False)


def test_page_of_another_origin_reads_with_a_token_and_not_with_a_key(shop, page):
    token = issue_customer_token(shop, "ada")
    cases = [("/payments", token), ("/payments", token + "x"), ("/events", token), ("/payments", shop.key)]

    with serving(lambda headers, body: 200) as storefront:
        page.goto(storefront)
        answers = [page.evaluate(FETCH, [shop.api + path, bearer]) for path, bearer in cases]

    assert answers == [[200, True], [401, True], "blocked", "blocked"]
