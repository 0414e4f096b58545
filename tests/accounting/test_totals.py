import pytest
from django.utils import timezone

from access.models import Merchant
from accounting import totals
from accounting.reports import daily
from accounting.reports.selection import Selection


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
