"""Work out what buyers are still owed, and look again at approvals that were left waiting."""

from datetime import datetime
from typing import Any

from django.db import migrations
from django.db.models import Q
from django.utils import timezone

from core.money import format_money

LOSS = Q(kind="refund_reversal") | (Q(kind="refund", status="failed") & ~Q(progress="stuck", first_sent_at=None))
ADVICE = {
    "refund_reversed": "A refund failed or came back. The sum stays on the home page until it is refunded or settled.",
    "operation_unresolved": "Do not repeat it. The provider's word can still settle it, or two people can record what "
    "they find in the provider's dashboard.",
}


def migrate(apps: Any, schema_editor: Any) -> None:
    Payment, Operation = apps.get_model("payments", "Payment"), apps.get_model("payments", "Operation")
    open_alerts = apps.get_model("core", "Alert").objects.filter(resolved_at=None)
    for payment in Payment.objects.filter(pk__in=Operation.objects.filter(LOSS).values("payment")):
        losses = list(payment.operations.filter(LOSS).values_list("finished_at", "amount"))
        returns = payment.operations.filter(kind="refund_reversal").order_by("finished_at")
        for entry in _resolved_by_hand(apps, payment):
            # The alert named only the refund that had come back last.
            named = returns.filter(finished_at__lte=entry.created_at).values_list("amount", flat=True).last() or 0
            if (amount := min(named, _owed(payment, losses, until=entry.created_at))) > 0:
                details = {"reason": entry.reason, "recorded_by": entry.actor, "created_at": entry.created_at}
                payment.owed_settlements.create(amount=amount, method="paid", **details)
        owed, alert = _owed(payment, losses), open_alerts.filter(kind="refund_reversed", subject=payment.pk)
        if owed > 0:
            Payment.objects.filter(pk=payment.pk).update(owed_amount=owed, owed_since=min(losses)[0])
            alert.update(title=f"The buyer of order {payment.order_id} is owed {format_money(owed, payment.currency)}")
        else:
            alert.update(resolved_at=timezone.now())
    for kind, advice in ADVICE.items():
        open_alerts.filter(kind=kind).exclude(title__contains="looks like a repeat").update(advice=advice)
    Job, waiting = apps.get_model("core", "Job"), apps.get_model("access", "Approval").objects.filter(status="waiting")
    Job.objects.bulk_create(
        Job(topic="approval.review", subject=approval.pk, lane="approvals", due_at=timezone.now())
        for approval in waiting
    )


def _resolved_by_hand(apps: Any, payment: Any) -> Any:
    """0.1.0 told staff to resolve the alert once they had paid the buyer, unless the provider might still do that."""
    if payment.operations.filter(awaits_retry=True).exists():
        return []
    alerts = apps.get_model("core", "Alert").objects.filter(kind="refund_reversed", subject=payment.pk)
    entries = apps.get_model("access", "AuditEntry").objects.filter(action="alert.resolved")
    return entries.filter(subject__in=list(alerts.values_list("pk", flat=True))).order_by("created_at")


def _owed(payment: Any, losses: list[tuple[datetime, int]], until: datetime | None = None) -> int:
    """A refund that is asked for after a loss makes it good, up to its amount."""
    refunds = payment.operations.filter(kind="refund").exclude(progress="stuck", first_sent_at=None)
    steps = [(refund.created_at, -refund.amount, refund) for refund in refunds]
    steps += [(at, amount, None) for at, amount in losses]
    steps += [(settlement.created_at, -settlement.amount, None) for settlement in payment.owed_settlements.all()]
    uncovered = under_way = 0
    for at, amount, refund in sorted(steps, key=lambda step: step[0]):
        if until and at > until:
            return uncovered
        if refund and not refund.follows_id:
            uncovered = max(uncovered, 0)
            amount = max(amount, -uncovered)
            under_way -= amount if refund.status in ("pending", "unknown") else 0
        uncovered += amount
    return min(uncovered + (0 if until else under_way), int(payment.captured_amount - payment.refunded_amount))


class Migration(migrations.Migration):
    dependencies = [("payments", "0005_stored_disputes")]
    operations = [migrations.RunPython(migrate)]
