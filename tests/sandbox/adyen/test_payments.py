import pytest
from Adyen.exceptions import AdyenError

from tests.sandbox.adyen.clients import MERCHANT, Merchant, money, returned
from tests.sandbox.clients import HOUR, http

CHALLENGED = "pm_card_threeDSecure2Required"


def test_capture_is_immediate_and_silent_unless_manual(merchant, control, inbox):
    assert merchant.pay(additionalData={})["resultCode"] == "Authorised"
    control.tick()

    assert control.movements() == [("authorize", 1000), ("capture", 1000)]
    assert len(control.call("GET", "movements", params={"payment_id": "pay_1"})) == 2
    assert inbox.codes() == ["AUTHORISATION"]


def test_decline_is_an_ordinary_reply(merchant, control, inbox):
    reply = merchant.pay("pm_card_visa_chargeDeclinedInsufficientFunds")
    control.tick()

    assert (reply["resultCode"], reply["refusalReason"]) == ("Refused", "Not enough balance")
    assert (inbox.codes(), control.movements()) == (["AUTHORISATION refused"], [])


@pytest.mark.parametrize(("result", "code", "held"), [("pass", "Authorised", [1000]), ("fail", "Refused", [])])
def test_challenge_completes_before_the_details_call(merchant, control, result, code, held):
    url = merchant.pay(CHALLENGED)["action"]["url"]
    assert "10.00 USD" in http("GET", url).text

    query = returned(http("POST", url, data={"result": result}))

    assert control.moved("authorize") == held
    assert (query["a"], merchant.details(query["redirectResult"])["resultCode"]) == ("1", code)
    with pytest.raises(AdyenError, match="14_018"):
        merchant.details(query["redirectResult"] + "x")


def test_hosted_page_allows_tries_until_one_is_authorised(merchant, control, inbox):
    session = merchant.session()

    assert "declined" in http("POST", session["url"], data={"payment_method": "pm_card_visa_chargeDeclined"}).text
    challenge = http("POST", session["url"], data={"payment_method": CHALLENGED}).headers["Location"]
    assert http("POST", challenge, data={"result": "fail"}).headers["Location"] == session["url"]
    for _ in range(2):
        paid = http("POST", session["url"], data={"payment_method": "pm_card_visa"})
        assert returned(paid)["sessionId"] == session["id"]
    control.tick()

    assert inbox.codes() == ["AUTHORISATION refused", "AUTHORISATION refused", "AUTHORISATION"]
    assert len({item["pspReference"] for item in inbox.items()}) == 3


def test_hosted_page_lasts_an_hour(merchant, control):
    url = merchant.session()["url"]
    control.tick(after=HOUR)

    assert http("POST", url, data={"payment_method": "pm_card_visa"}).status_code == 410


@pytest.mark.parametrize("start", [Merchant.session, lambda merchant: merchant.pay(CHALLENGED)])
def test_page_or_challenge_can_be_paid_twice(merchant, control, start):
    start(merchant)

    assert control.act("authorize")["id"] != control.act("authorize")["id"]
    assert control.moved("authorize") == [1000, 1000]


@pytest.mark.parametrize(("currency", "shown"), [("IDR", "1500"), ("CLP", "15.00"), ("ISK", "15.00"), ("KWD", "1.500")])
def test_amounts_are_in_adyens_units(merchant, currency, shown):
    assert f"Pay {shown} {currency}" in http("GET", merchant.session(amount=money(1500, currency))["url"]).text


@pytest.mark.parametrize(
    ("fields", "status", "code"),
    [
        ({"card": "pm_unknown"}, 422, "800"),
        ({"amount": money(0)}, 422, "137"),
        ({"amount": money("10")}, 400, "702"),
        ({"amount": money(1, "usd")}, 422, "138"),
        ({"returnUrl": ""}, 422, "14_030"),
        ({"reference": "r" * 81}, 400, "702"),
        ({"metadata": {"k" * 21: "v"}}, 400, "702"),
        ({"merchantAccount": ""}, 403, "901"),
        ({"colour": "red"}, 400, "702"),
        ({"key": "k" * 65}, 400, "702"),
    ],
)
def test_bad_request_moves_nothing(merchant, control, fields, status, code):
    with pytest.raises(AdyenError) as refusal:
        merchant.pay(**fields)

    assert (refusal.value.status_code, refusal.value.error_code, control.movements()) == (status, code, [])


@pytest.mark.parametrize("api_key", ["adyen_test_revoked", "sk_test_first"])
def test_other_keys_are_refused(sandbox_server, merchant, api_key):
    request = {"merchantAccount": MERCHANT}
    assert merchant.payments.payment_methods(request).message["paymentMethods"]

    with pytest.raises(AdyenError) as refusal:
        Merchant(sandbox_server.url, api_key).payments.payment_methods(request)
    assert refusal.value.status_code == 401


def test_challenge_without_the_browser_is_refused(merchant):
    assert merchant.pay(CHALLENGED, browser={})["refusalReason"] == "Authentication required"
