"""The running children, on disk, so that they can be stopped by a process that did not start them.

Each child inherits a lock on its own entry. A held lock proves that the child, or something it forked, still lives,
so a process id that has passed to a stranger is never signalled.
"""

import os
import signal
import time
from contextlib import ExitStack, suppress
from enum import IntEnum
from pathlib import Path
from typing import BinaryIO

from ops.launcher.locks import acquire, open_lock


class StopOrder(IntEnum):
    """The order of stopping: nothing loses a service that it may still be using."""

    APPLICATION = 1
    PROVIDER = 2
    STORAGE = 3


GRACE_SECONDS = {
    StopOrder.APPLICATION: 40,  # A job's lease: 25 seconds for a provider's call, and the rest to record its answer.
    StopOrder.PROVIDER: 5,
    StopOrder.STORAGE: 30,  # PostgreSQL's closing checkpoint, on a slow disk.
}
KILL_SECONDS = 5  # SIGKILL still has to wait for a disk write that is under way.
LONGEST_STOP_SECONDS = sum(grace + KILL_SECONDS for grace in GRACE_SECONDS.values())


def create_pid_file(run_dir: Path, name: str, stop_order: StopOrder) -> BinaryIO:
    """The locked entry, for the child to inherit and to write its process id into."""
    path = _path(run_dir, name, stop_order)
    path.parent.mkdir(exist_ok=True)
    path.unlink(missing_ok=True)
    entry = open_lock(path)
    acquire(entry)
    return entry


def kill(run_dir: Path, name: str, stop_order: StopOrder) -> None:
    """End at once whatever is left of one child."""
    if (path := _path(run_dir, name, stop_order)).exists():
        with open_lock(path) as entry:
            _stop([entry], stop_order, grace_seconds=0)


def stop_all(run_dir: Path) -> None:
    for stop_order in StopOrder:
        paths = list((run_dir / stop_order.name.lower()).glob("*.pid"))
        with ExitStack() as stack:
            _stop([stack.enter_context(open_lock(path)) for path in paths], stop_order, GRACE_SECONDS[stop_order])
        for path in paths:
            path.unlink(missing_ok=True)


def _path(run_dir: Path, name: str, stop_order: StopOrder) -> Path:
    return run_dir / stop_order.name.lower() / f"{name}.pid"


def _stop(entries: list[BinaryIO], stop_order: StopOrder, grace_seconds: float) -> None:
    living = {int(text): entry for entry in entries if not acquire(entry) and (text := entry.read().strip())}
    # On SIGTERM PostgreSQL waits for every client to leave, a forgotten psql included. Redis takes either.
    request = signal.SIGINT if stop_order is StopOrder.STORAGE else signal.SIGTERM
    for pid in living:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, request)
    deadline = time.monotonic() + grace_seconds
    for pid, entry in living.items():
        acquire(entry, wait_seconds=deadline - time.monotonic())
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)
        acquire(entry, wait_seconds=KILL_SECONDS)
