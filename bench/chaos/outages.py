"""Kill and freeze the rig's processes in turn."""

import threading
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import cycle
from random import Random

from bench.rig import Rig

# It takes every queue, so that what a frozen worker has leased is taken over, and the other wakes to find it done.
SECOND_WORKER = "worker-second"
KILLED = ["worker-calls", "web", "postgres", "worker-background", "redis", SECOND_WORKER, "beat"]

# From and to, in seconds. A long freeze outlasts a job's lease of 40 seconds.
SHORT = (1, 6)
LONG = (42, 50)
# Nothing goes on while PostgreSQL or the web server is frozen, so their long freezes come last, and least often.
FROZEN = [
    *[(SECOND_WORKER, LONG), ("postgres", SHORT), ("web", SHORT), ("redis", SHORT), ("beat", SHORT)],
    *[("worker-calls", SHORT), ("worker-background", LONG), ("postgres", SHORT), (SECOND_WORKER, SHORT)],
    *[("worker-calls", LONG), ("web", SHORT), ("worker-background", SHORT), ("beat", LONG), ("redis", LONG)],
    *[(SECOND_WORKER, LONG), ("postgres", LONG), ("worker-calls", SHORT), ("web", LONG)],
]


class Outages:
    """A freeze runs on by itself, so that other processes are killed and frozen during it."""

    def __init__(self, rig: Rig, random: Random) -> None:
        self.kills, self.freezes, self.long_freezes = Counter[str](), Counter[str](), 0
        self._rig, self._random = rig, random
        self._to_kill, self._to_freeze = deque(KILLED), cycle(FROZEN)
        self._next_freeze = next(self._to_freeze)
        self._thaws: dict[str, threading.Timer] = {}
        self._frozen = ExitStack()

    def kill_next(self) -> None:
        """One that is frozen keeps its place in the line, so that it wakes with whatever it held."""
        if victim := next((name for name in self._to_kill if not self._is_frozen(name)), None):
            self._to_kill.remove(victim)
            self._to_kill.append(victim)
            self._rig.kill(victim)
            self._rig.start(victim)
            self.kills[victim] += 1

    def freeze_next(self) -> None:
        victim, length = self._next_freeze
        if self._is_frozen(victim):
            return
        self._next_freeze = next(self._to_freeze)
        freeze = self._frozen.enter_context(ExitStack())
        freeze.enter_context(self._rig.frozen(victim))
        self._thaws[victim] = threading.Timer(self._random.uniform(*length), freeze.close)
        self._thaws[victim].start()
        self.freezes[victim] += 1
        self.long_freezes += length == LONG

    @contextmanager
    def under_way(self) -> Iterator[None]:
        """Each freeze has its full time, unless the run fails."""
        try:
            yield
            for thaw in self._thaws.values():
                thaw.join()
        finally:
            for thaw in self._thaws.values():
                thaw.cancel()
            self._frozen.close()

    def _is_frozen(self, name: str) -> bool:
        return name in self._thaws and self._thaws[name].is_alive()
