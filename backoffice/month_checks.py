"""What should be in order before a month is closed."""

from collections import Counter
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from decimal import Decimal

from django.db.models import Sum
from django.db.models.functions import Coalesce

from access.models import Approval, Merchant
from accounting import totals
from accounting.audit_file import discrepancies_until
from accounting.general_ledger import export, revisions
from accounting.general_ledger.codes import GAINS, LOSSES
from accounting.reports.selection import Selection
from core.money import format_money
from ledger import manual_journals
from ledger.balances import balances
from ledger.models import Account, AccountKind
from ledger.months import last_day_of
from payments.models import Operation
from payments.models.operation import OPEN
from providers.models import ProviderAccount
from reconciliation.accounts import setup_of
from reconciliation.findings.operations import SIGNED_AMOUNT, unreported
from reconciliation.findings.proof import provider_balances
from reconciliation.intake import coverage
from reconciliation.payouts.candidates import free_lines

Point = tuple[bool, str]


def checklist(merchant: Merchant, last_day: date, *, with_earlier: bool = False) -> list[Point]:
    """`with_earlier` also works out the export of each earlier month that closing this one would close."""
    end = datetime.combine(last_day + timedelta(days=1), time.min, merchant.zone)
    still_open = Operation.objects.filter(account__merchant=merchant, status__in=OPEN, created_at__lt=end)
    unknown = still_open.filter(payment__result_expected_by=None, payment__awaits_confirmation=False).count()
    found = discrepancies_until(Selection(merchant, last_day, last_day)).filter(status="open").count()
    suspense = balances(Account.objects.filter(merchant=merchant, kind=AccountKind.SUSPENSE), as_of=last_day)
    held = ", ".join(format_money(-amount, account.currency) for account, amount in suspense.items() if amount)
    waiting = Approval.objects.filter(merchant=merchant, action=manual_journals.POST, status=Approval.Status.WAITING)
    journals = sum(
        arguments["day"] <= last_day.isoformat() for arguments in waiting.values_list("arguments", flat=True)
    )
    unexplained = free_lines(merchant.pk).filter(booked_on__range=(last_day.replace(day=1), last_day)).count()
    return [
        *(point for account in merchant.provider_accounts.all() for point in _of_account(account, last_day, end)),
        (not unknown, f"Operations without an outcome: {unknown or 'none'}."),
        (not found, f"Open discrepancies: {found or 'none'}."),
        (not unexplained, f"Bank lines that are neither a payout's nor classified: {unexplained or 'none'}."),
        (not held, f"In suspense at the month's end: {held or 'nothing'}."),
        (not journals, f"Journals that wait for approval: {journals or 'none'}."),
        *_of_export(merchant, list(revisions.open_months(merchant, last_day))[0 if with_earlier else -1 :]),
    ]


def _of_export(merchant: Merchant, firsts: list[date]) -> Iterator[Point]:
    if not firsts:
        return
    editions = [revisions.edition(merchant, first, last_day_of(first)) for first in firsts]
    lacking = "; ".join(sorted({name for edition in editions for name in export.lacking_codes(edition)}))
    obstacles = " ".join(dict.fromkeys(filter(None, (edition.content.obstacle for edition in editions))))
    yield not lacking, f"Accounts without a code: {lacking or 'none'}."
    content, last_day = editions[-1].content, last_day_of(firsts[-1])
    closing = [
        (name.split()[1], rate) for name, rate in sorted(content.rates.items()) if name.startswith(str(last_day))
    ]
    rates = "".join(f" At the month's end, 1 {code} is {Decimal(rate):.6g}." for code, rate in closing)
    differences = sum(
        one.amount for summary in content.translated for one in summary.postings if one.place.account in (GAINS, LOSSES)
    )
    if differences:
        amount = format_money(abs(differences), content.currency)
        rates += f" The exchange {'loss' if differences > 0 else 'gain'} is {amount}."
    yield not obstacles, obstacles or f"Every amount can be given in {content.currency}.{rates}"


def _of_account(account: ProviderAccount, last_day: date, end: datetime) -> Iterator[Point]:
    totals.add_lines_if_free(account)  # For the amounts at which the provider converted.
    setup = setup_of(account)
    start = max(end - timedelta(days=last_day.day), setup.begins_at)
    if start < end:
        slack = coverage.REPORT_GAP
        is_covered = any(p.start <= start + slack and p.end >= end - slack for p in coverage.reported(account.pk))
        yield is_covered, f"Reports of {account} {'cover' if is_covered else 'are missing for part of'} the month."
    theirs = provider_balances(account.pk, last_day)
    pending = (
        unreported(setup)
        .alias(at=Coalesce("occurred_at", "finished_at"))
        .filter(at__lt=end)
        .values_list("payment__currency")
    )
    not_yet = Counter({currency: int(total) for currency, total in pending.annotate(total=Sum(SIGNED_AMOUNT))})
    receivables = Account.objects.filter(merchant=account.merchant_id, kind=AccountKind.RECEIVABLE, scope=account.pk)
    for receivable, ours in balances(receivables.order_by("currency"), as_of=last_day).items():
        currency = receivable.currency
        if ours or theirs[currency]:
            off = ours - theirs[currency] - not_yet[currency]
            text = f"The receivable from {account} is {format_money(ours, currency)}; by its reports the provider "
            text += f"held {format_money(theirs[currency], currency)}"
            text += f", with {format_money(not_yet[currency], currency)} not reported yet" * bool(not_yet[currency])
            yield not off, text + (f". That leaves {format_money(off, currency)}." if off else ".")
