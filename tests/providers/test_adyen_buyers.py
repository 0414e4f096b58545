"""What Adyen is told about the buyer, and the challenges and cards that a buyer brings."""

import lxml.html
import pytest
import requests

from payments.models import Payment
from providers.adyen.adapter import AdyenAdapter
from tests.scenarios.outcomes import CAPTURED
from tests.support.adyen_spec import assert_conforms, needs_specs

BROWSER = {
    "user_agent": "Mozilla/5.0 (X11; Linux x86_64)",
    "accept_header": "text/html",
    "language": "nl-NL",
    "color_depth": 30,
    "screen_width": 1440,
    "screen_height": 900,
    "time_zone_offset": -60,
    "ip_address": "192.0.2.7",
}


@pytest.fixture
def shop(open_shop):
    return open_shop("Corner Shop", provider="adyen")


def sent(provider):
    return provider.requests()[0]["params"]


@pytest.mark.parametrize("token", ["pm_card_visa", None], ids=["token", "hosted"])
@pytest.mark.parametrize("customer_id", ["42", "é", "Zoë Müller", "顧客\u3000一", "ada@shop.test", "a\u00a0b"])
def test_customer_whose_id_adyen_may_not_have_pays_under_a_pseudonym(shop, provider, workers, customer_id, token):
    payments = [shop.create(token=token, customer_id=customer_id, capture="automatic") for _ in range(2)]
    workers.drain()
    for payment in [] if token else payments:
        provider.pay_on_page(payment, provider.GOOD)
    workers.drain()

    shop.assert_outcome(payments[0], **CAPTURED)
    [reference] = {r["params"]["shopperReference"] for r in provider.requests() if "shopperReference" in r["params"]}
    assert reference.isascii()
    assert reference != customer_id
    assert len(reference) >= 3


@pytest.mark.parametrize(
    ("given", "reference"),
    [
        ({"customer_id": "customer-1", "token": None}, "customer-1"),
        ({"customer_id": "42", "provider_customer_id": "shopper-42"}, "shopper-42"),
        ({"customer_id": "ada@shop.test", "token": "M5N7TQ4TG5PFWR50"}, "ada@shop.test"),
    ],
)
def test_reference_that_a_card_may_be_stored_under_is_sent_as_it_is(shop, provider, workers, given, reference):
    shop.create(**given)
    workers.drain()

    assert sent(provider)["shopperReference"] == reference


@pytest.mark.parametrize("customer_id", ["Zoë Müller", "顧客\u3000一"])
def test_stored_card_of_a_customer_with_any_id_is_charged(shop, provider, monkeypatch, customer_id):
    monkeypatch.setattr(AdyenAdapter, "is_test_token", lambda *_: False)

    shop.assert_outcome(shop.captured_payment(token=provider.GOOD, customer_id=customer_id), **CAPTURED)


def test_order_id_with_any_character_is_paid(shop, workers):
    shop.assert_outcome(shop.captured_payment(order_id="注文\u3000é\t1"), **CAPTURED)


@needs_specs
def test_buyers_browser_goes_to_adyen_and_is_then_forgotten(shop, provider, workers, site_url):
    payment = shop.create(token=provider.CHALLENGED, browser=BROWSER, capture="automatic")
    workers.drain()
    provider.pass_challenge(payment)
    workers.drain()

    request = sent(provider)
    assert_conforms(provider.requests()[0])
    assert (request["channel"], request["origin"], request["shopperIP"]) == ("Web", site_url, "192.0.2.7")
    assert request["browserInfo"] == {
        "userAgent": BROWSER["user_agent"],
        "acceptHeader": "text/html",
        "language": "nl-NL",
        "colorDepth": 30,
        "screenWidth": 1440,
        "screenHeight": 900,
        "timeZoneOffset": -60,
        "javaEnabled": False,
    }
    shop.assert_outcome(payment, **CAPTURED)
    assert Payment.objects.get().browser is None


@pytest.mark.parametrize("browser", ["Firefox", {"agent": "x"}, {"color_depth": "24"}, {"ip_address": "here"}])
def test_browser_that_cannot_be_right_is_refused(shop, browser):
    response = shop.post("/payments", {"order_id": "1", "amount": 100, "currency": "EUR", "browser": browser})

    assert (response.status_code, response.json()["code"]) == (400, "invalid_request")
    assert all(name.startswith("browser") for name in response.json()["fields"])


def test_challenge_that_takes_a_posted_form_is_shown(shop, provider, workers):
    payment = shop.create(token="pm_card_threeDSecureRequired", capture="automatic")
    workers.drain()

    [form] = lxml.html.fromstring(requests.get(payment["checkout_url"], timeout=30).content).forms
    assert "3D Secure" in requests.post(form.action, data=form.form_values(), timeout=30).text
    provider.pass_challenge(payment, page=form.action)
    workers.drain()

    shop.assert_outcome(payment, **CAPTURED)
    assert Payment.objects.get().action_form is None


def test_browser_posts_the_challenge_by_itself(shop, workers, page):
    payment = shop.create(token="pm_card_threeDSecureRequired", capture="automatic")
    workers.drain()

    page.goto(payment["checkout_url"])
    page.get_by_role("button", name="Confirm").click()
    page.wait_for_url("**/status*")
    workers.drain()

    shop.assert_outcome(payment, **CAPTURED)


@pytest.mark.parametrize("capture", ["manual", "automatic"])
@pytest.mark.parametrize("token", ["pm_card_bancontact", None], ids=["token", "hosted"])
def test_card_that_adyen_captures_at_once_is_booked_as_captured(shop, provider, workers, token, capture):
    payment = shop.create(token=token, capture=capture)
    workers.drain()
    if token is None:
        provider.pay_on_page(payment, "pm_card_bancontact")
        workers.drain()

    shop.assert_outcome(payment, **CAPTURED)
    assert shop.heard(payment)[-2:] == ["payment.authorized", "payment.captured"]
