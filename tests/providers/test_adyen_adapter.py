"""What goes to Adyen, and what is made of its answers."""

import json
from dataclasses import replace

import pytest
import requests
from django.core.exceptions import ValidationError

from access.audit import SYSTEM
from core import http
from core.secrets import Secret
from ops import provider_checks
from providers.accounts import check_account
from providers.adapter import Instruction, Result
from providers.evidence import Subject
from providers.registry import adapter_for
from tests.scenarios.outcomes import CAPTURED, FAILED, ready_for
from tests.support.adyen_spec import assert_conforms, needs_specs
from tests.support.provider import Provider

WAITING = FAILED | {"status": "requires_action", "operations": ["authorize pending"]}
NEW = Instruction(
    subject=Subject.AUTHORIZATION,
    operation_id="op_1",
    key="op_1",
    payment_id="pay_1",
    order_id="A-1",
    amount=1000,
    currency="EUR",
    payment_method=Secret("M5N7TQ4TG5PFWR50"),
    return_url=Secret("https://shop.test/back"),
)


@pytest.fixture
def shop(open_shop):
    return open_shop("Corner Shop", provider="adyen")


@pytest.fixture
def answer(monkeypatch):
    def with_this(status, body, headers=None):
        response = http.Response(status, headers or {}, json.dumps(body).encode())
        monkeypatch.setattr(http, "send", lambda *args, **kwargs: response)

    return with_this


def come_back(url):
    assert requests.get(url, allow_redirects=False, timeout=30).status_code == 303


@needs_specs
def test_every_kind_of_request_and_its_reply_conform_to_the_spec(shop, provider, workers):
    buyer = {"customer_id": "customer-1", "customer_email": "ada@shop.test"}
    shop.refund(shop.captured_payment(**buyer))
    shop.cancel(shop.authorized_payment())
    shop.create(token=provider.DECLINED)
    hosted, challenged = shop.create(token=None, **buyer), shop.create(token=provider.CHALLENGED)
    workers.drain()
    shop.cancel(hosted)
    come_back(provider.pass_challenge(challenged))
    workers.drain()
    list(adapter_for(provider.account).check_setup(""))

    exchanges = provider.requests()
    for exchange in exchanges:
        assert_conforms(exchange)
    calls = {"payments", "details", "sessions", "captures", "cancels", "refunds", "paymentMethods"}
    assert {exchange["path"].rpartition("/")[2] for exchange in exchanges} == calls
    assert all(exchange["status"] in (200, 201) and len(exchange["idempotency_key"]) <= 64 for exchange in exchanges)


@pytest.mark.parametrize(
    ("status", "body", "headers", "result"),
    [
        (409, {"errorCode": "704"}, {}, Result.UNKNOWN),
        (422, {"errorCode": "704"}, {}, Result.UNKNOWN),
        (503, {"errorCode": "703"}, {}, Result.NOT_EXECUTED),
        (429, {}, {}, Result.NOT_EXECUTED),
        (403, {"errorCode": "901"}, {}, Result.UNAUTHORIZED),
        (422, {"errorCode": "800"}, {}, Result.REFUSED),
        (400, "from a proxy", {}, Result.UNKNOWN),
        (502, "from a proxy", {}, Result.UNKNOWN),
        (500, {"errorCode": "903"}, {}, Result.STUCK),
        (500, {"errorCode": "903"}, {"transient-error": "true"}, Result.UNKNOWN),
        (500, {"errorCode": "903", "errorType": "internal"}, {}, Result.STUCK),
        (500, {"errorCode": "905", "errorType": "configuration"}, {}, Result.REFUSED),
        (500, {"errorCode": "000", "errorType": "validation"}, {}, Result.REFUSED),
        (500, {"errorCode": "704", "errorType": "validation"}, {"transient-error": "true"}, Result.UNKNOWN),
        (200, {"ok": True}, {}, Result.UNKNOWN),
        (200, {"resultCode": "Authorised"}, {}, Result.UNKNOWN),
        (200, {"resultCode": "Authorised", "pspReference": "A", "amount": None}, {}, Result.UNKNOWN),
        (200, {"resultCode": "Novel"}, {}, Result.ANSWERED),
    ],
)
def test_answer_without_a_result_is_no_evidence(provider, answer, status, body, headers, result):
    answer(status, body, headers)

    reply = adapter_for(provider.account).send(NEW)

    assert (reply.result, reply.evidence) == (result, ())


def test_session_that_ends_in_a_500_is_asked_for_again(provider, answer):
    answer(500, {"errorCode": "903"})

    assert adapter_for(provider.account).prepare(replace(NEW, payment_method=None)).result is Result.UNKNOWN


def test_refusal_does_not_quote_the_token(provider, answer):
    answer(422, {"errorCode": "800", "message": f"No contract {NEW.payment_method.reveal()}"})

    assert adapter_for(provider.account).send(NEW).note == "No contract [hidden]"


def test_forged_redirect_result_pays_nothing_and_does_not_block_the_real_one(shop, provider, workers):
    payment = shop.create(token=provider.CHALLENGED, capture="automatic")
    workers.drain()

    come_back(f"{payment['checkout_url']}/return?redirectResult=forged")
    workers.drain()
    workers.wait(minutes=5)

    shop.assert_outcome(payment, **WAITING)
    assert len([request for request in provider.requests() if request["path"].endswith("/details")]) == 1
    provider.fail_next("webhook", "drop")
    come_back(provider.pass_challenge(payment))
    workers.drain()
    shop.assert_outcome(payment, **CAPTURED)


def test_redirect_result_of_another_payment_pays_nothing(shop, provider, workers):
    unpaid, paid = (shop.create(token=provider.CHALLENGED, capture="automatic") for _ in range(2))
    workers.drain()
    query = provider.pass_challenge(paid).partition("?")[2]

    come_back(f"{unpaid['checkout_url']}/return?{query}")
    workers.run_jobs()
    assert provider.requests()[-1]["reply"]["resultCode"] == "Authorised"
    workers.drain()

    shop.assert_outcome(unpaid, **WAITING)
    shop.assert_outcome(paid, **CAPTURED)


def test_return_during_the_handing_in_of_an_earlier_one_is_kept(shop, provider, workers):
    payment = shop.create(token=provider.CHALLENGED, capture="automatic")
    workers.drain()
    provider.fail_next("webhook", "drop")
    way_back = provider.pass_challenge(payment)
    come_back(f"{payment['checkout_url']}/return?redirectResult=garbled")

    with workers.at_call("look_up", after=lambda: come_back(way_back)):
        workers.drain()
    workers.wait(minutes=5)

    shop.assert_outcome(payment, **CAPTURED)


def checked(provider, workers):
    check = provider_checks.start_check(provider.account, actor=SYSTEM, in_background=True)
    workers.wait(seconds=1, steps=7)
    check.refresh_from_db()
    return check


def test_check_takes_a_payment_all_the_way(provider, workers):
    check = checked(provider, workers)

    assert check.passed, check.findings
    assert [kind for kind, _ in provider.movements({"id": check.payment_id})] == ["authorize", "capture", "refund"]


def test_check_finds_a_wrong_key(provider, workers):
    provider.use_wrong_key()

    check = checked(provider, workers)

    assert (check.passed, check.payment_id) == (False, None)
    assert "does not know this key" in check.findings[0][1]


def test_check_finds_a_missing_webhook_password(provider):
    provider.account.secret_options = None

    assert [finding.ok for finding in adapter_for(provider.account).check_setup("")] == [True, False]


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"options": {}}, "merchant_account"),
        ({"options": {"merchant_account": "M", "report_host": "adyen.com.shop.test"}}, "report_host"),
        ({"webhook_secret": Secret("whsec_1")}, "hexadecimal"),
        ({"api_key": Secret("two words")}, "API key"),
    ],
)
def test_settings_that_cannot_be_right_are_refused(provider, fields, named):
    vars(provider.account).update(fields)

    with pytest.raises(ValidationError, match=named):
        check_account(provider.account)


@pytest.mark.parametrize("call", ["authorize", "capture", "refund"])
def test_configuration_error_fails_the_request_and_says_why(shop, provider, workers, call):
    ask = ready_for(shop, call)
    provider.fail_next(call, "misconfigured")

    payment = ask()
    workers.drain()

    failure = {"code": "adyen_905", "message": "Payment details are not supported"}
    assert shop.read(payment)["operations"][-1]["failure"] == failure


def test_hosted_page_moves_on_from_a_misconfigured_account(shop, provider, workers):
    second = Provider(shop.merchant, provider.sandbox, priority=2)
    provider.fail_next("create", "misconfigured")

    payment = shop.create(token=None)
    workers.drain()

    assert "/stripe/" in second.page_of(payment)


def test_any_error_keeps_adyens_own_words(provider, answer):
    answer(500, {"errorCode": "903", "errorType": "internal", "message": "Acquirer timed out"})

    assert "“Acquirer timed out” (903)" in adapter_for(provider.account).send(NEW).note
