"""What we have booked and the provider has not reported, and payments that are wrong in themselves."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime

from django.db.models import BooleanField, Case, Exists, F, OuterRef, Q, QuerySet, Sum, When
from django.db.models.expressions import RawSQL

from core.money import format_money
from ledger.balances import balances
from ledger.models import Account, AccountKind
from payments.descriptions import describe_evidence
from payments.effects.movements import RECEIVABLE_SIGNS
from payments.follow_up import parked_evidence
from payments.models import Disposition, Kind, Operation, Payment
from providers.evidence import Evidence
from providers.registry import adapter_class
from reconciliation.findings import finding
from reconciliation.intake import coverage
from reconciliation.models import (
    DayTotal,
    Discrepancy,
    DiscrepancyKind,
    Match,
    Risk,
    Setup,
    State,
    standing_repairs,
)
from reconciliation.models.setups import LONG_AGO

INWARD = [kind for kind, sign in RECEIVABLE_SIGNS.items() if sign > 0]
SIGNED_AMOUNT = Case(When(kind__in=INWARD, then=F("amount")), default=-F("amount"))

# In SQL, as each run asks a dozen times, and the ORM takes longer to build these than PostgreSQL to answer them.
LACKS_LINE = """
    NOT EXISTS (SELECT FROM reconciliation_match WHERE operation_id = {op}.id AND state IN ('matched', 'repaired'))
    AND NOT EXISTS (SELECT FROM reconciliation_cleared WHERE operation_id = {op}.id)
"""
OURS_LACKS_LINE = LACKS_LINE.format(op="payments_operation")
# A capture that failed before it settled is in no report, and neither is its reversal. So a payment's captures and
# reversals without a line cancel out in pairs, the earliest first.
EXPECTS_LINE = f"""{OURS_LACKS_LINE} AND NOT (
    (payments_operation.reversed OR payments_operation.follows_id IS NOT NULL)
    AND payments_operation.kind IN ('capture', 'capture_reversal')
    AND EXISTS (
        SELECT FROM payments_operation alike
        WHERE (payment_id, amount) = (payments_operation.payment_id, payments_operation.amount)
          AND kind IN ('capture', 'capture_reversal') AND status = 'succeeded' AND {LACKS_LINE.format(op="alike")}
        HAVING sum(CASE WHEN kind <> payments_operation.kind THEN 1
                        WHEN created_at <= payments_operation.created_at THEN -1 ELSE 0 END) >= 0
    )
)"""


def unreported(setup: Setup) -> QuerySet[Operation]:
    """Booked by us, and without a line yet. Most are simply not due.

    Older ones are found through their discrepancies, so that one of them does not make each run read all since.
    """
    waiting = Operation.objects.filter(
        RawSQL(EXPECTS_LINE, [], BooleanField()),
        account=setup.pk,
        status=Operation.Status.SUCCEEDED,
        kind__in=list(RECEIVABLE_SIGNS),
    )
    return waiting.filter(Q(finished_at__gte=setup.reported_before) | Q(pk__in=setup.still_unreported))


def still_in_doubt(setup: Setup, listed: list[str]) -> list[str]:
    """Those that ever had a discrepancy and have no line. Each is open at some review, so no closed one is read."""
    doubted = [*listed, *ever_in_doubt(setup).filter(status="open")]
    return list(Operation.objects.filter(_lacks_line(), pk__in=doubted).values_list("pk", flat=True))


def look_at_all_again(account_id: str) -> None:
    """For when operations may have lost their lines."""
    doubted = Discrepancy.objects.filter(account=account_id, operation__isnull=False).values("operation")
    lacking = Operation.objects.filter(_lacks_line(), pk__in=doubted).values_list("pk", flat=True)
    Setup.objects.filter(pk=account_id).update(reported_before=LONG_AGO, still_unreported=list(lacking))


def _lacks_line() -> RawSQL:
    return RawSQL(OURS_LACKS_LINE, [], BooleanField())


def ever_in_doubt(setup: Setup) -> QuerySet[Discrepancy, str]:
    about_one = Discrepancy.objects.filter(account=setup.pk, operation__isnull=False)
    return about_one.values_list("operation", flat=True)


def covered(setup: Setup) -> Q:
    """Operations whose line would be in the reports that we have. We may have heard of one long after it happened."""
    periods = Q(pk=None)
    for period in coverage.reported(setup.pk):
        began_inside = Q(created_at__gte=period.start) & ~Q(evidence_at__lt=period.start)
        periods |= began_inside & Q(finished_at__lte=period.end - setup.settlement_delay)
    return periods


def missing_at_provider(setup: Setup) -> Iterator[Discrepancy]:
    disputed = Match.objects.filter(account=setup.pk, state=State.UNEXPLAINED, operation__isnull=False)
    missing = unreported(setup).filter(covered(setup)).exclude(pk__in=disputed.values("operation"))
    if Match.objects.filter(account=setup.pk, state=State.NEW).exists():
        # Any of those may be its line, which is no reason yet to close what was found before.
        missing = missing.filter(pk__in=ever_in_doubt(setup))
    advice = adapter_class(setup.account.provider).unreported_advice
    hint = f". {advice}" if advice else ""
    for operation in missing.select_related("payment").iterator(chunk_size=2_000):
        payment, sign = operation.payment, RECEIVABLE_SIGNS[Kind(operation.kind)]
        what, money = operation.get_kind_display().lower(), format_money(operation.amount, payment.currency)
        yield finding(
            setup.account,
            DiscrepancyKind.MISSING_AT_PROVIDER,
            operation.pk,
            -sign * operation.amount,
            payment.currency,
            f"The {what} of {money} on order {payment.order_id} is in no report{hint}",
            ("Amount", money, "Nothing"),
            risk=Risk.HIGH if sign > 0 else Risk.MEDIUM,
            payment=payment,
            operation=operation,
        )


def ledger_imbalances(setup: Setup) -> Iterator[Discrepancy]:
    """The receivable must be the provider's balance by its own lines, plus what it has not reported yet."""
    expected: Counter[str] = Counter()
    for currency, total in DayTotal.objects.filter(account=setup.pk).values_list("currency").annotate(Sum("net")):
        expected[currency] += int(total)
    for currency, total in unreported(setup).values_list("payment__currency").annotate(total=Sum(SIGNED_AMOUNT)):
        expected[currency] += int(total)
    accounts = Account.objects.filter(merchant=setup.account.merchant_id, kind=AccountKind.RECEIVABLE, scope=setup.pk)
    booked = Counter({account.currency: balance for account, balance in balances(accounts).items()})
    for currency in sorted({*expected, *booked}):
        if difference := expected[currency] - booked[currency]:
            subject = f"{setup.pk}:{currency}"
            earlier = standing_repairs().filter(source_key__startswith=f"{DiscrepancyKind.LEDGER_IMBALANCE}:{subject}")
            yield finding(
                setup.account,
                DiscrepancyKind.LEDGER_IMBALANCE,
                f"{subject}:{earlier.count()}",
                difference,
                currency,
                f"The receivable from {setup.account} is {format_money(abs(difference), currency)} off its reports",
                ("Receivable", format_money(booked[currency], currency), format_money(expected[currency], currency)),
            )


def inconsistent_payments(setup: Setup, now: datetime) -> Iterator[Discrepancy]:
    payments = Payment.objects.filter(account=setup.pk)
    for payment in payments.filter(overdrawn_amount__gt=0):
        money = format_money(payment.overdrawn_amount, payment.currency)
        yield finding(
            setup.account,
            DiscrepancyKind.OVERDRAWN,
            payment.pk,
            -payment.overdrawn_amount,
            payment.currency,
            f"{money} was refunded on order {payment.order_id}, whose capture the provider then took back",
            ("Refunded, and captured", money, format_money(0, payment.currency)),
            payment=payment,
        )
    has_line = Match.objects.filter(payment=OuterRef("pk"), state=State.UNEXPLAINED)
    for payment in payments.filter(~Exists(has_line), parked_since__lt=now - parked_evidence.ALERT_AFTER):
        if now < parked_evidence.overdue_at(payment, payment.parked_since or now):
            continue
        for record in payment.evidence.filter(disposition=Disposition.PARKED).order_by("id")[:1]:
            evidence = Evidence.from_json(record.content)
            yield finding(
                setup.account,
                DiscrepancyKind.STALE_STATUS,
                f"parked:{record.pk}",
                evidence.amount or payment.amount,
                payment.currency,
                f"What the provider says of order {payment.order_id} does not fit, as {record.note}",
                ("Status", payment.get_status_display(), describe_evidence(evidence)),
                payment=payment,
            )
