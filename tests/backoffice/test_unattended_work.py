"""The home page and the metrics, when due jobs are not being run."""

import uuid
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.utils import timezone

from core.models import Job
from ops import unattended_work
from ops.metrics import database, readings

NOTICE = "Work that is due is not being done"


def job(lane, *, due, leased_until=None, **fields):
    """Times are in minutes from now."""
    now = timezone.now()
    if leased_until is not None:
        fields |= {"lease": uuid.uuid4(), "held_until": now + timedelta(minutes=leased_until)}
    return Job.objects.create(topic="t", subject=uuid.uuid4(), lane=lane, due_at=now + timedelta(minutes=due), **fields)


def test_home_page_says_when_no_worker_takes_a_payment_and_stops_once_one_has(shop, workers, clock, support):
    shop.create()
    at_first = support.read("")
    clock.advance(minutes=5)
    later = support.read("")
    workers.drain()

    assert (NOTICE in at_first, NOTICE in later, NOTICE in support.read("")) == (False, True, False)
    assert "for 5 minutes: calls" in later
    assert "Ask the operator" in later


def test_welcome_page_says_so_too(support):
    job("alerts", due=-5)

    assert NOTICE in support.read("")


@pytest.mark.parametrize(
    ("jobs", "minutes"),
    [
        pytest.param([{"due": -9}, {"due": -2}], 9, id="nobody takes them"),
        pytest.param([{"due": -9, "leased_until": -4}], 4, id="its worker froze"),
        pytest.param([{"due": -9, "leased_until": -0.1}, {"due": -3}], 3, id="they wait behind a frozen worker"),
        pytest.param([{"due": -9, "leased_until": -0.1}], 0, id="its lease has only just run out"),
        pytest.param([{"due": -9}, {"due": -8, "leased_until": 1}], 0, id="the lane is full"),
        pytest.param([{"due": -0.1}, {"due": 9}], 0, id="just due, and not yet due"),
        pytest.param([{"due": -9, "parked_at": timezone.now()}], 0, id="parked"),
    ],
)
def test_a_lane_is_unattended_when_jobs_wait_and_none_runs(db, monkeypatch, jobs, minutes):
    monkeypatch.setattr(unattended_work, "SECOND_LOOK_SECONDS", 0)
    now = timezone.now()
    job("deliveries:busy", due=-30, leased_until=1)
    for fields in jobs:
        job("deliveries:ours", **fields)

    lanes = unattended_work.unattended_lanes()
    [(*_, gauge_seconds)] = database.read([readings.JOBS], now=now)["jobs"]

    assert {kind: round((now - since) / timedelta(minutes=1)) for kind, since in lanes.items()} == (
        {"deliveries": minutes} if minutes else {}
    )
    assert round(gauge_seconds / 60) == minutes


def test_a_backlog_that_moves_is_attended_even_between_two_batches(db, monkeypatch):
    first, _ = job("events", due=-9), job("events", due=-8)
    monkeypatch.setattr(unattended_work, "time", SimpleNamespace(sleep=lambda seconds: first.delete()))

    assert unattended_work.unattended_lanes() == {}
