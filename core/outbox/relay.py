"""A worker's loop: lease due jobs in batches, straight from PostgreSQL, and run them side by side."""

import threading
import time
from collections import Counter
from collections.abc import Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from datetime import datetime, timedelta

import structlog
from django.db import Error, connection
from django.utils import timezone

from core import batches
from core.models import Job
from core.outbox import leases, runner, wakeups
from core.outbox.leases import Outcome
from core.outbox.runner import Handler, Lane

# A job that comes alone is begun at once. Otherwise rounds are this far apart, so that load makes batches.
ROUND_SECONDS = 0.3
# A job that was due this long before it was leased is part of a backlog, which is worked off in quicker rounds.
LATE, BACKLOG_ROUND_SECONDS = timedelta(seconds=0.5), 0.03
PAUSE_AFTER_ERROR_SECONDS = 1

log = structlog.get_logger(__name__)


class Relay:
    def __init__(self, lanes: Mapping[str, Lane], handlers: Mapping[str, Handler], *, threads: int) -> None:
        self.lanes = lanes
        self._handlers, self._threads, self._pool = handlers, threads, ThreadPoolExecutor(threads, "job")
        # Each job that has a thread, and the time until which its lease is renewed.
        self._running: dict[Future[Outcome], tuple[Job, datetime]] = {}
        self._ended: list[Outcome] = []
        self._turn, self._is_woken = threading.Lock(), threading.Event()
        # Only these are load. Nothing waits to share a batch with an import.
        self._brief: set[Future[Outcome]] = set()
        self._batched: set[int] = set()
        self._late: set[Future[Outcome]] = set()
        self._watches_until, self._took_late, self._has_news = 0.0, False, False
        self._is_stopping = False

    def run(self, *, watch_seconds: float = 0) -> None:
        """Returns once nothing is due or running, so a worker that is told to stop waits for its jobs.

        It goes on looking for `watch_seconds`. If the loop runs already, this only wakes it.
        """
        self._watches_until = max(self._watches_until, time.monotonic() + watch_seconds)
        self._wake()
        if not self._turn.acquire(blocking=False):
            return
        try:
            with wakeups.heard_by(self.lanes.keys(), self._wake):
                while self._round():
                    self._pause()
        except Exception:  # Its task may be waiting for another relay, and would report it late. Beat starts it again.
            log.exception("relay stopped")
        finally:
            self._turn.release()

    def stop(self) -> None:
        self._is_stopping = True
        self._is_woken.set()

    def _wake(self) -> None:
        self._has_news = True
        self._go_on_if_idle()

    def _go_on_if_idle(self, *_: object) -> None:
        if self._has_news and all(future.done() for future in list(self._brief)):
            self._is_woken.set()

    def _pause(self) -> None:
        if self._late and not self._took_late:  # There is no room for more of the backlog until one of these ends.
            wait(self._late, ROUND_SECONDS, FIRST_COMPLETED)
        self._is_woken.wait(BACKLOG_ROUND_SECONDS if self._late else ROUND_SECONDS)

    def _round(self) -> bool:
        """False if there is no reason for another."""
        self._is_woken.clear()
        self._has_news = self._took_late = False
        self._collect()
        try:
            self._ended = self._ended and leases.end(self._ended)
            self._renew()
            if not self._is_stopping:
                self._begin_due()
        except Error as error:
            log.warning("jobs wait for the database", error=type(error).__name__)
            time.sleep(PAUSE_AFTER_ERROR_SECONDS)
        finally:
            connection.close()
        is_expecting = self._has_news or bool(self._ended) or time.monotonic() < self._watches_until
        return bool(self._running) or (is_expecting and not self._is_stopping)

    def _collect(self) -> None:
        for future in [future for future in self._running if future.done()]:
            del self._running[future]
            self._brief.discard(future)
            self._late.discard(future)
            if error := future.exception():  # Its lease runs out, as if the worker had died.
                log.error("job not ended", exc_info=error)
            else:
                self._ended.append(future.result())

    def _renew(self) -> None:
        now = timezone.now()
        soon = now + leases.LEASE * 3 / 4
        if jobs := [job for job, limit in self._running.values() if now < limit and (job.held_until or now) < soon]:
            leases.renew(jobs)

    def _begin_due(self) -> None:
        """A lane gets threads only while it has fewer than are free, so those that hang leave some for the others."""
        free = self._threads - len(self._running)
        held = Counter(job.lane for job, _ in self._running.values())
        shares = {lane: (free - count + 1) // 2 for lane, count in held.items()}
        jobs = runner.take(self.lanes, self._handlers, most=(free + 1) // 2, shares=shares)
        brief = {job.pk for job in jobs if not runner.handler_of(job, self._handlers).is_long}
        self._batched |= brief
        # In a lane that it fills, each job that ends makes room for the next.
        taken = Counter(job.lane for job in jobs)
        self._has_news |= any(count >= self.lanes[lane.partition(":")[0]].width for lane, count in taken.items())
        for job in jobs:
            handler = runner.handler_of(job, self._handlers)
            future = self._pool.submit(self._run, job, handler)
            self._running[future] = job, timezone.now() + handler.time_limit
            if job.pk in brief:
                self._brief.add(future)
                if job.due_at < timezone.now() - LATE:
                    self._late.add(future)
                    self._took_late = True
            future.add_done_callback(self._go_on_if_idle)

    def _run(self, job: Job, handler: Handler) -> Outcome:
        batches.running.set(self._batched)
        try:
            return runner.run(job, handler)
        finally:
            self._batched.discard(job.pk)
            connection.close()


def relays_for(lanes: Mapping[str, Lane], handlers: Mapping[str, Handler], *, threads: int) -> list[Relay]:
    together = {kind: lane for kind, lane in lanes.items() if not lane.is_apart}
    apart = [{kind: lane} for kind, lane in lanes.items() if lane.is_apart]
    return [Relay(some, handlers, threads=threads) for some in (together, *apart)]
