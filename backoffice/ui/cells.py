"""Values as a person reads them. Everything that comes from outside is escaped here."""

from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from html import escape
from typing import Any

from django.contrib import admin
from django.db.models import Model
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.text import Truncator
from django.utils.timesince import timesince

from backoffice.ui.zones import local
from core.money import format_money, to_major

LONGEST_UNBROKEN = 16
TONES = {
    "good": {"succeeded", "captured", "delivered", "processed", "approved", "won", "matched", "imported", "paid"},
    "bad": {"failed", "unknown", "mismatch", "critical", "high", "lost", "rejected", "parked", "refused"},
    "busy": {"pending", "created", "requires_action", "waiting", "open", "warning", "medium", "unexplained", "held"},
    "info": {"authorized", "partially_refunded", "refunded", "unsettled", "in_transit"},
}


class Typed(SafeString):
    """Markup that remembers its value, so that an export can write a number or a date and not its looks."""

    value: Decimal | int | date | None
    currency: str

    @classmethod
    def of(cls, markup: str, value: Decimal | int | date | None, currency: str = "") -> "Typed":
        cell = cls(markup)
        cell.value, cell.currency = value, currency
        return cell


def column(
    title: str,
    value: Callable[[Any], object],
    *,
    ordering: str | None = None,
    export: Callable[[Any], object] | None = None,
    export_title: str = "",
) -> Any:
    """Short for a function under `@admin.display`, to put in `list_display` or `fieldsets`.

    `export` gives the full value for a file, where the cell on the screen is shortened or says more.
    """

    @admin.display(description=title, ordering=ordering)
    def cell(row: Any) -> object:
        shown = value(row)
        is_empty = not shown or (isinstance(shown, Typed) and shown.value is None)
        return "\N{NO-BREAK SPACE}" if is_empty else wrapping(shown)

    cell.__name__ = title.lower().replace(" ", "_")
    vars(cell).update(export=export or value, export_title=export_title)
    return cell


def money(amount: int | None, currency: str) -> SafeString:
    text = "" if amount is None else format_money(amount, currency).replace("-", "\N{MINUS SIGN}")
    major = None if amount is None else to_major(amount, currency)
    return Typed.of(f'<span class="tb-number">{escape(text)}</span>', major, currency)


def number(value: int) -> SafeString:
    return Typed.of(f'<span class="tb-number">{value:,}</span>', value)


def badge(value: str, label: object = "") -> SafeString:
    tone = next((tone for tone, values in TONES.items() if value in values), "plain")
    return format_html('<span class="tb-badge tb-{}">{}</span>', tone, label or value.replace("_", " ").capitalize())


def status(row: Any, field: str = "status") -> SafeString:
    return badge(getattr(row, field), getattr(row, f"get_{field}_display")())


def when(moment: datetime | date | None, *, seconds: bool = False) -> SafeString:
    if not moment:
        return SafeString("")
    shown = local(moment) if isinstance(moment, datetime) else moment
    text = f"{shown.day} {shown:%b %Y}"
    if isinstance(shown, datetime):  # In a narrow column it may break after the day, and nowhere else.
        text += f",</span> <span>{shown:%H:%M:%S %Z}" if seconds else f",</span> <span>{shown:%H:%M %Z}"
    return Typed.of(f'<time datetime="{moment.isoformat()}"><span>{text}</span></time>', moment)


def age(moment: datetime) -> str:
    text = timesince(moment, depth=1)
    return "under a minute" if text.startswith("0") else text


def shortened(text: str, most: int) -> str:
    return Truncator(text).chars(most)


def wrapping(cell: object) -> object:
    """A long text, such as an id or an address, may break anywhere, so that it never pushes a column out of sight."""
    is_long = not isinstance(cell, SafeString) and len(str(cell)) > LONGEST_UNBROKEN
    return format_html('<span class="tb-long">{}</span>', cell) if is_long else cell


def with_note(cell: object, note: object) -> SafeString:
    return format_html('{}<span class="tb-under">{}</span>', cell, note) if note else format_html("{}", cell)


def sides(amount: int, currency: str) -> tuple[str, str]:
    """As a debit and a credit."""
    return money(amount if amount > 0 else None, currency), money(-amount if amount < 0 else None, currency)


def code(text: str) -> SafeString:
    return format_html("<code>{}</code>", text) if text else SafeString("")


def marked(text: object) -> SafeString:
    return format_html("<mark>{}</mark>", text)


def link(url: str, text: object) -> SafeString:
    return format_html('<a class="tb-link" href="{}">{}</a>', url, text)


def link_to(row: Model | None, text: object = None) -> SafeString:
    return link(url_of(type(row), row.pk), row if text is None else text) if row else SafeString("")


def url_of(model: type[Model], pk: object = None) -> str:
    """A record's page or, without `pk`, the list."""
    name = f"admin:{model._meta.app_label}_{model._meta.model_name}"
    return reverse(f"{name}_changelist") if pk is None else reverse(f"{name}_change", args=[pk])
