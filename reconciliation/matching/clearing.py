"""Operations that expect no line, because their money is in the books in another way."""

from datetime import datetime

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from access.audit import SYSTEM
from ledger import posting
from ledger.models import AccountKind, Journal
from payments.effects.movements import RECEIVABLE_SIGNS
from payments.models import Kind, Operation
from reconciliation.accounts import lock_books_of
from reconciliation.findings.operations import unreported
from reconciliation.models import Cleared, RepairReversal, Setup, standing_repairs


@transaction.atomic
def clear_before_start(setup: Setup) -> None:
    """Their money is in the opening balance, or was paid out before it."""
    lock_books_of(setup)
    if setup.start_date:
        earlier = unreported(setup).filter(Q(finished_at__lt=setup.starts_at) | Q(evidence_at__lt=setup.starts_at))
        for operation in earlier.select_related("payment"):
            clear_as_opening(operation)


def clear_as_opening(operation: Operation) -> None:
    if Cleared.objects.get_or_create(operation=operation, defaults={"against": AccountKind.OPENING})[1]:
        why, at = "is from before the start date", operation.evidence_at
        _post("cleared", operation, AccountKind.OPENING, AccountKind.RECEIVABLE, why, at)


def undo(operation_id: str, *, start_has_moved: bool = False) -> None:
    """The provider has reported it after all or, if the start has moved, is going to."""
    if cleared := Cleared.objects.filter(pk=operation_id).first():
        operation, why = cleared.operation, "is after the start date" if start_has_moved else "was reported after all"
        at = operation.evidence_at if start_has_moved else operation.occurred_at or operation.finished_at
        _post("uncleared", operation, AccountKind.RECEIVABLE, AccountKind(cleared.against), why, at)
        cleared.delete()
        written_off = standing_repairs().filter(discrepancy__operation=operation, discrepancy__line=None)
        for repair in written_off.filter(discrepancy__merchant=operation.payment.merchant_id):
            RepairReversal.objects.create(repair=repair, operator=SYSTEM.name, reason=f"It {why}.")


def _post(
    fact: str, operation: Operation, debit: AccountKind, credit: AccountKind, why: str, at: datetime | None
) -> None:
    payment, amount = operation.payment, RECEIVABLE_SIGNS[Kind(operation.kind)] * operation.amount
    earlier = Journal.objects.filter(source_key__startswith=f"uncleared:{operation.pk}").count()
    posting.post(
        f"{fact}:{operation.pk}" + f"#{earlier + 1}" * bool(earlier),
        posting.transfer(amount, payment.currency, debit=debit, credit=credit, scope=operation.account_id),
        merchant_id=payment.merchant_id,
        payment_id=payment.pk,
        description=f"{operation.get_kind_display()} on order {payment.order_id} {why}",
        effective=at or timezone.now(),
    )
