"""One payment, merchant or process in trouble holds up no other."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from datetime import timedelta
from functools import partial
from unittest import mock

import pytest
from django.db import IntegrityError, OperationalError, connection
from django.utils import timezone

from access.audit import SYSTEM
from config import tasks
from core import batches, rate_limits, sql
from core.models import Job
from ledger.models import Seal
from payments.changes import change_with_others, changing
from payments.models import Attempt, Operation, Payment
from tests.scenarios.outcomes import CAPTURED
from tests.support.races import PATIENCE_SECONDS, at_once, uncommitted, wait_until_blocked
from tests.support.relays import eventually, relaying
from webhooks.endpoints import save_endpoint
from webhooks.models import Delivery, Endpoint


def lock(payment):
    with changing(payment["id"]):
        pass


def in_one_batch(monkeypatch, works):
    """Each work's result, or the type of its error."""
    monkeypatch.setattr(batches, "GATHER_SECONDS", PATIENCE_SECONDS)

    def run(payment, work):
        try:
            return change_with_others(payment["id"], work)
        except Exception as error:
            return type(error)

    monkeypatch.setattr(batches, "running", ContextVar("running", default=frozenset(range(len(works)))))
    return at_once(*(partial(run, payment, work) for payment, work in works))


def describe(change):
    change.payment.description = "changed"
    return sql.rows("SELECT pg_current_xact_id()::text")[0][0]


def changed():
    return set(Payment.objects.filter(description="changed").values_list("pk", flat=True))


def test_jobs_side_by_side_share_a_transaction(shop, monkeypatch):
    payments = [shop.create() for _ in range(4)]

    transactions = in_one_batch(monkeypatch, [(payment, describe) for payment in payments])

    assert (len(set(transactions)), len(changed())) == (1, 4)


@pytest.mark.parametrize("fault", ["raises", "breaks a constraint"])
def test_bad_item_of_a_batch_fails_alone(shop, monkeypatch, fault):
    def spoil(change):
        describe(change)
        change.payment.captured_amount = 1 // (fault != "raises")

    bad, *good = [shop.create() for _ in range(4)]

    results = in_one_batch(monkeypatch, [(bad, spoil), *((payment, describe) for payment in good)])

    assert results[0] is (ZeroDivisionError if fault == "raises" else IntegrityError)
    assert changed() == {payment["id"] for payment in good}


def test_locked_payment_is_left_out_of_its_batch_and_waited_for_briefly(shop, monkeypatch, settings):
    settings.LOCK_WAIT_SECONDS = 0.1
    locked, *free = [shop.create() for _ in range(3)]

    with uncommitted(partial(lock, locked)):
        results = in_one_batch(monkeypatch, [(payment, describe) for payment in [locked, *free]])

    assert (results[0], len(set(results[1:]))) == (OperationalError, 1)
    assert changed() == {payment["id"] for payment in free}


def test_two_works_on_one_payment_both_count(shop, monkeypatch):
    def count(change):
        change.payment.description += "x"

    payment = shop.create()

    in_one_batch(monkeypatch, [(payment, count)] * 3)

    assert (Payment.objects.get().description, Payment.objects.get().version) == ("xxx", 4)


def test_lock_of_a_frozen_process_is_taken_from_it(shop, workers, monkeypatch):
    payment, thawed, errors = shop.create(capture="automatic"), threading.Event(), []
    has_lock = threading.Event()

    def freeze():
        try:
            with changing(payment["id"]) as change:
                change.payment.description = "from before the freeze"
                has_lock.set()
                thawed.wait(PATIENCE_SECONDS)
        except OperationalError as error:
            errors.append(error)
        finally:
            connection.close()

    frozen = threading.Thread(target=freeze)
    monkeypatch.setattr(sql, "IDLE_SECONDS", 0.3)
    frozen.start()
    assert has_lock.wait(PATIENCE_SECONDS)
    monkeypatch.undo()
    workers.drain()
    thawed.set()
    frozen.join()

    assert len(errors) == 1
    assert shop.assert_outcome(payment, **CAPTURED)["description"] is None


def test_transaction_that_repairs_many_payments_shares_no_row_with_the_workers(shop, workers):
    repaired = [shop.captured_payment() for _ in range(3)]

    def repair_all():
        for payment in repaired * 8:
            with changing(payment["id"]) as change:
                change.emit("discrepancy.repaired", {"discrepancy": {}})

    with uncommitted(repair_all):
        others = [shop.captured_payment() for _ in range(8)]
    workers.drain()

    assert [shop.shipped[payment["id"]] for payment in others] == [1] * 8
    assert Counter(event["type"] for event in shop.events.values())["discrepancy.repaired"] == 24


def test_waiting_for_our_own_rate_limit_is_no_failure(shop, provider, workers):
    payment = shop.create(capture="automatic")
    with mock.patch.object(rate_limits, "admit", lambda name, **_: not name.startswith("provider:")):
        workers.wait(seconds=2, steps=12)
    assert (Attempt.objects.count(), Job.objects.values_list("runs", "failures").get()) == (0, (0, 0))

    provider.fail_next("authorize", "rate_limit")
    workers.wait(seconds=2)

    assert Job.objects.get().due_at < timezone.now() + timedelta(seconds=2)
    workers.wait(seconds=2)
    shop.assert_outcome(payment, **CAPTURED)


def test_payments_go_through_a_real_relay_in_batches(shop, provider, workers):
    payments = [shop.create(capture="automatic") for _ in range(30)]

    def all_shipped():
        workers.deliver_webhooks()
        return len(shop.shipped) == len(payments)

    with relaying(threads=32):
        eventually(all_shipped)
    workers.drain()

    assert len(set(sql.rows("SELECT xmin::text FROM payments_attempt"))) < Attempt.objects.count()
    for payment in payments[::10]:
        shop.assert_outcome(payment, **CAPTURED)
    assert set(Operation.objects.values_list("status", flat=True)) == {"succeeded"}


def test_periodic_sealing_does_not_wait_for_another_sealer(shop):
    shop.captured_payment()

    with uncommitted(partial(sql.lock_name, "sealing")):
        tasks.seal_journals()
    assert not Seal.objects.exists()

    tasks.seal_journals()
    assert Seal.objects.count() == 1


def test_payments_go_on_while_an_endpoints_backlog_is_made_ready(shop, workers):
    Endpoint.objects.update(active=False)
    earlier, endpoint = shop.captured_payment(), Endpoint.objects.get()
    endpoint.active = True

    def switch_on():
        save_endpoint(endpoint, actor=SYSTEM)
        connection.close()

    with ThreadPoolExecutor(1) as pool, uncommitted(lambda: Delivery.objects.update(log=[])):
        switching = pool.submit(switch_on)
        wait_until_blocked(1)
        later = shop.captured_payment()
    switching.result()
    workers.drain()

    assert (shop.shipped[earlier["id"]], shop.shipped[later["id"]]) == (1, 1)


def test_locked_row_is_left_out_of_a_shared_save_and_saved_after(shop, monkeypatch):
    shop.captured_payment()
    locked, free = Delivery.objects.order_by("pk")
    locked.log = free.log = ["saved"]
    save = batches.saver(Delivery, "log")
    monkeypatch.setattr(batches, "GATHER_SECONDS", PATIENCE_SECONDS)
    monkeypatch.setattr(batches, "running", ContextVar("running", default=frozenset({1, 2})))

    with ThreadPoolExecutor(1) as pool, uncommitted(lambda: Delivery.objects.select_for_update().get(pk=locked.pk)):
        saving = pool.submit(at_once, partial(save, locked), partial(save, free))
        wait_until_blocked(1)
        assert Delivery.objects.get(log=["saved"]) == free
    saving.result()

    assert Delivery.objects.filter(log=["saved"]).count() == 2
