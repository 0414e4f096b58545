"""A report line as evidence."""

from django.db.models import Exists, F, OuterRef, Q

from payments import reads
from payments.effects.authorizations import captures_at_once
from payments.evidence import apply_evidence
from payments.follow_up import surplus_payments
from payments.models import Disposition, Kind, Operation, Payment, Progress, Source
from payments.models.operation import OPEN
from providers.evidence import Evidence, Subject, Verdict
from providers.reports import Category
from reconciliation.models import Match, Setup, State

MEANINGS: dict[str, tuple[Subject, Verdict]] = {
    Category.CAPTURE: (Subject.CAPTURE, Verdict.SUCCEEDED),
    Category.CAPTURE_REVERSAL: (Subject.CAPTURE, Verdict.REVERSED),
    Category.REFUND: (Subject.REFUND, Verdict.SUCCEEDED),
    Category.REFUND_REVERSAL: (Subject.REFUND, Verdict.REVERSED),
}
# A converted line may lack it. Then it can neither be compared with an operation nor say what to book.
HAS_BUYERS_AMOUNT = ~Q(payment_currency="") | Q(line__currency=F("payment__currency"))


def settle_open_operations(setup: Setup) -> None:
    waiting = Match.objects.filter(account=setup.pk, state__in=[State.NEW, State.UNEXPLAINED])
    comparable = waiting.filter(HAS_BUYERS_AMOUNT)
    for match in comparable.filter(operation__status__in=OPEN).select_related("line").order_by("line__occurred_at"):
        apply_line(match)
    # A capture that is made by its authorization has no operation of its own until it is heard of.
    of_open_authorizations = comparable.filter(
        line__category=Category.CAPTURE,
        operation=None,
        payment__in=Operation.objects.filter(account=setup.pk, kind=Kind.AUTHORIZE, status__in=OPEN)
        .exclude(progress=Progress.UNSENT)
        .values("payment"),
    )
    for match in of_open_authorizations.select_related("line", "payment__account"):
        payment = match.payment
        # The line of a debit is there from its start, and proves nothing.
        if (
            payment
            and captures_at_once(payment)
            and amount_of(match) == payment.amount
            and not payment.capabilities.result_takes
        ):
            apply_line(match)


def book_surplus(setup: Setup) -> None:
    """For a page that was paid late or twice, and whose webhook was lost."""
    pages = Payment.objects.filter(pk=OuterRef("named_payment"), hosted=True, offered_methods__isnull=False)
    waiting = Match.objects.filter(Exists(pages), account=setup.pk, state__in=[State.NEW, State.UNEXPLAINED])
    for match in waiting.filter(line__category=Category.CAPTURE, operation=None).select_related("line"):
        whole, evidence = reads.read_payment(match.named_payment), _evidence_of(match)
        if whole and surplus_payments.is_surplus(*whole, evidence):
            apply_evidence(match.named_payment, [evidence], source=Source.REPORT)


def apply_line(match: Match) -> Disposition:
    return apply_evidence(match.payment_id or "", [_evidence_of(match)], source=Source.REPORT)[0]


def _evidence_of(match: Match) -> Evidence:
    line = match.line
    subject, verdict = MEANINGS[line.category]
    return Evidence(
        subject=subject,
        verdict=verdict,
        account_id=match.account_id,
        operation_id=match.operation_id or match.named_operation,
        payment_reference=match.payment_reference,
        reference=match.reference,
        amount=amount_of(match),
        currency=match.payment_currency or line.currency,
        occurred_at=line.occurred_at,
    )


def amount_of(match: Match) -> int:
    return abs(match.line.gross if match.payment_amount is None else match.payment_amount)
