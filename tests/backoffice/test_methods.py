"""What staff see of a payment's method."""

from datetime import timedelta

from django.utils import timezone

from accounting import totals
from payments.models import Operation, SavedMethod
from tests.backoffice.staff_client import on


def test_search_filter_export_and_reports_know_the_method(shop, books, finance):
    for method in ("card", "ideal", "apple_pay"):
        shop.paid_on_page(method, order_id=f"by {method[:3]}")
    books.close_cycle()
    totals.add_up(now=timezone.now())

    def orders(**query):
        return [(row["Order"], row["Card"], row["Payment method"]) for row in finance.csv("payments/payment/", **query)]

    assert orders(q="iDEAL") == orders(method="ideal") == [("by ide", "", "ideal")]
    assert orders(q="apple 100.00") == orders(q="apple_pay") == [("by app", "Visa ···· 4242", "apple_pay")]
    assert orders(method="card") == [("by car", "Visa ···· 4242", "card")]
    today = timezone.now().date()
    period = {"merchant": shop.merchant.pk, "first": today - timedelta(days=30), "last": today}
    report = finance.read("reports/", by="method", **period)
    assert "iDEAL 100.00 EUR 0.00 EUR 0.00 EUR 0.29 EUR 99.71 EUR" in report
    assert "Card, Visa 100.00 EUR 0.00 EUR 0.00 EUR 1.75 EUR 98.25 EUR" in report
    rows = finance.read("reports/rows/", figure="sales", currency="EUR", method=":ideal", **period)
    assert ("by ide" in rows, "by car" in rows) == (True, False)


def test_a_debit_says_not_to_ship_and_later_warns_before_a_refund(shop, workers, support):
    payment = shop.paid_on_page("sepa_debit")
    assert "Debit under way" in support.read("payments/payment/")
    assert "Do not ship yet" in support.read(on(payment))
    workers.wait(days=6)
    assert "This debit can still come back" in support.read(on(payment))

    assert "would then have the money twice" in support.do(on(payment, "refund"), amount="10")
    assert not Operation.objects.filter(kind="refund").exists()
    assert "Refund of 10.00 EUR requested" in support.do(on(payment, "refund"), amount="10", confirmed="on")

    workers.wait(weeks=8)
    support.client = support.another_tab()
    assert "come back" not in support.read(on(payment)) + support.read(on(payment, "refund"))


def test_a_debit_that_is_confirmed_before_the_funds_says_so(open_shop, workers, support):
    payment = open_shop(provider="adyen").paid_on_page("sepa_debit")

    assert "confirms a debit before the buyer's bank has checked the funds" in support.read(on(payment))


def test_staff_find_and_remove_a_saved_method(shop, workers, support):
    saved = shop.paid_on_page("card", save_method=True)["saved_method_id"]
    assert "Visa ···· 4242 Saved buyer-1" in support.read("payments/savedmethod/", q="buyer-1")

    assert "Being removed at the provider" in support.do(f"payments/savedmethod/{saved}/remove/")
    workers.drain()

    assert SavedMethod.objects.get().token is None
