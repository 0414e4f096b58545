"""One account at the sandbox, as a test steers and inspects it."""

import base64
import hashlib
import hmac
import json
import secrets
import time

import pytest
from django.utils import timezone

from access.audit import SYSTEM
from core.secrets import Secret
from payments.checkout.links import checkout_url
from payments.models import Payment
from providers.accounts import save_account, set_webhook_secret, webhook_url
from providers.models import ProviderAccount
from providers.registry import adapter_class
from sandbox.adyen.notifications import signature as adyen_signature
from tests.support.servers import client


class Provider:
    """Stripe. Another provider overrides what differs, and is listed in `PROVIDERS`."""

    NAME = "stripe"
    KEY_PREFIX = "sk_test_"
    # Whether a void also ends a hosted page or a challenge that is still open.
    CLOSES_PAGES = True
    HOLD_DAYS = 7
    CHALLENGED = "pm_card_threeDSecure2Required"
    DECLINED = "pm_card_visa_chargeDeclined"
    GOOD = "pm_card_visa"
    SLOW_REFUNDS = "pm_card_pendingRefund"
    FAILING_REFUNDS = "pm_card_refundFail"
    UNKNOWN_REFUND = "re_0000000000000000"

    def __init__(self, merchant, sandbox, **fields):
        self.sandbox = sandbox
        self.api_key = f"{self.KEY_PREFIX}{secrets.token_hex(12)}"
        self.webhook_secret = self.new_webhook_secret()
        self.account = ProviderAccount(
            merchant=merchant,
            name=fields.pop("name", f"{self.NAME.title()} of {merchant}"),
            provider=self.NAME,
            api_key=Secret(self.api_key),
            webhook_secret=Secret(self.webhook_secret),
            api_url=sandbox.url,
            **fields,
        )
        save_account(self.account, actor=SYSTEM)
        self.sign_webhooks_with(self.webhook_secret)

    @property
    def capabilities(self):
        return adapter_class(self.NAME).capabilities

    def new_webhook_secret(self):
        return f"whsec_{secrets.token_hex(12)}"

    def control(self, route, method="POST", **body):
        response = client.request(method, f"{self.sandbox.url}/_control/{route}", json=body or None, timeout=30)
        assert response.ok, response.text
        return response.json()

    def sign_webhooks_with(self, *secrets):
        self.control("webhooks", api_key=self.api_key, url=webhook_url(self.account), secrets=secrets)

    def fail_next(self, call, fault, times=1, **details):
        self.control("faults", call=call, fault=fault, times=times, **details)

    def lose_webhooks(self):
        self.fail_next("webhook", "drop", times=10_000)

    def recover(self):
        self.control("faults", "DELETE")

    def in_dashboard(self, action, payment, **details):
        return self.control("dashboard", action=action, payment_id=payment["id"], **details)

    def movements(self, payment, kind=None):
        """What the provider really did: amounts of one kind, or else every (kind, amount)."""
        found = self.control(f"movements?payment_id={payment['id']}", "GET")
        if kind:
            return [movement["amount"] for movement in found if movement["kind"] == kind]
        return [(movement["kind"], movement["amount"]) for movement in found]

    def requests(self):
        return self.control("requests", "GET")

    def keys_sent(self, call):
        """The idempotency key of each `authorize`, `capture`, `cancel` or `refund` request, answered or not."""
        ending = {"authorize": "/confirm", "refund": "/refunds"}.get(call, f"/{call}")
        return [r["idempotency_key"] for r in self.requests() if r["method"] == "POST" and r["path"].endswith(ending)]

    def refund_references(self, payment):
        found = self.control(f"movements?payment_id={payment['id']}", "GET")
        return [movement["reference"] for movement in found if movement["kind"] == "refund"]

    def go_down(self):
        self.fail_next("any", "unavailable", times=10_000)

    def configure(self, **fields):
        """Change the account on our side."""
        ProviderAccount.objects.filter(pk=self.account.pk).update(**fields)

    def offer_every_method(self):
        self.configure(methods=self.capabilities.payment_methods)

    def use_wrong_key(self):
        self.configure(api_key=Secret(f"{self.KEY_PREFIX}revoked"))

    def use_right_key(self):
        self.configure(api_key=Secret(self.api_key))

    def rotate_webhook_secret(self):
        """On our side only. Returns the new secret."""
        self.webhook_secret = self.new_webhook_secret()
        set_webhook_secret(self.account, Secret(self.webhook_secret))
        save_account(self.account, actor=SYSTEM)
        return self.webhook_secret

    def page_of(self, payment):
        """Where the buyer's link leads at the provider."""
        response = client.get(checkout_url(payment["id"]), allow_redirects=False, timeout=30)
        assert response.headers["Location"].startswith(self.sandbox.url)
        return response.headers["Location"]

    def pass_challenge(self, payment, *, page=None):
        """Like the next two, returns where the browser is sent next, and does not go there."""
        return _submit(page or self.page_of(payment), result="pass")

    def fail_challenge(self, payment):
        return _submit(self.page_of(payment), result="fail")

    def pay_on_page(self, payment, token, *, page=None):
        return _submit(page or self.page_of(payment), payment_method=token)

    def authorize_by_itself(self, payment):
        """Place the hold for a payment that we prepared and no longer pursue."""
        intent = Payment.objects.get(pk=payment["id"]).provider_reference
        self._call("POST", f"payment_intents/{intent}/confirm", payment_method=self.GOOD)

    def serve_another_system(self):
        """A payment and its refund, made on the same account by someone else."""
        intent = self._call(
            "POST", "payment_intents", amount=500, currency="eur", payment_method=self.GOOD, confirm="true"
        )
        self._call("POST", "refunds", payment_intent=intent["id"])

    def capture_webhook(self, *, livemode=False, amount=None, currency=None):
        """The body of the latest capture's webhook, with any of these changed."""
        event = next(e for e in self._call("GET", "events")["data"] if e["type"] == "payment_intent.succeeded")
        intent = event["data"]["object"]
        intent["amount_received"] = amount or intent["amount_received"]
        intent["currency"] = (currency or intent["currency"]).lower()
        return json.dumps(event | {"livemode": livemode}).encode()

    def unfamiliar_webhooks(self):
        """Bodies about things that Tillbook never makes."""
        session = {
            "object": "checkout.session",
            "id": "cs_1",
            "status": "expired",
            "amount_total": None,
            "currency": None,
        }
        intent = {
            "object": "payment_intent",
            "id": "pi_1",
            "status": "succeeded",
            "amount": 101,
            "amount_received": 101,
        }
        things = [{"object": "novelty"}, session, *(intent | {"currency": code} for code in ("isk", "ugx", "usdc"))]
        event = {"object": "event", "type": "novelty.made", "created": int(time.time()), "livemode": False}
        return [json.dumps(event | {"id": f"evt_{n}", "data": {"object": t}}).encode() for n, t in enumerate(things)]

    def post_webhook(self, body, *, secret=None, age_seconds=0, signed=None):
        """`signed` is the body that the signature is made for, if that is another."""
        at = int(time.time()) - age_seconds
        key = (secret or self.webhook_secret).encode()
        signature = hmac.new(key, b"%d.%b" % (at, signed or body), hashlib.sha256).hexdigest()
        headers = {"Stripe-Signature": f"t={at},v1={signature}", "Content-Type": "application/json"}
        return client.post(webhook_url(self.account), data=body, headers=headers, timeout=30)

    def _call(self, method, path, **form):
        response = client.request(
            method, f"{self.sandbox.url}/v1/{path}", data=form, auth=(self.api_key, ""), timeout=30
        )
        assert response.ok, response.text
        return response.json()


class AdyenProvider(Provider):
    NAME = "adyen"
    KEY_PREFIX = "adyen_test_"
    CLOSES_PAGES = False
    HOLD_DAYS = 28
    UNKNOWN_REFUND = "A000000000000000"
    MERCHANT = "CornerShopECOM"
    LOGIN = ("tillbook", "webhook password")

    def __init__(self, merchant, sandbox, **fields):
        user, password = self.LOGIN
        options = {"merchant_account": self.MERCHANT, "webhook_user": user}
        secret_options = Secret(json.dumps({"webhook_password": password}))
        super().__init__(merchant, sandbox, options=options, secret_options=secret_options, **fields)

    def new_webhook_secret(self):
        return secrets.token_hex(32).upper()

    def sign_webhooks_with(self, *secrets):
        login = dict(zip(("username", "password"), self.LOGIN, strict=True))
        self.control("webhooks", api_key=self.api_key, url=webhook_url(self.account), secrets=secrets, **login)

    def keys_sent(self, call):
        ending = "/payments" if call == "authorize" else f"/{call}s"
        return [request["idempotency_key"] for request in self.requests() if request["path"].endswith(ending)]

    def authorize_by_itself(self, payment):
        self._pay(payment["id"], payment["amount"], additionalData={"manualCapture": "true"})

    def serve_another_system(self):
        self._post(f"payments/{self._pay('theirs', 500)}/refunds", amount={"value": 500, "currency": "EUR"})

    def item(self, code, payment=None, *, secret=None, **fields):
        """One signed notification, about the whole of a payment in euros."""
        item = {
            "eventCode": code,
            "eventDate": timezone.now().isoformat(),
            "amount": {"value": payment["amount"] if payment else 0, "currency": "EUR"},
            "merchantAccountCode": self.MERCHANT,
            "merchantReference": payment["id"] if payment else "",
            "originalReference": Payment.objects.get(pk=payment["id"]).provider_reference if payment else "",
            "pspReference": secrets.token_hex(8).upper(),
            "success": "true",
        } | fields
        signed = {"hmacSignature": adyen_signature(item, secret or self.webhook_secret)}
        return item | {"additionalData": item.get("additionalData", {}) | signed}

    def notify(self, *items, login=LOGIN, live="false"):
        body = {"live": live, "notificationItems": [{"NotificationRequestItem": item} for item in items]}
        return self.post_webhook(json.dumps(body).encode(), login=login)

    def post_webhook(self, body, *, login=LOGIN):
        headers = {"Authorization": b"Basic " + base64.b64encode(":".join(login).encode())} if login else {}
        return client.post(webhook_url(self.account), data=body, headers=headers, timeout=30)

    def _pay(self, reference, value, **more):
        method = {"type": "scheme", "storedPaymentMethodId": self.GOOD}
        terms = {"amount": {"value": value, "currency": "EUR"}, "reference": reference, "returnUrl": self.sandbox.url}
        return self._post("payments", paymentMethod=method, **terms, **more)["pspReference"]

    def _post(self, path, **body):
        url, headers = f"{self.sandbox.url}/checkout/v72/{path}", {"X-API-Key": self.api_key}
        response = client.post(url, json=body | {"merchantAccount": self.MERCHANT}, headers=headers, timeout=30)
        assert response.ok, response.text
        return response.json()


PROVIDERS = {provider.NAME: provider for provider in (Provider, AdyenProvider)}


def providers_with(**capabilities):
    return [name for name in PROVIDERS if capabilities.items() <= vars(adapter_class(name).capabilities).items()]


def methods_with(can):
    """Marks a scenario for each provider and method of which `can` is true."""
    pairs = [
        (name, method.value)
        for name in PROVIDERS
        for method in adapter_class(name).capabilities.payment_methods
        if can(adapter_class(name).capabilities.methods[method])
    ]
    return pytest.mark.parametrize(("shop", "method"), pairs, indirect=["shop"])


def only_with(**capabilities):
    """Marks a scenario that means nothing at a provider with other capabilities."""
    return pytest.mark.parametrize("shop", providers_with(**capabilities), indirect=True)


def _submit(page, **form):
    return client.post(page, data=form, allow_redirects=False, timeout=30).headers.get("Location")
