"""Tell staff of a dispute when it opens, before its deadline, and if it is lost without having been in their queue."""

from datetime import UTC, datetime, timedelta

from core import alerts
from core.models import Severity
from core.money import format_money
from payments.changes import Change
from payments.disputes.reasons import describe_reason
from payments.models import Dispute
from providers.evidence import Stage

OPENED = "dispute_opened"
DUE = "dispute_due"
LOST = "dispute_lost"
FRAUD_WARNING = "fraud_warning"
# Covers a weekend.
REMIND_BEFORE = timedelta(days=3)
# A provider that can be read is asked this often while a dispute is open, in case a webhook was lost.
ASK_EVERY = timedelta(days=1)


def opened(dispute: Dispute) -> None:
    """Each stage is news, so its alert replaces that of the stage before."""
    end(dispute)
    alerts.resolve(FRAUD_WARNING, dispute.payment_id)
    if not dispute.needs_response:
        advice = "It needs no answer for now."
    elif dispute.stage == Stage.INQUIRY:
        advice = f"No money has been taken. An answer at the provider{_by(dispute)} may avoid a chargeback."
    else:
        advice = f"The bank keeps the money unless evidence is submitted at the provider{_by(dispute)}."
    _raise(OPENED, dispute, f"{_name(dispute)} was opened", f"{_why(dispute)} {advice}")


def lost(dispute: Dispute) -> None:
    payment = dispute.payment
    if payment.capabilities.returnable_for:
        title = f"The debit of {format_money(dispute.amount, payment.currency)} on order {payment.order_id} came back"
        _raise(LOST, dispute, title, f"{_why(dispute)} That is final. Ask the buyer to pay another way.")
    else:
        _raise(LOST, dispute, f"{_name(dispute)} was lost", f"{_why(dispute)} The buyer's bank keeps the money.")


def end(dispute: Dispute) -> None:
    for kind in (OPENED, DUE) if dispute.status == Dispute.Status.LOST else (OPENED, DUE, LOST):
        alerts.resolve(kind, dispute.pk)


def remind_if_due(dispute: Dispute, now: datetime) -> None:
    """Once for each deadline."""
    if (at := _reminder_time(dispute)) and at <= now:
        dispute.reminded_of = dispute.respond_by
        dispute.save(update_fields=["reminded_of"])
        title, owner = f"{_name(dispute)} must be answered{_by(dispute)}", dispute.assignee or "nobody"
        advice = f"It is assigned to {owner}. The provider takes no evidence after the deadline."
        _raise(DUE, dispute, title, advice, Severity.CRITICAL)


def next_watch(dispute: Dispute, now: datetime) -> datetime:
    return min(filter(None, [_reminder_time(dispute), now + ASK_EVERY]))


def warn_of_fraud(change: Change) -> None:
    change.alert(
        FRAUD_WARNING,
        change.payment.pk,
        title=f"The buyer's bank suspects fraud on order {change.payment.order_id}",
        advice="No money has been taken, but a chargeback often follows. Stop the order if it has not shipped.",
    )


def _reminder_time(dispute: Dispute) -> datetime | None:
    is_wanted = dispute.needs_response and dispute.respond_by != dispute.reminded_of
    return dispute.respond_by - REMIND_BEFORE if is_wanted and dispute.respond_by else None


def _raise(kind: str, dispute: Dispute, title: str, advice: str, severity: Severity = Severity.WARNING) -> None:
    merchant_id, link = dispute.payment.merchant_id, dispute.admin_link
    alerts.raise_alert(
        kind, dispute.pk, title=title, advice=advice, severity=severity, merchant_id=merchant_id, link=link
    )


def _name(dispute: Dispute) -> str:
    payment = dispute.payment
    return f"The {dispute.stage} of {format_money(dispute.amount, payment.currency)} on order {payment.order_id}"


def _why(dispute: Dispute) -> str:
    return describe_reason(dispute.reason, dispute.reason_code).removesuffix(".") + "."


def _by(dispute: Dispute) -> str:
    return f" by {dispute.respond_by.astimezone(UTC):%Y-%m-%d %H:%M} UTC" if dispute.respond_by else ""
