"""One walk through every call and every type of event, judged by Stripe's specs."""

import json
from typing import get_args

import pytest
import stripe

from sandbox.stripe import API_VERSION, EVENT_TYPES, routes
from tests.sandbox.clients import DAY, http
from tests.support.stripe_spec import assert_conforms, assert_event_conforms, needs_specs

# The shared file has only a part of Stripe's paths.
NOT_IN_THE_SPEC = {"/v1/account", "/v1/payment_methods/{id}/detach"}


def walk(sdk, merchant, control):
    intent = merchant.created(allowed_payment_method_types=["card"])
    with pytest.raises(stripe.CardError):
        sdk.payment_intents.confirm(intent.id, {"payment_method": "pm_card_visa_chargeDeclined"})
    sdk.payment_intents.confirm(intent.id, {"payment_method": "pm_card_refundFail"})
    intent = sdk.payment_intents.capture(intent.id)
    refund = merchant.refund(intent, reason="duplicate")
    dispute = control.dashboard("dispute", intent)
    control.dashboard("answer_dispute", intent)
    control.dashboard("close_dispute", intent, status="won")
    sdk.payment_intents.cancel(merchant.confirmed("pm_card_threeDSecure2Required").id)
    session = merchant.session()
    http("POST", session.url, data={"payment_method": "pm_card_visa"})
    sdk.checkout.sessions.expire(merchant.session().id)
    for token in ("pm_sepa_debit", "pm_sepa_debit_bounces"):
        price = {"currency": "eur", "unit_amount": 1_000, "product_data": {"name": "Tea"}}
        terms = {"mode": "payment", "success_url": "https://shop.test", "allowed_payment_method_types": ["sepa_debit"]}
        page = sdk.checkout.sessions.create(terms | {"line_items": [{"price_data": price, "quantity": 1}]})
        http("POST", page.url, data={"payment_method": token})
    control.tick(after=7 * DAY)

    sdk.payment_intents.retrieve(intent.id, {"expand": ["latest_charge"]})
    sdk.payment_intents.search({"query": "metadata['tillbook_payment']:'pay_1'"})
    sdk.payment_intents.list()
    sdk.charges.retrieve(intent.latest_charge)
    sdk.refunds.retrieve(refund.id)
    sdk.refunds.list()
    sdk.disputes.retrieve(dispute["id"])
    sdk.checkout.sessions.retrieve(session.id)
    sdk.events.retrieve(sdk.events.list().data[0].id)
    sdk.webhook_endpoints.list()
    sdk.balance.retrieve()
    sdk.charges.list()
    sdk.disputes.list({"payment_intent": intent.id})
    payout = control.settle()[0]
    control.plant("failed_payout")
    sdk.payouts.retrieve(payout["id"])
    sdk.payouts.list()
    sdk.balance_transactions.retrieve(payout["balance_transaction"])
    sdk.balance_transactions.list({"expand": ["data.source.payment_intent"]})


@needs_specs
def test_every_call_and_every_event_conforms(sdk, merchant, control, inbox):
    walk(sdk, merchant, control)

    exchanges = control.call("GET", "requests")
    called = {routes.find(exchange["method"], exchange["path"])[0] for exchange in exchanges}
    assert {route.path for route in set(routes.ROUTES) - called} == NOT_IN_THE_SPEC
    assert set(inbox.types()) == EVENT_TYPES
    for exchange in exchanges:
        assert_conforms(exchange)
    for body, _ in inbox.received:
        assert_event_conforms(json.loads(body))


def test_version_and_event_types_are_those_of_the_sdk():
    assert stripe.api_version == API_VERSION
    assert set(get_args(stripe.Event.__annotations__["type"])) >= EVENT_TYPES
