"""Judge one merchant's books: the discrepancies, and alerts for what cannot be judged yet."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from itertools import pairwise

from django.db import transaction
from django.db.models import Min, Q
from django.utils import timezone

from access.models import Merchant
from core import alerts, sql
from core.models import Job
from core.money import format_money
from reconciliation.accounts import lock_books, setup_of
from reconciliation.discrepancies import register
from reconciliation.findings import held_twice, lines, operations, payouts, proof
from reconciliation.findings.bank import BankSide
from reconciliation.models import Deposit, Discrepancy, Match, Repair, Setup, State

REPORT_MISSING = "report_missing"
STATEMENT_MISSING = "statement_missing"
STATEMENT_GAP = "statement_gap"
LINES_UNIDENTIFIED = "lines_unidentified"
# Beyond the settlement delay, for a report to be made and fetched.
REPORT_GRACE = timedelta(days=2)
# Longer than any transaction that finishes an operation.
IN_FLIGHT = timedelta(hours=1)


def review(merchant: Merchant) -> None:
    now = timezone.now()
    setups = [setup_of(account) for account in merchant.provider_accounts.all()]
    for setup in setups:  # So that the lines of a large import are gone through once, and not for each finding.
        _pass_over_reported(setup, now)
    while True:
        with _snapshot():
            progress = _progress(merchant)
            bank = BankSide(merchant.pk, setups, now.astimezone(merchant.zone).date())
            found = [*(finding for setup in setups for finding in _of_account(setup, now)), *bank.findings()]
        with transaction.atomic():
            lock_books(merchant.pk)
            if _progress(merchant) != progress:  # What was found may have been dealt with since.
                continue
            register.record(merchant.pk, found)
            for setup in setups:
                _watch_reports(setup, bank, now)
            _watch_statements(merchant, bank)
            return


def review_after_hold(job: Job) -> None:
    """A payment that is put on hold gets its discrepancy at once, without waiting for any report."""
    review(Merchant.objects.get(pk=job.subject))


@contextmanager
def _snapshot() -> Iterator[None]:
    """Payments go on meanwhile. Comparing the ledger of one moment with the operations of another would be noise."""
    with transaction.atomic():
        sql.rows("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        sql.plan_for_bulk()
        yield


def _progress(merchant: Merchant) -> object:
    """Changes with each repair, deposit, correction and rival review."""
    return (
        Repair.objects.filter(discrepancy__merchant=merchant).count(),
        Deposit.objects.filter(line__bank_account__merchant=merchant).count(),
        set(Setup.objects.filter(account__merchant=merchant).values_list("reviewed_at", flat=True)),
    )


def _of_account(setup: Setup, now: datetime) -> Sequence[Discrepancy]:
    return [
        *lines.unexplained(setup),
        *lines.never_paid_out(setup),
        *payouts.wrong_payouts(setup),
        *operations.missing_at_provider(setup),
        *operations.ledger_imbalances(setup),
        *operations.inconsistent_payments(setup, now),
        *held_twice.findings(setup),
    ]


@transaction.atomic
def _pass_over_reported(setup: Setup, now: datetime) -> None:
    lock_books(setup.account.merchant_id)
    sql.plan_for_bulk()
    setup.reported_before, listed = Setup.objects.values_list("reported_before", "still_unreported").get(pk=setup.pk)
    setup.still_unreported = operations.still_in_doubt(setup, listed)
    waiting = operations.unreported(setup).exclude(pk__in=operations.ever_in_doubt(setup))
    setup.reported_before = min(waiting.aggregate(at=Min("finished_at"))["at"] or now, now - IN_FLIGHT)
    setup.save(update_fields=["still_unreported", "reported_before"])


def _watch_reports(setup: Setup, bank: BankSide, now: datetime) -> None:
    _pass_over_reported(setup, now)
    overdue = (
        operations.unreported(setup)
        .exclude(operations.covered(setup))
        .filter(finished_at__lt=now - setup.settlement_delay - REPORT_GRACE)
    )
    since = overdue.aggregate(at=Min("finished_at"))["at"] or bank.without_report.get(setup.pk)
    _watch(
        REPORT_MISSING,
        setup.pk,
        setup.account.merchant_id,
        since and f"No report of {setup.account} covers {since:%Y-%m-%d} and the days after",
        "Upload the provider's report for those days. Until then they cannot be reconciled.",
    )
    is_bare = Q(payment_reference="") | Q(payment_amount=None)
    bare = Match.objects.filter(is_bare, account=setup.pk, state=State.NEW).count()
    _watch(
        LINES_UNIDENTIFIED,
        setup.pk,
        setup.account.merchant_id,
        bare and f"{bare:,} report lines of {setup.account} name no payment",
        "They wait until the provider's API can be asked. Or export the report again with the columns source_id, "
        "payment_intent_id, customer_facing_amount and customer_facing_currency.",
    )
    Setup.objects.filter(pk=setup.pk).update(reviewed_at=now, proven_until=proof.proven_until(setup))


def _watch_statements(merchant: Merchant, bank: BankSide) -> None:
    waiting = next(iter(bank.without_statement), None)
    unseen = ", ".join(map(str, bank.unseen_accounts_for(waiting))) if waiting else ""
    _watch(
        STATEMENT_MISSING,
        merchant.pk,
        merchant.pk,
        waiting
        and f"No bank statement of {merchant} covers the payout of {format_money(waiting.amount, waiting.currency)} "
        f"on {waiting.created_at:%Y-%m-%d}",
        "Upload the statements from that day on." + (unseen and f" There are none at all of: {unseen}."),
    )
    for account, by_currency in bank.spans.items():
        gaps = [
            f"{currency} between {before.last_day} and {after.first_day}"
            for currency, spans in by_currency.items()
            for before, after in pairwise(spans)
        ]
        title = gaps and f"Statements of {account} are missing: {'; '.join(gaps[:5])}"
        _watch(STATEMENT_GAP, account.pk, merchant.pk, title, "Upload the statements for those days.")


def _watch(kind: str, subject: str, merchant_id: str, title: object, advice: str) -> None:
    if title:
        link = "/admin/reconciliation/import/"
        alerts.raise_alert(kind, subject, merchant_id=merchant_id, title=str(title), advice=advice, link=link)
    else:
        alerts.resolve(kind, subject)
