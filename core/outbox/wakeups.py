"""Have the relay run soon, in a thread of this process, so that the caller never waits for Redis.

A lost wake-up costs a second, until beat runs the relay anyway.
"""

import os
import threading
import time
from functools import cache

import structlog
from django.conf import settings
from django.db import connection

from core.outbox.relay import publish_due

# The first wake-up is followed at once. Those within this time after it become one, so that load makes batches.
PAUSE_SECONDS = 0.1
PAUSE_AFTER_ERROR_SECONDS = 5

log = structlog.get_logger(__name__)


def wake_relay() -> None:
    if settings.OUTBOX_WAKEUPS and not (wanted := _relay_of(os.getpid())).is_set():
        wanted.set()


@cache
def _relay_of(process_id: int) -> threading.Event:
    wanted = threading.Event()
    threading.Thread(target=_relay_when, args=[wanted], name=f"wakeups-{process_id}", daemon=True).start()
    return wanted


def _relay_when(wanted: threading.Event) -> None:
    while wanted.wait():
        wanted.clear()
        try:
            try:
                publish_due()
            finally:
                connection.close()
        except Exception as error:
            log.warning("jobs not published; they wait in the database", error=type(error).__name__)
            time.sleep(PAUSE_AFTER_ERROR_SECONDS)
        time.sleep(PAUSE_SECONDS)
