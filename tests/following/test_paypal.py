"""What is PayPal's own: its running balance, its refunds, its signatures and its downloads."""

import json
from unittest import mock

import pytest
import requests

from access.audit import SYSTEM
from core import http
from core.secrets import Secret
from ledger.models import AccountKind
from payments.models import Dispute, Operation
from providers.accounts import save_account, webhook_url
from providers.paypal import kinds, resources
from providers.registry import adapter_for
from reconciliation.models import Payout
from sandbox.endpoints import Endpoint
from sandbox.paypal import reporting, signing
from tests.support import paypal_spec
from tests.support.servers import serving
from webhooks.models import Receipt

FAULTS = ["lose_request", "lose_response", "error_before_effect", "error_after_effect", "unavailable", "rate_limit"]


@pytest.fixture
def paypal(open_account, today):
    return open_account("paypal").connect(since=today)


@pytest.fixture
def payment(paypal, workers):
    sale = paypal.sell()
    workers.drain()
    return {"id": paypal.payments().get().pk, "sale": sale}


@paypal_spec.needs_specs
def test_every_call_and_reply_is_as_the_spec_says(paypal, payment, shop, workers, pay_out):
    shop.refund(payment, amount=100)
    workers.drain()
    paypal.in_dashboard("dispute", payment["sale"], amount=5_000)
    workers.check_with_provider(payment)
    paypal.in_dashboard("close_dispute", payment["sale"], status="lost")
    paypal.sell(currency="CHF", order="1002")
    assert pay_out(paypal) == []
    assert all(check.ok for check in adapter_for(paypal.account).check_setup(webhook_url(paypal.account)))

    exchanges = [one for one in paypal.control("requests", "GET") if one["status"] < 400]
    paths = {paypal_spec.assert_conforms(one) for one in exchanges if is_paypals(one)}
    assert len(paths) == 8, paths


def is_paypals(exchange):
    return exchange["path"].startswith(("/v2/", "/v1/reporting", "/v1/customer", "/v1/notifications"))


def test_a_refund_is_made_once_whatever_is_lost(paypal, shop, workers, pay_out):
    for fault in FAULTS:
        paypal.control("faults", "DELETE")
        paypal.sell(order=fault)
        workers.drain()
        payment = {"id": paypal.payments().get(order_id=fault).pk}
        paypal.control("faults", call="refund", fault=fault)
        paypal.control("faults", call="webhook", fault="drop", times=100)

        shop.refund(payment, amount=3_000)
        workers.wait(minutes=2, steps=4)

        assert shop.read(payment)["refunded_amount"] == 3_000, fault

    assert pay_out(paypal) == []
    assert paypal.booked() == dict.fromkeys(FAULTS, ("partially_refunded", 10_000, 3_000))
    assert (paypal.refunds(), Operation.objects.filter(kind="refund").count()) == ([3_000] * len(FAULTS), len(FAULTS))


@pytest.mark.parametrize("moment", ["before", "after"])
def test_a_worker_that_dies_while_refunding_loses_nothing(paypal, payment, shop, workers, moment):
    shop.refund(payment, amount=3_000)
    workers.die_sending(moment)
    workers.wait(minutes=2, steps=3)

    assert (shop.read(payment)["refunded_amount"], paypal.refunds()) == (3_000, [3_000])


def test_a_refund_that_paypal_refuses_fails_with_its_reason(paypal, payment, shop, workers):
    paypal.control("faults", call="webhook", fault="drop")
    paypal.in_dashboard("refund", payment["sale"], amount=9_000)

    shop.refund(payment, amount=3_000)
    workers.drain()

    assert list(Operation.objects.filter(kind="refund", origin="storefront").values_list("status", "failure_code")) == [
        ("failed", "refund_amount_exceeded")
    ]


def test_a_dispute_holds_money_and_gives_it_back(paypal, payment, workers, reconcile):
    paypal.in_dashboard("dispute", payment["sale"])
    workers.wait(days=1)
    assert [kind for kind, _ in reconcile()] == ["dispute_opened"]
    assert (paypal.ledger(AccountKind.RECEIVABLE), paypal.ledger(AccountKind.RESERVE)) == ({}, {"EUR": 9_825})

    paypal.in_dashboard("close_dispute", payment["sale"], status="won")
    workers.wait(days=1)

    assert reconcile() == []
    assert (paypal.ledger(AccountKind.RECEIVABLE), paypal.ledger(AccountKind.RESERVE)) == ({"EUR": 9_825}, {})
    assert Dispute.objects.get().status == "won"


def test_a_reversal_without_a_dispute_takes_the_sale_back(paypal, payment, workers, reconcile):
    paypal.in_dashboard("fail_capture", payment["sale"])
    workers.wait(days=1)

    assert [kind for kind, _ in reconcile()] == ["capture_reversed"]
    assert (paypal.ledger(AccountKind.RECEIVABLE), Dispute.objects.count()) == ({"EUR": -175}, 0)


def test_a_withdrawal_of_any_part_of_the_balance_is_traced_to_the_bank(paypal, payment, workers, reconcile):
    paypal.own("settle", manual={"amount": 4_321, "currency": "EUR"})
    workers.wait(days=2)
    paypal.upload_statement()

    assert reconcile() == []
    assert [(payout.amount, payout.outstanding) for payout in Payout.objects.all()] == [(4_321, 0)]
    assert paypal.ledger(AccountKind.RECEIVABLE) == {"EUR": 9_825 - 4_321}


def test_a_result_too_large_for_one_search_is_read_in_parts(paypal, workers, reconcile, monkeypatch):
    monkeypatch.setattr(reporting, "MOST_ITEMS", 2)
    paypal.control("faults", call="webhook", fault="drop", times=100)
    for number in range(5):
        paypal.sell(order=f"o{number}")
        workers.clock.advance(hours=2)
    workers.clock.advance(hours=4)

    assert (reconcile(), paypal.payments().count()) == ([], 5)


@pytest.mark.parametrize("language", ["en", "de"])
def test_the_download_alone_gives_the_same_books_and_the_api_adds_nothing_to_it(
    open_account, today, workers, reconcile, language
):
    paypal = open_account("paypal")
    paypal.in_dashboard("refund", paypal.sell(), amount=2_500)
    paypal.sell(currency="CHF", order="1002")
    paypal.own("settle", manual={"amount": 5_000, "currency": "EUR"})
    workers.wait(days=2)
    paypal.connect(since=today, webhooks=False, api_key=None, options={})
    order = {"date_order": "mdy"} if language == "en" else {}
    paypal.upload(paypal.download("report", layout=language), options=order)
    paypal.upload_statement()

    assert reconcile() == []
    assert paypal.booked() == {"1001": ("partially_refunded", 10_000, 2_500), "1002": ("captured", 10_000, 0)}
    held = paypal.ledger(AccountKind.RECEIVABLE)

    paypal.account.api_key, paypal.account.options = Secret(paypal.api_key), {"client_id": "the-shop"}
    save_account(paypal.account, actor=SYSTEM)
    assert reconcile() == []
    assert paypal.ledger(AccountKind.RECEIVABLE) == held
    assert held["EUR"] == adapter_for(paypal.account).fetch_balance()["EUR"]


def signed(paypal, webhook_id=None):
    event = {"id": "WH-1", "event_type": "PAYMENT.CAPTURE.COMPLETED", "resource": {"id": "NONE"}}
    endpoint = Endpoint("paypal", "", [webhook_id or paypal.webhook_secret], 0, ["*"], "", False)
    body, headers = signing.sign(paypal.sandbox.url, json.dumps(event).encode(), endpoint)
    return body, dict(headers)


def post(paypal, body, headers):
    return requests.post(webhook_url(paypal.account), data=body, headers=headers, timeout=30).status_code


def test_a_webhook_counts_only_with_its_own_body_webhook_id_and_certificate(paypal):
    body, headers = signed(paypal)
    certificate = headers["PAYPAL-CERT-URL"]
    wrong = [
        (body.replace(b"WH-1", b"WH-2"), headers),
        signed(paypal, "ANOTHER-WEBHOOK"),
        (body, headers | {"PAYPAL-AUTH-ALGO": "none"}),
        (body, headers | {"PAYPAL-TRANSMISSION-SIG": "not base64"}),
        *((body, headers | {"PAYPAL-CERT-URL": certificate + end}) for end in ("-expired", "-other", "-unknown")),
    ]

    assert ({post(paypal, *one) for one in wrong}, Receipt.objects.count()) == ({400}, 0)
    assert (post(paypal, body, headers), Receipt.objects.count()) == (200, 1)


def test_no_certificate_is_fetched_from_an_address_that_is_not_the_accounts_provider(paypal):
    body, headers = signed(paypal)
    ours, path, asked = paypal.sandbox.url, f"{signing.CERTIFICATES}{signing.CURRENT}", []
    with serving(lambda *request: asked.append(request) or 200) as other, mock.patch.object(http, "send") as send:
        addresses = [
            other + path,
            f"{ours}@{other.removeprefix('http://')}{path}",
            f"{other}/{ours}{path}",
            f"{ours}/_control/health",
            f"{ours}{signing.CERTIFICATES}../../../_control/health",
            f"{ours}{path}?x",
            "",
        ]
        statuses = {post(paypal, body, headers | {"PAYPAL-CERT-URL": address}) for address in addresses}

    assert (statuses, asked, send.call_count) == ({400}, [], 0)


def test_a_webhook_is_asked_for_again_while_the_certificate_cannot_be_had(paypal):
    paypal.control("faults", call="lookup", fault="unavailable")

    assert [post(paypal, *signed(paypal)) for _ in range(2)] == [503, 200]


def test_what_a_webhook_says_is_read_back_and_not_believed(paypal, workers):
    assert post(paypal, *signed(paypal)) == 200
    workers.drain()

    assert [one["path"] for one in paypal.control("requests", "GET") if "captures" in one["path"]] == [
        "/v2/payments/captures/NONE"
    ]
    assert not paypal.payments().exists()


@pytest.mark.parametrize(
    ("words", "category"),
    [
        ("Payment Review Release", "reserve"),
        ("Zahlungsfreigabe", "reserve"),
        ("Allgemeine Einzahlung", "other"),
        ("Website-Zahlung", "capture"),
    ],
)
def test_not_all_that_is_called_a_payment_is_a_sale(words, category):
    assert kinds.by_words(words).category == category


@pytest.mark.parametrize(("reason", "sales"), [("BUYER_COMPLAINT", 1), ("ECHECK", 0)])
def test_a_pending_capture_is_a_sale_only_if_a_dispute_made_it_pending(reason, sales):
    capture = {"id": "1", "status": "PENDING", "status_details": {"reason": reason}, "create_time": "2026-01-01T00:00Z"}

    assert len(list(resources.capture("acc", capture | {"amount": {"value": "1.00", "currency_code": "EUR"}}))) == sales
