"""The three layers, in order. Every step is safe to repeat, and to stop at any point."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import F, Max, Min, Q, QuerySet
from django.utils import timezone

from access import audit
from access.audit import Actor
from access.models import Merchant
from core import alerts, sql
from core.backoff import retry_at
from core.models import Job
from payments.calls import lookups
from payments.changes import changing
from payments.models import Operation
from payments.models.operation import OPEN
from providers.registry import adapter_for
from providers.reports import ReportsUnavailable
from reconciliation import opening, topics
from reconciliation.accounts import setup_of
from reconciliation.corrections.taking_back import take_back_adopted
from reconciliation.discrepancies.review import review
from reconciliation.intake.pulls import Pull
from reconciliation.matching import chargebacks, clearing, followed_lines, line_evidence, report_lines
from reconciliation.models import Match, Setup, State
from reconciliation.payouts import deposits, other_lines, payout_journals

PULL_FAILED = "pull_failed"
EVERY = timedelta(hours=24)
RETRY_PULL_AFTER = timedelta(hours=1)
# With a pull that stopped halfway, or an opening balance that is not worked out yet.
GO_ON_WITHIN = timedelta(minutes=5)
MOST_LOOKUPS = 200
# A file's times may be in any zone.
ZONE_SLACK = timedelta(hours=15)
# Until PostgreSQL has looked at this many new lines, it plans as if there were none.
ANALYZE_FROM_LINES = 5_000


def schedule_daily() -> None:
    """Beat calls this often. The time of the next run is the job's, so no restart skips a day or repeats one."""
    scheduled = Job.objects.filter(topic=topics.RUN).values("subject")
    for merchant_id in Merchant.objects.exclude(pk__in=scheduled).values_list("pk", flat=True):
        topics.run_soon(merchant_id)


@transaction.atomic
def request_run(merchant_id: str, *, actor: Actor | None = None) -> None:
    topics.run_soon(merchant_id)
    if actor:
        audit.record(
            actor, "reconciliation.run", merchant_id, merchant_id=merchant_id, summary="Started a reconciliation"
        )


def run_job(job: Job) -> datetime:
    problems = reconcile(Merchant.objects.get(pk=job.subject))
    setups = Setup.objects.filter(account__merchant=job.subject)
    if setups.filter(Q(pull_window_end__isnull=False) | Q(works_out_opening=True, pull_error="")).exists():
        return retry_at(job.runs, first_seconds=30, longest_seconds=GO_ON_WITHIN.total_seconds())
    return timezone.now() + (RETRY_PULL_AFTER if problems else EVERY)


def reconcile(merchant: Merchant) -> list[str]:
    """Returns why a provider could not be asked, if one could not. What is already here is reconciled regardless."""
    began, problems = timezone.now(), {}
    for account in merchant.provider_accounts.all():
        setup = setup_of(account)
        _look_up_open_operations(setup)
        held_before = opening.fetch_balance(setup)
        problems[account] = problem = _reconcile_reports(setup)
        if problem:
            title = f"The reports of {account} cannot be fetched"
            advice = f"{problem} It is tried again every hour. A report can also be uploaded."
            alerts.raise_alert(PULL_FAILED, account.pk, merchant_id=merchant.pk, title=title, advice=advice)
        else:
            alerts.resolve(PULL_FAILED, account.pk)
        chargebacks.apply_lines(setup)
        clearing.clear_before_start(setup)
        payout_journals.book_payouts(setup)
        if not problem:
            opening.compare(setup, held_before)
    deposits.match_deposits(merchant.pk)
    other_lines.apply_rules(merchant.pk)
    review(merchant)
    for account, problem in problems.items():
        outcome = {} if problem else {"reconciled_at": began}
        Setup.objects.filter(pk=account.pk).update(pull_error=problem, **outcome)
    return [f"{account}: {problem}" for account, problem in problems.items() if problem]


def _look_up_open_operations(setup: Setup) -> None:
    """Layer 1. Waking each also gives a job back to one that has somehow lost its own."""
    stale = Operation.objects.filter(
        account=setup.pk, status__in=OPEN, created_at__lt=timezone.now() - timedelta(minutes=1)
    )
    answers, debits_last = True, F("payment__result_expected_by").asc(nulls_first=True)
    for payment_id in dict.fromkeys(
        stale.order_by(debits_last, "created_at").values_list("payment", flat=True)[:MOST_LOOKUPS]
    ):
        answers = answers and lookups.try_fetch_payment(payment_id)
        with changing(payment_id) as change:
            for operation in change.operations:
                if operation.is_open:
                    change.wake(operation)


def _reconcile_reports(setup: Setup) -> str:
    reports = adapter_for(setup.account).reports()
    pull = Pull(setup, reports) if reports else None
    new_lines = Match.objects.filter(account=setup.pk, state=State.NEW)
    problem, follows = "", setup.account.follows
    try:
        if pull:
            pull.catch_up()
        if follows:
            _analyze_if_many(new_lines, "payments_payment")
            followed_lines.make_payments(setup)
            take_back_adopted(setup)
    except ReportsUnavailable as error:
        problem = str(error)
    if not report_lines.has_open_lines(setup):
        return problem
    _analyze_if_many(new_lines, *["payments_payment", "payments_operation"] * follows)
    report_lines.match_lines(setup, final=False)
    line_evidence.settle_open_operations(setup)
    span = new_lines.filter(Q(payment_reference="") | Q(payment_amount=None)).aggregate(
        first=Min("line__occurred_at"), last=Max("line__occurred_at")
    )
    try:
        if pull and not problem and span["first"]:
            pull.period(span["first"] - ZONE_SLACK, span["last"] + ZONE_SLACK)
            report_lines.match_lines(setup, final=False)
            line_evidence.settle_open_operations(setup)
    except ReportsUnavailable as error:
        problem = str(error)
    line_evidence.book_surplus(setup)
    if follows:
        followed_lines.apply_lines(setup)
    # A line that the unfinished pull will explain is not to pass through suspense.
    report_lines.match_lines(setup, final=not (follows and problem), bare_lines_wait=bool(problem))
    return problem


def _analyze_if_many(new_lines: QuerySet[Match], *more_tables: str) -> None:
    if new_lines[ANALYZE_FROM_LINES:].exists():
        sql.rows(f"ANALYZE {', '.join(['reconciliation_match', 'reconciliation_reportline', *more_tables])}")
