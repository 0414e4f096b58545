"""Pull reports through a provider's API. Each page commits with its cursor, so a pull resumes where it stopped."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import islice

from django.db import transaction
from django.utils import timezone

from access.audit import SYSTEM
from payments import following
from providers.reports import ReportRow, ReportSource
from reconciliation.accounts import lock_books
from reconciliation.intake import coverage
from reconciliation.intake.lines import store_rows
from reconciliation.intake.mentions import store_payouts
from reconciliation.matching import followed_lines
from reconciliation.models import Import, Payout, Setup

# A movement can be listed a little after the time that it carries. What comes twice adds nothing.
OVERLAP = timedelta(hours=6)
# A payout that was paid can still fail, and gets its trace id, for days.
PAYOUTS_CHANGE_FOR = timedelta(days=35)
ROWS_AT_ONCE = 5_000
ORDER_SETTINGS = ("order_field", "order_pattern")


class Pull:
    def __init__(self, setup: Setup, reports: ReportSource) -> None:
        self._setup, self._reports, account = setup, reports, setup.account
        self._source = Import(
            merchant_id=account.merchant_id,
            account=account,
            name=f"API pull of {timezone.now():%Y-%m-%d %H:%M} UTC",
            format=account.provider,
            status=Import.Status.IMPORTED,
            imported_by=SYSTEM.name,
        )

    def catch_up(self) -> None:
        setup = self._setup
        first = setup.begins_at
        payouts_since = (setup.pulled_until or first) - PAYOUTS_CHANGE_FOR
        if setup.pull_window_end:
            self._finish_window(first, setup.pull_window_end)
        self._finish_window(first, timezone.now() + timedelta(seconds=1))
        self._pull_payouts(payouts_since, first)

    def period(self, start: datetime, end: datetime) -> None:
        """For lines of a file that does not say which payments they are about."""
        rows, cursor = self._reports.rows(start, end, "")
        self._store(rows)
        while cursor:
            rows, cursor = self._reports.rows(start, end, cursor)
            self._store(rows)

    def _finish_window(self, first: datetime, end: datetime) -> None:
        setup = self._setup
        start = max(setup.pulled_until - OVERLAP, first) if setup.pulled_until else first
        while True:
            rows, cursor = self._reports.rows(start, end, setup.pull_cursor)
            with transaction.atomic():
                self._store(rows)
                as_it_was = {name: getattr(setup, name) for name in ("pk", "start_date", "pulled_until")}
                as_it_was |= {f"account__{name}": getattr(setup.account, name) for name in ORDER_SETTINGS}
                if not Setup.objects.filter(**as_it_was).exists():  # A correction has the next run begin again.
                    return
                setup.pull_cursor, setup.pull_window_end = cursor, end if cursor else None
                setup.pull_reached = rows[-1].occurred_at if rows else setup.pull_reached
                setup.pull_lines += len(rows)
                if not cursor:
                    if setup.account.follows and not setup.pulled_until:
                        following.give_freed_orders(setup.account)
                    setup.pulled_until, setup.pull_reached, setup.pull_lines = end, None, 0
                    coverage.add(setup.pk, start.replace(microsecond=0), end)
                setup.save(
                    update_fields=["pull_cursor", "pull_window_end", "pulled_until", "pull_reached", "pull_lines"]
                )
            if not cursor:
                return

    def _pull_payouts(self, since: datetime, first: datetime) -> None:
        """With a start date, earlier payouts are kept too, so that their deposits are recognised."""
        rows = [row for row in self._reports.payouts(since) if self._setup.start_date or row.created_at >= first]
        with transaction.atomic():
            lock_books(self._source.merchant_id)
            store_payouts(self._source, rows)
        payouts = Payout.objects.filter(account=self._setup.pk, reference__in=[row.reference for row in rows])
        for payout in payouts.filter(lines_pulled=False, is_manual=False, created_at__gte=first):
            lines, found = self._reports.rows_of_payout(payout.reference), False
            while batch := list(islice(lines, ROWS_AT_ONCE)):
                self._store(batch)
                found = True
            Payout.objects.filter(pk=payout.pk).update(lines_pulled=found)

    def _store(self, rows: Sequence[ReportRow]) -> None:
        source = self._source
        with transaction.atomic():
            lock_books(source.merchant_id)
            if not rows:
                return
            if self._setup.account.follows:
                followed_lines.follow_rows(self._setup, rows)
            stored = store_rows(source, rows, trusted=True)
            source.lines, source.new_lines = source.lines + stored.lines, source.new_lines + stored.new_lines
            if source.new_lines:
                source.save()
