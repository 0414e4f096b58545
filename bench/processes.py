"""Each of a rig's children with its descendants, from Linux's /proc."""

import os
import signal
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

# The fields of /proc/PID/stat that follow the command's name, by process id.
Tree = dict[int, list[str]]


def statuses() -> Tree:
    """Of every process on the machine."""
    found = {}
    for entry in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            found[int(entry.name)] = (entry / "stat").read_text().rpartition(")")[2].split()
    return found


def trees(folder: Path) -> dict[str, Tree]:
    """By the child's name. A parent comes before its descendants."""
    stats, children = statuses(), defaultdict(list)
    for pid, fields in stats.items():
        children[int(fields[1])].append(pid)

    def tree(pid: int) -> Tree:
        return {pid: stats[pid]} | {found: stat for child in children[pid] for found, stat in tree(child).items()}

    roots = {path.stem: int(path.read_text()) for path in folder.glob("run/*/*.pid")}
    return {name: tree(pid) for name, pid in sorted(roots.items()) if pid in stats}


@contextmanager
def frozen(folder: Path, *names: str) -> Iterator[None]:
    """One by one, since each of PostgreSQL's processes leads a group of its own."""
    stopped: list[int] = []
    try:
        # Looks again, for any that was forked before its parent stopped.
        while running := [pid for name in names for pid in trees(folder)[name] if pid not in stopped]:
            stopped += running
            _send(running, signal.SIGSTOP)
        yield
    finally:
        _send(stopped[::-1], signal.SIGCONT)


def _send(pids: list[int], how: signal.Signals) -> None:
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, how)
