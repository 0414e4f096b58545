"""Send events to storefronts, signed as Standard Webhooks. Each endpoint has a lane of its own."""

import json
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone
from standardwebhooks import Webhook

from access import audit
from access.audit import Actor
from core import alerts, http, outbox
from core.backoff import retry_at
from core.models import Job
from core.postgres import rows
from core.postgres.rows import Parameter, Query
from core.postgres.statements import Statement
from payments.events import feed
from payments.events.snapshots import event_json, timestamp
from payments.models import Event
from webhooks.models import Delivery, Endpoint

DELIVER = "event.deliver"
FAILING = "endpoint_failing"
GAVE_UP = "deliveries_given_up"

ANSWER_SECONDS = 10
RETRY_FOR = timedelta(days=3)
ALERT_AFTER = timedelta(minutes=15)
PAUSED_FOR = timedelta(minutes=5)
FANNED_OUT_AT_ONCE = 1_000
LOGGED_TRIES = 100

DELIVERY = Query(lambda: Delivery.objects.select_related("endpoint", "event").filter(pk=Parameter("id")))
LOCKED_ENDPOINTS = Query(
    lambda: (
        Endpoint.objects.filter(merchant=Parameter("merchant"), active=True)
        .order_by("pk")
        .select_for_update(no_key=True)
    )
)
NEWS = Statement("""
    SELECT id, type, position FROM payments_event WHERE merchant_id = %(merchant)s AND position > %(after)s
    ORDER BY position LIMIT %(most)s
""")
ADD_DELIVERIES = Statement("""
    INSERT INTO webhooks_delivery (endpoint_id, event_id, status, started_at, log)
    SELECT %(endpoint)s::text, unnest(%(events)s::text[]), 'pending', %(now)s::timestamptz, '[]'
    RETURNING id::text
""")


def fan_out(job: Job) -> datetime | None:
    """Give each endpoint a delivery of every event beyond its position in the feed."""
    merchant_id = job.subject.partition(":")[0]
    feed.assign_feed_positions(merchant_id)
    with transaction.atomic():
        counts = [_catch_up(endpoint) for endpoint in LOCKED_ENDPOINTS.all(merchant=merchant_id)]
    return timezone.now() if FANNED_OUT_AT_ONCE in counts else None


def deliver(job: Job) -> datetime | None:
    delivery = DELIVERY.get(id=job.subject)
    if delivery.status != Delivery.Status.PENDING:
        return None
    if not delivery.endpoint.active:
        # A pause does not use up the days of retries.
        Delivery.objects.filter(pk=delivery.pk).update(started_at=timezone.now())
        return timezone.now() + PAUSED_FOR
    delivered, outcome = _post(delivery.endpoint, delivery.event)
    return _record(delivery, delivered, outcome, tries=job.runs)


@transaction.atomic
def replay(deliveries: Sequence[Delivery], *, actor: Actor, reason: str) -> None:
    """An event keeps its id, so a storefront that has it already does nothing."""
    chosen = Delivery.objects.filter(pk__in=[delivery.pk for delivery in deliveries])
    chosen.update(status=Delivery.Status.PENDING, started_at=timezone.now())
    for endpoint in {delivery.endpoint for delivery in deliveries}:
        own = [delivery for delivery in deliveries if delivery.endpoint_id == endpoint.pk]
        outbox.enqueue(DELIVER, *(str(delivery.pk) for delivery in own), lane=_lane(endpoint))
        if not endpoint.deliveries.filter(status=Delivery.Status.FAILED).exists():
            alerts.resolve(GAVE_UP, endpoint.pk)
        summaries = {delivery.event_id: f"Sent the event {delivery.event} again to {endpoint}" for delivery in own}
        audit.record_each(actor, "event.replayed", summaries, merchant_id=endpoint.merchant_id, reason=reason)


def _catch_up(endpoint: Endpoint) -> int:
    news = NEWS.rows(merchant=endpoint.merchant_id, after=endpoint.position, most=FANNED_OUT_AT_ONCE)
    wanted = [event_id for event_id, kind, _ in news if not endpoint.event_types or kind in endpoint.event_types]
    if wanted:
        made = ADD_DELIVERIES.rows(endpoint=endpoint.pk, events=wanted, now=timezone.now())
        outbox.enqueue(DELIVER, *(delivery_id for (delivery_id,) in made), lane=_lane(endpoint))
    if news:
        endpoint.position = news[-1][2]
        rows.update(endpoint, ["position"])
    return len(news)


def _post(endpoint: Endpoint, event: Event) -> tuple[bool, str]:
    now, body = timezone.now(), json.dumps(event_json(event))
    in_overlap = endpoint.previous_secret_until and now < endpoint.previous_secret_until
    secrets = [endpoint.secret, endpoint.previous_secret if in_overlap else None]
    headers = {
        "Content-Type": "application/json",
        "User-Agent": "Tillbook",
        "webhook-id": event.pk,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(Webhook(s.reveal()).sign(event.pk, now, body) for s in secrets if s),
    }
    try:
        with http.deadline(ANSWER_SECONDS):
            status = http.send("POST", endpoint.url, headers=headers, body=body.encode(), public_only=True).status
    except (http.NotSent, http.NoAnswer) as error:
        return False, f"Not delivered: {error}."
    return status // 100 == 2, f"Answered {status}." + (" Redirects are not followed." if status // 100 == 3 else "")


@transaction.atomic
def _record(delivery: Delivery, delivered: bool, outcome: str, *, tries: int) -> datetime | None:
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
    rows.update(delivery, ["status", "log"])
    if delivery.status != Delivery.Status.PENDING:
        return None
    return min(retry_at(tries, first_seconds=2, longest_seconds=3 * 3600), delivery.started_at + RETRY_FOR)


def _lane(endpoint: Endpoint) -> str:
    return f"deliveries:{endpoint.pk}"
