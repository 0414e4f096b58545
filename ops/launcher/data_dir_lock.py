"""One process at a time owns a data directory, and with it the right to start the servers that keep data there."""

import os
from pathlib import Path
from typing import BinaryIO

from ops.launcher.locks import acquire, open_lock

LOCK_FILE = "launcher.lock"


def claim(directory: Path, command: str) -> BinaryIO | None:
    """The lock, to be closed when done, or None if the directory has an owner."""
    lock = open_lock(directory / LOCK_FILE)
    if not acquire(lock):
        lock.close()
        return None
    lock.truncate()
    lock.write(f"`tillbook {command}` (process {os.getpid()})".encode())
    return lock


def owner(directory: Path) -> str:
    return (directory / LOCK_FILE).read_text() or "another process"
