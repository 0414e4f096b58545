"""Payouts that do not arrive as sent, and deposits that nobody sent."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta

from django.db.models import Q

from core.money import format_money
from reconciliation.findings import finding
from reconciliation.intake import coverage
from reconciliation.intake.coverage import Span
from reconciliation.models import (
    BankAccount,
    BankLine,
    Coverage,
    Deposit,
    Discrepancy,
    DiscrepancyKind,
    Payout,
    Risk,
    Setup,
    standing_repairs,
)
from reconciliation.payouts import candidates


class BankSide:
    """One merchant's statements. `awaited` collects what cannot be judged for want of a statement or a report."""

    def __init__(self, merchant_id: str, setups: Sequence[Setup], today: date) -> None:
        self._merchant_id, self._setups, self._today = merchant_id, setups, today
        self.spans = {bank: coverage.statement_spans(bank) for bank in BankAccount.objects.filter(merchant=merchant_id)}
        self.without_statement: list[Payout] = []
        self.without_report: dict[str, date] = {}

    def findings(self) -> Iterator[Discrepancy]:
        payouts = list(candidates.payouts_of(self._merchant_id).exclude(outstanding=0).filter(is_before_start=False))
        since = min(map(candidates.earliest_on, payouts), default=self._today)
        lines = list(candidates.free_lines(self._merchant_id).filter(booked_on__gte=since)) if payouts else []
        proposed: set[BankLine] = set()
        advice: dict[Payout, str] = {}
        named = [line for line in lines if any(candidates.names_provider(line, setup) for setup in self._setups)]
        for together, parts in candidates.suggestions(payouts, lines, to_combine=(payouts, named)):
            proposed.update(parts)
            advice = dict.fromkeys(together, _how_it_fits(len(together), len(parts))) | advice
        late = dict(candidates.late_pairs(payouts, named)) if named else {}
        for payout in payouts:
            yield from self._outstanding(payout, advice.get(payout, ""), late.get(payout))
        yield from self._stray(proposed, {line: payout for payout, line in late.items()})

    def _outstanding(self, payout: Payout, how_it_fits: str, late: BankLine | None) -> Iterator[Discrepancy]:
        expected = format_money(payout.booked, payout.currency)
        arrived = format_money(payout.booked - payout.outstanding, payout.currency)
        risk = Risk.HIGH if payout.outstanding > 0 else Risk.MEDIUM
        if how_it_fits:
            kind, risk = DiscrepancyKind.AMBIGUOUS_DEPOSIT, Risk.LOW
            summary = f"The payout of {expected} {how_it_fits}. Match it by hand"
        elif not payout.has_failed and payout.deposits.exists():
            kind, summary = DiscrepancyKind.PAYOUT_DIFFERS, f"A payout of {expected} arrived as {arrived}"
            if payout.outstanding == payout.booked:
                summary = (
                    f"A payout of {expected} failed: it reached the bank and went back. Import the provider's report "
                    "that has its return"
                )
        elif candidates.due_on(payout) >= self._today:
            return
        elif not self.has_statements_for(payout) and not payout.discrepancies.filter(status="open", risk=risk):
            self.without_statement.append(payout)
            return
        elif payout.has_failed:
            kind, summary = DiscrepancyKind.PAYOUT_DIFFERS, f"A payout failed, and the bank still shows {arrived} of it"
        else:
            kind = DiscrepancyKind.MISSING_SETTLEMENT
            summary = f"The payout of {expected}, due by {candidates.due_on(payout)}, has not reached the bank"
            if late:
                summary += f", unless it is the deposit of {late.booked_on}. If so, match it by hand"
        comparison = ("Amount", expected, arrived)
        yield finding(
            payout.account,
            kind,
            f"{payout.pk}:{standing_repairs().filter(discrepancy__payout=payout).count()}",
            -payout.outstanding,
            payout.currency,
            summary,
            comparison,
            risk=risk,
            payout=payout,
        )

    def has_statements_for(self, payout: Payout) -> bool:
        """Any of the accounts in its currency could be the one that it went to."""

        def covers(span: Span) -> bool:
            return span.first_day <= candidates.expected_on(payout) and candidates.due_on(payout) <= span.last_day

        relevant = [spans[payout.currency] for spans in self.spans.values() if payout.currency in spans]
        if not relevant or not all(any(map(covers, spans)) for spans in relevant):
            return False
        return not self.unseen_accounts_for(payout)

    def unseen_accounts_for(self, payout: Payout) -> list[BankAccount]:
        """Those with no statement yet, unless the provider is known to pay this currency into another."""
        unseen = [bank for bank, spans in self.spans.items() if not spans and bank.currency in ("", payout.currency)]
        found = Deposit.objects.filter(payout__account=payout.account_id, payout__currency=payout.currency)
        return [] if unseen and found.exists() else unseen

    def _stray(self, proposed: set[BankLine], overdue: dict[BankLine, Payout]) -> Iterator[Discrepancy]:
        seen = set(proposed)
        for setup in self._setups:
            name = candidates.name_at_bank(setup)
            named = candidates.free_lines(self._merchant_id).filter(
                Q(text__icontains=name) | Q(counterparty__icontains=name)
            )
            periods = coverage.reported(setup.pk)
            # Only the API tells of the payouts that were under way as the start date began.
            under_way = timedelta(days=setup.payout_days if setup.start_date and not setup.pulled_until else 0)
            for line in named.filter(booked_on__gte=setup.starts_at.date() + under_way):
                if line in seen or not candidates.names_provider(line, setup):
                    continue
                if not _is_reported(line, setup, periods):
                    self.without_report.setdefault(setup.pk, line.booked_on - candidates.EARLY)
                    continue
                seen.add(line)
                money, verdict = format_money(line.amount, line.currency), "there is no such payout"
                if payout := overdue.get(line):
                    verdict = (
                        f"it may be the payout that was due by {candidates.due_on(payout)}. If so, match it by hand"
                    )
                yield finding(
                    setup.account,
                    DiscrepancyKind.STRAY_DEPOSIT,
                    f"bank:{line.pk}",
                    line.amount,
                    line.currency,
                    f"The bank shows {money} from {name} on {line.booked_on}, and {verdict}",
                    ("Amount", "Nothing", money),
                    risk=Risk.MEDIUM,
                    bank_line=line,
                )


def _how_it_fits(payouts: int, lines: int) -> str:
    if payouts == lines:
        return "cannot be told from another of the same amount"
    return "seems to have arrived " + (f"in {lines} parts" if lines > 1 else f"as one of {payouts} in a single deposit")


def _is_reported(line: BankLine, setup: Setup, periods: Sequence[Coverage]) -> bool:
    """Whether the reports cover each day on which its payout could have been made."""
    return any(
        period.start.date() + (timedelta(days=setup.payout_days) if follows_gap else timedelta()) <= line.booked_on
        and line.booked_on <= period.end.date()
        for follows_gap, period in enumerate(periods)
    )
