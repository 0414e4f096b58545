"""Lines that nothing of ours explains."""

from collections.abc import Iterator
from datetime import timedelta

from django.db.models import F, Max, Q

from core.money import format_money
from payments.effects.movements import RECEIVABLE_SIGNS
from payments.models import Kind, Payment
from providers.reports import Category
from reconciliation.findings import finding
from reconciliation.matching import purposes
from reconciliation.matching.booking import NOT_BY_LINE
from reconciliation.models import Discrepancy, DiscrepancyKind, Match, Payout, Risk, Setup, State
from reconciliation.payouts import top_ups_and_returns

NOTHING = "Nothing"
# Only recent lines are examined, so that the search does not grow with history.
UNPAID_LOOKBACK = timedelta(days=120)


def unexplained(setup: Setup) -> Iterator[Discrepancy]:
    """The line of a debit that is under way waits in suspense for its result, and is no discrepancy."""
    under_way = Q(payment__result_expected_by__isnull=False, problem=DiscrepancyKind.STALE_STATUS)
    in_suspense = Match.objects.filter(account=setup.pk, state=State.UNEXPLAINED).exclude(under_way)
    for match in in_suspense.select_related("line", "payment", "operation").iterator(chunk_size=2_000):
        yield _about(setup, match)


def never_paid_out(setup: Setup) -> Iterator[Discrepancy]:
    """A line is overdue once a later payout that lists its lines has passed it by."""
    payouts = Payout.objects.filter(account=setup.pk, is_top_up=False, is_withdrawn=False)
    unpaid = Match.objects.filter(account=setup.pk, payout_reference="").exclude(state__in=[State.NEW, State.WITHDRAWN])
    unpaid = unpaid.exclude(state=State.BEFORE_START).exclude(line__category__in=NOT_BY_LINE).filter(line__net__gt=0)
    # Neither its age nor a later manual payout explains one that was found before.
    on_file = Discrepancy.objects.filter(account=setup.pk, kind=DiscrepancyKind.MISSING_SETTLEMENT, status="open")
    overdue = set(unpaid.filter(pk__in=on_file.values("line")).select_related("line"))
    itemized = payouts.filter(lines_total__isnull=False, is_manual=False)
    # A manual payout, or one whose lines we lack some of, may have taken any line before it.
    lacks_lines = Q(lines_pulled=False, stated_amount__isnull=False) & ~Q(stated_amount=F("lines_total"))
    for currency, latest in itemized.values_list("currency").annotate(Max("created_at")):
        opaque = payouts.filter(Q(lines_total=None) | lacks_lines, currency=currency).aggregate(at=Max("created_at"))
        overdue.update(
            unpaid.select_related("line").filter(
                line__currency=currency,
                line__available_on__lt=(latest - setup.settlement_delay).date(),
                line__available_on__gt=max(filter(None, [opaque["at"], latest - UNPAID_LOOKBACK])).date(),
            )
        )
    for match in overdue:
        line = match.line
        yield finding(
            setup.account,
            DiscrepancyKind.MISSING_SETTLEMENT,
            f"line:{line.pk}",
            -line.net,
            line.currency,
            f"{format_money(line.net, line.currency)}, available since {line.available_on}, is in no payout",
            ("Payout", "Expected by now", "None"),
            line=line,
            payment_id=match.payment_id,
        )


def _about(setup: Setup, match: Match) -> Discrepancy:
    line, payment, operation = match.line, match.payment, match.operation
    kind, risk = DiscrepancyKind(match.problem), Risk.HIGH
    paid = line.gross if match.payment_amount is None else match.payment_amount
    paid_in = match.payment_currency or line.currency
    amount, currency = line.gross, line.currency
    what = line.type if line.category == Category.OTHER else line.category.replace("_", " ")
    theirs = format_money(abs(paid), paid_in)
    ours = format_money(operation.amount, payment.currency) if operation and payment else NOTHING
    order = f"order {payment.order_id}" if payment else ""
    status = f"{operation.get_kind_display()} {operation.status}" if operation else NOTHING
    their_status = f"{what.capitalize()} succeeded"

    if kind == DiscrepancyKind.WRONG_AMOUNT and operation:
        expected = RECEIVABLE_SIGNS[Kind(line.category)] * operation.amount
        amount, currency = (paid - expected, paid_in) if paid != expected else (line.gross - expected, line.currency)
        theirs = format_money(abs(expected + amount), currency)
        summary = f"The {what} on {order} is {ours}, and the provider reports {theirs}"
    elif kind == DiscrepancyKind.WRONG_CURRENCY:
        summary = f"The {what} on {order} is {ours}, and the provider reports {theirs}"
    elif kind == DiscrepancyKind.DUPLICATE_REFERENCE:
        summary, their_status = f"The provider reports the {what} on {order} a second time", "Reported twice"
    elif kind == DiscrepancyKind.STALE_STATUS:
        summary = f"The provider reports a {what} of {theirs} on {order} that we have not booked"
    elif line.category == Category.CAPTURE and (payment := _paid_order(setup, match)):
        kind, ours = DiscrepancyKind.DUPLICATE_REFERENCE, format_money(payment.captured_amount, payment.currency)
        summary = f"Order {payment.order_id} was charged {theirs} more, under another reference"
    elif purposes.of_line(line) in top_ups_and_returns.RETURNS:
        risk = Risk.HIGH if line.net < 0 else Risk.MEDIUM
        summary = (
            f"The provider reports {theirs} as “{line.type}”, and it is not clear which payout or top-up came back. "
            "Record the return on that one's page, or import the report that has it"
        )
    else:
        risk = Risk.HIGH if line.net < 0 and line.category != Category.OTHER else Risk.MEDIUM
        summary = f"The provider reports {theirs} as “{what}”, and nothing of ours explains it"
    reference = match.payment_reference or match.reference or line.key
    return finding(
        setup.account,
        kind,
        f"line:{line.pk}",
        amount,
        currency,
        summary,
        ("Amount", ours, theirs),
        ("Outcome", status, their_status),
        ("Reference", payment.provider_reference if payment else NOTHING, reference),
        risk=risk,
        line=line,
        payment=payment,
        operation=operation,
    )


def _paid_order(setup: Setup, match: Match) -> Payment | None:
    paid = Payment.objects.filter(merchant=setup.account.merchant_id, captured_amount__gt=0)
    return paid.filter(order_id=match.order_id).first() if match.order_id else None
