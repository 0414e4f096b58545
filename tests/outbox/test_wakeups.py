import queue
from types import SimpleNamespace

import pytest

from config import tasks, topics
from core import outbox
from core.models import Job
from core.outbox import wakeups
from core.outbox.relay import relays_for
from core.outbox.runner import Handler
from tests.support.races import PATIENCE_SECONDS


@pytest.fixture
def jobs(db, monkeypatch):
    """A call and a delivery are due, and the worker's task can run them."""
    relays = relays_for(topics.LANES, {"topic": Handler(lambda job: None, may_retry=True)}, threads=2)
    monkeypatch.setattr(tasks, "_relays", lambda: relays)
    monkeypatch.setattr(wakeups, "WATCH_SECONDS", 0)
    for kind in ("calls", "deliveries"):
        outbox.enqueue("topic", kind, lane=f"{kind}:owner")
    return Job.objects.values_list("subject", flat=True)


@pytest.mark.parametrize(("woken", "left"), [("calls", "deliveries"), ("deliveries", "calls")])
def test_wakeup_runs_only_the_relay_of_its_lane(jobs, settings, monkeypatch, woken, left):
    messages = queue.Queue()
    monkeypatch.setattr(wakeups, "current_app", SimpleNamespace(send_task=lambda _, **sent: messages.put(sent)))
    monkeypatch.setattr(
        wakeups, "_sender", wakeups._sender.__wrapped__
    )  # One that an earlier test made may be resting.
    settings.OUTBOX_WAKEUPS = True

    wakeups.wake_relay(f"{woken}:owner")
    message = messages.get(timeout=PATIENCE_SECONDS)
    tasks.run_due_jobs(**message["kwargs"])

    assert (message["queue"], list(jobs)) == ("calls", [left])


def test_beat_runs_every_relay(jobs):
    tasks.run_due_jobs()

    assert list(jobs) == []
