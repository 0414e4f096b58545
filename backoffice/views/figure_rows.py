"""The rows that make up one figure of a report or of the month end."""

from collections.abc import Iterator
from html import escape
from itertools import chain, islice
from typing import Any
from urllib.parse import quote

from django import forms
from django.contrib.auth.decorators import permission_required
from django.db.models import Count, QuerySet, Sum
from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase
from django.utils.html import format_html

from accounting import figures
from accounting.reports import drill_down, ratios
from accounting.reports.selection import Selection
from backoffice.ui import exports
from backoffice.ui.cells import Typed, link, link_to, money, url_of, when
from backoffice.ui.choosers import chosen_merchant, merchants_of
from backoffice.ui.fields import day_field
from backoffice.ui.rendering import render_page
from core import sql
from core.money import EXPONENTS
from ledger.models import Entry
from payments.descriptions import describe_failure
from payments.models import Dispute, Operation, Payment
from reconciliation.models import ReportLine

URL = "/admin/reports/rows/"
HEADERS = ["Day", "Record", "What", "Amount"]
ON_A_PAGE, MOST_PAGES = 100, 100
RELATED = {Entry: ["journal"], Operation: ["payment"], Dispute: ["payment"], ReportLine: ["match__payment"]}


class RowsForm(forms.Form):
    figure = forms.ChoiceField(choices=drill_down.TITLES)
    first, last = day_field(), day_field()
    currency = forms.ChoiceField(choices=[(code, code) for code in EXPONENTS])
    account, method, decline = (forms.CharField(required=False, strip=False) for _ in range(3))
    page = forms.IntegerField(required=False, min_value=1, max_value=MOST_PAGES)


def opening(cell: Any, figure: str, selection: Selection, *, decline: str = "") -> Typed:
    """The cell as a link to its rows, unless it is empty or zero. A year's report has thousands, so this is terse."""
    if not cell.value:
        return cell  # type: ignore[no-any-return]
    query = f"figure={figure}&merchant={selection.merchant.pk}&first={selection.first}&last={selection.last}"
    query += f"&currency={selection.currency}" + f"&account={selection.account_id}" * bool(selection.account_id)
    query += "" if selection.method is None else f"&method={quote(selection.method)}"
    query += f"&decline={quote(decline)}" if decline else ""
    return Typed.of(f'<a class="tb-figure" href="{URL}?{escape(query)}">{cell}</a>', cell.value, cell.currency)


@permission_required("ledger.view_account", raise_exception=True)
def rows(request: HttpRequest) -> HttpResponseBase:
    merchant, form = chosen_merchant(request, merchants_of(request)), RowsForm(request.GET)
    if not form.is_valid():
        raise Http404
    asked = form.cleaned_data
    name, currency, page = asked["figure"], asked["currency"], asked["page"] or 1
    method = asked["method"] if "method" in request.GET else None
    selection = Selection(merchant, asked["first"], asked["last"], asked["account"], currency, method)
    parts, title = drill_down.rows_of(name, selection, decline=asked["decline"]), drill_down.TITLES[name]
    if format := request.GET.get("export"):
        every = chain.from_iterable(
            exports.in_batches(part.prefetch_related(*RELATED.get(part.model, []))) for part in parts
        )
        filename = f"{title} of {merchant} {selection.first} to {selection.last}"
        return exports.respond(
            request, format, filename, HEADERS, (_row(row, currency) for row in every), of=merchant.pk
        )
    with sql.snapshot():
        sql.plan_for_bulk()
        sums = [part.aggregate(count=Count("pk"), total=Sum("value", default=0)) for part in parts]
        shown = list(islice(_from(parts, [one["count"] for one in sums], (page - 1) * ON_A_PAGE), ON_A_PAGE))
    count = sum(one["count"] for one in sums)
    context = {
        "selection": selection,
        "definition": figures.DEFINITIONS.get(name),
        "rates": list(_rates(name, selection)),
        "count": count,
        "total": money(int(sum(one["total"] for one in sums)), currency),
        "rows": [_row(row, currency) for row in shown],
        "page": page,
        "has_more": page * ON_A_PAGE < count,
        "is_last_page": page == MOST_PAGES,
    }
    return render_page(request, "backoffice/figure_rows.html", title, **context)


def _rates(name: str, selection: Selection) -> Iterator[tuple[ratios.Rate, list[Typed]]]:
    """Each rate that counts these rows, with links to the others that it counts."""
    for rate in ratios.RATES:
        if name == rate.part:
            others = [other for other in rate.whole if other != name and other in drill_down.TITLES]
            yield rate, [opening(Typed.of(drill_down.TITLES[other], 1), other, selection) for other in others]


def _from(parts: list[QuerySet[Any]], counts: list[int], skipped: int) -> Iterator[Any]:
    for part, count in zip(parts, counts, strict=True):
        if skipped < count:
            yield from part.order_by("day", "pk").prefetch_related(*RELATED.get(part.model, []))[
                skipped : skipped + ON_A_PAGE
            ]
        skipped = max(skipped - count, 0)


def _row(row: Any, currency: str) -> list[object]:
    record, what = link_to(row) if not isinstance(row, Entry) else "", ""
    if isinstance(row, Entry):
        record, what = link_to(row.journal), row.journal.description
        what = link(url_of(Payment, row.journal.payment_id), what) if row.journal.payment_id else what
    elif isinstance(row, Operation):
        record = link_to(row.payment)
        what = describe_failure(row.failure_code, row.failure_message) or row.get_kind_display()
    elif isinstance(row, ReportLine):
        what = link_to(row.match.payment) or row.description or row.type
        if arrived_on := getattr(row, "arrived_on", None):
            what = format_html("{}, at the bank on {}", what, when(arrived_on))
    elif isinstance(row, Dispute):
        what = row.get_status_display()
    return [when(row.day), record, what, money(int(row.value), currency)]
