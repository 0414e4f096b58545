"""A link that staff make for an amount."""

from datetime import timedelta

import pytest
import requests
from django.utils import timezone

from payments.checkout.links import link_url
from payments.models import Payment, PaymentLink
from tests.support.races import at_once

ADD = "payments/paymentlink/add/"


@pytest.fixture
def make(support, shop, provider):
    provider.offer_every_method()

    def send(**data):
        return support.do(ADD, **{"reference": "INV-7", "amount": "49,90", "methods": ["card", "ideal"]} | data)

    return send


@pytest.fixture
def url(make):
    page = make(description="Two <b>chairs</b>")
    url = link_url(PaymentLink.objects.get())
    assert url in page
    return url


def press_pay(url):
    return requests.post(url, allow_redirects=False, timeout=30)


def read(url):
    return requests.get(url, timeout=30).text


def latest():
    return {"id": Payment.objects.latest("pk").pk}


def test_it_is_paid_once_however_often_it_is_pressed(url, shop, provider, workers, support):
    assert ("Two &lt;b&gt;chairs" in read(url), Payment.objects.count()) == (True, 0)

    answers = at_once(*[lambda: press_pay(url).headers["Location"]] * 4)
    workers.drain()
    provider.pay_on_page(latest(), "pm_ideal")
    workers.drain()

    assert (len(set(answers)), "This is paid" in press_pay(url).text) == (1, True)
    assert list(Payment.objects.values_list("order_id", "captured_amount", "method")) == [("INV-7", 4_990, "ideal")]
    assert "INV-7 49.90 EUR Paid" in support.read("payments/paymentlink/")
    shop.refund(latest())
    workers.drain()
    assert "This is paid" in press_pay(url).text


def test_a_try_that_is_abandoned_leaves_it_open_until_it_expires(url, workers):
    press_pay(url)
    workers.wait(minutes=40, steps=3)
    assert press_pay(url).status_code == 303
    assert list(Payment.objects.order_by("pk").values_list("status", flat=True)) == ["canceled", "created"]

    workers.drain()
    workers.wait(days=16)

    assert ("can no longer be paid" in press_pay(url).text, Payment.objects.count()) == (True, 2)


def test_canceling_it_ends_the_open_page(url, shop, workers, support):
    press_pay(url)
    workers.drain()

    support.do(f"payments/paymentlink/{PaymentLink.objects.get().pk}/cancel/")
    workers.drain()

    assert (shop.read(latest())["status"], "can no longer be paid" in press_pay(url).text) == ("canceled", True)


def test_a_debit_under_way_is_not_paid_again(make, provider, workers):
    make(methods=["sepa_debit"])
    press_pay(url := link_url(PaymentLink.objects.get()))
    workers.drain()
    provider.pay_on_page(latest(), "pm_sepa_debit")
    workers.drain()

    assert "Please do not pay again" in press_pay(url).text


def test_an_order_that_is_paid_in_the_shop_meanwhile_is_not_paid_again(url, shop):
    shop.captured_payment(order_id="INV-7")

    assert ("cannot be paid now" in press_pay(url).text, Payment.objects.count()) == (True, 1)


def test_a_reference_has_one_open_link(url, make, support):
    assert "Cancel that one first" in make(amount="60")
    support.do(f"payments/paymentlink/{PaymentLink.objects.get().pk}/cancel/")

    assert "Send this link" in make(amount="60")


def test_a_debit_that_came_back_is_not_called_paid(make, provider, workers, support):
    make(methods=["sepa_debit"])
    press_pay(url := link_url(PaymentLink.objects.get()))
    workers.drain()
    provider.pay_on_page(latest(), "pm_sepa_debit_quick_returned")
    workers.wait(minutes=1, steps=2)

    assert "INV-7 49.90 EUR Taken back" in support.read("payments/paymentlink/")
    assert "if something is still due" in read(url)


def test_a_link_that_could_not_be_paid_is_refused_with_the_cause(make, shop):
    shop.create(order_id="taken")
    yesterday = timezone.now().date() - timedelta(days=1)
    for data, cause in [
        ({"currency": "USD"}, "iDEAL at Stripe takes only EUR"),
        ({"amount": "1,234"}, "without thousands separators"),
        ({"last_day": yesterday}, "from today to a year from now"),
        ({"reference": "taken"}, "has a payment already"),
        ({"methods": ["sepa_debit"], "amount": "10000.01"}, "takes 10,000.00 EUR at most"),
    ]:
        assert cause in make(**data), data
    assert not PaymentLink.objects.exists()


def test_a_changed_or_a_payments_token_opens_no_link(url, shop):
    tokens = [url.replace("/link_", "/link_0"), f"{shop.create()['checkout_url']}/link"]

    assert [press_pay(one).status_code for one in tokens] == [404, 404]
