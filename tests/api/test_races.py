from functools import partial
from unittest import mock

import pytest

from core import writes
from payments import reads
from payments.models import Operation, Payment
from tests.api.answers import ORDER, refusal
from tests.support.races import at_once
from tests.support.verification import find_faults

NO_INSERTS = "LOCK payments_payment IN SHARE MODE"
ROW_LOCKS = "SELECT FROM payments_payment FOR UPDATE"


@pytest.fixture(autouse=True)
def separate_processes(monkeypatch):
    """Each create stands for one in another process, so that they meet in PostgreSQL and not in a batch."""
    monkeypatch.setattr(writes, "_batcher", writes._batcher.__wrapped__)


def test_twenty_identical_requests_make_one_payment_and_get_one_answer(shop):
    answers = at_once(*[partial(shop.post, "/payments", ORDER, key="k")] * 20, behind=NO_INSERTS)

    assert {(answer.status_code, answer.text) for answer in answers} == {(201, answers[0].text)}
    assert sum("Idempotent-Replayed" in answer.headers for answer in answers) == 19
    assert (Payment.objects.count(), Operation.objects.count()) == (1, 1)


@pytest.mark.parametrize("amount", [10, 100])
def test_identical_refunds_make_one(shop, amount):
    payment = shop.captured_payment(100)
    refund = partial(shop.post, f"/payments/{payment['id']}/refunds", {"amount": amount}, key="k")

    answers = at_once(*[refund] * 5, behind=ROW_LOCKS)

    assert {(answer.status_code, answer.text) for answer in answers} == {(202, answers[0].text)}
    assert shop.read(payment)["pending_refund_amount"] == amount


def test_of_two_refunds_of_60_on_100_one_is_accepted(shop, provider, workers):
    payment = shop.captured_payment(100)
    refund = partial(shop.post, f"/payments/{payment['id']}/refunds", {"amount": 60})

    answers = at_once(refund, refund, behind=ROW_LOCKS)
    workers.drain()

    assert sorted(map(refusal, answers)) == [(202,), (409, "amount_exceeds_refundable")]
    assert (shop.read(payment)["refunded_amount"], provider.movements(payment, "refund")) == (60, [60])
    assert find_faults() == []


def test_of_a_capture_and_a_cancel_one_wins(shop, provider, workers):
    payment = shop.authorized_payment()
    rivals = [partial(shop.post, f"/payments/{payment['id']}/{route}") for route in ("capture", "cancel")]

    answers = at_once(*rivals, behind=ROW_LOCKS)
    workers.drain()

    assert sorted(map(refusal, answers)) == [(202,), (409, "invalid_state")]
    winner, status = ("capture", "captured") if answers[0].ok else ("cancel", "canceled")
    assert [kind for kind, _ in provider.movements(payment)] == ["authorize", winner]
    assert (shop.read(payment)["status"], find_faults()) == (status, [])


def test_one_order_under_different_keys_gets_one_payment(shop):
    answers = at_once(*[partial(shop.post, "/payments", ORDER)] * 8, behind=NO_INSERTS)

    assert sorted(map(refusal, answers)) == [(201,), *[(409, "order_already_has_payment")] * 7]
    assert {answer.json()["id" if answer.ok else "payment_id"] for answer in answers} == {Payment.objects.get().pk}


def test_different_orders_under_one_key_get_one_payment(shop):
    rivals = [partial(shop.post, "/payments", ORDER | {"order_id": name}, key="k") for name in "ABCD"]

    answers = at_once(*rivals, behind=NO_INSERTS)

    assert sorted(map(refusal, answers)) == [(201,), *[(422, "idempotency_key_reused")] * 3]
    assert Payment.objects.count() == 1


def test_payment_that_changes_while_it_is_read_agrees_with_its_operations(shop, workers):
    payment, list_ids = shop.create(), reads.read_payments

    def authorize_first(ids):
        at_once(workers.run_jobs)
        return list_ids(ids)

    with mock.patch.object(reads, "read_payments", authorize_first):
        [listed] = shop.get("/payments").json()["results"]

    assert listed["id"] == payment["id"]
    assert (listed["status"], [one["status"] for one in listed["operations"]]) == ("authorized", ["succeeded"])
