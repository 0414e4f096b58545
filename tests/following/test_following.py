"""Payments that another system makes, at each provider."""

from datetime import timedelta

import pytest
from django.db import DatabaseError

from access.audit import SYSTEM
from core.models import Alert
from ledger.models import AccountKind
from ops import following
from payments.models import Event, Operation, Payment
from providers.adapter import Reply, Result
from providers.following import OrderField, Sale, objection_to
from providers.registry import adapter_class
from reconciliation import opening
from reconciliation.accounts import setup_of
from reconciliation.intake.pulls import Pull
from tests.support.books import Books

with_api = pytest.mark.parametrize("followed", ["stripe", "paypal"], indirect=True)


def test_a_read_only_key_books_a_sale_once_by_webhook_and_report_and_offers_no_action(
    followed, today, workers, pay_out, shop
):
    followed.connect(since=today, read_only=True).sell(order="1001")
    workers.drain()

    assert followed.booked()["1001"][0] == ("authorized" if followed.name == "adyen" else "captured")
    assert pay_out(followed) == []
    assert followed.booked() == {"1001": ("captured", 10_000, 0)}
    assert followed.ledger(AccountKind.RECEIVABLE) == followed.ledger(AccountKind.IN_TRANSIT) == {}
    assert (shop.events, Event.objects.count()) == ({}, 0)
    payment = {"id": followed.payments().get().pk}
    refused = shop.post(f"/payments/{payment['id']}/refunds", {"amount": 100})
    assert (shop.read(payment)["allowed_actions"], refused.status_code) == ([], 409)
    assert "no key that may refund" in refused.text


def test_with_the_webhooks_lost_the_report_brings_the_sale_and_its_refund(followed, today, pay_out):
    followed.connect(since=today, webhooks=False)
    followed.in_dashboard("refund", followed.sell(), amount=2_500)
    if followed.name == "adyen":
        followed.send_webhooks()  # One of them announces the report.

    assert pay_out(followed) == []
    assert followed.booked() == {"1001": ("partially_refunded", 10_000, 2_500)}


def test_webhooks_that_come_after_the_report_add_nothing(followed, today, workers, pay_out, reconcile):
    followed.connect(since=today)
    followed.control("faults", call="webhook", fault="delay", seconds=8 * 86_400, times=100)
    followed.in_dashboard("refund", followed.sell(), amount=2_500)
    followed.control("faults", "DELETE")
    assert pay_out(followed) == []

    workers.wait(days=4)

    assert reconcile() == []
    assert followed.booked() == {"1001": ("partially_refunded", 10_000, 2_500)}
    assert Operation.objects.count() == 3


def test_a_refund_that_overtakes_its_sale_is_booked(followed, today, workers, pay_out):
    followed.connect(since=today)
    followed.control("faults", call="webhook", fault="delay", seconds=600, times=100)
    sale = followed.sell()
    followed.control("faults", "DELETE")
    followed.in_dashboard("refund", sale, amount=10_000)
    followed.sell(order="1002")
    workers.drain()

    assert pay_out(followed) == []
    assert followed.booked()["1001"] == ("refunded", 10_000, 10_000)


@with_api
def test_a_payment_without_an_order_and_a_second_for_one_are_booked(followed, today, workers):
    followed.connect(since=today)
    bare, _ = followed.sell(order=""), followed.sell()
    workers.drain()
    second = followed.sell()
    workers.drain()

    assert followed.booked().keys() == {bare, "1001", f"1001 ({second})"}
    assert list(Alert.objects.values_list("kind", "title")) == [("order_paid_twice", "Order 1001 has a second payment")]


def test_the_order_field_is_picked_from_recent_sales_and_earlier_payments_take_it(open_account, today, reconcile):
    followed = open_account("stripe").connect(since=today, order_field="metadata.code")
    sale = followed.sell(order="77")
    assert reconcile() == []
    assert followed.booked().keys() == {sale}

    [shown] = following.recent_sales(followed.account)
    assert shown.fields["description"] == "Shop - Order 77"
    following.choose_order_field(followed.account, OrderField("description", "* Order {order}"), actor=SYSTEM)

    assert reconcile() == []
    assert followed.booked().keys() == {"77"}


def test_a_field_that_is_chosen_while_the_history_loads_counts(open_account, today, reconcile, monkeypatch):
    followed = open_account("stripe").connect(since=today, webhooks=False, order_field="metadata.code")
    followed.sell(order="77")
    store = Pull._store

    def choose_meanwhile(pull, rows):
        monkeypatch.setattr(Pull, "_store", store)
        following.choose_order_field(followed.account, OrderField("metadata.order_id"), actor=SYSTEM)
        store(pull, rows)

    monkeypatch.setattr(Pull, "_store", choose_meanwhile)
    monkeypatch.setattr("reconciliation.intake.pulls.OVERLAP", timedelta(seconds=-1))

    assert (reconcile(), followed.booked().keys()) == ([], {"77"})


def test_numbers_that_pass_from_one_payment_to_another_are_no_second_payments(open_account, today, reconcile):
    followed = open_account("stripe").connect(since=today, webhooks=False)
    for order in ("112", "12"):
        followed.sell(order=order)
        assert reconcile() == []

    following.choose_order_field(followed.account, OrderField("metadata.order_id", "1{order}"), actor=SYSTEM)

    assert (reconcile(), followed.booked().keys()) == ([], {"12", "2"})


def test_an_earlier_sale_that_the_key_may_not_read_is_left_to_a_person(
    open_account, workers, today, reconcile, monkeypatch
):
    followed = open_account("stripe")
    earlier = followed.sell()
    workers.wait(days=3)
    followed.in_dashboard("refund", earlier, amount=1_000)
    monkeypatch.setattr(adapter_class("stripe"), "fetch_payment", lambda *_: Reply(Result.UNAUTHORIZED))

    followed.connect(since=today + timedelta(days=2))

    assert reconcile()[0] == ("external_only", -1_000, "EUR")


def test_a_chargeback_of_an_earlier_sale_is_not_missed_when_a_run_stops(
    open_account, workers, today, reconcile, monkeypatch
):
    followed = open_account("stripe")
    earlier = followed.sell()
    workers.wait(days=3)
    followed.in_dashboard("dispute", earlier)
    with monkeypatch.context() as patched:
        patched.setattr(adapter_class("stripe"), "fetch_payment", lambda *_: Reply(Result.UNKNOWN))
        followed.connect(since=today + timedelta(days=2), webhooks=False)
        workers.drain()

    reconcile()

    assert followed.payments().get().disputed_amount == 10_000


@pytest.mark.parametrize(
    ("pattern", "text", "order"),
    [("", " 12 ", "12"), ("Order #{order}*", "Order #12 (web)", "12"), ("(a+)+{order}", "aaaa1", "")],
)
def test_a_pattern_is_plain_text(pattern, text, order):
    assert OrderField("f", pattern).order_in(Sale(amount=1, created_at=None, fields={"f": text})) == order


@pytest.mark.parametrize("pattern", ["Order", "{order}{order}", "*a*b*{order}"])
def test_a_pattern_without_one_order_or_with_many_stars_is_refused(pattern):
    assert "Write {order} once" in objection_to(pattern)


def test_only_a_followed_payment_can_change_its_order_and_none_can_become_followed(shop):
    ours = Payment.objects.filter(pk=shop.create()["id"])
    for change in ({"order_id": "another"}, {"followed": True}):
        with pytest.raises(DatabaseError, match="never change"):
            ours.update(**change)


@with_api
def test_the_opening_balance_is_worked_out_and_an_earlier_sale_can_be_refunded(followed, workers, today, reconcile):
    earlier = followed.sell(order="old")
    workers.wait(days=3)
    followed.sell(5_000, order="new")
    followed.in_dashboard("refund", earlier, amount=1_000)
    workers.wait(days=1)

    followed.connect(since=today + timedelta(days=2), read_only=True)

    assert reconcile() == []
    assert opening.opening_balances(setup_of(followed.account)) == {"EUR": 10_000 - 175}
    assert followed.booked() == {"old": ("partially_refunded", 10_000, 1_000), "new": ("captured", 5_000, 0)}
    assert followed.ledger(AccountKind.RECEIVABLE) == {"EUR": 9_825 + 4_900 - 1_000}


def test_a_key_that_may_write_refunds_once_and_never_says_ship(followed, today, workers, pay_out, shop):
    followed.connect(since=today).sell()
    assert pay_out(followed) == []
    payment = {"id": followed.payments().get().pk}
    followed.sell(order="1002")
    followed.control("faults", call="refund", fault="lose_response")

    shop.refund(payment, amount=3_000)
    workers.wait(minutes=5, steps=3)

    assert pay_out(followed) == []
    assert followed.booked()["1001"] == ("partially_refunded", 10_000, 3_000)
    assert followed.refunds() == [3_000]
    assert (shop.heard(payment), shop.shipped) == (["refund.succeeded"], {})


def test_a_followed_hold_is_never_captured_or_voided(open_account, today, workers, shop):
    followed = open_account("stripe").connect(since=today)
    form = {"amount": 500, "currency": "eur", "payment_method": "pm_card_visa", "capture_method": "manual"}
    shop.provider.api_key = followed.api_key
    shop.provider._call("POST", "payment_intents", confirm="true", **form)
    workers.drain()
    payment = {"id": followed.payments().get().pk}

    refused = [shop.post(f"/payments/{payment['id']}/{action}").status_code for action in ("capture", "cancel")]
    workers.wait(days=1, steps=9)

    assert refused == [409, 409]
    assert [one["path"] for one in shop.provider.requests() if one["method"] == "POST"] == ["/v1/payment_intents"]
    assert (shop.read(payment)["status"], shop.events) == ("canceled", {})


@pytest.mark.parametrize("name", ["stripe", "adyen"])
def test_one_account_is_followed_and_used_through_the_api(open_shop, workers, name):
    shop = open_shop(provider=name)
    books = Books(shop, workers)
    shop.provider.configure(follows=True)
    ours = shop.captured_payment()
    shop.provider.control("sell", api_key=shop.provider.api_key, amount=700, order="1001")

    books.close_cycle()

    books.assert_explained()
    assert sorted(Payment.objects.values_list("followed", "captured_amount")) == [(False, 10_000), (True, 700)]
    assert shop.shipped == {ours["id"]: 1}
