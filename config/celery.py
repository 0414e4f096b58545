"""A Celery message only wakes a worker. What is due, and when, is kept in PostgreSQL."""

import os
from typing import Any

from celery import Celery, signals
from django.conf import settings

from config import garbage_collection

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
# Django's system checks would load every view into each worker. The web server runs them.
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")

REDIS_TIMEOUT_SECONDS = 2


def every(seconds: int, task: str, queue: str = "background") -> dict[str, Any]:
    """A beat entry whose missed runs lapse, so that a stopped worker comes back to no pile of them."""
    return {"task": task, "schedule": seconds, "options": {"queue": queue, "expires": max(seconds, 5)}}


app = Celery("tillbook", include=["config.tasks"])
app.add_defaults(lambda: {"broker_url": settings.REDIS_URL})
app.conf.update(
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_transport_options={
        "socket_connect_timeout": REDIS_TIMEOUT_SECONDS,
        "socket_keepalive": True,
        "ack_emulation": False,  # It would take two more trips to Redis to keep a message whose loss costs nothing.
    },
    task_ignore_result=True,
    task_publish_retry=False,
    worker_enable_remote_control=False,
    job_threads=160,
    # The relay's task lasts as long as there is work. With a prefetch limit, that would hold up the other tasks.
    worker_prefetch_multiplier=0,
    beat_schedule={
        "calls": every(1, "relay", queue="calls"),
        "background": every(2, "relay"),
        "feed": every(10, "place_events"),
        "seal": every(10, "seal_journals"),
        "lapses": every(60, "watch_authorizations"),
        "reconciliation": every(300, "schedule_reconciliation"),
        "inbox": every(30, "collect_inbox"),
        "figures": every(30, "add_up_figures"),
        "emails": every(300, "send_daily_emails"),
        "retention": every(60, "purge_expired_payloads"),
        "refusals": every(60, "review_refused_webhooks"),
        "restored": every(30, "review_restored_payments"),
        "erasures": every(300, "schedule_erasures"),
        "keys": every(60, "review_refused_keys"),
    },
)


@signals.worker_ready.connect
def freeze_startup_objects(**_: Any) -> None:
    garbage_collection.freeze_existing_objects()


@signals.setup_logging.connect
def keep_django_logging(**_: Any) -> None:
    """Having a receiver stops Celery from replacing the logging that the settings made."""
