"""Learn from the provider what a restore forgot. It only reads there, and can be stopped and repeated at any point."""

import re
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.db import transaction

from core import outbox
from core.ids import first_id
from ops.restoring import open_payments
from payments import topics
from payments.calls import lookups
from payments.changes import Change, changing
from payments.effects import authorizations
from payments.events import after_restore
from payments.models import Kind, Origin, Payment, Progress
from payments.models.payment import CLOSED
from providers.adapter import Adapter, Result
from providers.evidence import Subject
from providers.models import ProviderAccount
from providers.registry import adapter_for
from providers.reports import PaymentRow, ReportSource, ReportsUnavailable

# Clocks differ, and what began before the backup may have committed after it.
MARGIN = timedelta(hours=1)
PAYMENT_ID = re.compile(r"pay_[0-9a-z]{26}")
RECOVERED = "Recovered from the provider after a restore."
REPEAT = "order_already_has_payment"


@dataclass
class Findings:
    recovered: int = 0
    # Of those, the ones that are only authorized. Whether they were to capture themselves is forgotten.
    uncaptured: int = 0
    repeats: int = 0
    # Of the payments that were open in the backup, those that workers read at the provider, and those that staff must.
    read_back: int = 0
    listed: int = 0
    problems: list[str] = field(default_factory=list)


def catch_up(account: ProviderAccount, *, restored_to: datetime, restored_at: datetime) -> Findings:
    adapter, findings, since = adapter_for(account), Findings(), restored_to - MARGIN
    if adapter.capabilities.lookup:
        findings.read_back = open_payments.read_back(account, restored_at=restored_at)
    findings.listed = open_payments.listed(Payment.objects.filter(account=account)).count()
    reports = adapter.reports()
    if reports is None:
        findings.problems.append(
            f"{adapter.label} cannot be asked what it did after {restored_to:%Y-%m-%d %H:%M} UTC. Import its reports "
            "up to the restore, and repair what reconciliation finds."
        )
        return findings
    if not adapter.capabilities.lists_refunds and not account.read_only:
        findings.problems.append(
            f"{adapter.label} cannot list a payment's refunds. Wait until its reports reach the restore, run "
            "`tillbook reconcile`, and repair what that finds."
        )
    try:
        for row in sorted(reports.payments(since, with_holds=True), key=lambda row: row.payment_id):
            if payment := Payment.objects.filter(pk=row.payment_id).first():
                _bind(account, payment, row, findings)
            elif _was_made_between(row.payment_id, since, restored_at):
                _recover(adapter, row, findings)
        _check_older_payments(account, reports, since, restored_at + MARGIN)
    except ReportsUnavailable as error:
        findings.problems.append(str(error))
    return findings


def _was_made_between(payment_id: str, start: datetime, end: datetime) -> bool:
    return bool(PAYMENT_ID.fullmatch(payment_id)) and first_id("pay", start) <= payment_id < first_id("pay", end)


def _bind(account: ProviderAccount, payment: Payment, row: PaymentRow, findings: Findings) -> None:
    """A payment that the backup has as never sent must go on with the provider's, and not start another."""
    if payment.provider_reference or payment.is_closed:
        return
    if payment.account_id != account.pk:
        findings.problems.append(f"Order {payment.order_id} was paid at {account}, and is here on another account.")
        return
    with changing(payment.pk) as change:
        for authorization in change.open_of_kind(Kind.AUTHORIZE):
            change.payment.provider_reference = change.payment.provider_reference or row.payment_reference
            authorization.progress = Progress.ACCEPTED
            change.wake(authorization)
        _check(account, payment.pk)


def _recover(adapter: Adapter, row: PaymentRow, findings: Findings) -> None:
    """It comes back under its own id and order, so the storefront finds it, and a retry is refused as a second payment.

    Nothing is believed from the list: a worker reads the payment at the provider, and books that.
    """
    account = adapter.account
    rivals = Payment.objects.filter(merchant=account.merchant_id, order_id=row.order_id).exclude(status__in=CLOSED)
    if rival := rivals.first():
        if _was_voided(adapter, row):
            return
        if not lookups.try_fetch_payment(rival.pk):
            raise ReportsUnavailable(f"The payment of order {row.order_id} cannot be read at {adapter.label}.")
    with transaction.atomic():
        if rival := rivals.first():
            if not _give_way(rival.pk, row.payment_id):
                findings.problems.append(
                    f"Order {row.order_id} has {rival.pk} here, and {row.payment_reference} there."
                )
                return
            findings.repeats += 1
        payment = _payment_from(account, row)
        change = Change(payment, [])
        change.add(Kind.AUTHORIZE, row.amount, Origin.SYSTEM, reason=RECOVERED, progress=Progress.ACCEPTED)
        change.write()
        _check(account, payment.pk)
    findings.recovered += 1
    findings.uncaptured += not row.captured


def _payment_from(account: ProviderAccount, row: PaymentRow) -> Payment:
    return Payment(
        id=row.payment_id,
        merchant_id=account.merchant_id,
        account=account,
        livemode=account.livemode,
        order_id=row.order_id or row.payment_reference,
        amount=row.amount,
        currency=row.currency,
        version=after_restore.FORGOTTEN_VERSIONS,
        created_at=row.created_at,
        description=row.description,
        customer_email=row.customer_email[:254],
        provider_reference=row.payment_reference,
    )


def _was_voided(adapter: Adapter, row: PaymentRow) -> bool:
    reply = adapter.fetch_payment(row.payment_reference)
    if reply.result is not Result.ANSWERED:
        raise ReportsUnavailable(f"{row.payment_reference} cannot be read. {reply.note}")
    return any(evidence.subject is Subject.CANCEL for evidence in reply.evidence)


def _give_way(payment_id: str, original_id: str) -> bool:
    """End a retry of the forgotten request, if it has certainly not been sent."""
    with changing(payment_id) as change:
        payment = change.payment
        unsent = [
            operation for operation in change.open_of_kind(Kind.AUTHORIZE) if operation.progress == Progress.UNSENT
        ]
        if not unsent or payment.provider_reference or payment.checkout_reference:
            return False
        authorizations.fail(change, unsent[0], REPEAT, f"This order already has the payment {original_id}. Use that.")
    return True


def _check_older_payments(account: ProviderAccount, reports: ReportSource, start: datetime, end: datetime) -> None:
    """Captures, refunds and chargebacks of payments that the backup has. Their webhooks will not come again."""
    cursor = ""
    while True:
        rows, cursor = reports.rows(start, end, cursor)
        named = Payment.objects.filter(
            account=account, provider_reference__in={row.payment_reference for row in rows} - {""}
        )
        for payment_id in named.values_list("pk", flat=True):
            _check(account, payment_id)
        if not cursor:
            return


def _check(account: ProviderAccount, payment_id: str) -> None:
    outbox.enqueue(topics.CHECK_PAYMENT, payment_id, lane=topics.calls_lane(account.pk))
