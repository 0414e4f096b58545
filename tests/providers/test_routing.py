"""A merchant with an account at each provider."""

import socket
from dataclasses import replace
from unittest.mock import Mock

import pytest

from access.audit import SYSTEM
from payments.models import Operation, Payment
from providers.accounts import save_account
from providers.registry import adapter_class
from reconciliation.discrepancies import repairs
from reconciliation.models import Discrepancy
from tests.scenarios.outcomes import CAPTURED, open_alerts
from tests.support.provider import PROVIDERS
from tests.support.verification import find_faults
from tests.support.workers import Killed

MOVED_AND_CAPTURED = CAPTURED | {"operations": ["authorize failed", *CAPTURED["operations"]]}
SAVED_TOKENS = {"stripe": "pm_1Saved", "adyen": "M5N7TQ4TG5PFWR50"}

either_first = pytest.mark.parametrize("shop", PROVIDERS, indirect=True)


@pytest.fixture
def shop(request, open_shop):
    return open_shop("Corner Shop", provider=getattr(request, "param", "adyen"))


@pytest.fixture
def first(shop):
    return shop.provider


@pytest.fixture(autouse=True)
def second(shop, first):
    other = next(provider for name, provider in PROVIDERS.items() if name != first.NAME)
    return other(shop.merchant, first.sandbox, priority=2)


@pytest.fixture
def moved(shop, first, second, workers):
    first.fail_next("create", "rate_limit")
    payment = shop.create(token=None, capture="automatic")
    workers.drain()
    assert account_of(payment) == second.account
    return payment


def account_of(payment):
    return Payment.objects.get(pk=payment["id"]).account


def reasons(payment):
    return list(Operation.objects.filter(payment=payment["id"]).order_by("created_at").values_list("reason", flat=True))


def providers_called(provider):
    return {"stripe" if request["path"].startswith("/v1/") else "adyen" for request in provider.requests()}


def dismiss():
    found = Discrepancy.objects.get(status="open")
    repairs.dismiss(found.pk, amount=found.amount, actor=SYSTEM, reason="Voided in the dashboard.")


def test_lowest_priority_number_that_takes_payments_is_chosen(shop, first, second):
    assert account_of(shop.create()) == first.account
    first.configure(priority=3)
    assert account_of(shop.create()) == second.account
    second.configure(active=False)
    assert account_of(shop.create()) == first.account


def test_account_without_the_currency_is_passed_over_and_the_reason_kept(shop, first, second):
    first.configure(currencies=["USD"])

    payment = shop.create()

    assert (account_of(payment), account_of(shop.create(currency="USD"))) == (second.account, first.account)
    assert "does not take EUR" in reasons(payment)[0]


def test_account_that_cannot_express_the_amount_is_passed_over(shop, second):
    assert account_of(shop.create(15_000_050, "IDR")) == second.account


def test_account_that_cannot_capture_later_takes_only_automatic_captures(shop, first, second, monkeypatch):
    methods = {"card": replace(first.capabilities.method(), delayed_capture=False)}
    monkeypatch.setattr(adapter_class(first.NAME), "capabilities", replace(first.capabilities, methods=methods))

    assert (account_of(shop.create()), account_of(shop.create(capture="automatic"))) == (second.account, first.account)


@either_first
def test_token_goes_to_the_provider_that_issued_it_or_nowhere(shop, first, second):
    for provider in (first, second):
        assert account_of(shop.create(token=SAVED_TOKENS[provider.NAME])) == provider.account
    second.configure(active=False)

    body = {"order_id": "A1", "amount": 10_000, "currency": "EUR", "payment_method": SAVED_TOKENS[second.NAME]}
    assert "This token is not" in shop.post("/payments", body).text


@either_first
@pytest.mark.parametrize("fault", ["rate_limit", "bad_request", "never sent"])
def test_payment_moves_when_the_first_certainly_did_nothing(shop, first, second, workers, fault):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        if fault == "never sent":
            first.configure(api_url=f"http://127.0.0.1:{not_listening.getsockname()[1]}")
        else:
            first.fail_next("create", fault)
        payment = shop.create(token=None, capture="automatic")
        workers.drain()

    second.pay_on_page(payment, second.GOOD)
    workers.drain()

    assert account_of(payment) == second.account
    assert f"{first.account} did nothing" in reasons(payment)[1]
    assert shop.heard(payment) == ["payment.requires_action", "payment.authorized", "payment.captured"]
    shop.assert_outcome(payment, **MOVED_AND_CAPTURED)


def test_wrong_key_moves_the_payment_and_alerts_even_after_the_account_is_saved(shop, first, second, workers):
    first.use_wrong_key()
    payment = shop.create(token=None)
    workers.drain()
    assert (account_of(payment), open_alerts()) == (second.account, ["provider_credentials"])

    save_account(first.account, actor=SYSTEM)

    assert open_alerts() == ["provider_credentials"]


@either_first
@pytest.mark.parametrize("later", ["rate_limit", "bad_request"])
@pytest.mark.parametrize("doubt", ["lose_response", "error_before_effect"])
def test_nothing_goes_to_the_second_after_a_timeout_or_5xx(shop, first, workers, doubt, later):
    first.fail_next("create", doubt)
    first.fail_next("create", later)

    payment = shop.create(token=None)
    workers.wait(seconds=10, steps=3)

    assert (account_of(payment), providers_called(first)) == (first.account, {first.NAME})
    assert shop.read(payment)["status"] == ("failed" if later == "bad_request" else "requires_action")


def test_nothing_goes_to_the_second_after_a_worker_died_mid_call(shop, first, workers):
    payment = shop.create(token=None)
    with workers.at_call("prepare", after=Mock(side_effect=Killed)), pytest.raises(Killed):
        workers.run_jobs()
    first.fail_next("create", "rate_limit")

    workers.wait(minutes=1, steps=2)

    assert (shop.read(payment)["status"], providers_called(first)) == ("requires_action", {first.NAME})


@either_first
@pytest.mark.parametrize(("fault", "status"), [("rate_limit", "authorized"), ("bad_request", "failed")])
def test_token_never_moves(shop, first, workers, fault, status):
    first.fail_next("any", fault)

    payment = shop.create()
    workers.wait(seconds=10, steps=2)

    assert (shop.read(payment)["status"], providers_called(first)) == (status, {first.NAME})


def test_payment_that_every_account_refuses_fails_and_never_goes_back(shop, first, workers):
    first.fail_next("create", "bad_request", times=10)

    payment = shop.create(token=None)
    workers.wait(seconds=10, steps=2)

    assert (shop.heard(payment), len(first.requests())) == (["payment.failed"], 2)


def test_payment_does_not_move_to_an_account_that_does_not_fit(shop, first, second, workers):
    second.configure(currencies=["USD"])
    first.fail_next("create", "rate_limit")

    payment = shop.create(token=None)
    workers.wait(seconds=10, steps=2)

    assert (shop.read(payment)["status"], providers_called(first)) == ("requires_action", {first.NAME})


@pytest.mark.parametrize("heard", ["before the buyer pays", "during the capture", "after the capture"])
def test_money_at_both_freezes_shipping_and_the_amount_until_dismissed(
    shop, first, second, workers, books, moved, heard
):
    def surface():
        first.authorize_by_itself(moved)
        workers.drain()

    if heard == "before the buyer pays":
        surface()
    second.pay_on_page(moved, second.GOOD)
    if heard == "during the capture":
        with workers.at_call("send", before=surface):
            workers.drain()
    workers.drain()
    if heard == "after the capture":
        surface()
    workers.wait(hours=1)
    books.reconcile()

    assert shop.read(moved)["fulfillment_hold"]
    assert shop.shipped[moved["id"]] == (heard == "after the capture")
    assert (books.open_discrepancies(), books.held()) == ([("held_twice", 10_000, "EUR")], {"EUR": 10_000})
    assert first.movements(moved, "refund") == first.movements(moved, "cancel") == []

    dismiss()
    workers.drain()
    books.reconcile()

    now = shop.read(moved)
    assert (now["status"], now["fulfillment_hold"], shop.shipped[moved["id"]]) == ("captured", False, 1)
    assert (books.open_discrepancies(), books.held(), find_faults()) == ([], {}, [])


def test_money_that_was_ruled_on_holds_nothing_again_but_other_money_does(shop, first, workers, books, moved):
    item = first.item("AUTHORISATION", moved, originalReference="")
    first.notify(item)
    workers.drain()
    dismiss()

    first.notify(item | {"reason": "Sent again"})
    workers.drain()
    assert not shop.read(moved)["fulfillment_hold"]
    first.authorize_by_itself(moved)
    workers.drain()

    assert shop.read(moved)["fulfillment_hold"]
    assert books.open_discrepancies() == [("held_twice", 10_000, "EUR")]
