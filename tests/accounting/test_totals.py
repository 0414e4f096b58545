from datetime import timedelta

import pytest
from django.db.models import Sum
from django.utils import timezone

from access.models import Merchant
from accounting import totals
from accounting.models import LineTotal, TotalsMark
from accounting.reports import daily
from accounting.reports.selection import Selection
from core import sql
from tests.support.races import uncommitted


@pytest.mark.parametrize("zone", ["UTC", "Asia/Tokyo", "America/New_York"])
def test_each_payment_counts_once_however_often_the_totals_are_added_up(first, shop, workers, zone):
    Merchant.objects.update(time_zone=zone)
    merchant, found = Merchant.objects.get(), []

    for _ in range(3):
        shop.captured_payment(1_000)
        found.append(daily.series(Selection(merchant, first, first))["EUR"])
        workers.clock.advance(minutes=1)
        totals.add_up(now=timezone.now())

    assert found == [{("Authorized", first): sold, ("Sales", first): sold} for sold in (1_000, 2_000, 3_000)]


def test_the_totals_stay_behind_a_transaction_that_is_still_open(shop):
    with uncommitted(lambda: Merchant.objects.update(name="Slow")):
        [(age,)] = sql.rows(totals.OLDEST_WRITER)
        totals.add_up(now=(now := timezone.now()))

    assert TotalsMark.objects.get().at <= now - totals.MARGIN - age < now - totals.MARGIN


def test_a_new_time_zone_counts_no_line_twice(first, shop, books, clock):
    clock.advance(hours=8)
    shop.captured_payment()
    books.reconcile()
    totals.add_up(now=timezone.now())

    Merchant.objects.update(time_zone="Asia/Tokyo")
    shop.merchant.refresh_from_db()
    shop.captured_payment()
    books.reconcile()
    totals.add_up(now=timezone.now())

    assert list(LineTotal.objects.values_list("day").annotate(Sum("count"))) == [(first + timedelta(days=1), 2)]
