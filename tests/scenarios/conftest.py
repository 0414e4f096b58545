"""The conformance suite: every scenario runs against every provider."""

import pytest

from access import approvals
from payments.commands import resolutions
from payments.models import Operation
from tests.support.factories import SuperuserFactory
from tests.support.provider import PROVIDERS


class Finance:
    """Two people: one asks, and the other approves."""

    def __init__(self):
        self.asker, self.approver = (SuperuserFactory(username=name) for name in ("asker", "approver"))

    def resolve(self, operation, *, succeeded, reference=""):
        found = Operation.objects.get(pk=operation["id"])
        self._approve(
            resolutions.request_resolution(
                found, succeeded=succeeded, reference=reference, staff=self.asker, reason="Seen in the dashboard."
            )
        )

    def unreserve(self, operation):
        self._approve(self.ask_to_unreserve(operation))

    def ask_to_unreserve(self, operation):
        found = Operation.objects.get(pk=operation["id"])
        return resolutions.request_unreserve(found, staff=self.asker, reason="The provider will not try again.")

    def set_aside_evidence(self, payment):
        self._approve(resolutions.request_dismissal(payment["id"], staff=self.asker, reason="Settled by hand."))

    def _approve(self, approval):
        approvals.approve(approval.pk, staff=self.approver)


class Silence:
    """No webhook comes. A provider that can be read back never sends them, and any other sends them late."""

    LATE_SECONDS = 20 * 60

    def __init__(self, shop, workers):
        self._shop, self._provider, self._workers = shop, shop.provider, workers

    def begin(self):
        if self._provider.capabilities.lookup:
            self._provider.lose_webhooks()
        else:
            self._provider.fail_next("webhook", "delay", times=10_000, seconds=self.LATE_SECONDS)

    def end(self, waiting=None):
        """`waiting` is a payment whose outcome cannot be known until the late webhooks come."""
        if not self._provider.capabilities.lookup:
            assert waiting is None or self._shop.read(waiting)["processing"]
            self._provider.recover()
            self._workers.wait(seconds=self.LATE_SECONDS)


@pytest.fixture(params=PROVIDERS)
def shop(request, open_shop):
    return open_shop("Corner Shop", provider=request.param)


@pytest.fixture
def silence(shop, workers):
    return Silence(shop, workers)


@pytest.fixture
def finance(db):
    return Finance()
