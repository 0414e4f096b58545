import pytest

from backoffice import search
from backoffice.admin.payments import PaymentAdmin
from backoffice.ui import paging
from reconciliation.models import Payout


def orders(staff_client, **query):
    return [
        payment.order_id for payment in staff_client.get("payments/payment/", **query).context_data["cl"].result_list
    ]


def test_a_list_counts_only_ahead_of_its_page_and_says_so(shop, finance, monkeypatch):
    monkeypatch.setattr(PaymentAdmin, "list_per_page", 2)
    monkeypatch.setattr(paging, "COUNTED_AHEAD", 4)
    for number in range(7):
        shop.create(order_id=f"A-{number}")

    assert "4 payments or more" in finance.read("payments/payment/")
    assert [orders(finance, p=page) for page in (1, 4)] == [["A-6", "A-5"], ["A-0"]]
    last = finance.read("payments/payment/", p=4)
    assert "7 payments" in last
    assert "or more" not in last


@pytest.mark.parametrize("frequent_from", [1, 100])
def test_a_search_lists_the_newest_first_whether_it_is_rare_or_frequent(shop, finance, monkeypatch, frequent_from):
    monkeypatch.setattr(search, "FREQUENT_FROM", frequent_from)
    for order_id in ["WEB-2", "WEB-3", "TILL-1", "WEB-1"]:
        shop.create(order_id=order_id)

    assert orders(finance, q="WEB-") == ["WEB-1", "WEB-3", "WEB-2"]


def test_a_payout_shows_the_sums_it_was_booked_with_until_its_lines_may_have_changed(sample, finance):
    payout = sample.row("reconciliation/payout")
    page, stored = f"reconciliation/payout/{payout.pk}/change/", Payout.objects.filter(pk=payout.pk)
    booked = finance.tables(page)[0]
    assert "Captures" in str(booked)
    assert finance.csv("reconciliation/reportline/", payout=payout.pk)

    stored.update(line_sums=None)
    assert finance.tables(page)[0] == booked
    stored.update(line_sums=[], needs_booking=True)
    assert finance.tables(page)[0] == booked
