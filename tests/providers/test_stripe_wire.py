"""Tillbook speaks to Stripe without its SDK. Here the SDK is the witness that it speaks the same way."""

import json
import time
from contextlib import suppress
from dataclasses import replace
from unittest import mock

import pytest
import stripe
from hypothesis import given
from hypothesis import strategies as st

from core import http
from core.secrets import Secret
from providers.adapter import BadWebhook, Result
from providers.evidence import Subject
from providers.models import ProviderAccount
from providers.stripe import forms
from providers.stripe.adapter import StripeAdapter
from providers.stripe.client import Client
from providers.stripe.constants import API_VERSION
from tests.providers.test_stripe_adapter import NEW

KEY, SECRET = "sk_test_1", "whsec_1"
ACCOUNT = ProviderAccount(provider="stripe", api_key=Secret(KEY), webhook_secret=Secret(SECRET))
HEADERS = ["Authorization", "Content-Type", "Idempotency-Key", "Stripe-Version"]
EVENT = json.dumps({"id": "evt_1", "type": "charge.succeeded", "name": "Zoë"}, ensure_ascii=False)


class Wire(stripe.HTTPClient):
    """Stands where the network would, for the SDK and for `http.send`."""

    name = "wire"

    def __init__(self, status=200, body="{}"):
        super().__init__()
        self.status, self.body, self.sent = status, body, []

    def request(self, method, url, headers, post_data=None, **_):
        self.sent.append((method.upper(), url, [headers.get(name) for name in HEADERS], post_data or ""))
        return self.body, self.status, {}

    def send(self, method, url, *, headers, body):
        self.request(method, url, headers, body and body.decode())
        return http.Response(self.status, {}, self.body.encode())

    def sdk(self):
        return stripe.StripeClient(KEY, stripe_version=API_VERSION, max_network_retries=0, http_client=self)

    def connected(self):
        return mock.patch.object(http, "send", self.send)


def test_every_request_is_the_one_that_the_sdk_would_send():
    ours, theirs, adapter = Wire(), Wire(), StripeAdapter(ACCOUNT)
    new = replace(NEW, order_id="A&B=[1] 50%+", description="Tee für 2\n☕", customer_email="a+b@shop.test")
    known, page = replace(new, payment_reference="pi_1"), replace(new, payment_method=None, checkout_reference="cs_1")
    get, post = Client.get, Client.post

    def both_get(client, path, **params):
        theirs.sdk().raw_request("get", path, **params)
        return get(client, path, **params)

    def both_post(client, path, key, **params):
        theirs.sdk().raw_request("post", path, idempotency_key=key, **params)
        return post(client, path, key, **params)

    with ours.connected(), mock.patch.multiple(Client, get=both_get, post=both_post):
        for instruction in (new, replace(new, capture_at_once=True), page):
            adapter.prepare(instruction)
        for subject in (Subject.AUTHORIZATION, Subject.CAPTURE, Subject.REFUND):
            adapter.send(replace(known, subject=subject))
        for instruction in (known, page):
            adapter.void(instruction)
        for instruction in (known, page, replace(known, subject=Subject.REFUND)):
            adapter.look_up(instruction)
        list(adapter.check_setup(""))

    assert (ours.sent, len(ours.sent)) == (theirs.sent, 12)


@pytest.mark.parametrize("capture_at_once", [False, True])
def test_confirm_is_the_request_that_0_1_0_sent(capture_at_once):
    wire = Wire()

    with wire.connected():
        StripeAdapter(ACCOUNT).send(replace(NEW, payment_reference="pi_1", capture_at_once=capture_at_once))

    assert (
        wire.sent[0][3]
        == "payment_method=pm_card_visa&return_url=https%3A%2F%2Fshop.test%2Fback&expand[0]=latest_charge"
    )


names = st.sampled_from(["amount", "expand", "metadata", "order_id"])
scalars = st.text() | st.integers() | st.booleans()
values = st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(names, inner | st.none()), max_leaves=8)


@given(st.dictionaries(names, values | st.none()))
def test_any_parameters_are_encoded_as_by_the_sdk(params):
    wire = Wire()

    wire.sdk().raw_request("post", "/v1/refunds", **params)

    assert forms.encode(params) == wire.sent[0][3]


RESULTS = {
    stripe.AuthenticationError: Result.UNAUTHORIZED,
    stripe.PermissionError: Result.UNAUTHORIZED,
    stripe.RateLimitError: Result.NOT_EXECUTED,
    stripe.CardError: Result.REFUSED,
    stripe.InvalidRequestError: Result.REFUSED,
    stripe.IdempotencyError: Result.STUCK,
}
ERRORS = [{"type": "invalid_request_error"}, {"type": "idempotency_error"}, {"code": "rate_limit"}, "invalid_grant"]


@pytest.mark.parametrize("status", [302, 400, 401, 402, 403, 404, 409, 424, 429, 500, 503])
def test_errors_are_told_apart_as_by_the_sdk(status):
    for body in [*(json.dumps({"error": error}) for error in ERRORS), "<html>Blocked</html>", "", "[]", "{}"]:
        wire = Wire(status, body)
        with pytest.raises(stripe.StripeError) as raised:
            wire.sdk().raw_request("post", "/v1/payment_intents")

        with wire.connected():
            assert StripeAdapter(ACCOUNT).prepare(NEW).result == RESULTS.get(raised.type, Result.UNKNOWN), body


def test_reply_with_half_a_character_in_it_is_read():
    intent = {"id": "pi_1", "amount": 1000, "currency": "eur", "description": "Tea \ud83d"}

    with Wire(200, json.dumps(intent)).connected():
        [evidence] = StripeAdapter(ACCOUNT).prepare(NEW).evidence

    assert evidence.payment_reference == "pi_1"


@pytest.mark.parametrize(
    ("header", "age_seconds", "is_accepted"),
    [
        ("{t},{v1}", 0, True),
        ("{t},{v1}", 200, True),
        ("{t},{v1}", -400, True),
        ("{t},{other},{v1},v0=00", 0, True),
        ("{v1},{t}", 0, True),
        ("{t},{v1}", 400, False),
        ("{t},{other}", 0, False),
        ("{t},v0={hex}", 0, False),
        ("{t},v1=", 0, False),
        ("{t},v1=é", 0, False),
        ("{t}0,{v1}", 0, False),
        ("t=soon,{v1}", 0, False),
        ("t=99999999999,{t},{v1}", 400, False),
        ("{t}", 0, False),
        ("{v1}", 0, False),
        ("", 0, False),
    ],
)
def test_signatures_are_judged_as_by_the_sdk(header, age_seconds, is_accepted):
    def sign(secret):
        return stripe.WebhookSignature.generate_signature_header(EVENT, secret, signed_at).split(",")

    signed_at, accepted_by = int(time.time()) - age_seconds, []
    t, v1 = sign(SECRET)
    header = header.format(t=t, v1=v1, hex=v1.removeprefix("v1="), other=sign("whsec_2")[1])

    with suppress(stripe.SignatureVerificationError, TypeError):
        stripe.WebhookSignature.verify_header(EVENT, header, SECRET, tolerance=300)
        accepted_by.append("the SDK")
    with suppress(BadWebhook):
        StripeAdapter(ACCOUNT).verify_webhook({"Stripe-Signature": header}, EVENT.encode())
        accepted_by.append("Tillbook")

    assert accepted_by == (["the SDK", "Tillbook"] if is_accepted else [])
