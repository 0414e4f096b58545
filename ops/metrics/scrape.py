"""One scrape. What cannot be read is left out and reported as such: a zero in its place would end a true alert."""

from dataclasses import dataclass
from datetime import datetime

import redis
import structlog
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

import access.metrics
import core.outbox.metrics
import ledger.metrics
import payments.metrics
import providers.metrics
import webhooks.metrics
from core.metrics import totals
from core.metrics.instruments import Instrument
from ops.management.commands.worker import QUEUES
from ops.metrics import database
from ops.metrics.readings import READINGS

METRIC_MODULES = (
    access.metrics,
    core.outbox.metrics,
    ledger.metrics,
    payments.metrics,
    providers.metrics,
    webhooks.metrics,
)
INSTRUMENTS = [one for module in METRIC_MODULES for one in vars(module).values() if isinstance(one, Instrument)]

log = structlog.get_logger(__name__)


@dataclass(frozen=True)
class Scrape(Collector):
    now: datetime

    def collect(self) -> list[Metric]:
        from_redis, rows = _from_redis(), database.read(READINGS, now=self.now)
        return [
            _gauge(
                "tillbook_store_up",
                "Whether the store answered this scrape.",
                "store",
                {"postgresql": bool(rows), "redis": bool(from_redis)},
            ),
            _gauge(
                "tillbook_reading_ok",
                "Whether this query for gauges was answered in time.",
                "reading",
                {reading.name: reading.name in rows for reading in READINGS},
            ),
            *from_redis,
            *(family for one in READINGS if one.name in rows for family in one.families(rows[one.name])),
        ]


def _from_redis() -> list[Metric]:
    try:
        counted = totals.read()
        lengths: dict[str, float] = {queue: totals.client().llen(queue) for queue in QUEUES}
    except redis.RedisError as error:
        log.warning("counters not read from Redis", error=type(error).__name__)
        return []
    queues = _gauge("tillbook_queue_messages", "Messages in Redis that no worker has taken.", "queue", lengths)
    return [queues, *(instrument.family(counted) for instrument in INSTRUMENTS)]


def _gauge(name: str, meaning: str, label: str, values: dict[str, float]) -> Metric:
    family = GaugeMetricFamily(name, meaning, labels=[label])
    for label_value, value in values.items():
        family.add_metric([label_value], value)
    return family
