import pytest
from django.utils import timezone

from access.models import Merchant
from backoffice import figures


@pytest.mark.parametrize("zone", ["UTC", "Asia/Tokyo", "America/New_York"])
def test_each_payment_counts_once_however_often_the_figures_are_added_up(shop, workers, zone):
    Merchant.objects.update(time_zone=zone)
    merchant, totals = Merchant.objects.get(), []
    first = timezone.now().astimezone(merchant.zone).date()

    for _ in range(3):
        shop.captured_payment(1_000)
        found = figures.daily(merchant, first, now=timezone.now())["EUR"]
        totals.append(sum(amount for (series, _), amount in found.items() if series == "Captured"))
        workers.clock.advance(minutes=1)
        figures.add_up(now=timezone.now())

    assert totals == [1_000, 2_000, 3_000]
