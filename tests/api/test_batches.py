"""Requests that overlap share statements, and each is still answered as if it had come alone."""

from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from functools import partial
from types import SimpleNamespace
from unittest import mock

import pytest
from django.db import OperationalError

from access.audit import SYSTEM
from access.keys import revoke_key
from access.models import ApiKey
from core import batches, sql
from payments.models import Operation, Payment
from tests.api.answers import ORDER, refusal
from tests.support.races import PATIENCE_SECONDS, at_once, uncommitted, wait_until_blocked


def in_one_batch(*calls):
    running = ContextVar("running", default=frozenset(range(len(calls))))
    with mock.patch.multiple(batches, GATHER_SECONDS=PATIENCE_SECONDS, running=running):
        return at_once(*calls)


@pytest.fixture
def shop(shop):
    shop.get("/balances")  # The server now knows the key's merchant, and looks nothing up before it lets a request in.
    return shop


def create(shop, order_id, **options):
    return partial(shop.post, "/payments", ORDER | {"order_id": order_id}, **options)


def test_creates_share_a_transaction(shop):
    answers = in_one_batch(*(create(shop, name) for name in "ABC"))

    assert [answer.json()["order_id"] for answer in answers] == list("ABC")
    assert sql.rows("SELECT count(*), count(DISTINCT xmin::text) FROM payments_payment") == [(3, 1)]


def test_repeats_and_rivals_in_a_batch_get_their_own_answers(shop):
    first = create(shop, "A", key="k")()

    repeat, rival, new, *twins = in_one_batch(create(shop, "A", key="k"), *(create(shop, name) for name in "ABCC"))

    assert (repeat.text, repeat.headers["Idempotent-Replayed"]) == (first.text, "true")
    assert (refusal(rival), rival.json()["payment_id"]) == ((409, "order_already_has_payment"), first.json()["id"])
    assert [new.status_code, *sorted(twin.status_code for twin in twins)] == [201, 201, 409]
    assert sorted(Payment.objects.values_list("order_id", flat=True)) == list("ABC")


def capture(shop, payment, key=None, **body):
    return partial(shop.post, f"/payments/{payment['id']}/capture", body, key=key)


def test_captures_share_a_transaction(shop):
    payments = [shop.authorized_payment() for _ in range(3)]

    answers = in_one_batch(*(capture(shop, payment, amount=100 + n) for n, payment in enumerate(payments)))

    assert [(answer.json()["payment_id"], answer.json()["amount"]) for answer in answers] == [
        (payment["id"], 100 + n) for n, payment in enumerate(payments)
    ]
    assert sql.rows("SELECT count(*), count(DISTINCT xmin::text) FROM payments_operation WHERE kind = 'capture'") == [
        (3, 1)
    ]


@pytest.mark.parametrize("spoiler", ["repeat", "refused", "same payment"])
def test_a_refund_beside_one_that_must_not_go_through_is_made_once_and_for_its_amount(shop, spoiler):
    ours, other = shop.captured_payment(), shop.captured_payment()
    first = shop.post(f"/payments/{other['id']}/refunds", {"amount": 1}, key="k")
    payment, amount, key, status = {
        "repeat": (other, 1, "k", 202),
        "refused": (other, 10_000, None, 409),
        "same payment": (ours, 6_000, None, 409),
    }[spoiler]

    answers = in_one_batch(
        partial(shop.post, f"/payments/{ours['id']}/refunds", {"amount": 6_000}),
        partial(shop.post, f"/payments/{payment['id']}/refunds", {"amount": amount}, key=key),
    )

    assert sorted(answer.status_code for answer in answers) == [202, status]
    assert (answers[1].text == first.text) == (spoiler == "repeat")
    refunds = Operation.objects.filter(kind="refund").values_list("payment", "amount")
    assert sorted(refunds) == [(ours["id"], 6_000), (other["id"], 1)]


def test_reads_in_a_batch_see_only_their_own(shop, open_shop):
    neighbour, former = open_shop(), open_shop()
    ours, theirs, formers = (f"/payments/{each.create()['id']}" for each in (shop, neighbour, former))
    revoke_key(ApiKey.objects.get(merchant=former.merchant), actor=SYSTEM, reason="Left.")
    asked = [(shop, ours), (shop, theirs), (former, formers), (neighbour, theirs), (neighbour, "/payments/pay_none")]

    answers = in_one_batch(*(partial(caller.get, path) for caller, path in asked))

    assert [answer.status_code for answer in answers] == [200, 404, 401, 200, 404]
    assert [f"/payments/{answer.json()['id']}" for answer in answers if answer.ok] == [ours, theirs]


def test_create_that_waits_for_a_lock_holds_up_no_later_one(shop):
    shop.create(order_id="A")

    with ThreadPoolExecutor(1) as pool, uncommitted(lambda: Payment.objects.update(card_last4="4242")):
        waiting = pool.submit(create(shop, "A"))
        wait_until_blocked(1)
        later = create(shop, "B")()

    assert (refusal(waiting.result()), later.status_code) == ((409, "order_already_has_payment"), 201)


def test_lost_database_fails_the_whole_batch_at_once(db):
    alone = mock.Mock()
    batcher = batches.Batcher(mock.Mock(side_effect=OperationalError("gone")), alone)

    def run():
        with pytest.raises(OperationalError, match="gone"):
            batcher.run("item")

    in_one_batch(run, run)

    alone.assert_not_called()


def test_longest_number_in_metadata_is_read_back(shop, workers):
    metadata = {"n": -int("9" * 4300)}

    payment = shop.captured_payment(metadata=metadata)

    assert (shop.read(payment)["metadata"], shop.shipped[payment["id"]]) == (metadata, 1)


@pytest.mark.parametrize(("seconds_later", "waits"), [(0, True), (1, False)])
def test_a_request_waits_for_company_only_just_after_a_batch(monkeypatch, seconds_later, waits):
    batcher = batches.Batcher(lambda items: dict(enumerate(items)), lambda item: item)
    monkeypatch.setattr(batches, "time", SimpleNamespace(monotonic=lambda: 100))
    in_one_batch(partial(batcher.run, "a"), partial(batcher.run, "b"))
    waited = []
    monkeypatch.setattr(batches, "time", SimpleNamespace(monotonic=lambda: 100 + seconds_later))
    monkeypatch.setattr(batches, "_wait", lambda event, seconds: waited.append(not event.is_set()))

    assert (batcher.run("c"), any(waited)) == ("c", waits)
