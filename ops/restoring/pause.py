"""Make a restored database safe to run: the provider has gone on, and these books do not know how far."""

from dataclasses import dataclass
from datetime import datetime

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from access import audit
from access.audit import Actor
from core import alerts
from core.errors import Refusal
from core.models import Severity
from ops.restoring import open_payments
from payments.calls.instructions import instruction_for
from payments.changes import Change, changing
from payments.commands import refund_batches
from payments.models import Kind, Operation, Payment, Progress, RefundBatch
from payments.models.operation import OPEN
from providers.models import ProviderAccount
from providers.registry import adapter_for

PAUSED = "sending_paused"
# A preparation's key has its attempt's number in it. Forgotten attempts have used up the next few.
FORGOTTEN_ATTEMPTS = 1_000


@dataclass(frozen=True)
class Paused:
    restored_to: datetime
    accounts: int
    unknown_operations: int


@transaction.atomic
def pause_after_restore(*, actor: Actor, restored_to: datetime | None = None) -> Paused:
    """Safe to repeat. Unless told, it dates the backup by its newest payment, which errs on the early side."""
    now = timezone.now()
    if restored_to and restored_to > now:
        raise Refusal("The time that the database was restored to cannot be in the future.")
    accounts = list(ProviderAccount.objects.select_for_update(no_key=True))
    newest = restored_to or Payment.objects.aggregate(at=Max("created_at"))["at"]
    newest = newest or min((account.created_at for account in accounts), default=now)
    # An earlier restore that was never caught up with still counts.
    restored_to = min([newest, *(account.restored_to for account in accounts if account.restored_to)])
    ProviderAccount.objects.update(sending_paused=True, restored_at=now, restored_to=restored_to)
    open_operations = Operation.objects.filter(status__in=OPEN)
    for payment_id in set(open_operations.filter(progress=Progress.UNSENT).values_list("payment", flat=True)):
        with changing(payment_id) as change:
            _doubt_unsent(change)
    unknown = open_operations.update(status=Operation.Status.UNKNOWN)
    for batch in RefundBatch.objects.filter(status__in=refund_batches.UNFINISHED):
        _stop(batch, actor)
    for account in accounts:
        _alert(account, restored_to)
        if not adapter_for(account).capabilities.lookup:
            open_payments.list_for_staff(account, restored_at=now)
    summary = f"Paused sending after a restore to {restored_to:%Y-%m-%d %H:%M:%S} UTC or later"
    audit.record(actor, "database.restored", "database", merchant_id=None, summary=summary)
    return Paused(restored_to, len(accounts), unknown)


def _doubt_unsent(change: Change) -> None:
    """What was unsent in the backup may have been sent since, so its key is counted from the earliest possible time.

    An authorization that was not yet prepared has nothing to look up or send again. It stays unsent, with its cancel,
    and catching up finds it if the provider has it.
    """
    unsent = [
        operation for operation in change.operations if operation.is_open and operation.progress == Progress.UNSENT
    ]
    for operation in unsent:
        is_authorization = operation.kind == Kind.AUTHORIZE
        if is_authorization and adapter_for(change.account).needs_preparing(instruction_for(change, operation)):
            operation.attempt_count += FORGOTTEN_ATTEMPTS
            return
    for operation in unsent:
        operation.progress, operation.first_sent_at = Progress.IN_DOUBT, operation.created_at


def _stop(batch: RefundBatch, actor: Actor) -> None:
    """Its other refunds may have been paid since the backup, under keys that are forgotten."""
    refund_batches.stop(batch, actor=actor, reason="The database was restored.")
    alerts.raise_alert(
        "bulk_refund_stopped",
        batch.pk,
        severity=Severity.CRITICAL,
        merchant_id=batch.merchant_id,
        title=f"{batch} was stopped, because the database was restored",
        advice="Lines that it shows as left out may have been refunded since the backup. Before you list them again, "
        "resume sending and reconcile, so that those refunds are in the books.",
        link=batch.admin_link,
    )


def _alert(account: ProviderAccount, restored_to: datetime) -> None:
    alerts.raise_alert(
        PAUSED,
        account.pk,
        severity=Severity.CRITICAL,
        merchant_id=account.merchant_id,
        title=f"Nothing is sent to {account}, because the database was restored",
        advice=f"What happened after {restored_to:%Y-%m-%d %H:%M} UTC may be missing here. Payments, captures and "
        "refunds are accepted, and wait until the operator runs `tillbook resume_sending`.",
        link=f"/admin/providers/provideraccount/{account.pk}/change/",
    )
