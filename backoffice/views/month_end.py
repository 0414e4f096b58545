"""The month-end page: the checklist, the roll-forward of each receivable, closing, and the exports."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from io import BytesIO
from typing import Any

from django import forms
from django.contrib.auth.decorators import permission_required
from django.core.exceptions import PermissionDenied
from django.http import FileResponse, Http404, HttpRequest
from django.http.response import HttpResponseBase
from django.utils.html import format_html

from access.audit import Actor
from access.models import Merchant
from accounting import figures
from accounting.audit_file import audit_file
from accounting.general_ledger import export, revisions
from accounting.general_ledger.codes import code_of
from accounting.general_ledger.formats import FORMATS
from accounting.general_ledger.formats.batch import File
from accounting.reports import drill_down
from accounting.reports.selection import Selection
from accounting.roll_forward import FIGURES, STEPS, roll_forwards
from backoffice import month_checks
from backoffice.ui import exports
from backoffice.ui.actions import ActionView
from backoffice.ui.cells import Typed, money, sides, url_of, when
from backoffice.ui.choosers import MerchantChooser, chosen_merchant, merchants_of, today_of
from backoffice.ui.fields import apply_theme
from backoffice.ui.forms import ActionForm
from backoffice.ui.ownership import staff_of
from backoffice.ui.rendering import render_page
from backoffice.views.figure_rows import opening
from core.errors import Refusal
from ledger import months
from ledger.models import Account, Journal

URL = "/admin/month/"
MONTHS_OFFERED = 120
FIGURE_OF_STEP = FIGURES | {step: name for name, step in drill_down.STEP_OF.items()}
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
        self.revisions = list(revisions.revisions_of(self.owner, self.first_day).defer("content"))
        self.revision = self._offer_revisions(request)
        self.query = f"?merchant={self.owner.pk}&month={self.first_day:%Y-%m}"

    def _offer_revisions(self, request: HttpRequest) -> int | None:
        """The one that was asked for. Without one, the detailed journals are as closed, and the rest the latest."""
        numbers = sorted({1, *(revision.number for revision in self.revisions)}, reverse=True)
        asked = {str(number): number for number in numbers}.get(request.GET.get("revision", ""))
        if len(numbers) > 1:
            self.fields["revision"] = forms.ChoiceField(choices=[(number, number) for number in numbers])
            self.data["revision"] = asked or numbers[0]  # type: ignore[index]
            apply_theme(self)
        return asked


@permission_required("ledger.view_account", raise_exception=True)
def month_end(request: HttpRequest) -> HttpResponseBase:
    if not (merchants := merchants_of(request)):
        return render_page(request, "backoffice/message.html", "Month end", text="There is no merchant yet.")
    chooser = MonthChooser(request, merchants)
    merchant, first, last = chooser.owner, chooser.first_day, months.last_day_of(chooser.first_day)
    notice = ""
    if request.GET.get("export"):
        try:
            return _download(request, Selection(merchant, first, last), chooser.revision)
        except Refusal as refusal:
            notice = str(refusal)
    closed = months.closing_of(merchant.pk, last)
    is_own = closed and closed.last_day == last  # A later month may have closed it, with a checklist of its own.
    context = {
        "chooser": chooser,
        "closed": closed,
        "refusal": notice,
        "is_over": last < today_of(merchant),
        "points": closed.checklist if closed and is_own else month_checks.checklist(merchant, last),
        "figures": _figures(Selection(merchant, first, last)),
        "tables": list(_roll_forwards(Selection(merchant, first, last))),
        "formats": FORMATS,
        "may_change": export.MAY_CHANGE,
        "revisions": [revision for revision in chooser.revisions if revision.number > 1],
    }
    response = render_page(request, "backoffice/month_end.html", "Month end", **context)
    response.status_code = 409 if notice else 200
    return response


@permission_required("ledger.view_account", raise_exception=True)
def month_action(request: HttpRequest, form_class: type[ActionForm]) -> HttpResponseBase:
    chooser = MonthChooser(request, merchants_of(request))
    back = {"back_url": URL + chooser.query, "back_label": "Month end"}
    return ActionView.as_view(form_class=form_class, subject=(chooser.owner, chooser.first_day), **back)(request)


def _download(request: HttpRequest, month: Selection, revision: int | None) -> HttpResponseBase:
    if not request.user.has_perm(exports.PERMISSION):
        raise PermissionDenied
    merchant, first, actor = month.merchant, month.first, Actor.of_staff(staff_of(request))
    format, _, table = request.GET["export"].partition(":")
    if format in FORMATS:
        files = export.export(merchant, first, month.last, format, actor=actor, revision=revision, split=True)
        return _attachment(files[0] if len(files) == 1 else export.packed(files, f"{format}-{first:%Y-%m}.zip"))
    if format == "audit":
        return _attachment(audit_file(merchant, first, actor=actor))
    if table or "roll-forward" in request.GET:
        tables = _roll_forwards(month)
        rows = [(title, step, amount) for title, _, steps in tables for step, amounts in steps for amount in amounts]
        name = f"Roll-forward of {merchant} {first:%Y-%m}"
        return exports.respond(request, format, name, ["Receivable", "Step", "Amount"], rows, of=merchant.pk)
    revised = revisions.revisions_of(merchant, first).filter(number=revision or 0, number__gt=1).first()
    name = f"Journals of {merchant} {first:%Y-%m}" + (f" revision {revised.number}" if revised else "")
    entries = _journal_rows(month, revised.codes if revised else months.codes_for(merchant.pk, month.last))
    return exports.respond(request, format, name, JOURNAL_HEADERS, entries, of=merchant.pk)


def _attachment(file: File) -> FileResponse:
    return FileResponse(BytesIO(file.content), as_attachment=True, filename=file.name)


def _figures(month: Selection) -> list[list[str]]:
    totals = figures.summed(figures.by_day(month.merchant.pk, month.first, month.last), lambda one: one.currency)
    return [
        [opening(money(sums[name], currency), name, replace(month, currency=currency)) for name in figures.DEFINITIONS]
        for currency, sums in sorted(totals.items())
    ]


def _roll_forwards(month: Selection) -> Iterator[tuple[str, list[str], list[Any]]]:
    """For each provider account: a title, its currencies, and each step with its amount in each currency."""
    every = roll_forwards(month.merchant.pk, month.first, month.last)
    for provider in month.accounts:
        if rolled := {one: steps for one, steps in every.items() if one.scope == provider.pk and any(steps.values())}:
            rows = [(step, [_step(month, one, step, steps[step]) for one, steps in rolled.items()]) for step in STEPS]
            yield f"Receivable from {provider}", [account.currency for account in rolled], rows


def _step(month: Selection, account: Account, step: str, amount: int) -> Typed:
    cell: Any = money(amount, account.currency)
    if figure := FIGURE_OF_STEP.get(step):
        return opening(cell, figure, replace(month, account_id=account.scope, currency=account.currency))
    statement = f"{url_of(Account, account.pk)}?first={month.first}&last={month.last}"
    return Typed.of(format_html('<a class="tb-figure" href="{}">{}</a>', statement, cell), cell.value, cell.currency)


def _journal_rows(month: Selection, codes: dict[str, str]) -> Iterator[tuple[object, ...]]:
    """It names nothing that can be renamed, so a closed month's is the same every time."""
    accounts = Account.objects.filter(merchant=month.merchant).in_bulk()
    journals = Journal.objects.filter(merchant=month.merchant, effective_date__range=(month.first, month.last))
    for journal in exports.in_batches(journals.prefetch_related("entries")):
        for entry in sorted(journal.entries.all(), key=lambda entry: entry.line):
            account = accounts.get(entry.account_id) or entry.account
            yield (
                when(journal.effective_date),
                journal.pk,
                entry.line,
                code_of(codes, account.kind, account.scope),
                account.get_kind_display(),
                *sides(entry.amount, entry.currency),
                journal.description,
                journal.payment_id,
            )
