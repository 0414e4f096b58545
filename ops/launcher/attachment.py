"""Lets a command work on the instance in a data directory, whether that is running or not."""

import math
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ops.launcher import data_dir_lock
from ops.launcher.env_file import read_settings
from ops.launcher.errors import LaunchError
from ops.launcher.instance import ENV_FILE, STATE_FILE, Instance
from ops.launcher.locks import POLL_SECONDS, acquire, open_lock
from ops.launcher.reachability import require_database
from ops.launcher.supervisor import supervise

GUESTS_LOCK_FILE = "guests.lock"
OWNER_SECONDS = 30  # For an owner that is starting or stopping the database to finish doing so.


@contextmanager
def attached(directory: Path, command: str) -> Iterator[None]:
    """Use the servers of the directory's owner, or become its owner and run them for the length of the block."""
    if not (directory / STATE_FILE).exists() or {"DATABASE_URL", "REDIS_URL"} <= os.environ.keys():
        yield
        return
    deadline = time.monotonic() + OWNER_SECONDS
    while True:
        if lock := data_dir_lock.claim(directory, command):
            with lock, _private_servers(directory):
                yield
            return
        with open_lock(directory / GUESTS_LOCK_FILE) as guests:
            if acquire(guests, shared=True) and _database_is_up(directory, deadline):
                yield
                return
        time.sleep(POLL_SECONDS)


def _database_is_up(directory: Path, deadline: float) -> bool:
    try:
        require_database(os.environ.get("DATABASE_URL") or read_settings(directory / ENV_FILE).get("DATABASE_URL", ""))
    except LaunchError:
        if time.monotonic() > deadline:
            raise
        return False
    return True


@contextmanager
def _private_servers(directory: Path) -> Iterator[None]:
    with open_lock(directory / GUESTS_LOCK_FILE) as guests, supervise(directory) as supervisor:
        servers = Instance(directory).choose_servers()
        for server in servers:
            server.start(supervisor)
        supervisor.await_ready()
        try:
            yield
        finally:
            if servers and not acquire(guests):
                print(f"Waiting for the other commands that use the database in {directory}.", file=sys.stderr)
                acquire(guests, wait_seconds=math.inf)
