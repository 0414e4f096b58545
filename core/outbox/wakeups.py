"""Tell a worker that a lane has work. The message is sent by a thread of its own, so the caller never waits for Redis.

It says nothing else, so one that is lost costs a second or two, until beat runs the relay anyway.
"""

import os
import threading
import time
from collections.abc import Callable, Iterator, Set
from contextlib import contextmanager
from functools import cache
from importlib import import_module

import structlog
from celery import current_app
from django.conf import settings

RELAY_TASK = "relay"

# A relay that is woken goes on looking for this long, so that a busy process need not wake it for each job.
WATCH_SECONDS = 1.3
PAUSE_SECONDS, PAUSE_WHEN_BUSY_SECONDS = 0.05, 1
# A process is busy after more messages than one payment takes, with no quiet this long between them.
BUSY_AFTER, QUIET_SECONDS = 6, 0.3
PAUSE_AFTER_ERROR_SECONDS = 5

log = structlog.get_logger(__name__)

_relays_here: dict[str, Callable[[], None]] = {}


def wake_relay(lane: str) -> None:
    if not settings.OUTBOX_WAKEUPS:
        return
    kind = lane.partition(":")[0]
    if wake := _relays_here.get(kind):
        wake()
    elif not (wanted := _sender(kind, os.getpid())).is_set():
        wanted.set()


@contextmanager
def heard_by(kinds: Set[str], wake: Callable[[], None]) -> Iterator[None]:
    """A relay that runs in this process needs no message about lanes of these kinds."""
    _relays_here.update(dict.fromkeys(kinds, wake))
    try:
        yield
    finally:
        for kind in kinds:
            _relays_here.pop(kind, None)


@cache
def _sender(kind: str, process_id: int) -> threading.Event:
    wanted = threading.Event()
    threading.Thread(target=_send_when, args=[wanted, kind], name=f"wakeups-{process_id}", daemon=True).start()
    return wanted


def _send_when(wanted: threading.Event, kind: str) -> None:
    queue, in_a_row = import_module(settings.OUTBOX_TOPICS).LANES[kind].queue, 0
    while True:
        in_a_row = in_a_row + 1 if wanted.wait(QUIET_SECONDS) else 0
        wanted.wait()
        wanted.clear()
        try:
            current_app.send_task(RELAY_TASK, kwargs={"kind": kind}, queue=queue, ignore_result=True)
        except Exception as error:
            log.warning("workers not woken; jobs wait in the database", error=type(error).__name__)
            time.sleep(PAUSE_AFTER_ERROR_SECONDS)
        time.sleep(PAUSE_WHEN_BUSY_SECONDS if in_a_row >= BUSY_AFTER else PAUSE_SECONDS)
