"""The trial balance, and the statement of each account in it."""

from collections.abc import Iterator
from datetime import date, timedelta
from itertools import groupby, islice

from django.contrib.auth.decorators import permission_required
from django.db.models import Q
from django.http import HttpRequest
from django.http.response import HttpResponseBase

from accounting.names import scope_names
from backoffice.ui import exports
from backoffice.ui.cells import link, money, sides, url_of, when
from backoffice.ui.choosers import ChooserForm, MerchantChooser, chosen_merchant, merchants_of, today_of
from backoffice.ui.fields import day_field
from backoffice.ui.rendering import render_page
from ledger.balances import balances, turnovers
from ledger.models import Account, AccountKind, Journal
from payments.models import Payment

ENTRIES_SHOWN = 200
STATEMENT_HEADERS = ["Date", "Journal", "Description", "Debit", "Credit", "Balance"]


class TrialBalanceChooser(MerchantChooser):
    as_of = day_field(label="At the end of")


class PeriodChooser(ChooserForm):
    first = day_field(label="From")
    last = day_field(label="To")


@permission_required("ledger.view_account", raise_exception=True)
def trial_balance(request: HttpRequest) -> HttpResponseBase:
    if not (merchants := merchants_of(request)):
        return render_page(request, "backoffice/message.html", "Trial balance", text="There is no merchant yet.")
    merchant = chosen_merchant(request, merchants)
    chooser = TrialBalanceChooser(request, merchants, merchant, as_of=today_of(merchant))
    as_of, names = chooser.chosen("as_of"), scope_names(merchant.pk)
    found = turnovers(Account.objects.filter(merchant=merchant), last=as_of)
    used = [account for account, turnover in found.items() if turnover.debits or turnover.credits]
    used.sort(key=lambda account: (account.currency, AccountKind.values.index(account.kind), account.scope))
    lines = [(account, names.get(account.scope, ""), found[account].balance) for account in used]
    if format := request.GET.get("export"):
        name, headers = f"Trial balance of {merchant} at {as_of}", ["Account", "Of", "Debit", "Credit"]
        rows = [(account.get_kind_display(), of, *sides(amount, account.currency)) for account, of, amount in lines]
        return exports.respond(request, format, name, headers, rows, of=merchant.pk)
    tables = []
    for currency, group in groupby(lines, lambda line: line[0].currency):
        own = list(group)
        debits, credits = (sum(max(amount * sign, 0) for _, _, amount in own) for sign in (1, -1))
        tables.append({"currency": currency, "lines": own, "debits": debits, "credits": credits})
    context = {"chooser": chooser, "as_of": as_of, "tables": tables}
    return render_page(request, "backoffice/trial_balance.html", "Trial balance", **context)


def account_statement(request: HttpRequest, account: Account) -> HttpResponseBase:
    today = today_of(account.merchant)
    chooser = PeriodChooser(request, first=today.replace(day=1), last=today)
    first, last = chooser.chosen("first"), chooser.chosen("last")
    opening = balances([account], as_of=first - timedelta(days=1))[account]
    rows = _statement(account, first, last, opening)
    if format := request.GET.get("export"):
        name = f"{account} {first} to {last}"
        return exports.respond(request, format, name, STATEMENT_HEADERS, rows, of=account.merchant_id)
    turnover = turnovers([account], first=first, last=last)[account]
    context = {
        "chooser": chooser,
        "currency": account.currency,
        "holder": scope_names(account.merchant_id).get(account.scope, account.merchant.name),
        "back_url": f"{url_of(Account)}?merchant={account.merchant_id}&as_of={last}",
        "back_label": "Trial balance",
        "opening": opening,
        "turnover": turnover,
        "closing": opening + turnover.balance,
        "rows": list(islice(rows, ENTRIES_SHOWN)),
        "most_rows": ENTRIES_SHOWN,
    }
    return render_page(request, "backoffice/account_statement.html", str(account), **context)


def _statement(account: Account, first: date, last: date, balance: int) -> Iterator[tuple[object, ...]]:
    entries = account.entries.filter(effective_date__range=(first, last)).order_by("effective_date", "pk")
    journal_url, payment_url = url_of(Journal), url_of(Payment)
    rest = Q()
    while batch := list(entries.filter(rest).prefetch_related("journal")[:ENTRIES_SHOWN]):
        for entry in batch:
            journal, balance = entry.journal, balance + entry.amount
            payment = journal.payment_id
            yield (
                when(entry.effective_date),
                link(f"{journal_url}{journal.pk}/change/", journal.pk),
                link(f"{payment_url}{payment}/change/", journal.description) if payment else journal.description,
                *sides(entry.amount, entry.currency),
                money(balance, entry.currency),
            )
        day, pk = batch[-1].effective_date, batch[-1].pk
        rest = Q(effective_date__gte=day) & (Q(effective_date__gt=day) | Q(pk__gt=pk))
