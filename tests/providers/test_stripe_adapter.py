from dataclasses import replace

import pytest

from core.secrets import Secret
from providers.adapter import Instruction, Result
from providers.evidence import Subject, Verdict
from providers.registry import adapter_for
from tests.support.stripe_spec import assert_conforms, needs_specs

NEW = Instruction(
    subject=Subject.AUTHORIZATION,
    operation_id="op_1",
    key="op_1:prepare",
    payment_id="pay_1",
    order_id="A-1",
    amount=1000,
    currency="EUR",
    payment_method=Secret("pm_card_visa"),
    return_url=Secret("https://shop.test/back"),
)


@pytest.fixture
def adapter(provider):
    return adapter_for(provider.account)


@pytest.fixture
def prepared(adapter):
    [evidence] = adapter.prepare(NEW).evidence
    return replace(NEW, key="op_1", payment_reference=evidence.payment_reference)


def said(reply):
    return reply.result, [(evidence.subject, evidence.verdict) for evidence in reply.evidence]


def test_intent_is_created_and_then_confirmed(adapter, prepared, provider):
    assert (adapter.needs_preparing(NEW), adapter.needs_preparing(prepared)) == (True, False)
    assert provider.movements({"id": "pay_1"}) == []

    [evidence] = adapter.send(prepared).evidence

    create, confirm = provider.requests()
    assert (create["params"]["capture_method"], {"confirm", "payment_method"} & set(create["params"])) == (
        "manual",
        set(),
    )
    assert confirm["path"] == f"/v1/payment_intents/{prepared.payment_reference}/confirm"
    assert (evidence.verdict, evidence.payment_id, evidence.operation_id) == (Verdict.SUCCEEDED, "pay_1", "op_1")
    assert (evidence.amount, evidence.currency, evidence.card_last4) == (1000, "EUR", "4242")


@pytest.mark.parametrize(
    ("fault", "first", "second"),
    [
        ("rate_limit", Result.NOT_EXECUTED, Result.ANSWERED),
        ("unauthorized", Result.UNAUTHORIZED, Result.ANSWERED),
        ("bad_request", Result.REFUSED, Result.ANSWERED),
        ("unavailable", Result.UNKNOWN, Result.ANSWERED),
        ("lose_request", Result.UNKNOWN, Result.ANSWERED),
        ("lose_response", Result.UNKNOWN, Result.ANSWERED),
        ("error_before_effect", Result.UNKNOWN, Result.STUCK),
        ("error_after_effect", Result.UNKNOWN, Result.STUCK),
    ],
)
def test_error_classes_of_a_send_and_its_repeat(adapter, prepared, provider, fault, first, second):
    provider.fail_next("authorize", fault)

    assert said(adapter.send(prepared)) == (first, [])
    assert adapter.send(prepared).result == second
    assert provider.movements({"id": "pay_1"}, "authorize") == ([] if fault == "error_before_effect" else [1000])


def test_key_with_another_request_is_stuck(adapter, prepared):
    assert said(adapter.prepare(replace(NEW, amount=2000))) == (Result.STUCK, [])


def test_refusal_does_not_quote_the_token(adapter, prepared):
    reply = adapter.send(replace(prepared, payment_method=Secret("pm_nonesuch")))

    assert reply.result == Result.REFUSED
    assert "nonesuch" not in reply.note


def test_declined_intent_can_still_be_authorized(adapter, prepared):
    declined = adapter.send(replace(prepared, payment_method=Secret("pm_card_visa_chargeDeclined")))
    assert said(declined) == (Result.ANSWERED, [(Subject.AUTHORIZATION, Verdict.DECLINED)])

    adapter.send(replace(prepared, key="another"))

    assert said(adapter.look_up(prepared)) == (Result.ANSWERED, [(Subject.AUTHORIZATION, Verdict.SUCCEEDED)])


@needs_specs
def test_every_request_and_reply_conforms_to_the_specs(shop, provider, adapter, workers):
    details = {"customer_email": "a@shop.test", "description": "Tea", "return_url": "https://shop.test/back"}
    paid = shop.authorized_payment(**details)
    shop.capture(paid, amount=9000)
    tokens = [None, "pm_card_visa", "pm_card_threeDSecure2Required"]
    unpaid = [shop.create(token=token, **details) for token in tokens]
    shop.create(token="pm_card_visa_chargeDeclined")
    shop.create(capture="automatic")
    workers.drain()
    shop.refund(paid, amount=100)
    for payment in unpaid:
        shop.cancel(payment)
    workers.drain()
    page = replace(NEW, payment_method=None)
    adapter.look_up(replace(page, checkout_reference=adapter.prepare(page).evidence[0].checkout_reference))
    [capture] = [exchange for exchange in provider.requests() if exchange["path"].endswith("/capture")]
    adapter.fetch_payment(capture["reply"]["id"])
    list(adapter.check_setup("https://shop.test/hook"))

    exchanges = provider.requests()
    calls = {(one["method"], *one["path"].split("/")[2::2]) for one in exchanges}
    assert calls >= {
        *[("POST", "payment_intents", *action) for action in [(), ("confirm",), ("capture",), ("cancel",)]],
        *[("POST", "checkout"), ("POST", "refunds"), ("GET", "payment_intents"), ("GET", "refunds")],
    }
    assert any(one["path"].endswith("/expire") for one in exchanges)
    for exchange in exchanges:
        assert_conforms(exchange)
