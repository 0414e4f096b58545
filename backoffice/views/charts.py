"""Bars by day or month, drawn on the server, so that no page loads a script from anywhere."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

from django.utils.html import format_html_join

from core.money import format_money

Figures = Mapping[tuple[str, date], int]


def charts(
    series: Sequence[str], days: Sequence[date], figures: Mapping[str, Figures], *, caption: str, by_month: bool = False
) -> list[dict[str, Any]]:
    """One for each currency. Amounts of different currencies never share an axis or a sum."""
    busiest_first = sorted(figures, key=lambda currency: (-len(figures[currency]), currency))
    labels = {day: f"{day:%b %Y}" if by_month else f"{day.day} {day:%b}" for day in days}
    axis = {"caption": caption, "first": labels[days[0]], "last": labels[days[-1]]}
    return [axis | _chart(series, labels, currency, figures[currency]) for currency in busiest_first]


def _chart(series: Sequence[str], days: Mapping[date, str], currency: str, figures: Figures) -> dict[str, Any]:
    top = max(1, *figures.values(), 0)

    def column(day: date) -> tuple[str, ...]:
        amounts = [figures.get((name, day), 0) for name in series]
        labels = (f"{name}: {format_money(amount, currency)}" for name, amount in zip(series, amounts, strict=True))
        return "\n".join([days[day], *labels]), *(f"{100 * max(amount, 0) / top:.1f}" for amount in amounts)

    # Not in the template, whose loops would take a third of the home page's time.
    bars = "".join(f'<i class="tb-series-{n}" style="height: {{}}%"></i>' for n in range(1, len(series) + 1))
    totals = {name: sum(figures.get((name, day), 0) for day in days) for name in series}
    return {
        "currency": currency,
        "top": format_money(top, currency),
        "totals": [(name, format_money(total, currency)) for name, total in totals.items()],
        "columns": format_html_join("", f'<div title="{{}}">{bars}</div>', map(column, days)),
    }
