import time

import pytest
import stripe

from tests.sandbox.clients import DAY, SHOP, http


def pay(session, card="pm_card_visa"):
    return http("POST", session.url, data={"payment_method": card})


def read(sdk, session):
    return sdk.checkout.sessions.retrieve(session.id, {"expand": ["payment_intent"]})


def test_buyer_pays_on_the_hosted_page_and_the_merchant_captures(sdk, merchant, control):
    session = merchant.session(success_url=f"{SHOP}/thanks?id={{CHECKOUT_SESSION_ID}}", metadata={"own": "1"})
    assert "Pay 10.00 USD" in http("GET", session.url).text
    assert (read(sdk, session).status, read(sdk, session).payment_intent) == ("open", None)

    answer = pay(session)

    paid = read(sdk, session)
    assert (answer.status_code, answer.headers["Location"]) == (303, f"{SHOP}/thanks?id={session.id}")
    assert (paid.status, paid.payment_status, paid.url) == ("complete", "unpaid", None)
    assert paid.payment_intent.metadata.to_dict() == {"tillbook_payment": "pay_1"}
    assert merchant.event_types()[-1] == "checkout.session.completed"

    sdk.payment_intents.capture(paid.payment_intent.id)
    assert read(sdk, session).payment_status == "paid"
    assert control.movements() == [("authorize", 1000), ("capture", 1000)]


def test_paying_twice_authorizes_once(merchant, control):
    session = merchant.session()

    assert [pay(session).status_code, pay(session).status_code] == [303, 303]
    assert control.movements() == [("authorize", 1000)]


def test_buyer_tries_again_on_the_same_intent(sdk, merchant, control):
    session = merchant.session()
    assert pay(session, "pm_card_unknown").status_code == 400
    assert "Your card was declined." in pay(session, "pm_card_visa_chargeDeclined").text
    intent = read(sdk, session).payment_intent

    challenge = pay(session, "pm_card_threeDSecure2Required").headers["Location"]
    assert http("POST", challenge, data={"result": "fail"}).headers["Location"] == session.url
    assert "could not be authenticated" in http("GET", session.url).text

    pay(session, "pm_card_threeDSecure2Required")
    assert http("POST", challenge, data={"result": "pass"}).headers["Location"] == f"{SHOP}/thanks"
    assert (read(sdk, session).status, merchant.status(intent)) == ("complete", "requires_capture")
    assert control.movements() == [("authorize", 1000)]


def test_intent_of_an_open_session_ends_only_with_its_session(sdk, merchant, control):
    session = merchant.session()
    challenge = pay(session, "pm_card_threeDSecure2Required").headers["Location"]
    intent = read(sdk, session).payment_intent
    with pytest.raises(stripe.InvalidRequestError, match="Expire the Session instead"):
        sdk.payment_intents.cancel(intent.id)
    with pytest.raises(stripe.InvalidRequestError, match="that Checkout created"):
        sdk.payment_intents.confirm(intent.id)

    assert sdk.checkout.sessions.expire(session.id).status == "expired"

    http("POST", challenge, data={"result": "pass"})
    assert pay(session).status_code == 410
    assert (merchant.status(intent), control.movements()) == ("canceled", [])


def test_session_expires_by_itself_unless_complete(sdk, merchant, control):
    brief, usual, paid = merchant.session(expires_at=int(time.time()) + 1800), merchant.session(), merchant.session()
    pay(paid)

    control.tick(after=1800)
    assert [read(sdk, session).status for session in (brief, usual, paid)] == ["expired", "open", "complete"]

    control.tick(after=DAY - 1800)
    assert [read(sdk, session).status for session in (brief, usual, paid)] == ["expired", "expired", "complete"]
    with pytest.raises(stripe.InvalidRequestError, match="This one is complete"):
        sdk.checkout.sessions.expire(paid.id)


@pytest.mark.parametrize("life_seconds", [29 * 60, DAY + 1])
def test_life_outside_half_an_hour_to_a_day_is_refused(merchant, life_seconds):
    with pytest.raises(stripe.InvalidRequestError) as refused:
        merchant.session(expires_at=int(time.time()) + life_seconds)

    assert refused.value.param == "expires_at"


def test_page_shows_a_product_name_as_text(merchant):
    price = {"currency": "jpy", "unit_amount": 1500, "product_data": {"name": "<b>Tea</b> 茶"}}

    page = http("GET", merchant.session(line_items=[{"price_data": price, "quantity": 1}]).url).text

    assert "&lt;b&gt;Tea&lt;/b&gt; 茶" in page
    assert "Pay 1,500 JPY" in page


def test_page_of_no_session_is_not_found(sandbox_server):
    assert http("GET", f"{sandbox_server.url}/stripe/checkout/cs_test_none").status_code == 404
