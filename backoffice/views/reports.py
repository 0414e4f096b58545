"""The reports of a period, and the rows behind each of their figures."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from django import forms
from django.contrib.auth.decorators import permission_required
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.utils.html import format_html
from django.utils.text import capfirst

from access.models import Merchant
from accounting import figures
from accounting.reports import measures, ratios, unsettled
from accounting.reports.measures import Measures, Table
from accounting.reports.selection import NO_PAYMENT, NOT_A_CARD, Selection
from backoffice.ui import exports
from backoffice.ui.cells import Typed, money, number, when
from backoffice.ui.choosers import MerchantChooser, chosen_merchant, merchants_of, today_of
from backoffice.ui.fields import day_field
from backoffice.ui.rendering import render_page
from backoffice.views.charts import charts
from backoffice.views.figure_rows import opening
from core import sql
from ledger.months import last_day_of
from payments.descriptions import describe_failure
from providers.capabilities import label_of

GROUPINGS = {
    "day": "Day",
    "month": "Month",
    "account": "Provider account",
    "currency": "Currency",
    "method": "Payment method",
}
SERIES = [name.capitalize() for name in figures.DEFINITIONS if name != figures.NET]
MOST_DAILY_BARS, MOST_DAYS = 92, 3_660
DAYS_TO_BANK = {"Days to the bank, median": 50, "Days to the bank, 95th percentile": 95}


class ReportChooser(MerchantChooser):
    first = day_field(label="From")
    last = day_field(label="To")
    account = forms.ChoiceField(label="Provider account", required=False)
    by = forms.ChoiceField(choices=GROUPINGS)

    def __init__(self, request: HttpRequest, merchants: list[Merchant]) -> None:
        merchant = chosen_merchant(request, merchants)
        today, accounts = today_of(merchant), dict(merchant.provider_accounts.values_list("pk", "name"))
        super().__init__(request, merchants, merchant, first=today.replace(day=1), last=today, account="", by="day")
        if self.data["account"] not in accounts:  # It is the previous merchant's.
            self.data["account"] = ""  # type: ignore[index]
        self.fields["account"].choices = {"": "All"} | accounts  # type: ignore[attr-defined]
        self.selection = Selection(merchant, *map(self.chosen, ["first", "last", "account"]))

    def clean(self) -> None:
        first, last = (self.cleaned_data.get(name, self.initial[name]) for name in ("first", "last"))
        if not 0 <= (last - first).days < MOST_DAYS:
            self.add_error("last", "Choose a day that is not before “From”, and within ten years of it.")
            self.cleaned_data.pop("first", None)


@permission_required("ledger.view_account", raise_exception=True)
def reports(request: HttpRequest) -> HttpResponseBase:
    if not (merchants := merchants_of(request)):
        return render_page(request, "backoffice/message.html", "Reports", text="There is no merchant yet.")
    chooser = ReportChooser(request, merchants)
    if chooser.errors:
        return render_page(request, "backoffice/reports.html", "Reports", chooser=chooser)
    selection, by, before = chooser.selection, chooser.chosen("by"), chooser.selection.before()
    with sql.snapshot():
        grouped, earlier = measures.measure(selection, by), measures.measure(before, "currency")
    totals = measures.by_currency(grouped)
    if "export" in request.GET:
        format, _, table = request.GET["export"].partition(":")
        headers, *rows = _exported(table, selection, by, grouped, totals)
        name = f"Report of {selection.merchant} {selection.first} to {selection.last} {table or by}"
        return exports.respond(request, format, name, headers, rows, of=selection.merchant.pk)
    currencies = sorted(
        totals.keys() | {code for _, code in earlier}, key=lambda code: (-totals[code].sums[measures.CAPTURES], code)
    )
    context = {
        "chooser": chooser,
        "before": before,
        "summaries": [
            (code, _compared(selection, before, code, totals[code], earlier.get(("", code), Measures())))
            for code in currencies
        ],
        "charts": _charts(selection),
        "grouping": GROUPINGS[by],
        "headers": _headers(),
        "rows": [[label, *_cells(part, cell)] for label, part, cell in _groups(selection, by, grouped)],
        "declines": list(_declines(selection, totals)),
        "ages": unsettled.AGES,
        "unsettled": list(_unsettled(selection)),
        "definitions": [
            *((name.capitalize(), text) for name, text in figures.DEFINITIONS.items()),
            *((rate.title, rate.definition) for rate in ratios.RATES),
            ("Days to the bank", ratios.DAYS_TO_BANK),
            ("Unsettled", unsettled.DEFINITION),
        ],
    }
    return render_page(request, "backoffice/reports.html", "Reports", **context)


def _headers() -> list[str]:
    return [*map(str.capitalize, figures.DEFINITIONS), *(rate.title for rate in ratios.RATES), *DAYS_TO_BANK]


def _cells(selection: Selection, measured: Measures) -> list[Typed]:
    """As `_headers` names them."""
    sums, cells = measured.sums, []
    for name in figures.DEFINITIONS:
        cells.append(opening(money(sums[name], selection.currency), name, selection))
    for rate in ratios.RATES:
        share = None if selection.method is not None and measures.DECLINED in rate.whole else rate.of(sums)
        cells.append(opening(_shown(share, f"{share}%"), rate.part, selection))
    for percent in DAYS_TO_BANK.values():
        days = ratios.percentile(measured.days_to_bank, percent)
        cells.append(opening(_shown(days, f"{days}"), measures.AT_BANK, selection))
    return cells


def _shown(value: Decimal | int | None, text: str) -> Typed:
    return Typed.of(format_html('<span class="tb-number">{}</span>', text) if value is not None else "", value)


def _compared(selection: Selection, before: Selection, code: str, now: Measures, then: Measures) -> list[list[str]]:
    cells = (_cells(replace(period, currency=code), one) for period, one in [(selection, now), (before, then)])
    return [[title, new, old, _change(new, old)] for title, new, old in zip(_headers(), *cells, strict=True)]


def _change(new: Any, old: Any) -> str:
    """Of an amount in percent, and of anything else as a difference."""
    if new.value is None or old.value is None or (new.currency and not old.value):
        return ""
    difference = new.value - old.value
    unit = "points" if isinstance(difference, Decimal) else "days"
    change = f"{difference / abs(old.value):+.1%}" if new.currency else f"{difference:+} {unit}"
    return change.replace("-", "\N{MINUS SIGN}")


def _groups(selection: Selection, by: str, table: Table) -> Iterator[tuple[str, Selection, Measures]]:
    names = {account.pk: account.name for account in selection.accounts}
    for (group, currency), cell in table.items():
        label, narrowed = currency, dict[str, Any]()
        if by == "day":
            day = date.fromisoformat(group)
            label, narrowed = when(day), {"first": day, "last": day}
        elif by == "month":
            day = date.fromisoformat(f"{group}-01")
            label, narrowed = group, {"first": max(day, selection.first), "last": min(last_day_of(day), selection.last)}
        elif by == "account":
            label, narrowed = names[group], {"account_id": group}
        elif by == "method":
            label = {NO_PAYMENT: "Of no payment", "": "Card, brand unknown"}.get(group, f"Card, {capfirst(group)}")
            label = label_of(group.removeprefix(NOT_A_CARD)) if group.startswith(NOT_A_CARD) else label
            narrowed = {"method": group}
        yield label, replace(selection, currency=currency, **narrowed), cell


def _declines(selection: Selection, totals: dict[str, Measures]) -> Iterator[list[str]]:
    for currency, measured in sorted(totals.items()):
        for code, count in measured.declines.most_common():
            counted = opening(number(count), measures.DECLINED, replace(selection, currency=currency), decline=code)
            share = round(Decimal(100 * count) / measured.declines.total(), 2)
            yield [code, describe_failure(code, ""), currency, counted, _shown(share, f"{share}%")]


def _unsettled(selection: Selection) -> Iterator[list[str]]:
    today = today_of(selection.merchant)
    for currency, amounts in sorted(unsettled.by_age(selection, today).items()):
        for stage, title in unsettled.STAGES.items():
            ages = {age: unsettled.of_age(replace(selection, currency=currency), age, today) for age in unsettled.AGES}
            if any(amounts[stage, age] for age in ages):
                yield [
                    title,
                    *(opening(money(amounts[stage, age], currency), stage, days) for age, days in ages.items()),
                ]


def _charts(selection: Selection) -> list[dict[str, Any]]:
    days = [selection.first + timedelta(days=n) for n in range((selection.last - selection.first).days + 1)]
    by_month = len(days) > MOST_DAILY_BARS
    bar_of = {day: day.replace(day=1) if by_month else day for day in days}
    sums: dict[str, Counter[tuple[str, date]]] = {}
    for day, account_id, currency, name, amount in figures.by_day(
        selection.merchant.pk, selection.first, selection.last
    ):
        if selection.has(account_id, currency):
            sums.setdefault(currency, Counter())[name.capitalize(), bar_of[day]] += amount
    caption = "by month" if by_month else "by day"
    return charts(SERIES, sorted(set(bar_of.values())), sums, caption=caption, by_month=by_month)


def _exported(
    table: str, selection: Selection, by: str, grouped: Table, totals: dict[str, Measures]
) -> list[list[str]]:
    if table == "declines":
        return [["Code", "Meaning", "Currency", "Payments", "Share, %"], *_declines(selection, totals)]
    if table == "unsettled":
        return [["Stage", *unsettled.AGES], *_unsettled(selection)]
    headers = [f"{title}, %" if title.endswith("rate") else title for title in _headers()]
    return [
        [GROUPINGS[by], *headers],
        *([label, *_cells(part, cell)] for label, part, cell in _groups(selection, by, grouped)),
    ]
