"""What needs a person, for the home page and the daily email."""

from collections import Counter
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db.models import Model, QuerySet, Value
from django.utils import timezone

from access.models import Approval, Staff
from access.ownership import visible_to
from backoffice.ui.cells import url_of
from core.models import Alert
from ops.restoring import open_payments
from payments.follow_up.expiring_authorizations import WARN_BEFORE
from payments.models import Dispute, Operation, Payment
from reconciliation.models import Discrepancy, Payout

COUNTED_AT_MOST = 1_000
OWED, DISPUTES, DISCREPANCIES = "Buyers owed money", "Open disputes", "Open discrepancies"
AFTER_RESTORE = "To check after the restore"


@dataclass(frozen=True)
class Tile:
    label: str
    count: int
    url: str
    tone: str


def lapsing(payments: QuerySet[Payment]) -> QuerySet[Payment]:
    held = payments.filter(status=Payment.Status.AUTHORIZED, followed=False)
    return held.filter(capture_before__lt=timezone.now() + WARN_BEFORE)


def overdue(payouts: QuerySet[Payout]) -> QuerySet[Payout]:
    """Past the day on which the provider expected it. It is a discrepancy only after some days more."""
    today = timezone.now().date()
    waiting = payouts.filter(is_before_start=False, has_failed=False, deposits=None).exclude(outstanding=0)
    return waiting.filter(arrives_on__lt=today) | waiting.filter(
        arrives_on=None, created_at__date__lt=today - timedelta(days=3)
    )


def needs(staff: Staff) -> list[Tile]:
    queues: list[tuple[str, QuerySet[Any], str, str]] = [
        (OWED, Payment.objects.filter(owed_amount__gt=0), "?needs=refund", "bad"),
        (DISPUTES, Dispute.objects.filter(status="open"), "", "bad"),
        ("Approvals waiting", Approval.objects.filter(status="waiting"), "?status__exact=waiting", "busy"),
        (DISCREPANCIES, Discrepancy.objects.filter(status="open"), "", "bad"),
        ("Unknown outcomes", Operation.objects.filter(status="unknown"), "?outcome=unknown", "bad"),
        ("Holds about to lapse", lapsing(Payment.objects.all()), "?needs=capture", "busy"),
        ("Overdue payouts", overdue(Payout.objects.all()), "?state=overdue", "busy"),
        ("Open alerts", Alert.objects.filter(resolved_at=None), "?resolved_at__isempty=1", "bad"),
        (AFTER_RESTORE, open_payments.listed(Payment.objects.all()), "?needs=check", "bad"),
    ]
    queues = [queue for queue in queues if _may_view(staff, queue[1].model)]
    counts = _counts([visible_to(staff, rows) for _, rows, _, _ in queues])
    tiles = [
        Tile(label, counts[number], url_of(rows.model) + query, tone)
        for number, (label, rows, query, tone) in enumerate(queues)
    ]
    return [tile for tile in tiles if tile.count or tile.label != AFTER_RESTORE]


def _may_view(staff: Staff, model: type[Model]) -> bool:
    return staff.has_perm(f"{model._meta.app_label}.view_{model._meta.model_name}")


def _counts(queues: list[QuerySet[Any]]) -> Counter[int]:
    """By position, in one statement."""
    marked = [rows.values_list(Value(number), flat=True)[:COUNTED_AT_MOST] for number, rows in enumerate(queues)]
    return Counter(marked[0].union(*marked[1:], all=True) if marked else [])
