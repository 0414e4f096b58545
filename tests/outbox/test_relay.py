import threading
import time
from collections import Counter
from contextlib import ExitStack
from datetime import timedelta

import pytest
from django.utils import timezone

from config import topics
from core import batches, outbox
from core.models import Job
from core.outbox import leases, relay
from core.outbox.relay import Relay
from core.outbox.runner import Handler, Lane
from tests.support.races import PATIENCE_SECONDS
from tests.support.relays import eventually, relaying, running

pytestmark = pytest.mark.usefixtures("db")

LANES = {"work": Lane(queue="q", width=96)}


def handlers(function, **options):
    return {"topic": Handler(function, may_retry=True, **options)}


class Hanging:
    """A handler that returns only once the block ends, except in the lane `work:well`."""

    def __init__(self):
        self.began, self._finish = [], threading.Event()

    def __call__(self, job):
        self.began.append(job.lane)
        if job.lane != "work:well":
            self._finish.wait(PATIENCE_SECONDS)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._finish.set()


def test_task_runs_what_is_due_side_by_side_and_then_returns():
    outbox.enqueue("topic", "a", "b", lane="work")
    together = threading.Barrier(2)

    def meet(job):
        together.wait(PATIENCE_SECONDS)

    Relay(LANES, handlers(meet), threads=8).run()

    assert not Job.objects.exists()


def test_stopping_worker_finishes_its_jobs_and_begins_no_more():
    outbox.enqueue("topic", "a", "b", lane="work")
    hanging = Hanging()

    with relaying(LANES, handlers(hanging), threads=1) as worker, hanging:
        eventually(lambda: hanging.began)
        worker.stop()

    assert list(Job.objects.values_list("runs", "lease")) == [(0, None)]


@pytest.mark.parametrize("accounts", [2, 5])
def test_accounts_that_hang_leave_threads_for_one_that_answers(accounts):
    for account in range(accounts):
        outbox.enqueue("topic", *(f"{account} {n}" for n in range(200)), lane=f"work:{account}")
    hanging = Hanging()

    with relaying(LANES, handlers(hanging), threads=160) as relay, hanging:
        eventually(lambda: len(hanging.began) >= 100)
        outbox.enqueue("topic", *map(str, range(100)), lane="work:well")
        eventually(lambda: not Job.objects.filter(lane="work:well").exists())
        held = Job.objects.exclude(lease=None).count()
        relay.stop()

    assert held <= 150


def test_storefronts_that_hang_take_no_thread_from_provider_calls():
    outbox.enqueue("topic", *map(str, range(8)), lane="deliveries:ill")
    hanging = Hanging()
    served = {"work": Lane(queue="q", width=8), "deliveries": topics.LANES["deliveries"]}
    calls, deliveries = relay.relays_for(served, handlers(hanging), threads=1)

    with running(calls), running(deliveries), hanging:
        eventually(lambda: hanging.began)
        outbox.enqueue("topic", *"abc", lane="work:well")
        eventually(lambda: not Job.objects.filter(lane="work:well").exists())
        deliveries.stop()

    assert hanging.began == ["deliveries:ill", *["work:well"] * 3]


def test_a_batch_waits_for_no_job_of_another_relay():
    outbox.enqueue("topic", "hangs", lane="deliveries:ill")
    hanging, expected = Hanging(), []
    count = handlers(lambda job: expected.append(len(batches.running.get())))

    with relaying({"deliveries": topics.LANES["deliveries"]}, handlers(hanging)), hanging:
        eventually(lambda: hanging.began)
        outbox.enqueue("topic", "call", lane="work")
        Relay(LANES, count, threads=1).run()

    assert expected == [1]


def test_nothing_that_a_live_payment_waits_for_shares_a_worker_with_reconciliation():
    queues = {topics.LANES[kind].queue for kind in ("calls", "receipts", "deliveries")}

    assert queues.isdisjoint(topics.LANES[kind].queue for kind in ("reconciliation", "reports", "previews"))


def test_four_workers_share_a_backlog_and_run_no_job_twice():
    ran = []
    outbox.enqueue("topic", *map(str, range(600)), lane="work")

    with ExitStack() as workers:
        for worker in range(4):
            workers.enter_context(relaying(LANES, handlers(lambda job, w=worker: ran.append((w, job.subject)))))
        eventually(lambda: not Job.objects.exists())

    assert Counter(subject for _, subject in ran) == Counter(map(str, range(600)))
    assert len({worker for worker, _ in ran}) > 1


def test_lease_is_short_and_is_renewed_while_the_job_lives_up_to_its_time_limit(clock):
    outbox.enqueue("topic", "import", lane="work")
    hanging = Hanging()

    def left():
        return Job.objects.get().held_until - timezone.now()

    with relaying(LANES, handlers(hanging, time_limit=timedelta(minutes=2))), hanging:
        eventually(lambda: hanging.began)
        for _ in range(3):
            clock.advance(seconds=30)
            eventually(lambda: left() > timedelta(seconds=30))
            assert left() <= leases.LEASE
        assert len(hanging.began) == 1
        clock.advance(minutes=1)
        eventually(lambda: len(hanging.began) == 2)


def test_backlog_waits_for_no_round(monkeypatch):
    """One job hangs throughout, so the relay is never idle."""
    monkeypatch.setattr(relay, "ROUND_SECONDS", 10 * PATIENCE_SECONDS)
    overdue, hanging = timezone.now() - timedelta(seconds=5), Hanging()
    outbox.enqueue("topic", "hangs", lane="work:ill", due_at=overdue)
    outbox.enqueue("topic", *"abcdefgh", lane="work:well", due_at=overdue)

    def run(job):
        hanging(job)
        time.sleep(3 * relay.BACKLOG_ROUND_SECONDS)

    with relaying({"work": Lane(queue="q", width=2)}, handlers(run)), hanging:
        eventually(lambda: Job.objects.count() == 1)


def test_a_job_that_comes_beside_a_long_one_waits_for_no_round(monkeypatch):
    monkeypatch.setattr(relay, "ROUND_SECONDS", 10 * PATIENCE_SECONDS)
    with Hanging() as run:
        known = handlers(run) | {"import": Handler(run, may_retry=True, time_limit=timedelta(minutes=30))}
        outbox.enqueue("import", "file", lane="work:long")
        with relaying(LANES, known) as worker:
            eventually(lambda: run.began)
            outbox.enqueue("topic", "event", lane="work:well")
            worker.run()
            eventually(lambda: run.began == ["work:long", "work:well"])
            monkeypatch.undo()
            run.__exit__()
