import threading
from concurrent.futures import ThreadPoolExecutor

from django.db import connection, transaction

from tests.support.factories import EventFactory


def test_poller_and_endpoint_miss_no_event_that_commits_late(shop, workers):
    slow = shop.authorized_payment()
    written, may_commit = threading.Event(), threading.Event()

    def commit_late():
        with transaction.atomic():
            about = {"merchant": shop.merchant, "payment_id": slow["id"], "data": {"payment": slow}}
            event = EventFactory(type="payment.held", **about)
            written.set()
            may_commit.wait(30)
        connection.close()
        return event.pk

    with ThreadPoolExecutor() as pool:
        late = pool.submit(commit_late)
        assert written.wait(30)
        shop.authorized_payment()
        seen = shop.get("/events").json()["results"]
        may_commit.set()
    workers.drain()

    assert [event["type"] for event in seen] == ["payment.authorized"] * 2
    assert [event["id"] for event in shop.get("/events", after=seen[-1]["id"]).json()["results"]] == [late.result()]
    assert shop.heard(slow) == ["payment.authorized", "payment.held"]
