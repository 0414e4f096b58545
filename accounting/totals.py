"""Add operations and report lines up by day, in the background, so that a report reads no row for each payment."""

from collections.abc import Iterable
from datetime import date, datetime, timedelta

from django.db import transaction
from django.db.models import Max, Min

from accounting.models import LineTotal, OperationTotal, TotalsMark
from accounting.reports.selection import METHOD
from core import sql
from providers.models import ProviderAccount
from reconciliation.accounts import lock_books, try_lock_books
from reconciliation.models import DayTotal

# An operation has its time before it commits, so the totals stay behind the oldest transaction that has written, and
# by this much more, for the hosts' clocks.
MARGIN = timedelta(seconds=30)
OLDEST_WRITER = """
    SELECT coalesce(clock_timestamp() - min(xact_start), '0') FROM pg_stat_activity
    WHERE datname = current_database() AND backend_xid IS NOT NULL AND pid <> pg_backend_pid()
"""

# One that moved money has its journal's date. A surplus hold is no authorization of an order.
FINISHED = f"""
    SELECT op.account_id,
           coalesce((SELECT effective_date FROM ledger_journal WHERE source_key = 'operation:' || op.id
                     AND op.kind <> 'authorize'), coalesce(occurred_at, finished_at)::date) AS day,
           currency, {METHOD} AS method, kind, op.failure_code AS decline,
           count(*) AS count, sum(op.amount)::bigint AS amount
    FROM (
        SELECT * FROM payments_operation WHERE status = 'succeeded'
        UNION ALL
        SELECT * FROM payments_operation WHERE status = 'failed' AND kind = 'authorize' AND failure_code <> ''
    ) op JOIN payments_payment payment ON payment.id = op.payment_id
    WHERE op.account_id = %(account)s AND finished_at > %(after)s AND finished_at <= %(until)s
      AND kind NOT IN ('cancel', 'release') AND (kind <> 'authorize' OR follows_id IS NULL)
    GROUP BY 1, 2, 3, 4, 5, 6
"""
ADD_OPERATIONS = f"""
    INSERT INTO accounting_operationtotal AS total (account_id, day, currency, method, kind, decline, count, amount)
    {FINISHED}
    ON CONFLICT (account_id, day, currency, method, kind, decline)
    DO UPDATE SET count = total.count + excluded.count, amount = total.amount + excluded.amount
"""
ADD_LINES = f"""
    INSERT INTO accounting_linetotal (
        account_id, day, booked_on, sold_on, category, is_matched, is_external, method, payout_reference, currency,
        paid_in, count, gross, fee, paid)
    SELECT line.account_id, line.occurred_at::date, coalesce(own.effective_date, line.occurred_at::date),
           sale.effective_date, category, state = 'matched', is_external, {METHOD}, payout_reference,
           line.currency, coalesce(payment.currency, ''), count(*), sum(gross), sum(fee),
           coalesce(sum(CASE WHEN category IN ('capture', 'refund_reversal') THEN op.amount ELSE -op.amount END), 0)
    FROM reconciliation_reportline line JOIN reconciliation_match known ON known.line_id = line.id
    LEFT JOIN payments_payment payment ON payment.id = known.payment_id
    LEFT JOIN payments_operation op ON op.id = known.operation_id AND state IN ('matched', 'repaired')
    LEFT JOIN ledger_journal sale ON sale.source_key = 'operation:' || op.id
    LEFT JOIN ledger_journal own ON own.id = known.journal_id
    WHERE line.account_id = %(account)s AND line.id BETWEEN %(first)s AND %(last)s
      AND known.line_id BETWEEN %(first)s AND %(last)s AND line.occurred_at::date = ANY(%(days)s)
      AND purpose <> 'notice' AND (state IN ('matched', 'booked') OR op.id IS NOT NULL)
    GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11
"""


def add_up(*, now: datetime) -> None:
    for account in ProviderAccount.objects.select_related("merchant"):
        if TotalsMark.objects.filter(account=account).exclude(time_zone=account.merchant.time_zone).exists():
            forget(account)
        _add_operations(account, now)
        add_lines_if_free(account)


def add_lines_if_free(account: ProviderAccount) -> None:
    """It does not wait for an import."""
    if DayTotal.objects.filter(account=account, is_added_up=False).exists():
        with transaction.atomic():
            if try_lock_books(account.merchant_id):
                _add_lines(account)


@transaction.atomic
def catch_up(merchant_id: str) -> None:
    """For a reader that must have every line. The books stay locked until its transaction ends."""
    lock_books(merchant_id)
    for account in ProviderAccount.objects.filter(merchant=merchant_id).select_related("merchant"):
        _add_lines(account)


@transaction.atomic
def forget(account: ProviderAccount) -> None:
    """The next `add_up` begins afresh. Until then a report reads every operation."""
    lock_books(account.merchant_id)
    for model in (TotalsMark, OperationTotal, LineTotal):
        model.objects.filter(account=account).delete()
    DayTotal.objects.filter(account=account).update(is_added_up=False)


def before_all(account: ProviderAccount) -> datetime:
    return account.created_at - timedelta(days=1)


@transaction.atomic
def _add_operations(account: ProviderAccount, now: datetime) -> None:
    marks = TotalsMark.objects.select_for_update()
    fresh = {"at": before_all(account), "time_zone": account.merchant.time_zone}
    mark, [(oldest_writer,)] = marks.get_or_create(fresh, account=account)[0], sql.rows(OLDEST_WRITER)
    until = max(mark.at, now - oldest_writer - MARGIN)
    with sql.in_time_zone(account.merchant.time_zone):
        sql.rows(ADD_OPERATIONS, {"account": account.pk, "after": mark.at, "until": until})
    marks.filter(pk=account.pk).update(at=until)


def _add_lines(account: ProviderAccount) -> None:
    """What became of a line can change, so its whole day is added up again.

    So are the days beside it, as the merchant's time zone may have changed since the line was booked.
    """
    own = DayTotal.objects.filter(account=account)
    changed = own.filter(is_added_up=False)
    if days := _with_neighbours(changed.values_list("day", flat=True)):
        ids = own.filter(day__in=_with_neighbours(days)).aggregate(first=Min("first_line"), last=Max("last_line"))
        changed.update(is_added_up=True)
        LineTotal.objects.filter(account=account, day__in=days).delete()
        sql.plan_for_bulk()
        with sql.in_time_zone(account.merchant.time_zone):
            sql.rows(ADD_LINES, {"account": account.pk, "days": days, **ids})


def _with_neighbours(days: Iterable[date]) -> list[date]:
    return sorted({day + timedelta(days=apart) for day in days for apart in (-1, 0, 1)})
