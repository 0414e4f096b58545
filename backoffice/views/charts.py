"""Bars by day, drawn on the server, so that no page loads a script from anywhere."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

from core.money import format_money

Figures = Mapping[tuple[str, date], int]


def charts(series: Sequence[str], days: Sequence[date], figures: Mapping[str, Figures]) -> list[dict[str, Any]]:
    """One for each currency. Amounts of different currencies never share an axis or a sum."""
    busiest_first = sorted(figures, key=lambda currency: (-len(figures[currency]), currency))
    return [_chart(series, days, currency, figures[currency]) for currency in busiest_first]


def _chart(series: Sequence[str], days: Sequence[date], currency: str, figures: Figures) -> dict[str, Any]:
    top = max(1, *figures.values(), 0)

    def bar(name: str, day: date) -> tuple[str, str]:
        amount = figures.get((name, day), 0)
        return f"{100 * max(amount, 0) / top:.1f}", f"{name}: {format_money(amount, currency)}"

    totals = {name: sum(figures.get((name, day), 0) for day in days) for name in series}
    return {
        "currency": currency,
        "top": format_money(top, currency),
        "totals": [(name, format_money(total, currency)) for name, total in totals.items()],
        "days": [(day, [bar(name, day) for name in series]) for day in days],
    }
