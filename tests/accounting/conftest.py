from datetime import timedelta

import pytest
from django.utils import timezone

from ledger import months
from tests.backoffice.staff_client import StaffClient


@pytest.fixture
def first(clock):
    """The 1st of next month, to which time has moved on, so that a whole cycle fits in one month."""
    now = timezone.now()
    day = months.last_day_of(now.date()) + timedelta(days=1)
    clock.advance(days=(day - now.date()).days, hours=12 - now.hour)
    return day


@pytest.fixture
def finance(db):
    return StaffClient("finance")


@pytest.fixture
def approver(db):
    return StaffClient("approver")
