"""Events for the storefront, and their order in the feed.

A transaction that starts early can commit late, so no id or time given at insert is safe to resume from. An event gets
its position only after it has committed, and always beyond every position that a reader can have seen.
"""

from datetime import datetime
from functools import partial
from typing import Any

from django.db import transaction
from django.utils import timezone

from core import sql
from core.models import Job
from core.outbox.wakeups import wake_relay
from core.writes import Writes, insert
from payments import topics
from payments.events import after_restore
from payments.events.stored import EventSubject, event_data
from payments.models import Event
from payments.reads import WholePayment

TYPES = {
    "payment.requires_action": "The buyer has to pay on the provider's page, or pass a challenge.",
    "payment.processing": "The buyer has given a debit, whose result takes days. Do not ship yet.",
    "payment.authorized": "The amount is held, or is about to be captured.",
    "payment.expiring": "The hold lapses within a day.",
    "payment.captured": "The money is taken: ship. It comes once per payment, and not while the payment is held.",
    "payment.failed": "The payment is over, and nothing is held or taken.",
    "payment.canceled": "The payment was canceled or has expired, and nothing is held or taken.",
    "payment.held": "Do not ship until `payment.released`.",
    "payment.released": "The hold on shipping has ended. Ship if the payment is captured and has not been shipped.",
    "cancel.failed": "A cancel did not go through.",
    "capture.failed": "A capture did not go through.",
    "capture.reversed": "The provider took back a capture that had succeeded.",
    "capture.restored": "The provider captured again. Do not ship again.",
    "refund.succeeded": "A refund is on its way to the buyer.",
    "refund.failed": "A refund did not go through.",
    "refund.reversed": "A refund that had succeeded came back. The buyer does not have the money.",
    "dispute.opened": "The buyer's bank disputes the payment, or has taken a dispute to its next stage.",
    "dispute.closed": "A dispute was won or lost.",
    "discrepancy.repaired": "Finance staff corrected the books. `data.payment` is null if it was about no payment.",
}

PLACED_AT_ONCE = 5_000

# A trigger of `webhooks` adds the deliveries and their jobs, within the same statement.
EVENT = insert(Event)
# Without the ANY, a plan made during a backlog merges over every event there is.
PLACE = """
    WITH placed AS (
        SELECT id, row_number() OVER (ORDER BY created_at, id) + (
            SELECT coalesce(max(position), 0) FROM payments_event WHERE merchant_id = %(merchant)s
        ) AS position
        FROM (
            SELECT id, created_at FROM payments_event WHERE merchant_id = %(merchant)s AND position IS NULL
            ORDER BY created_at LIMIT %(most)s
        ) unplaced
    )
    UPDATE payments_event SET position = placed.position FROM placed
    WHERE payments_event.id = placed.id AND payments_event.id = ANY(ARRAY(SELECT id FROM placed))
    RETURNING 1
"""


def store(writes: Writes, whole: WholePayment, event_type: str, about: EventSubject, *, at: datetime) -> None:
    payment = whole.payment
    ids = {"id": after_restore.event_id(event_type, payment), "merchant_id": payment.merchant_id}
    data = event_data(whole, about)
    writes.add(EVENT, ids | {"payment_id": payment.pk, "type": event_type, "data": data, "created_at": at})
    writes.on_commit(_wake_deliveries)


def store_without_payment(merchant_id: str, event_type: str, data: dict[str, Any]) -> None:
    Event.objects.create(
        merchant_id=merchant_id, type=event_type, data={"payment": None, **data}, created_at=timezone.now()
    )
    transaction.on_commit(_wake_deliveries)


_wake_deliveries = partial(wake_relay, topics.DELIVERIES_LANE)


def assign_feed_positions(merchant_id: str) -> None:
    placed = PLACED_AT_ONCE
    while placed == PLACED_AT_ONCE:
        with transaction.atomic():
            sql.lock_name(f"feed:{merchant_id}")
            placed = len(sql.rows(PLACE, {"merchant": merchant_id, "most": PLACED_AT_ONCE}))


def assign_all_positions() -> None:
    """A reader of the feed places what is new. This keeps that little, however seldom it is read."""
    for merchant_id in Event.objects.filter(position=None).values_list("merchant", flat=True).distinct():
        assign_feed_positions(merchant_id)


def place_events(job: Job) -> None:
    """For the jobs that 0.1.0 left. The upgrade has made the deliveries that they stood for."""
    assign_feed_positions(job.subject.partition(":")[0])
