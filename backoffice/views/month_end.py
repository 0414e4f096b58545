"""The month-end page: the checklist, the roll-forward of each receivable, closing, and the export."""

from collections.abc import Iterator
from datetime import date, timedelta
from typing import Any

from django import forms
from django.contrib.auth.decorators import permission_required
from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase

from access.models import Merchant
from backoffice import month_checks
from backoffice.ui import exports
from backoffice.ui.actions import ActionView
from backoffice.ui.cells import money, sides, when
from backoffice.ui.choosers import MerchantChooser, chosen_merchant, merchants_of, today_of
from backoffice.ui.forms import ActionForm
from backoffice.ui.rendering import render_page
from backoffice.views.ledger import scope_names
from ledger import months
from ledger.models import Account, AccountKind, Journal
from ledger.roll_forward import STEPS, roll_forward

URL = "/admin/month/"
MONTHS_OFFERED = 120
JOURNAL_HEADERS = ["Date", "Journal", "Line", "Account code", "Account", "Debit", "Credit", "Description", "Payment"]


class MonthChooser(MerchantChooser):
    month = forms.ChoiceField()

    def __init__(self, request: HttpRequest, merchants: list[Merchant]) -> None:
        self.owner = chosen_merchant(request, merchants)
        firsts = [today_of(self.owner).replace(day=1)]
        for _ in range(MONTHS_OFFERED):
            firsts.append((firsts[-1] - timedelta(days=1)).replace(day=1))
        super().__init__(request, merchants, self.owner, month=f"{firsts[1]:%Y-%m}")
        self.fields["month"].choices = [(f"{day:%Y-%m}", f"{day:%B %Y}") for day in firsts]  # type: ignore[attr-defined]
        if self.errors:
            raise Http404
        self.first_day = date.fromisoformat(f"{self.cleaned_data['month']}-01")
        self.query = f"?merchant={self.owner.pk}&month={self.first_day:%Y-%m}"


@permission_required("ledger.view_account", raise_exception=True)
def month_end(request: HttpRequest) -> HttpResponseBase:
    if not (merchants := merchants_of(request)):
        return render_page(request, "backoffice/message.html", "Month end", text="There is no merchant yet.")
    chooser = MonthChooser(request, merchants)
    merchant, first, last = chooser.owner, chooser.first_day, months.last_day_of(chooser.first_day)
    format = request.GET.get("export")
    if format and "roll-forward" not in request.GET:
        name, entries = f"Journals of {merchant} {first:%Y-%m}", _journal_rows(merchant, first, last)
        return exports.respond(request, format, name, JOURNAL_HEADERS, entries, of=merchant.pk)
    tables = list(_roll_forwards(merchant, first, last))
    if format:
        rows = [(title, step, amount) for title, _, steps in tables for step, amounts in steps for amount in amounts]
        name = f"Roll-forward of {merchant} {first:%Y-%m}"
        return exports.respond(request, format, name, ["Receivable", "Step", "Amount"], rows, of=merchant.pk)
    closed = months.closing_of(merchant.pk, last)
    is_own = closed and closed.last_day == last  # A later month may have closed it, with a checklist of its own.
    context = {
        "chooser": chooser,
        "closed": closed,
        "is_over": last < today_of(merchant),
        "points": closed.checklist if closed and is_own else month_checks.checklist(merchant, last),
        "tables": tables,
    }
    return render_page(request, "backoffice/month_end.html", "Month end", **context)


@permission_required("ledger.view_account", raise_exception=True)
def month_action(request: HttpRequest, form_class: type[ActionForm]) -> HttpResponseBase:
    chooser = MonthChooser(request, merchants_of(request))
    back = {"back_url": URL + chooser.query, "back_label": "Month end"}
    return ActionView.as_view(form_class=form_class, subject=(chooser.owner, chooser.first_day), **back)(request)


def _roll_forwards(merchant: Merchant, first: date, last: date) -> Iterator[tuple[str, list[str], list[Any]]]:
    """For each provider account: a title, its currencies, and each step with its amount in each currency."""
    receivables = Account.objects.filter(merchant=merchant, kind=AccountKind.RECEIVABLE)
    for scope, name in scope_names(merchant.pk).items():
        rolled = {a.currency: roll_forward(a, first, last) for a in receivables if a.scope == scope}
        if rolled := {currency: steps for currency, steps in sorted(rolled.items()) if any(steps.values())}:
            rows = [(step, [money(steps[step], currency) for currency, steps in rolled.items()]) for step in STEPS]
            yield f"Receivable from {name}", list(rolled), rows


def _journal_rows(merchant: Merchant, first: date, last: date) -> Iterator[tuple[object, ...]]:
    """It names nothing that can be renamed, so a closed month's is the same every time."""
    codes = months.codes_for(merchant.pk, last)
    kinds = dict(Account.objects.filter(merchant=merchant).values_list("pk", "kind"))
    journals = Journal.objects.filter(merchant=merchant, effective_date__range=(first, last))
    for journal in exports.in_batches(journals.prefetch_related("entries")):
        for entry in sorted(journal.entries.all(), key=lambda entry: entry.line):
            kind = AccountKind(kinds.get(entry.account_id) or entry.account.kind)
            yield (
                when(journal.effective_date),
                journal.pk,
                entry.line,
                codes.get(kind, ""),
                kind.label,
                *sides(entry.amount, entry.currency),
                journal.description,
                journal.payment_id,
            )
