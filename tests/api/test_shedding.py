import json
import select
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from copy import copy

import pytest
import requests
from django.core.wsgi import get_wsgi_application
from django.http import HttpResponse

from access import callers, load_shedding
from access.api.parsing import read_body
from access.audit import SYSTEM
from access.keys import issue_key
from access.models import Scope
from core import sql
from payments.models import Operation, Payment
from tests.support.races import uncommitted, wait_until_blocked
from tests.support.servers import serving_django

PATIENCE_SECONDS = 30


@pytest.fixture
def busy(settings, rf, monkeypatch):
    """A server with room for one request, which has it. Gives a way to ask, and the paths that were served."""
    settings.API_REQUESTS_AT_A_TIME = 1
    monkeypatch.setattr(load_shedding, "MOST_WAITING", 2)
    served, entered, finish = [], threading.Event(), threading.Event()

    def view(request):
        served.append(request.path)
        if request.path == "/api/v1/slow":
            entered.set()
            assert finish.wait(PATIENCE_SECONDS)
            raise RuntimeError("A crash passes its turn on too.")
        return HttpResponse()

    middleware = load_shedding.SheddingMiddleware(view)

    @contextmanager
    def serving():
        with ThreadPoolExecutor(4) as pool:

            def ask(path, *, in_line=0):
                answer = pool.submit(middleware, rf.get(path))
                while middleware.slots.waiting < in_line:
                    finish.wait(0.001)
                return answer

            ask("/api/v1/slow")
            assert entered.wait(PATIENCE_SECONDS)
            try:
                yield ask, served
            finally:
                finish.set()

    return serving


def test_full_line_is_refused_and_the_rest_served_in_order(busy, monkeypatch):
    monkeypatch.setattr(load_shedding, "MOST_WAIT_SECONDS", PATIENCE_SECONDS)

    with busy() as (ask, served):
        waiting = [ask("/api/v1/first", in_line=1), ask("/api/v1/second", in_line=2)]
        refused = ask("/api/v1/third").result()
        assert ask("/healthz").result().status_code == 200

    assert (refused.status_code, refused["Retry-After"], json.loads(refused.content)["code"]) == (
        503,
        "2",
        "unavailable",
    )
    assert [answer.result().status_code for answer in waiting] == [200, 200]
    assert served == ["/api/v1/slow", "/healthz", "/api/v1/first", "/api/v1/second"]


def test_full_line_is_refused_in_the_same_words_before_django_is_entered(busy, site_url, monkeypatch, log_lines):
    monkeypatch.setattr(load_shedding, "MOST_WAIT_SECONDS", PATIENCE_SECONDS)

    with busy() as (ask, _):
        ask("/api/v1/first", in_line=1)
        with_a_place = requests.get(f"{site_url}/api/v1/payments")
        ask("/api/v1/second", in_line=2)
        early = requests.post(f"{site_url}/api/v1/payments", json={"amount": 1})
        late = ask("/api/v1/third").result()
        assert requests.get(f"{site_url}/healthz").ok

    request_id = early.headers["Request-Id"]
    assert (with_a_place.status_code, early.status_code) == (401, 503)
    assert early.json() == json.loads(late.content) | {"request_id": request_id}
    assert all(early.headers[name] == value for name, value in late.items())
    assert [line["status"] for line in log_lines() if line.get("request_id") == request_id] == [503]


def test_request_that_waited_too_long_is_refused_and_gives_up_its_place(busy, monkeypatch):
    monkeypatch.setattr(load_shedding, "MOST_WAIT_SECONDS", 0.01)

    with busy() as (ask, served):
        assert [ask("/api/v1/late").result().status_code for _ in range(3)] == [503] * 3
        monkeypatch.setattr(load_shedding, "MOST_WAIT_SECONDS", PATIENCE_SECONDS)
        patient = ask("/api/v1/patient", in_line=1)

    assert (patient.result().status_code, served) == (200, ["/api/v1/slow", "/api/v1/patient"])


def test_a_client_that_is_slow_to_send_its_body_holds_no_turn(settings, rf):
    settings.API_REQUESTS_AT_A_TIME = 1
    middleware = load_shedding.SheddingMiddleware(lambda request: HttpResponse(read_body(request, most_bytes=10)))
    client, server = socket.socketpair()
    with client, server, server.makefile("rb") as arriving, ThreadPoolExecutor(1) as pool:
        request = rf.generic("POST", "/api/v1/slow", CONTENT_LENGTH="2", **{"wsgi.input": arriving})
        client.sendall(b"{")
        slow = pool.submit(middleware, request)
        while select.select([server], [], [], 0)[0]:
            time.sleep(0.001)

        other = middleware(rf.get("/api/v1/other"))
        client.sendall(b"}")

        assert (other.status_code, slow.result().content) == (200, b"{}")


def test_refunds_that_wait_for_one_payment_leave_room_for_another_merchant(shop, open_shop, settings):
    """They come under two keys that the server has not seen before."""
    payment, neighbour, second_storefront = shop.captured_payment(), open_shop(), copy(shop)
    shop.key, second_storefront.key = (new_key(shop), new_key(shop))
    settings.API_REQUESTS_AT_A_TIME = 5
    refunds = f"/payments/{payment['id']}/refunds"

    with serving_django(get_wsgi_application()) as url, ThreadPoolExecutor(12) as pool:
        shop.api = second_storefront.api = neighbour.api = f"{url}/api/v1"
        with uncommitted(lambda: Payment.objects.select_for_update().get(pk=payment["id"])):
            sent = [pool.submit(one.post, refunds, {"amount": 1}) for one in [shop, second_storefront] * 6]
            wait_until_blocked(4)
            created = [neighbour.create()["status"] for _ in range(3)]
            [(at_the_lock,)] = sql.rows("SELECT count(DISTINCT pid) FROM pg_locks WHERE NOT granted")
        statuses = [answer.result().status_code for answer in sent]

    assert (created, at_the_lock <= 4) == (["created"] * 3, True)
    assert set(statuses) <= {202, 503}
    assert Operation.objects.filter(kind="refund").count() == statuses.count(202)


def new_key(shop):
    return issue_key(shop.merchant, name="storefront", scopes=Scope.values, actor=SYSTEM)[1].reveal()


def test_requests_are_told_apart_by_merchant_by_buyers_tokens_and_by_webhook_url(shop, open_shop, rf):
    def caller(token="", path="/api/v1/payments"):
        request = rf.get(path, headers={"Authorization": f"Bearer {token}"})
        return callers.recognize(request.META) or callers.look_up(request.META)

    tokens = [shop.post("/customer_tokens", {"customer_id": name}).json()["token"] for name in "ab"]
    groups = [
        {caller(shop.key), caller(new_key(shop))},
        {caller(open_shop().key)},
        {caller(token) for token in tokens},
        {caller(shop.key, "/api/v1/provider/webhooks/one"), caller(path="/api/v1/provider/webhooks/one")},
        {caller(path="/api/v1/provider/webhooks/other")},
        {caller(), caller("tb_test_made_up"), caller(f"{tokens[0]}x"), caller("é"), callers.UNKNOWN},
    ]

    assert [len(group) for group in groups] == [1] * 6
    assert len(set.union(*groups)) == 6


def test_the_last_slot_is_kept_for_a_caller_who_has_none(monkeypatch):
    monkeypatch.setattr(load_shedding, "MOST_WAIT_SECONDS", 0)
    alone, shared = load_shedding.RequestSlots(5), load_shedding.RequestSlots(5)

    assert [alone.take(caller) for caller in "aaaaabc"] == [True] * 4 + [False, True, False]
    assert [shared.take(caller) for caller in "aabbabc"] == [True] * 4 + [False, False, True]


def test_a_caller_gets_part_of_the_line_and_callers_take_turns(monkeypatch):
    monkeypatch.setattr(load_shedding, "MOST_WAITING", 8)
    monkeypatch.setattr(load_shedding, "MOST_WAIT_SECONDS", PATIENCE_SECONDS)
    slots, served = load_shedding.RequestSlots(1), []

    def serve(caller):
        assert slots.take(caller)
        served.append(caller)
        slots.pass_on(caller)

    def join(caller):
        before = slots.waiting
        pool.submit(serve, caller)
        while slots.waiting == before:
            time.sleep(0.001)

    with ThreadPoolExecutor(8) as pool:
        slots.take("a")
        for _ in range(6):
            join("a")
        is_seventh_taken = slots.take("a")
        join("b")
        join("b")
        slots.pass_on("a")

    assert (is_seventh_taken, "".join(served), slots.waiting) == (False, "ababaaaa", 0)
