from datetime import date
from uuid import uuid4

import pytest

from ledger.models import AccountKind
from ledger.posting import post, transfer
from tests.support.factories import MerchantFactory


@pytest.fixture
def merchant(db):
    return MerchantFactory(name="Books")


@pytest.fixture
def book(merchant):
    """Posts a capture in euros on a day of January 2026, unless told otherwise."""

    def book(amount, day=1, *, currency="EUR", debit=AccountKind.RECEIVABLE, credit=AccountKind.PAYABLE, scope="a"):
        lines = transfer(amount, currency, debit=debit, credit=credit, scope=scope)
        effective = date(2026, 1, day) if isinstance(day, int) else day
        return post(str(uuid4()), lines, merchant_id=merchant.pk, description="A fact", effective=effective)

    return book
