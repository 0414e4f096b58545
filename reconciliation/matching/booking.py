"""The entries for report lines. Together with the operations' own, they move the receivable by each line's net."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta

from core import sql
from ledger.models import AccountKind
from ledger.posting import Line, transfer
from providers.models import ProviderAccount
from providers.reports import Category, Purpose
from reconciliation.models import DayTotal, State

ACCOUNTS: dict[str, AccountKind] = {
    Category.CHARGEBACK: AccountKind.CHARGEBACKS,
    Category.FEE: AccountKind.FEES,
    Category.RESERVE: AccountKind.RESERVE,
    Purpose.EXPENSE: AccountKind.OTHER_EXPENSES,
    Purpose.LOAN: AccountKind.LOANS,
    Purpose.CARD_SPENDING: AccountKind.CARD_SPENDING,
    Purpose.PLATFORM_INCOME: AccountKind.PLATFORM_INCOME,
    Purpose.TRANSFER: AccountKind.OTHER_SYSTEM,
    Purpose.CUSTOMER_FUNDS: AccountKind.CUSTOMER_FUNDS,
    Purpose.CONVERSION: AccountKind.CONVERSION,
    Purpose.FAILED_DEBIT: AccountKind.SUSPENSE,
    Purpose.UNCLEARED_REFUND: AccountKind.UNCLEARED_REFUNDS,
}
# A payout or a top-up is booked as a payout, whichever report names it first. A carry leaves the balance where it was.
NOT_BY_LINE = (Category.PAYOUT, Category.PAYOUT_REVERSAL, Purpose.TOP_UP, Purpose.TOP_UP_REVERSAL, Category.CARRY)
# These need no operation and no payout.
SELF_EXPLAINED = [*ACCOUNTS, Category.CARRY, Purpose.NOTICE]

ADD_TO_DAY = """
    INSERT INTO reconciliation_daytotal AS total (account_id, currency, day, net)
    VALUES (%(account)s, %(currency)s, %(day)s, %(net)s)
    ON CONFLICT (account_id, currency, day) DO UPDATE SET net = total.net + excluded.net, is_added_up = false
"""


@dataclass(frozen=True)
class LineGroup:
    """Lines that are booked alike. `paid` is their operations' amounts, signed, in the payments' currency."""

    state: str
    purpose: str
    is_external: bool
    currency: str
    gross: int
    fee: int
    paid: int
    paid_in: str

    @property
    def net(self) -> int:
        return (0 if self.purpose in NOT_BY_LINE else self.gross) - self.fee

    @property
    def reported(self) -> int:
        """By how much they move the provider's own balance."""
        return 0 if self.is_external else self.net


def entries_for(lines: LineGroup, scope: str) -> list[Line]:
    def from_receivable(amount: int, currency: str, kind: AccountKind) -> list[Line]:
        return transfer(amount, currency, debit=kind, credit=AccountKind.RECEIVABLE, scope=scope)

    entries = from_receivable(lines.net - lines.reported, lines.currency, AccountKind.EXTERNAL)
    if lines.state == State.FOREIGN:
        return entries + from_receivable(-lines.net, lines.currency, AccountKind.OTHER_SYSTEM)
    entries += from_receivable(lines.fee, lines.currency, AccountKind.FEES)
    if lines.purpose in ACCOUNTS:
        entries += from_receivable(-lines.gross, lines.currency, ACCOUNTS[lines.purpose])
    elif lines.paid_in not in ("", lines.currency):
        entries += from_receivable(lines.paid, lines.paid_in, AccountKind.CONVERSION)
        entries += from_receivable(-lines.gross, lines.currency, AccountKind.CONVERSION)
    return entries


def into_suspense(net: int, currency: str, scope: str, *, is_external: bool) -> list[Line]:
    owed_by = AccountKind.EXTERNAL if is_external else AccountKind.RECEIVABLE
    return transfer(net, currency, debit=owed_by, credit=AccountKind.SUSPENSE, scope=scope)


def condensed(entries: Iterable[Line]) -> list[Line]:
    """One debit and one credit for each account, at most, so that its turnover stays true."""
    totals: Counter[tuple[Line, bool]] = Counter()
    for entry in entries:
        totals[replace(entry, amount=0), entry.amount > 0] += entry.amount
    return [replace(entry, amount=total) for (entry, _), total in totals.items() if total]


def add_to_day(account_id: str, currency: str, day: date, net: int) -> None:
    sql.rows(ADD_TO_DAY, {"account": account_id, "currency": currency, "day": day, "net": net})


def note_change(account: ProviderAccount, first: datetime, last: datetime) -> None:
    """For lines of this time that have changed without a booking."""
    days = [moment.astimezone(account.merchant.zone).date() for moment in (first, last)]
    near = (days[0] - timedelta(days=1), days[1] + timedelta(days=1))  # They may have been booked in another zone.
    DayTotal.objects.filter(account=account, day__range=near).update(is_added_up=False)
