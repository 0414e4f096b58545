import pytest
from django.utils import timezone

from access.audit import SYSTEM
from access.merchants import save_merchant
from access.models import Merchant
from core.models import Alert
from reconciliation.models import Discrepancy
from tests.support.books import put_off_reconciliation, reconcile_now
from tests.support.followed import PREFIXES, Followed
from tests.support.verification import find_faults


@pytest.fixture
def merchant(request, db, site_url):
    """It has no storefront and no other account, unless the test also asks for a `shop`."""
    if "shop" in request.fixturenames:
        return request.getfixturevalue("shop").merchant
    return save_merchant(Merchant(name="Corner Shop"), actor=SYSTEM)


@pytest.fixture
def open_account(merchant, running_sandbox, workers):
    return lambda name: Followed(name, merchant, running_sandbox)


@pytest.fixture(params=list(PREFIXES))
def followed(request, open_account):
    """Not yet connected."""
    return open_account(request.param)


@pytest.fixture
def today(workers):
    return timezone.now().date()


@pytest.fixture
def reconcile(merchant, workers):
    """Returns what is then left for a person."""

    def run():
        put_off_reconciliation(merchant)
        workers.drain()
        assert reconcile_now(merchant) == []
        workers.drain()
        discrepancies = Discrepancy.objects.filter(status="open").values_list("kind", "amount", "currency")
        return [*discrepancies, *Alert.objects.filter(resolved_at=None).values_list("kind", "title"), *find_faults()]

    return run


@pytest.fixture
def pay_out(workers, reconcile):
    """All that the accounts hold reaches the bank, and is reconciled."""

    def run(*accounts):
        workers.wait(days=3)
        for account in accounts:
            account.own("settle")
        workers.wait(days=2)
        for account in accounts:
            account.upload_statement()
        return reconcile()

    return run
