from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from django.db import connection
from django.db.models import Sum

import config.tasks  # noqa: F401  # Registers the tasks.
from accounting.models import OperationTotal
from config.celery import app
from core.models import Alert, Job
from ledger.models import Seal
from payments.models import Event
from reconciliation import topics
from tests.support.verification import find_faults


def twice_at_once(task):
    together = Barrier(2)

    def run(_):
        together.wait()
        try:
            task()
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as workers:
        list(workers.map(run, range(2)))


def test_every_periodic_task_run_twice_at_once_does_its_work_once(shop, workers, clock):
    shop.captured_payment(10_000, "EUR")
    clock.advance(minutes=5)
    names = sorted({entry["task"] for entry in app.conf.beat_schedule.values()} - {"relay"})

    for name in names:
        twice_at_once(app.tasks[name])

    assert Job.objects.filter(topic=topics.RUN).count() == 1
    assert sorted(Event.objects.values_list("position", flat=True)) == [1, 2]
    assert Seal.objects.count() == 1
    assert OperationTotal.objects.filter(kind="capture").aggregate(total=Sum("amount")) == {"total": 10_000}
    assert not Alert.objects.exists()
    assert find_faults() == []
