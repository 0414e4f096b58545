"""Play scripts side by side, in the order of their moments, doing the workers' part after each step."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from importlib import import_module
from itertools import count

from django.conf import settings
from django.utils import timezone

from core.outbox import runner
from ops.demo.sandbox import control
from providers.models import ProviderAccount

# A script yields the moment at which it goes on.
Script = Iterator[datetime]

# Far more than any step needs. What is still due after that is left to the workers.
MOST_ROUNDS = 50


@dataclass(frozen=True)
class Calendar:
    now: datetime
    days: int

    def ago(self, days: int, hour: float) -> datetime:
        """An hour of an earlier day, in UTC."""
        midnight = self.now.replace(hour=0, minute=0, second=0, microsecond=0)
        return midnight - timedelta(days=days) + timedelta(hours=hour)

    @property
    def start(self) -> datetime:
        return self.ago(self.days, 0)


def later(**span: float) -> datetime:
    return timezone.now() + timedelta(**span)


def play(scripts: Iterable[Script], move_on: Callable[[datetime], None], *, until: datetime) -> None:
    """Steps after `until` never happen, which leaves the newest orders unfinished."""
    waiting: list[tuple[datetime, int, Script]] = []
    turns = count()

    def step(script: Script) -> None:
        if (moment := next(script, None)) and moment <= until:
            heapq.heappush(waiting, (moment, next(turns), script))

    for script in scripts:
        step(script)
    while waiting:
        moment, _, script = heapq.heappop(waiting)
        move_on(moment)
        step(script)
        run_jobs()


def run_jobs() -> None:
    topics = import_module(settings.OUTBOX_TOPICS)
    sandbox_url = ProviderAccount.objects.values_list("api_url", flat=True)[0]
    for _ in range(MOST_ROUNDS):
        control(sandbox_url, "tick")  # Returns once the webhooks that are due have been stored.
        if not runner.run_next(topics.LANES, topics.HANDLERS):
            return
        for _ in range(MOST_ROUNDS):
            if not runner.run_next(topics.LANES, topics.HANDLERS):
                break
