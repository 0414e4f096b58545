import os
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from unittest import mock

import pytest
import redis

from core.metrics import totals
from ops.launcher.ports import choose_port
from ops.launcher.programs import redis_program

SERIES = ("tillbook_test_total", ("a label",), "")

# It forks with sums in hand and with its first send in the middle of an import. As the web server's do, its children
# leave without running `atexit`.
COUNTING = """
import multiprocessing, signal, sys, threading, time
from django.conf import settings
settings.configure(REDIS_URL=sys.stdin.read())
from access.metrics import count_request

def count():
    for _ in range(1000):
        count_request("GET", "/route", 200, seconds=0.25)

def count_in_threads():
    signal.alarm(20)
    threads = [threading.Thread(target=count) for _ in range(4)]
    [thread.start() for thread in threads], [thread.join() for thread in threads]

def linger_in_import(event, _):
    if event == "exec" and threading.current_thread().name == "metrics" and not importing.is_set():
        importing.set(), time.sleep(0.1)

importing = threading.Event()
sys.addaudithook(linger_in_import)
count(), importing.wait(1), count()
children = [multiprocessing.get_context("fork").Process(target=count_in_threads) for _ in range(2)]
[child.start() for child in children], [child.join() for child in children]
"""


def test_totals_are_exact_over_processes_forks_and_threads(scrape, services):
    processes = [subprocess.Popen([sys.executable, "-c", COUNTING], stdin=subprocess.PIPE, text=True) for _ in "ab"]
    for process in processes:
        process.stdin.write(services.redis_url)
        process.stdin.close()
    assert [process.wait(30) for process in processes] == [0, 0]

    found = scrape()

    assert found("api_requests_total") == found("api_duration_seconds_count") == 2 * (2000 + 2 * 4 * 1000)
    assert found("api_duration_seconds_sum") == 20_000 * 0.25
    assert min(map(float, found("api_duration_seconds_bucket", "le"))) == 0.3


@pytest.fixture
def tally():
    """One that sends only when it is told to."""
    made = totals.CounterBuffer()
    made._has_sender = True
    return made


def test_a_batch_whose_reply_is_lost_is_added_once(db, tally):
    really_send = totals.client().eval

    def lose_reply(*arguments):
        really_send(*arguments)
        raise redis.TimeoutError

    tally.add((SERIES, 2))
    with mock.patch.object(totals.client(), "eval", lose_reply), pytest.raises(redis.TimeoutError):
        tally.send()
    tally.add((SERIES, 3))
    tally.send()

    assert totals.read()[SERIES] == 5


def test_sums_outlast_an_outage_and_a_stale_snapshot_is_a_reset_and_not_a_dip(tally, settings, tmp_path):
    port = choose_port()
    settings.REDIS_URL = f"redis://127.0.0.1:{port}"
    with own_redis(port, tmp_path):
        tally.add((SERIES, 1_000))
        tally.send()
        totals.client().save()
        tally.add((SERIES, 10))
        tally.send()
        assert totals.read()[SERIES] == 1_010

    for _ in range(2):
        tally.add((SERIES, 1))
        with pytest.raises(redis.ConnectionError):
            tally.send()

    with own_redis(port, tmp_path):
        assert totals.client().exists(totals.HASH)
        assert SERIES not in totals.read()
        tally.send()
        assert totals.read()[SERIES] == 2


@contextmanager
def own_redis(port, folder):
    command = [redis_program(), "--bind", "127.0.0.1", "--port", str(port), "--dir", folder, "--save", ""]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, env={**os.environ, "LC_ALL": "C"}) as server:
        try:
            while server.poll() is None:
                with suppress(redis.ConnectionError):
                    totals.client().ping()
                    break
                time.sleep(0.02)
            yield
        finally:
            server.kill()
