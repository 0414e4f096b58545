"""The relay, the workers and the sandbox's webhooks, run in the test's own thread and in a known order."""

from contextlib import contextmanager
from unittest import mock

import pytest
from django.utils import timezone

from access.audit import SYSTEM
from config.topics import HANDLERS, LANES
from core.models import Job
from core.outbox import runner
from payments.calls import driver, lookups
from payments.follow_up import expiring_authorizations
from payments.models import Payment

MOST_JOBS = 3_000


class Killed(BaseException):
    """No handler catches it, so nothing more is written, as when a process is killed."""


class Workers:
    def __init__(self, sandbox, clock):
        self._sandbox, self.clock = sandbox, clock
        self.expect_failures = False

    def run_jobs(self):
        """Run what is due now, and what that makes due. No webhook is delivered."""
        ran = 0
        while runner.run_next(LANES, HANDLERS):
            ran += 1
            assert ran < MOST_JOBS, f"Jobs never come to rest: {list(Job.objects.all())}"
        crashes = list(Job.objects.exclude(last_error="").values_list("topic", "last_error"))
        assert self.expect_failures or not crashes, crashes
        return ran

    def deliver_webhooks(self):
        return self._sandbox.tick()

    def drain(self):
        """Run jobs and deliver webhooks until neither has anything due."""
        self.run_jobs()
        while self.deliver_webhooks():
            self.run_jobs()

    def check_with_provider(self, payment):
        """Where the provider can be asked. Then drains."""
        if not lookups.why_not_check(Payment.objects.get(pk=payment["id"])):
            lookups.request_check(payment["id"], actor=SYSTEM, reason="To be sure.")
        self.drain()

    def wait(self, *, steps=1, **span):
        """Let `span` pass `steps` times, draining after each."""
        for _ in range(steps):
            self.clock.advance(**span)
            expiring_authorizations.watch_expiring(now=timezone.now())
            self.drain()

    @contextmanager
    def at_call(self, step, *, before=lambda: None, after=lambda: None):
        """Run a rival just before the next call of this step leaves, or after it and before its reply is written."""
        make, rivals = driver._make, [(before, after)]

        def interrupted(adapter, this_step, call):
            if this_step != step or not rivals:
                return make(adapter, this_step, call)
            rivals.clear()
            before()
            reply = make(adapter, this_step, call)
            after()
            return reply

        with mock.patch.object(driver, "_make", interrupted):
            yield
        assert not rivals, f"No {step} call was made."

    def die_sending(self, moment):
        """`moment` is "before" or "after" the provider gets the request."""
        with self.at_call("send", **{moment: mock.Mock(side_effect=Killed)}), pytest.raises(Killed):
            self.run_jobs()
