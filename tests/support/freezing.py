import os
import signal
from contextlib import contextmanager, suppress

import psycopg

from tests.launcher.running import living_processes


@contextmanager
def frozen_postgres(url):
    """Stops every process of a server that the tests started. They share no process group."""
    with psycopg.connect(url) as superuser:
        postmaster = int(superuser.execute("SELECT pg_read_file('postmaster.pid')").fetchone()[0].split()[0])
    stopped = [postmaster]
    try:
        os.kill(postmaster, signal.SIGSTOP)
        stopped += [pid for pid, parent in living_processes().items() if parent == postmaster]
        _signal(stopped, signal.SIGSTOP)
        yield
    finally:
        _signal(stopped, signal.SIGCONT)


def _signal(pids, how):
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, how)
