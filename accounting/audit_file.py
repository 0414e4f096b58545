"""All that an auditor asks for about a month, in one zip file."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, date, datetime

from django.db import transaction
from django.db.models import Prefetch, Q, QuerySet
from django.utils import timezone
from django.utils.text import slugify

from access import audit
from access.audit import Actor
from access.models import Approval, Merchant
from accounting import figures, totals
from accounting.general_ledger import export, revisions
from accounting.general_ledger.formats import FORMATS
from accounting.general_ledger.formats.batch import File
from accounting.names import scope_names
from accounting.reports.selection import Selection
from accounting.roll_forward import roll_forwards
from core.money import to_major
from core.spreadsheets import to_csv
from ledger import chain_heads, months
from ledger.balances import turnovers
from ledger.models import Account
from payments.models import Dispute, Operation
from reconciliation.models import Deposit, Discrepancy, Import, Payout

Table = Iterator[Sequence[object]]

README = """\
{merchant}, {first:%B %Y}. {state}

Days are those of {merchant.time_zone}, and times are in UTC. Amounts are in major units, and a debit is positive.

trial-balance.csv   Each account's opening balance, turnover and closing balance
figures.csv         Sales, refunds, chargebacks, fees and net
roll-forwards.csv   Each provider's receivable, from opening to closing
payouts.csv         Each payout of the month, or that arrived in it, with its bank lines
open-items.csv      What was unresolved as the month ended
approvals.csv       Each request for a second person from the month's start until it was closed
source-files.csv    The SHA-256 of each report and statement about the month, or received in it
checklist.csv       The checklist that it was closed with, if it is closed
rates.csv           The exchange rates of its export
summaries.journal   Its summary journals, for hledger
chain-head.txt      Vouches for every journal so far. `tillbook verify --heads` checks that the books still have it
SHA256SUMS          For `sha256sum --check`
"""


def audit_file(merchant: Merchant, day: date, *, actor: Actor) -> File:
    month, head = Selection(merchant, day.replace(day=1), months.last_day_of(day)), chain_heads.current_head()
    with transaction.atomic():
        if not months.closing_of(merchant.pk, month.last):
            totals.catch_up(merchant.pk)
        files = [*_files(month), File("chain-head.txt", f"{head}\n".encode())]
        summary = f"Downloaded the auditor's file of {day:%B %Y}"
        audit.record(actor, "export", merchant.pk, merchant_id=merchant.pk, summary=summary)
    sums = "".join(f"{hashlib.sha256(file.content).hexdigest()}  {file.name}\n" for file in files)
    name = f"{slugify(merchant.name) or 'books'}-{day:%Y-%m}-audit.zip"
    return export.packed([*files, File("SHA256SUMS", sums.encode())], name)


def _files(month: Selection) -> Iterator[File]:
    merchant, first, last = month.merchant, month.first, month.last
    closed, names = months.closing_of(merchant.pk, last), scope_names(merchant.pk)
    state = f"Closed by {closed.closed_by} on {_day(closed.created_at, month)}." if closed else "It is not closed."
    yield File("README.txt", README.format(merchant=merchant, first=first, state=state).encode())
    rates = revisions.edition(merchant, first, last).content.rates
    tables: dict[str, Iterable[Sequence[object]]] = {
        "trial-balance": _trial_balance(month, names),
        "figures": _figures(month, names),
        "roll-forwards": _roll_forwards(month, names),
        "payouts": _payouts(month),
        "open-items": _open_items(month),
        "approvals": _approvals(month),
        "source-files": _source_files(month),
        "checklist": [["In order", "Point"], *(closed.checklist if closed and closed.last_day == last else [])],
        "rates": [["Day", "One", "In", "Is"], *([*name.split(), rate] for name, rate in sorted(rates.items()))],
    }
    yield from (File(f"{name}.csv", "\N{BYTE ORDER MARK}".encode() + to_csv(rows)) for name, rows in tables.items())
    yield File("summaries.journal", FORMATS["hledger"].write(export.whole_books(merchant, first, last)))


def discrepancies_until(month: Selection) -> QuerySet[Discrepancy]:
    """Those whose fact lies in the month or before it, whenever they were found."""
    facts = ("created_at", "line__occurred_at", "payout__created_at", "operation__finished_at")
    began = Q(*((f"{fact}__lt", month.end) for fact in facts), _connector=Q.OR)
    return Discrepancy.objects.filter(began | Q(bank_line__booked_on__lte=month.last), merchant=month.merchant)


def _trial_balance(month: Selection, names: dict[str, str]) -> Table:
    yield ["Account", "Of", "Currency", "Opening", "Debits", "Credits", "Closing"]
    accounts = list(Account.objects.filter(merchant=month.merchant).order_by("currency", "kind", "scope"))
    ever = turnovers(accounts, last=month.last)
    for account, moved in turnovers(accounts, first=month.first, last=month.last).items():
        amounts = (ever[account].balance - moved.balance, moved.debits, moved.credits, ever[account].balance)
        if any(amounts):
            about = (account.get_kind_display(), names.get(account.scope, ""), account.currency)
            yield [*about, *(to_major(amount, account.currency) for amount in amounts)]


def _figures(month: Selection, names: dict[str, str]) -> Table:
    yield ["Provider account", "Currency", *map(str.capitalize, figures.DEFINITIONS)]
    by_day = figures.by_day(month.merchant.pk, month.first, month.last)
    for (scope, currency), sums in sorted(figures.summed(by_day, lambda one: (one.account_id, one.currency)).items()):
        yield [names[scope], currency, *(to_major(sums[name], currency) for name in figures.DEFINITIONS)]


def _roll_forwards(month: Selection, names: dict[str, str]) -> Table:
    yield ["Provider account", "Currency", "Step", "Amount"]
    for account, steps in roll_forwards(month.merchant.pk, month.first, month.last).items():
        for step, amount in steps.items() if any(steps.values()) else ():
            yield [names[account.scope], account.currency, step, to_major(amount, account.currency)]


def _payouts(month: Selection) -> Table:
    yield [
        *("Provider account", "Payout", "Made", "Currency", "Amount", "Failed", "Bank fee", "Written off"),
        *(
            "Outstanding now",
            "Bank account",
            "Booked",
            "Deposited",
            "Bank's text",
            "Matched by",
            "Statement",
            "SHA-256",
        ),
    ]
    deposits = Deposit.objects.select_related("line__bank_account", "line__source").order_by("pk")
    arrived = deposits.filter(line__booked_on__range=(month.first, month.last)).values("payout")
    in_month = Q(created_at__gte=month.start, created_at__lt=month.end) | Q(pk__in=arrived)
    for payout in _own_payouts(month).filter(in_month).prefetch_related(Prefetch("deposits", deposits)):
        amount, *rest = (
            to_major(n, payout.currency)
            for n in (payout.amount, payout.bank_fee, payout.written_off, payout.outstanding)
        )
        own = [
            payout.account.name,
            payout.reference,
            _day(payout.created_at, month),
            payout.currency,
            amount,
            payout.has_failed,
            *rest,
        ]
        traces = [
            [
                line.bank_account.name,
                line.booked_on,
                to_major(part.amount, payout.currency),
                line.text,
                part.matched_by,
                line.source.name,
                line.source.sha256,
            ]
            for part in payout.deposits.all()
            for line in [part.line]
        ]
        yield from ([*own, *trace] for trace in traces or [[""] * 7])


def _open_items(month: Selection) -> Table:
    yield ["Kind", "Id", "What", "Since", "Currency", "Amount", "Status now"]

    def item(kind: str, row: object, since: datetime, amount: int, currency: str, now: str) -> Sequence[object]:
        return [kind, row.pk, str(row), _day(since, month), currency, to_major(amount, currency), now]  # type: ignore[attr-defined]

    lasted = Q(status__in=["open", "dismissed"]) | Q(closed_at__gte=month.end)
    for found in discrepancies_until(month).filter(lasted).order_by("pk"):
        yield item("Discrepancy", found, found.created_at, found.amount, found.currency, found.get_status_display())
    operations = Operation.objects.filter(account__in=month.accounts, created_at__lt=month.end)
    for one in operations.filter(status__in=["pending", "unknown"]).select_related("payment").order_by("pk"):
        yield item("Operation", one, one.created_at, one.amount, one.payment.currency, one.get_status_display())
    disputes = Dispute.objects.filter(payment__merchant=month.merchant, opened_at__lt=month.end)
    for case in (
        disputes.filter(Q(status="open") | Q(evidence_at__gte=month.end)).select_related("payment").order_by("pk")
    ):
        yield item("Dispute", case, case.opened_at, case.amount, case.payment.currency, case.get_status_display())
    later = Deposit.objects.filter(line__booked_on__gt=month.last).values("payout")
    failed_later = Q(return_line__occurred_at__gte=month.end)
    for payout in _own_payouts(month).filter(
        ~Q(outstanding=0) | Q(pk__in=later) | failed_later, created_at__lt=month.end
    ):
        arrived = payout.deposits.filter(line__booked_on__lte=month.last).values_list("amount", flat=True)
        if awaited := payout.amount - sum(arrived):
            now = payout.status.replace("_", " ").capitalize()
            yield item("Payout in transit", payout, payout.created_at, awaited, payout.currency, now)


def _approvals(month: Selection) -> Table:
    yield ["Id", "Request", "Requested by", "Requested", "Reason", "Status", "Decided by", "Decided", "Comment"]
    closed = months.closing_of(month.merchant.pk, month.last)  # Until then, a journal or a repair can be dated in it.
    in_month = Q(created_at__lt=closed.created_at if closed else timezone.now()) & ~Q(decided_at__lt=month.start)
    approvals = Approval.objects.filter(in_month, merchant=month.merchant).select_related("requested_by", "decided_by")
    for one in approvals.order_by("pk"):
        asked = (one.pk, one.summary, str(one.requested_by), _time(one.created_at), one.reason)
        yield [*asked, one.get_status_display(), str(one.decided_by or ""), _time(one.decided_at), one.decision_reason]


def _source_files(month: Selection) -> Table:
    yield ["Id", "File", "Into", "Status", "Received", "By", "Bytes", "Lines", "SHA-256"]
    about = Q(first_at__lt=month.end, last_at__gte=month.start)
    about |= Q(statements__first_day__lte=month.last, statements__last_day__gte=month.first)
    about |= Q(created_at__gte=month.start, created_at__lt=month.end)
    about |= Q(has_sightings=False, account__isnull=False)  # 0.1.0 did not note a report's period.
    files = Import.objects.filter(about, merchant=month.merchant).exclude(sha256="").distinct()
    for one in files.select_related("account", "bank_account").order_by("pk"):
        arrival = (
            str(one.account or one.bank_account),
            one.get_status_display(),
            _time(one.created_at),
            one.imported_by,
        )
        yield [one.pk, one.name, *arrival, one.size, one.lines, one.sha256]


def _own_payouts(month: Selection) -> QuerySet[Payout]:
    payouts = Payout.objects.filter(account__in=month.accounts, is_withdrawn=False, is_before_start=False)
    return payouts.select_related("account").order_by("created_at", "pk")


def _day(moment: datetime, month: Selection) -> date:
    return moment.astimezone(month.merchant.zone).date()


def _time(moment: datetime | None) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S}" if moment else ""
