"""A worker's relay, with its real threads, in the test's process."""

import threading
import time
from contextlib import contextmanager

from config.topics import HANDLERS, LANES
from core.outbox.relay import Relay
from tests.support.races import PATIENCE_SECONDS


def relaying(lanes=LANES, handlers=HANDLERS, *, threads=16):
    return running(Relay(lanes, handlers, threads=threads))


@contextmanager
def running(relay):
    """At the end it is stopped, and its jobs are waited for."""
    loop = threading.Thread(target=relay.run, kwargs={"watch_seconds": 1e6}, daemon=True)
    loop.start()
    try:
        yield relay
    finally:
        relay.stop()
        loop.join(PATIENCE_SECONDS)
    assert not loop.is_alive()


def eventually(condition):
    for _ in range(PATIENCE_SECONDS * 50):
        if condition():
            return
        time.sleep(0.02)
    raise AssertionError("It never came true.")
