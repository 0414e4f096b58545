"""Set an account's start, or move it."""

from copy import copy
from datetime import date, timedelta

from django.db.models import Q

from access.audit import Actor
from core.money import format_money
from ledger import reversals
from ledger.models import AccountKind
from providers.models import ProviderAccount
from reconciliation import opening
from reconciliation.accounts import setup_of
from reconciliation.corrections import undoing
from reconciliation.corrections.base import Correction
from reconciliation.corrections.taking_back import take_back
from reconciliation.findings.operations import look_at_all_again
from reconciliation.matching import clearing
from reconciliation.matching.booking import add_to_day
from reconciliation.models import Cleared, Match, Payout, Setup


class ChangeStart(Correction):
    action = "start.corrected"

    def __init__(self, subject: str, *, day: str, balances: dict[str, int], worked_out: bool = False) -> None:
        super().__init__(subject, day=day, balances=balances, worked_out=worked_out)
        self._worked_out = worked_out
        self._account, self._day, self._balances = ProviderAccount.objects.get(pk=subject), day, balances
        self.merchant, self.link = self._account.merchant, f"/admin/reconciliation/setup/{subject}/change/"
        held = ", ".join(format_money(amount, currency) for currency, amount in balances.items()) or "no balance"
        self.summary = f"Start {self._account} on {day} with {opening.WORKED_OUT if worked_out else held}"

    def apply(self, *, actor: Actor, reason: str) -> list[str]:
        setup, day, notes = setup_of(self._account), date.fromisoformat(self._day), []
        if setup.start_date and setup.start_date != day:
            notes = _forget_start(setup, setup.start_date, day, actor, reason)
        balances = dict.fromkeys(opening.opening_balances(setup_of(self._account)), 0) | self._balances
        opening.set_start(self._account, day, balances, actor=actor, reason=reason, worked_out=self._worked_out)
        return notes


def _forget_start(setup: Setup, old_day: date, day: date, actor: Actor, reason: str) -> list[str]:
    """Take back all that was booked of the days between the two starts, and the opening."""
    moved = copy(setup)
    moved.start_date = day
    first, end = sorted((setup.starts_at, moved.starts_at))
    between = Match.objects.filter(account=setup.pk, line__occurred_at__gte=first, line__occurred_at__lt=end)
    lines = take_back(setup, between, actor=actor, reason=reason)
    payouts = list(Payout.objects.filter(account=setup.pk, created_at__gte=first, created_at__lt=end))
    for payout in payouts:
        undoing.reset_payout(payout, actor=actor, reason=reason).save()
    for journal in reversals.unreversed(f"opening:{setup.pk}:"):
        for entry in journal.entries.filter(account__kind=AccountKind.RECEIVABLE):
            add_to_day(setup.pk, entry.currency, old_day - timedelta(days=1), -entry.amount)
        reversals.reverse(journal)
    if day < old_day:
        ended_between = Q(operation__finished_at__range=(first, end)) & ~Q(operation__evidence_at__lt=first)
        is_after = Q(operation__payment__created_at__gte=first) | Q(operation__evidence_at__gte=first) | ended_between
        cleared = Cleared.objects.filter(is_after, operation__account=setup.pk, against=AccountKind.OPENING)
        for operation_id in list(cleared.values_list("pk", flat=True)):
            clearing.undo(operation_id, start_has_moved=True)
        look_at_all_again(setup.pk)
    Setup.objects.filter(pk=setup.pk).update(start_date=None)
    fate = "are booked by the next run" if day < old_day else "are now before the start"
    return [f"Between the two days lie {lines:,} report lines and {len(payouts):,} payouts. They {fate}."]
