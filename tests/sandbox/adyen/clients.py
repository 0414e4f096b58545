"""A merchant that uses Adyen's SDK, its webhook receiver, and the test's own hand."""

import json
from urllib.parse import parse_qsl, urlsplit

import Adyen
from Adyen.util import is_valid_hmac_notification

from tests.sandbox import clients, inbox

API_KEY = "adyen_test_first"
HMAC_KEY = "0A1B" * 16
MERCHANT = "TeaShop"
BROWSER = {
    "channel": "Web",
    "origin": clients.SHOP,
    "browserInfo": {"acceptHeader": "*/*", "language": "nl", "userAgent": "Test", "javaEnabled": False}
    | {"colorDepth": 24, "screenHeight": 800, "screenWidth": 1280, "timeZoneOffset": 0},
}


def money(value=1000, currency="USD"):
    return {"value": value, "currency": currency}


def returned(response):
    """What the browser brings back to the shop."""
    assert response.headers["Location"].startswith(clients.SHOP)
    return dict(parse_qsl(urlsplit(response.headers["Location"]).query))


class Merchant:
    def __init__(self, url, api_key=API_KEY):
        checkout = Adyen.Adyen(xapikey=api_key, platform="test").checkout
        self.payments, self.modifications = checkout.payments_api, checkout.modifications_api
        self.payments.baseUrl = self.modifications.baseUrl = f"{url}/checkout/v72"

    def pay(self, card="pm_card_visa", *, key=None, browser=BROWSER, **fields):
        method = {"type": "scheme", "storedPaymentMethodId": card}
        return self.payments.payments(_terms(paymentMethod=method, **browser, **fields), key).message

    def session(self, **fields):
        return self.payments.sessions(_terms(mode="hosted", **fields)).message

    def details(self, redirect_result):
        return self.payments.payments_details({"details": {"redirectResult": redirect_result}}).message

    def captured(self, card="pm_card_visa", **fields):
        payment = self.pay(card, **fields)
        self.capture(payment, **payment["amount"])
        return payment

    def capture(self, payment, **amount):
        request = _modification("op_capture", amount=money(**amount))
        return self.modifications.capture_authorised_payment(request, payment["pspReference"]).message

    def refund(self, payment, **amount):
        request = _modification("op_refund", amount=money(**amount))
        return self.modifications.refund_captured_payment(request, payment["pspReference"]).message

    def cancel(self, payment):
        request = _modification("op_cancel")
        return self.modifications.cancel_authorised_payment_by_psp_reference(request, payment["pspReference"]).message

    def cancel_by_reference(self):
        return self.modifications.cancel_authorised_payment(
            _modification("op_cancel", paymentReference="pay_1")
        ).message


def _terms(**fields):
    usual = {
        "amount": money(),
        "merchantAccount": MERCHANT,
        "reference": "pay_1",
        "returnUrl": f"{clients.SHOP}/back?a=1",
    }
    return usual | {"additionalData": {"manualCapture": "true"}, "metadata": {"order_id": "1"}} | fields


def _modification(reference, **fields):
    return {"merchantAccount": MERCHANT, "reference": reference, **fields}


class Inbox(inbox.Inbox):
    def notifications(self):
        return [json.loads(body) for body, _ in self.received]

    def items(self, key=HMAC_KEY):
        """Every attempt so far, each with its signature verified by Adyen's SDK."""
        assert all(is_valid_hmac_notification(notification, key) for notification in self.notifications())
        return [
            notification["notificationItems"][0]["NotificationRequestItem"] for notification in self.notifications()
        ]

    def codes(self):
        return [item["eventCode"] + ("" if item["success"] == "true" else " refused") for item in self.items()]


class Control(clients.Control):
    api_key = API_KEY

    def act(self, action, **details):
        return self.post("dashboard", action=action, payment_id="pay_1", **details)
