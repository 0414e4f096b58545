"""Challenges, the provider's page, and the page behind the buyer's link."""

import pytest
import requests

from tests.scenarios.outcomes import AUTHORIZED, CANCELED, CAPTURED, FAILED, released

RETURN_URL = "https://shop.test/thanks?cart=7"
ABANDONED = FAILED | {"status": "canceled"}


def visit(url):
    return requests.get(url, allow_redirects=False, timeout=30)


@pytest.fixture
def challenged(shop, provider, workers):
    payment = shop.create(token=provider.CHALLENGED, capture="automatic", return_url=RETURN_URL)
    workers.drain()
    return payment


@pytest.fixture
def hosted(shop, workers):
    payment = shop.create(token=None, capture="automatic")
    workers.drain()
    return payment


def test_challenge_heard_of_before_the_browser_returns(shop, provider, workers, challenged):
    way_back = provider.pass_challenge(challenged)
    workers.drain()

    status_page = visit(way_back).headers["Location"]

    assert "?" not in status_page
    assert visit(status_page).headers["Location"] == f"{RETURN_URL}&payment_id={challenged['id']}"
    shop.assert_outcome(challenged, **CAPTURED)


def test_browser_that_returns_first_makes_us_ask_at_once(shop, provider, workers, silence, challenged):
    workers.wait(minutes=5, steps=6)
    silence.begin()

    status_page = visit(provider.pass_challenge(challenged)).headers["Location"]
    assert "Processing your payment" in visit(status_page).text
    workers.drain()
    assert shop.read(challenged)["authorized_amount"] == 10_000
    silence.end(challenged)

    shop.assert_outcome(challenged, **CAPTURED)


def test_challenge_passed_with_no_return_and_no_webhook(shop, provider, workers, challenged):
    provider.lose_webhooks()

    provider.pass_challenge(challenged)
    workers.wait(hours=2)
    workers.wait(minutes=16)

    voided_unheard = ABANDONED | {"movements": CANCELED["movements"]}
    shop.assert_outcome(challenged, **CAPTURED if provider.capabilities.lookup else voided_unheard)


def test_browsers_return_proves_nothing(shop, workers, challenged):
    visit(challenged["checkout_url"] + "/return?status=succeeded")
    workers.drain()

    shop.assert_outcome(challenged, **FAILED | {"status": "requires_action", "operations": ["authorize pending"]})


def test_failed_challenge_fails_the_payment(shop, provider, workers, challenged):
    provider.fail_challenge(challenged)
    workers.drain()

    shop.assert_outcome(challenged, **FAILED)


def test_declined_token_fails_the_payment_and_the_page_says_so(shop, provider, workers):
    payment = shop.create(token=provider.DECLINED)
    workers.drain()

    assert "did not go through" in visit(payment["checkout_url"]).text
    assert shop.heard(payment) == ["payment.failed"]
    shop.assert_outcome(payment, **FAILED)


def test_decline_on_the_hosted_page_leaves_room_for_another_card(shop, provider, workers, hosted):
    provider.pay_on_page(hosted, provider.DECLINED)
    workers.wait(seconds=5)
    assert shop.read(hosted)["status"] == "requires_action"

    provider.pay_on_page(hosted, provider.GOOD)
    workers.drain()

    now = shop.assert_outcome(hosted, **CAPTURED)
    assert (now["failure"], now["card"]["last4"]) == (None, "4242")


def test_challenge_inside_the_hosted_page(shop, provider, workers, hosted):
    challenge = provider.pay_on_page(hosted, provider.CHALLENGED)
    workers.drain()

    provider.pass_challenge(hosted, page=challenge)
    workers.drain()

    shop.assert_outcome(hosted, **CAPTURED)


@pytest.mark.parametrize("checkout", ["challenged", "hosted"])
def test_abandoned_checkout_can_take_no_money(shop, provider, workers, request, checkout):
    payment = request.getfixturevalue(checkout)
    page = provider.page_of(payment)

    workers.wait(minutes=61)
    provider.pass_challenge(payment, page=page)
    provider.pay_on_page(payment, provider.GOOD, page=page)
    workers.drain()

    outcome = ABANDONED if provider.CLOSES_PAGES or checkout == "hosted" else released(ABANDONED)
    assert shop.assert_outcome(payment, **outcome)["failure"]["code"] == "checkout_abandoned"


def test_buyer_who_finishes_as_we_give_up_is_not_charged(shop, provider, workers):
    """Unless the challenge itself takes the money, which `test_capture_at_once.py` covers."""
    capture = "manual" if provider.capabilities.captures_at_once else "automatic"
    challenged = shop.create(token=provider.CHALLENGED, capture=capture)
    workers.drain()
    page = provider.page_of(challenged)

    with workers.at_call("void", before=lambda: provider.pass_challenge(challenged, page=page)):
        workers.wait(minutes=61)

    outcome = CANCELED if provider.capabilities.lookup else released(ABANDONED)
    assert shop.assert_outcome(challenged, **outcome)["operations"][-1]["origin"] == "system"


def test_buyers_link_is_private_cannot_be_forged_and_runs_out(shop, workers):
    payment = shop.create()
    link = payment["checkout_url"]
    workers.drain()

    page, forged = visit(link), visit(link[:-4] + "AAAA")
    workers.wait(hours=26)

    assert "approved" in page.text
    assert (page.headers["Cache-Control"], page.headers["Referrer-Policy"]) == ("no-store", "no-referrer")
    assert (forged.status_code, visit(link).status_code) == (404, 404)
    shop.assert_outcome(payment, **AUTHORIZED)
