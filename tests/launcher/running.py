"""The `tillbook` command as a real process, with none of the test run's own settings."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager

import requests

from bench import processes
from ops.launcher.ports import choose_port

PATIENCE_SECONDS = 180  # Only a failing test waits this long.
TILLBOOK = [sys.executable, "-P", "-m", "manage"]


def environment(**settings):
    ours = ("TILLBOOK_", "DJANGO_", "DATABASE_URL", "REDIS_URL")
    return {name: value for name, value in os.environ.items() if not name.startswith(ours)} | settings


def tillbook(*arguments, cwd=None, **settings):
    return subprocess.run(
        [*TILLBOOK, *map(str, arguments)],
        env=environment(**settings),
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=PATIENCE_SECONDS,
    )


def eventually(find):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := find()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.1)
    return found


def http_session():
    session = requests.Session()
    session.trust_env = False
    return session


def living_processes():
    """Each process's parent. A zombie is not living, and a container may have nothing that reaps them."""
    found = processes.statuses()
    assert os.getpid() in found, "These tests need Linux's /proc."
    return {pid: int(parent) for pid, (state, parent, *_) in found.items() if state != "Z"}


def survivors(pids):
    return pids & living_processes().keys()


class Launcher:
    def __init__(self, process, directory, port, output):
        self.process = process
        self.directory = directory
        self.port = port
        self.url = f"http://127.0.0.1:{port}"
        self._output = output

    @property
    def output(self):
        return os.pread(self._output.fileno(), 1 << 20, 0).decode()

    @property
    def demo(self):
        return json.loads((self.directory / "demo.json").read_text())

    def descendants(self):
        parents, found, generation = living_processes(), set(), {self.process.pid}
        while generation := {pid for pid, parent in parents.items() if parent in generation}:
            found |= generation
        return found

    def child(self, name):
        return int(next(self.directory.glob(f"run/*/{name}.pid")).read_text())

    def wait(self):
        return self.process.wait(PATIENCE_SECONDS)


@contextmanager
def launched(command, directory, *arguments, port=None, cwd=None, **settings):
    port = port or choose_port()
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            [*TILLBOOK, command, "--data-dir", str(directory), "--port", str(port), *arguments],
            env=environment(**settings),
            cwd=cwd,
            stdout=output,
            stderr=output,
        )
        launcher = Launcher(process, directory, port, output)
        try:
            eventually(lambda: "Tillbook is ready" in launcher.output or process.poll() is not None)
            assert process.poll() is None, launcher.output
            yield launcher
        finally:
            process.terminate()
            launcher.wait()
