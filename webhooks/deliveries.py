"""Send events to storefronts, signed as Standard Webhooks. Each endpoint has a lane of its own.

The trigger `fan_out` makes the deliveries and their jobs, in the statement that writes an event.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import islice
from typing import Any

import msgspec
from django.db import transaction
from django.utils import timezone
from standardwebhooks import Webhook

from access import audit
from access.audit import Actor
from core import alerts, batches, health, http, outbox, rows
from core.backoff import retry_at
from core.models import Job
from core.sql import Statement
from payments import reads, topics
from payments.events.snapshots import Json, timestamp
from payments.events.stored import event_json
from payments.models import Event
from webhooks.models import Delivery, Endpoint

DELIVER = "event.deliver"
RESUME = "endpoint.resume"
FAILING = "endpoint_failing"
GAVE_UP = "deliveries_given_up"

ANSWER_SECONDS = 10
RETRY_FOR = timedelta(days=3)
ALERT_AFTER = timedelta(minutes=15)
RESUMED_AT_ONCE = 1_000
LOGGED_TRIES = 100

DELIVERIES = Statement(f"""
    SELECT subject, (
        SELECT json_build_array(
            delivery,
            (SELECT endpoint FROM webhooks_endpoint endpoint WHERE id = delivery.endpoint_id),
            (SELECT json_build_array(wanted, {reads.WHOLE_PAYMENT}) FROM payments_event wanted WHERE id = event_id)
        ) FROM webhooks_delivery delivery WHERE id = subject::bigint
    )::text
    FROM json_array_elements_text(%(subjects)s::json) subject
""")

_save_try = batches.saver(Delivery, "status", "log")


def deliver(job: Job) -> datetime | None:
    """While its endpoint is off, a delivery waits without a job."""
    own, endpoint, (event, payment) = rows.parse(job.loaded)
    delivery = rows.load(Delivery, own)
    delivery.endpoint = rows.load(Endpoint, endpoint)
    if delivery.status != Delivery.Status.PENDING or not delivery.endpoint.active:
        return None
    delivered, outcome = post(delivery.endpoint, event_json(rows.load(Event, event), reads.load(*payment)))
    health.note_in_passing(delivery.endpoint.health_subject, "" if delivered else outcome)
    return _record(delivery, delivered, outcome, tries=job.runs)


@transaction.atomic
def switch_on(endpoint: Endpoint, *, has_moved: bool = False) -> None:
    """A pause does not use up the days of retries. The endpoint's row comes last, since new events wait for it."""
    off = Endpoint.objects.filter(pk=endpoint.pk, active=False)
    Delivery.objects.filter(endpoint__in=off, status=Delivery.Status.PENDING).update(started_at=timezone.now())
    if off.update(active=True) or has_moved:
        outbox.enqueue(RESUME, endpoint.pk, lane=f"events:{endpoint.merchant_id}")


def resume(job: Job) -> None:
    """It runs after the endpoint is on for all to see, so it finds every delivery that was left without a job."""
    pending = Delivery.objects.filter(endpoint=job.subject, status=Delivery.Status.PENDING)
    waiting = map(str, pending.order_by("pk").values_list("pk", flat=True))
    while some := list(islice(waiting, RESUMED_AT_ONCE)):
        outbox.enqueue(DELIVER, *some, lane=_lane(job.subject))


@transaction.atomic
def replay(deliveries: Sequence[Delivery], *, actor: Actor, reason: str) -> None:
    """An event keeps its id, so a storefront that has it already does nothing."""
    chosen = Delivery.objects.filter(pk__in=[delivery.pk for delivery in deliveries])
    chosen.update(status=Delivery.Status.PENDING, started_at=timezone.now())
    for endpoint in {delivery.endpoint for delivery in deliveries}:
        own = [delivery for delivery in deliveries if delivery.endpoint_id == endpoint.pk]
        outbox.enqueue(DELIVER, *(str(delivery.pk) for delivery in own), lane=_lane(endpoint.pk))
        if not endpoint.deliveries.filter(status=Delivery.Status.FAILED).exists():
            alerts.resolve(GAVE_UP, endpoint.pk)
        summaries = {delivery.event_id: f"Sent the event {delivery.event} again to {endpoint}" for delivery in own}
        audit.record_each(actor, "event.replayed", summaries, merchant_id=endpoint.merchant_id, reason=reason)


def post(endpoint: Endpoint, event: Json) -> tuple[bool, str]:
    """Whether it was accepted, and the outcome in words."""
    now, body = timezone.now(), msgspec.json.encode(event).decode()
    secrets = [endpoint.secret, endpoint.previous_secret if endpoint.has_two_secrets else None]
    headers = {
        "Content-Type": "application/json",
        "User-Agent": "Tillbook",
        "webhook-id": event["id"],
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(Webhook(s.reveal()).sign(event["id"], now, body) for s in secrets if s),
    }
    try:
        with http.deadline(ANSWER_SECONDS):
            status = http.send("POST", endpoint.url, headers=headers, body=body.encode(), public_only=True).status
    except (http.NotSent, http.NoAnswer) as error:
        return False, f"Not delivered: {error}."
    return status // 100 == 2, f"Answered {status}." + (" Redirects are not followed." if status // 100 == 3 else "")


def _record(delivery: Delivery, delivered: bool, outcome: str, *, tries: int) -> datetime | None:
    """The alerts come first. If the worker dies between, the delivery is tried again and raises them again."""
    now, endpoint = timezone.now(), delivery.endpoint
    failing_for = now - delivery.started_at
    about: dict[str, Any] = {
        "merchant_id": endpoint.merchant_id,
        "link": f"/admin/webhooks/delivery/?endpoint__id__exact={endpoint.pk}",
    }
    if delivered:
        delivery.status = Delivery.Status.DELIVERED
        if delivery.log:
            alerts.resolve(FAILING, endpoint.pk)
    elif failing_for >= RETRY_FOR:
        delivery.status = Delivery.Status.FAILED
        advice = f"{outcome} They are kept, and can be sent again once the endpoint works."
        alerts.raise_alert(GAVE_UP, endpoint.pk, title=f"Events for {endpoint} were given up", advice=advice, **about)
        waiting = endpoint.deliveries.filter(status=Delivery.Status.PENDING, started_at__lte=now - ALERT_AFTER)
        if not waiting.exclude(pk=delivery.pk).exists():
            alerts.resolve(FAILING, endpoint.pk)
    elif failing_for >= ALERT_AFTER:
        advice = f"{outcome} The storefront is not hearing of payments. Each event is tried for three days."
        alerts.raise_alert(FAILING, endpoint.pk, title=f"Events do not reach {endpoint}", advice=advice, **about)
    delivery.log = [*delivery.log, {"at": timestamp(now), "outcome": outcome}][-LOGGED_TRIES:]
    _save_try(delivery)
    if delivery.status != Delivery.Status.PENDING:
        return None
    return min(retry_at(tries, first_seconds=2, longest_seconds=3 * 3600), delivery.started_at + RETRY_FOR)


def _lane(endpoint_id: str) -> str:
    return f"{topics.DELIVERIES_LANE}:{endpoint_id}"
