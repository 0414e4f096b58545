import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from ops.launcher import pid_files
from ops.launcher.accounts import Account, run_as
from ops.launcher.errors import LaunchError
from ops.launcher.interpreter import python_environment, python_module
from ops.launcher.locks import POLL_SECONDS, acquire, open_lock
from ops.launcher.pid_files import StopOrder

READY_SECONDS = 180  # Covers PostgreSQL's crash recovery, and a first import on a slow, busy machine.
LOG_TAIL_LINES = 15
LOG_TAIL_BYTES = 16_384


@dataclass(frozen=True)
class Child:
    name: str
    command: Sequence[str]
    environment: Mapping[str, str]
    stop_order: StopOrder = StopOrder.APPLICATION
    is_ready: Callable[[], bool] = lambda: True
    account: Account | None = None
    descriptors: tuple[int, ...] = ()
    restarts: bool = True


@dataclass(frozen=True)
class Started:
    child: Child
    process: subprocess.Popen[bytes]
    log: Path
    log_offset: int
    started_at: float

    @property
    def ending(self) -> str:
        code = self.process.returncode
        return f"was killed by signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"exited with status {code}"

    def failure(self, what_happened: str) -> LaunchError:
        with self.log.open("rb") as log:
            log.seek(max(self.log_offset, self.log.stat().st_size - LOG_TAIL_BYTES))
            lines = log.read().decode(errors="replace").splitlines()[-LOG_TAIL_LINES:]
        tail = "".join(f"\n  {line}" for line in lines) or " (nothing)"
        return LaunchError(f"{self.child.name} {what_happened}. The end of {self.log}:{tail}")

    def death(self) -> LaunchError:
        return self.failure(self.ending)


class Supervisor:
    """Starts children and notices their deaths. One that dies while others are awaited fails the start."""

    def __init__(self, run_dir: Path, log_dir: Path) -> None:
        self.run_dir = run_dir
        self._log_dir = log_dir
        self._started: list[Started] = []
        self._watched: list[Started] = []
        self._unready: list[Started] = []

    def start(self, *children: Child) -> None:
        """Returns at once, so that children load side by side."""
        for child in children:
            started = self._spawn(child)
            self._watched.append(started)
            self._unready.append(started)

    def await_ready(self) -> None:
        deadline = time.monotonic() + READY_SECONDS
        while self._unready:
            self._check()
            if self._unready[0].child.is_ready():
                del self._unready[0]
            elif time.monotonic() > deadline:
                raise self._unready[0].failure(f"was not ready after {READY_SECONDS} seconds")
            else:
                time.sleep(POLL_SECONDS)

    def run(self, child: Child) -> None:
        """Run a step to its end. It has no deadline, because a migration takes as long as the data demands."""
        self._finish(self._spawn(child))

    def output_of(self, child: Child) -> str:
        """Like `run`, but the standard output stays out of the log, since it may hold secrets."""
        with tempfile.TemporaryFile(dir=self.run_dir) as output:
            self._finish(self._spawn(child, output))
            output.seek(0)
            return output.read().decode()

    def take_ended(self) -> list[Started]:
        """The children that have ended, which are then no longer watched."""
        ended = [started for started in self._watched if started.process.poll() is not None]
        for started in ended:
            self._watched.remove(started)
            self._started.remove(started)
        return ended

    def restart(self, child: Child) -> None:
        """What it had forked goes first: a dead web server's workers still hold its port."""
        pid_files.kill(self.run_dir, child.name, child.stop_order)
        self._watched.append(self._spawn(child))

    def crash(self, name: str, how: signal.Signals) -> int:
        """Kill a child on purpose, so that it may be started again. Returns its exit status."""
        [started] = [started for started in self._watched if started.child.name == name]
        self._watched.remove(started)
        os.killpg(started.process.pid, how)
        return started.process.wait()

    def stop(self) -> None:
        pid_files.stop_all(self.run_dir)
        for started in self._started:
            started.process.kill()
            started.process.wait()

    def _check(self) -> None:
        for started in self._watched:
            if started.process.poll() is not None:
                raise started.death()

    def _finish(self, step: Started) -> None:
        while step.process.poll() is None:
            self._check()
            time.sleep(POLL_SECONDS)
        if step.process.returncode != 0:
            raise step.death()

    def _spawn(self, child: Child, output: IO[bytes] | None = None) -> Started:
        log_path = self._log_dir / f"{child.name}.log"
        with pid_files.create_pid_file(self.run_dir, child.name, child.stop_order) as entry, log_path.open("ab") as log:
            offset = log.tell()
            process = subprocess.Popen(
                child.command,
                env=child.environment,
                stdin=subprocess.DEVNULL,
                stdout=output or log,
                stderr=log,
                pass_fds=(entry.fileno(), *child.descriptors),
                # Out of the terminal's reach, or Ctrl-C would stop the database before its users.
                start_new_session=True,
                preexec_fn=lambda: _before_exec(entry),
                **{"cwd": self.run_dir, **run_as(child.account)},
            )
        started = Started(child, process, log_path, offset, time.monotonic())
        self._started.append(started)
        return started


def _before_exec(entry: IO[bytes]) -> None:
    # Written by the child, so that its pid is on disk even if we are killed in the next instant.
    entry.write(b"%d\n" % os.getpid())
    # A shell starts a background job with SIGINT ignored, and that is the signal which stops the storage.
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@contextmanager
def supervise(directory: Path) -> Iterator[Supervisor]:
    """No child outlives the block, and none of an earlier, killed run in `directory` lives to see it begin."""
    run_dir, log_dir = directory / "run", directory / "logs"
    for folder in (run_dir, log_dir):
        folder.mkdir(mode=0o700, exist_ok=True)
    with open_lock(run_dir / "watchdog.lock") as lock:
        if not acquire(lock, wait_seconds=pid_files.LONGEST_STOP_SECONDS):
            raise LaunchError(f"The processes of an earlier run in {directory} are still stopping. Try again.")
        pid_files.stop_all(run_dir)
        watchdog = subprocess.Popen(
            python_module("ops.launcher.watchdog", str(run_dir)),
            env=python_environment(os.environ),
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=(lock.fileno(),),
            start_new_session=True,
        )
    supervisor = Supervisor(run_dir, log_dir)
    with watchdog:
        try:
            yield supervisor
        finally:
            supervisor.stop()
            watchdog.kill()  # Its work is done, and a fork of ours might be holding its pipe open.
