"""Keep a running instance whole: start a dead process again, and tell the staff."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NoReturn

from ops.launcher.supervisor import Child, Started, Supervisor

WATCH_SECONDS = 0.25  # How long a dead child can go unnoticed.
FIRST_PAUSE_SECONDS = 1.0
# A process that has lived this long starts again from the first pause.
LONGEST_PAUSE_SECONDS = 60.0


@dataclass
class Restarter:
    """`alert` gives the step that reports a process's name and end. It is repeated until it succeeds."""

    supervisor: Supervisor
    alert: Callable[[str, str], Child]
    say: Callable[[str], None]
    _pauses: dict[str, float] = field(default_factory=dict)
    _due: dict[str, tuple[float, Child]] = field(default_factory=dict)
    _alerts: set[str] = field(default_factory=set)

    def run(self) -> NoReturn:
        """Raises if a child dies that is not to be started again."""
        while True:
            self.look(now=time.monotonic())
            time.sleep(WATCH_SECONDS)

    def look(self, *, now: float) -> None:
        for ended in self.supervisor.take_ended():
            if ended.child.name not in self._alerts:
                self._on_death(ended, now)
            elif ended.process.returncode:  # Probably the database is away.
                self._schedule(ended, now)
            else:
                self._alerts.remove(ended.child.name)
                self._pauses.pop(ended.child.name, None)
        for name, (due_at, child) in list(self._due.items()):
            if due_at <= now:
                del self._due[name]
                self.supervisor.restart(child)

    def _on_death(self, ended: Started, now: float) -> None:
        if not ended.child.restarts:
            raise ended.death()
        pause = self._schedule(ended, now)
        self.say(f"{ended.death()}\nStarting {ended.child.name} again in {pause:g} s.")
        step = self.alert(ended.child.name, ended.ending)
        if step.name not in self._alerts:
            self._alerts.add(step.name)
            self._due[step.name] = now, step

    def _schedule(self, ended: Started, now: float) -> float:
        name = ended.child.name
        if name in self._pauses and now - ended.started_at < LONGEST_PAUSE_SECONDS:
            self._pauses[name] = min(2 * self._pauses[name], LONGEST_PAUSE_SECONDS)
        else:
            self._pauses[name] = FIRST_PAUSE_SECONDS
        self._due[name] = now + self._pauses[name], ended.child
        return self._pauses[name]
