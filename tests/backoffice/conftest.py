import pytest

from tests.backoffice.sample_data import SampleData
from tests.backoffice.staff_client import StaffClient


@pytest.fixture
def sample(open_shop, workers):
    return SampleData(open_shop, workers)


@pytest.fixture
def support(db):
    return StaffClient("support")


@pytest.fixture
def finance(db):
    return StaffClient("finance")


@pytest.fixture
def approver(db):
    return StaffClient("approver")
