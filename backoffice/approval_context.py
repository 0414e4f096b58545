"""What an approver needs in order to judge a request: what it is about, its history, and its effect."""

from typing import Any

from access.models import Approval, AuditEntry, Staff
from backoffice.operations import shown_operations
from backoffice.timeline import timeline
from backoffice.ui.cells import money
from ledger import manual_journals, posting
from ledger.balances import balances
from ledger.models import Account, AccountKind
from payments.commands import staff_refunds
from payments.models import Dispute, Payment
from reconciliation.discrepancies import repair_options, repairs
from reconciliation.models import Discrepancy

MOST_ENTRIES = 20


def context_of(approval: Approval, staff: Staff) -> dict[str, Any]:
    found = Discrepancy.objects.filter(pk=approval.subject).first()
    payment = found.payment if found else _payment_of(approval)
    is_waiting, context = approval.status == Approval.Status.WAITING, dict[str, Any]()
    if payment:
        operations, disputes = shown_operations(payment), list(payment.disputes.order_by("opened_at", "pk"))
        context |= {"payment": payment, "moments": timeline(payment, operations, disputes, staff)}
        if is_waiting and approval.action == staff_refunds.REFUND:
            context["left_after"] = money(payment.refundable_amount - approval.arguments["amount"], payment.currency)
    if staff.has_perm("ledger.view_journal"):
        history = AuditEntry.objects.filter(subject=approval.subject, merchant=approval.merchant_id).order_by("-pk")
        context |= {"discrepancy": found, "history": [] if payment and not found else history[:MOST_ENTRIES]}
        context["effect"] = _effect(approval, _lines(approval, found, payment)) if is_waiting else []
    return context


def _payment_of(approval: Approval) -> Payment | None:
    by_dispute = Dispute.objects.filter(pk=approval.subject).values_list("payment", flat=True)
    ids = [approval.subject, approval.arguments.get("payment_id", ""), *by_dispute]
    return Payment.objects.filter(pk__in=ids).first()


def _lines(approval: Approval, found: Discrepancy | None, payment: Payment | None) -> list[posting.Line]:
    if approval.action == manual_journals.POST:
        return manual_journals.lines_of(approval)
    if found and approval.action == repairs.REPAIR:
        chosen = (one for one in repair_options.repair_options_for(found) if one.type == approval.arguments["type"])
        return [line for option in chosen for line in option.entries if line.amount]
    if payment and approval.action == staff_refunds.REFUND:
        sides = {"debit": AccountKind.PAYABLE, "credit": AccountKind.RECEIVABLE}
        return posting.transfer(approval.arguments["amount"], payment.currency, **sides, scope=payment.account_id)
    return []


def _effect(approval: Approval, lines: list[posting.Line]) -> list[tuple[posting.Line, int, int]]:
    """Each line, with its account's balance before and after."""
    ids = [posting.account_id(approval.merchant_id, line.kind, line.currency, line.scope) for line in lines]
    held = {account.pk: balance for account, balance in balances(Account.objects.filter(pk__in=ids)).items()}
    effect = []
    for pk, line in zip(ids, lines, strict=True):
        before = held.get(pk, 0)
        held[pk] = before + line.amount
        effect.append((line, before, held[pk]))
    return effect
