from collections import Counter
from datetime import timedelta
from unittest.mock import Mock

import pytest
from django.db import OperationalError, transaction
from django.utils import timezone

from core import outbox
from core.models import Alert, Job
from core.outbox import leases, runner
from core.outbox.runner import Handler
from tests.support.races import at_once, uncommitted
from tests.support.workers import Killed

pytestmark = pytest.mark.usefixtures("db")

LANES = {"work": runner.Lane(queue="q", width=2)}


def add(subject="a", lane="work", **options):
    outbox.enqueue("topic", subject, lane=lane, **options)
    return Job.objects.get(subject=subject).pk


def take():
    return leases.take({"work": 2}, most=100)


def taken():
    return [job.pk for job in take()]


def run(function, *, may_retry=True):
    return runner.run_next(LANES, {"topic": Handler(function, may_retry=may_retry)})


def test_job_is_owed_only_if_its_transaction_commits():
    with transaction.atomic():
        add()
        transaction.set_rollback(True)

    assert taken() == []


def test_job_waits_until_it_is_due(clock):
    job = add(due_at=timezone.now() + timedelta(hours=1))

    assert taken() == []
    clock.advance(hours=1)

    assert taken() == [job]


def test_leased_job_is_not_run_again():
    add()
    rival = Mock()

    def meet_rival(_):
        run(rival)

    run(meet_rival)

    assert (rival.call_count, Job.objects.count()) == (0, 0)


def test_worker_takes_only_its_own_kinds_of_lane():
    add(lane="other:one")

    assert taken() == []


@pytest.mark.parametrize("again", [None, timedelta(days=1)])
def test_job_asked_for_while_it_runs_runs_again(again):
    job = add()

    def ask_again(_):
        add()
        return again and timezone.now() + again

    run(ask_again)

    assert taken() == [job]


@pytest.mark.parametrize("may_retry", [True, False])
def test_dead_workers_job_is_taken_over_or_parked_as_its_kind_says(clock, may_retry):
    add()
    work = Mock(side_effect=[Killed, None])
    with pytest.raises(Killed):
        run(work, may_retry=may_retry)
    assert taken() == []

    clock.advance(minutes=1)
    run(work, may_retry=may_retry)

    assert (work.call_count, Job.objects.exclude(parked_at=None).count()) == ((2, 0) if may_retry else (1, 1))


def test_worker_that_outlives_its_lease_cannot_finish_or_renew_the_job(clock):
    add()
    tomorrow = timezone.now() + timedelta(days=1)

    def dawdle(job):
        clock.advance(minutes=1)
        run(lambda _: tomorrow)
        leases.renew([job])

    run(dawdle)

    assert Job.objects.values_list("due_at", "held_until").get() == (tomorrow, None)


def test_poisoned_job_is_parked_blocks_no_other_and_can_be_retried(clock):
    poisoned = add()
    for _ in range(runner.MAX_FAILURES):
        run(Mock(side_effect=ValueError("bad")))
        clock.advance(minutes=2)
    others = [add("b"), add("c")]

    assert taken() == others
    assert (Job.objects.get(pk=poisoned).last_error, Alert.objects.get().kind) == ("ValueError: bad", "job_parked")
    Job.objects.filter(pk__in=others).delete()
    runner.retry(Job.objects.get(pk=poisoned))
    run(lambda _: None)

    assert not Job.objects.exists()
    assert Alert.objects.get().resolved_at


def test_database_trouble_parks_nothing(clock):
    job = add()

    for _ in range(runner.MAX_FAILURES + 1):
        assert run(Mock(side_effect=OperationalError))
        clock.advance(minutes=2)

    assert taken() == [job]


def test_postponed_run_does_not_count(clock):
    add()

    for _ in range(10):
        assert run(Mock(side_effect=outbox.Postponed))
        clock.advance(seconds=1.5)

    assert Job.objects.values_list("runs", "failures", "last_error").get() == (0, 0, "")


def test_full_lane_delays_no_other():
    for number in range(5):
        add(f"slow{number}", lane="work:slow")
    slow = take()
    add("quick", lane="work:quick")

    assert Counter(job.lane for job in slow + take()) == {"work:slow": 2, "work:quick": 1}
    leases.end([leases.Outcome(slow[0])])
    assert [job.subject for job in take()] == ["slow2"]


def test_workers_that_ask_at_once_share_no_job_and_keep_to_the_width():
    outbox.enqueue("topic", *map(str, range(50)), lane="work")

    for _ in range(10):
        jobs = [job for found in at_once(take, take, take, take) for job in found]
        assert len({job.pk for job in jobs}) == len(jobs) == 2
        leases.end([leases.Outcome(job) for job in jobs])


def test_worker_that_stops_in_the_middle_of_leasing_holds_up_only_those_jobs():
    add("a", lane="work:one")
    with uncommitted(take):
        other = add("b", lane="work:one")

        assert taken() == [other]


def test_job_that_a_transaction_has_locked_is_ended_later_and_delays_no_other():
    add("a"), add("b")
    outcomes = [leases.Outcome(job) for job in take()]

    with uncommitted(lambda: add("a")):
        [left] = leases.end(outcomes)
        assert [job.subject for job in Job.objects.all()] == [left.job.subject] == ["a"]

    assert (leases.end([left]), taken()) == ([], [left.job.pk])
