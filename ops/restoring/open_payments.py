"""Payments that were open in the backup. A cancel since then moved no money, so no report will ever show it."""

from datetime import datetime

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from access import approvals
from access.models import Approval, Staff
from core import alerts, outbox
from core.errors import Refusal
from core.models import Alert
from payments import topics
from payments.changes import changing
from payments.evidence import apply_evidence
from payments.models import Dispute, Kind, Payment, Source
from payments.models.payment import UNCAPTURED
from providers.evidence import Evidence, Subject, Verdict
from providers.models import ProviderAccount
from providers.registry import adapter_class
from reconciliation.models import Match

MAY_HAVE_CHANGED = "changed_since_backup"
RECORD_CANCEL = "payment.record_cancel"
NO_LONGER_LISTED = "This payment is no longer one that may have been canceled since the backup."

# An open refund is not among these, as its own job asks after it.
IS_OPEN = Q(status__in=UNCAPTURED) | Q(pk__in=Dispute.objects.filter(status=Dispute.Status.OPEN).values("payment"))


def read_back(account: ProviderAccount, *, restored_at: datetime) -> int:
    """Where the provider can be asked. Returns how many workers will read."""
    ids = list(_open_in_backup(account, restored_at).exclude(provider_reference="").values_list("pk", flat=True))
    outbox.enqueue(topics.CHECK_PAYMENT, *ids, lane=topics.calls_lane(account.pk))
    return len(ids)


@transaction.atomic
def list_for_staff(account: ProviderAccount, *, restored_at: datetime) -> None:
    """Where it cannot. Each gets an alert, and nobody is sent them all."""
    provider = adapter_class(account.provider).label
    for payment in _open_in_backup(account, restored_at).iterator():
        alerts.raise_alert(
            MAY_HAVE_CHANGED,
            payment.pk,
            merchant_id=payment.merchant_id,
            title=f"Order {payment.order_id} may have changed since the backup",
            advice=f"The database was restored, and {provider} cannot be asked. Look the payment up there. If it was "
            "canceled, record that here. If it is unchanged, resolve this. A capture shows in the next report.",
            link=payment.admin_link,
            notify=False,
        )


def listed(payments: QuerySet[Payment]) -> QuerySet[Payment]:
    return payments.filter(pk__in=_open_alerts().values("subject"))


def clear_those_heard_of() -> None:
    """Those that are no longer open, and those with a line in a later report, which reconciliation takes from there."""
    is_open = Payment.objects.filter(IS_OPEN, pk=OuterRef("subject"))
    reported = Match.objects.filter(payment=OuterRef("subject"), line__source__created_at__gt=OuterRef("created_at"))
    _open_alerts().filter(~Exists(is_open) | Exists(reported)).update(resolved_at=timezone.now())


def can_record_cancel(payment: Payment) -> bool:
    return payment.status == Payment.Status.AUTHORIZED and _open_alerts().filter(subject=payment.pk).exists()


def request_cancel_record(payment: Payment, *, staff: Staff, reason: str) -> Approval:
    """The provider would only refuse a second cancel, so it takes the word of two people."""
    if not can_record_cancel(payment):
        raise Refusal(NO_LONGER_LISTED)
    summary = f"Record that order {payment.order_id} was canceled at the provider"
    about = {"merchant_id": payment.merchant_id, "summary": summary, "link": payment.admin_link}
    return approvals.request_approval(RECORD_CANCEL, payment.pk, {}, staff=staff, reason=reason, details=None, **about)


@approvals.action(RECORD_CANCEL, "payments.resolve_operation")
def _record_cancel(approval: Approval) -> None:
    with changing(approval.subject) as change:
        payment = change.payment
        if not can_record_cancel(payment) or change.open_of_kind(Kind.CAPTURE):
            raise Refusal(NO_LONGER_LISTED)
        canceled = Evidence(
            subject=Subject.CANCEL,
            verdict=Verdict.SUCCEEDED,
            account_id=payment.account_id,
            payment_reference=payment.provider_reference,
            external=True,
        )
        apply_evidence(change, [canceled], source=Source.STAFF)
        alerts.resolve(MAY_HAVE_CHANGED, payment.pk)


def _open_alerts() -> QuerySet[Alert]:
    return Alert.objects.filter(kind=MAY_HAVE_CHANGED, resolved_at=None)


def _open_in_backup(account: ProviderAccount, restored_at: datetime) -> QuerySet[Payment]:
    return Payment.objects.filter(IS_OPEN, account=account, created_at__lt=restored_at)
