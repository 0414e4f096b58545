"""Payouts that do not arrive as sent, and deposits that nobody sent."""

import re
from collections.abc import Iterator, Sequence
from datetime import date, timedelta

from django.db.models import Q

from core.money import format_money
from providers.registry import adapter_class
from reconciliation.findings import finding
from reconciliation.intake import coverage
from reconciliation.intake.coverage import Span
from reconciliation.models import (
    BankAccount,
    BankLine,
    Coverage,
    Discrepancy,
    DiscrepancyKind,
    Payout,
    Repair,
    Risk,
    Setup,
)
from reconciliation.payouts import deposits


class BankSide:
    """One merchant's statements. `awaited` collects what cannot be judged for want of a statement or a report."""

    def __init__(self, merchant_id: str, setups: Sequence[Setup], today: date) -> None:
        self._merchant_id, self._setups, self._today = merchant_id, setups, today
        self.spans = {bank: coverage.statement_spans(bank) for bank in BankAccount.objects.filter(merchant=merchant_id)}
        self.without_statement: list[Payout] = []
        self.without_report: dict[str, date] = {}

    def findings(self) -> Iterator[Discrepancy]:
        payouts = list(deposits.payouts_of(self._merchant_id).exclude(outstanding=0).filter(is_before_start=False))
        since = min(map(deposits.earliest_on, payouts), default=self._today)
        lines = list(deposits.free_lines(self._merchant_id).filter(booked_on__gte=since)) if payouts else []
        proposed: set[BankLine] = set()
        for payout in payouts:
            fitting = deposits.candidates(payout, lines)
            proposed.update(fitting)
            yield from self._outstanding(payout, fitting)
        yield from self._stray(proposed)

    def _outstanding(self, payout: Payout, fitting: list[BankLine]) -> Iterator[Discrepancy]:
        expected = format_money(payout.booked, payout.currency)
        arrived = format_money(payout.booked - payout.outstanding, payout.currency)
        risk = Risk.HIGH if payout.outstanding > 0 else Risk.MEDIUM
        if fitting:
            kind, risk = DiscrepancyKind.AMBIGUOUS_DEPOSIT, Risk.LOW
            summary = f"The payout of {expected} cannot be told from another of the same amount. Match it by hand"
        elif not payout.has_failed and payout.deposits.exists():
            kind, summary = DiscrepancyKind.PAYOUT_DIFFERS, f"A payout of {expected} arrived as {arrived}"
        elif deposits.due_on(payout) >= self._today:
            return
        elif not self._has_statements_for(payout) and not payout.discrepancies.filter(status="open", risk=risk):
            self.without_statement.append(payout)
            return
        elif payout.has_failed:
            kind, summary = DiscrepancyKind.PAYOUT_DIFFERS, f"A payout failed, and the bank still shows {arrived} of it"
        else:
            kind = DiscrepancyKind.MISSING_SETTLEMENT
            summary = f"The payout of {expected}, due by {deposits.due_on(payout)}, has not reached the bank"
        comparison = ("Amount", expected, arrived)
        yield finding(
            payout.account,
            kind,
            f"{payout.pk}:{Repair.objects.filter(discrepancy__payout=payout).count()}",
            -payout.outstanding,
            payout.currency,
            summary,
            comparison,
            risk=risk,
            payout=payout,
        )

    def _has_statements_for(self, payout: Payout) -> bool:
        """Any of the accounts in its currency could be the one that it went to."""

        def covers(span: Span) -> bool:
            expected_on = payout.arrives_on or payout.created_at.date()
            return span.first_day <= expected_on and deposits.due_on(payout) <= span.last_day

        relevant = [spans[payout.currency] for spans in self.spans.values() if payout.currency in spans]
        return bool(relevant) and all(any(map(covers, spans)) for spans in relevant)

    def _stray(self, proposed: set[BankLine]) -> Iterator[Discrepancy]:
        seen = set(proposed)
        for setup in self._setups:
            name = setup.bank_name or adapter_class(setup.account.provider).label
            # A whole word, so that Squarefield Tailors is not taken for a provider called Square.
            pattern = rf"(^|[^[:alpha:]]){re.escape(name)}($|[^[:alpha:]])"
            named = deposits.free_lines(self._merchant_id).filter(
                Q(text__iregex=pattern) | Q(counterparty__iregex=pattern)
            )
            periods = coverage.reported(setup.pk)
            # Only the API tells of the payouts that were under way as the start date began.
            under_way = timedelta(days=setup.payout_days if setup.start_date and not setup.pulled_until else 0)
            for line in named.filter(booked_on__gte=setup.starts_at.date() + under_way):
                if line in seen:
                    continue
                if not _is_reported(line, setup, periods):
                    self.without_report.setdefault(setup.pk, line.booked_on - deposits.EARLY)
                    continue
                seen.add(line)
                money = format_money(line.amount, line.currency)
                yield finding(
                    setup.account,
                    DiscrepancyKind.STRAY_DEPOSIT,
                    f"bank:{line.pk}",
                    line.amount,
                    line.currency,
                    f"The bank shows {money} from {name} on {line.booked_on}, and there is no such payout",
                    ("Amount", "Nothing", money),
                    risk=Risk.MEDIUM,
                    bank_line=line,
                )


def _is_reported(line: BankLine, setup: Setup, periods: Sequence[Coverage]) -> bool:
    """Whether the reports cover each day on which its payout could have been made."""
    return any(
        period.start.date() + (timedelta(days=setup.payout_days) if follows_gap else timedelta()) <= line.booked_on
        and line.booked_on <= period.end.date()
        for follows_gap, period in enumerate(periods)
    )
