import json
import select
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from django.http import HttpResponse

from access import load_shedding
from access.api.parsing import read_body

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
                while len(middleware._turns._line) < in_line:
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
