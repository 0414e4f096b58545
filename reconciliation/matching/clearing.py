"""Operations that expect no line, because their money is in the books in another way."""

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from core import sql
from ledger import posting
from ledger.models import AccountKind
from payments.effects.movements import RECEIVABLE_SIGNS
from payments.models import Kind, Operation
from reconciliation.accounts import lock_books
from reconciliation.findings.operations import unreported
from reconciliation.models import Cleared, Setup

BOOKED_AS_FOREIGN = """
    SELECT DISTINCT op.id FROM reconciliation_match known
    JOIN reconciliation_reportline line ON line.id = known.line_id
    JOIN payments_payment payment
        ON payment.account_id = known.account_id AND payment.provider_reference = known.payment_reference
    JOIN payments_operation op ON op.payment_id = payment.id AND op.kind = line.category
    WHERE known.account_id = %(account)s AND known.state IN ('foreign', 'repaired') AND known.payment_id IS NULL
      AND known.payment_reference <> '' AND (op.kind = 'capture' OR op.reference = known.reference)
"""


@transaction.atomic
def clear_before_start(setup: Setup) -> None:
    """Their money is in the opening balance, or was paid out before it."""
    if setup.start_date:
        lock_books(setup.account.merchant_id)
        earlier = unreported(setup).filter(Q(finished_at__lt=setup.starts_at) | Q(evidence_at__lt=setup.starts_at))
        for operation in earlier.select_related("payment"):
            clear(operation, AccountKind.OPENING)


@transaction.atomic
def clear_booked_as_foreign(setup: Setup) -> None:
    """An adopted payment's lines may have been booked as another system's already."""
    lock_books(setup.account.merchant_id)
    ids = [operation_id for (operation_id,) in sql.rows(BOOKED_AS_FOREIGN, {"account": setup.pk})]
    for operation in unreported(setup).filter(pk__in=ids).select_related("payment"):
        clear(operation, AccountKind.OTHER_SYSTEM)


def clear(operation: Operation, against: AccountKind) -> None:
    if Cleared.objects.get_or_create(operation=operation, defaults={"against": against})[1]:
        why = "is from before the start date" if against == AccountKind.OPENING else "was booked as another system's"
        _post("cleared", operation, against, AccountKind.RECEIVABLE, why)


def undo(operation_id: str) -> None:
    """The provider has reported it after all."""
    if cleared := Cleared.objects.filter(pk=operation_id).first():
        against = AccountKind(cleared.against)
        _post("uncleared", cleared.operation, AccountKind.RECEIVABLE, against, "was reported after all")
        cleared.delete()


def _post(fact: str, operation: Operation, debit: AccountKind, credit: AccountKind, why: str) -> None:
    payment, amount = operation.payment, RECEIVABLE_SIGNS[Kind(operation.kind)] * operation.amount
    posting.post(
        f"{fact}:{operation.pk}",
        posting.transfer(amount, payment.currency, debit=debit, credit=credit, scope=operation.account_id),
        merchant_id=payment.merchant_id,
        payment_id=payment.pk,
        description=f"{operation.get_kind_display()} on order {payment.order_id} {why}",
        effective=(operation.evidence_at if fact == "cleared" else None) or timezone.now(),
    )
