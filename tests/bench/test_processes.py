import sys
import time

import pytest

from bench import processes
from ops.launcher.supervisor import Child, supervise

# As PostgreSQL's do, the child leaves its parent's process group. It ends when its parent does.
FAMILY = """
import os, time
reading, writing = os.pipe()
if os.fork():
    time.sleep(600)
else:
    os.setsid()
    os.close(writing)
    os.read(reading, 1)
"""


def await_stopped(folder, expected):
    deadline = time.monotonic() + 30
    while [stat[0] == "T" for stat in processes.trees(folder)["family"].values()] != expected:
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.skipif(sys.platform != "linux", reason="The bench reads Linux's /proc.")
def test_freeze_reaches_every_descendant_and_ends_even_on_an_error(tmp_path):
    def fail_while_frozen():
        with processes.frozen(tmp_path, "family"):
            await_stopped(tmp_path, [True, True])
            raise LookupError

    with supervise(tmp_path) as supervisor:
        supervisor.start(Child("family", [sys.executable, "-c", FAMILY], {}))
        await_stopped(tmp_path, [False, False])

        with pytest.raises(LookupError):
            fail_while_frozen()

        await_stopped(tmp_path, [False, False])
