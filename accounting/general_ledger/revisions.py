"""A month as it is exported: worked out afresh while it is open, and frozen in numbered revisions once it is closed."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from typing import Any

import msgspec
from django.db import transaction
from django.db.models import Min
from django.forms.models import model_to_dict
from django.utils import timezone

from access import audit
from access.audit import Actor
from access.models import Merchant
from accounting import totals
from accounting.general_ledger import exchange_rates, translation
from accounting.general_ledger.summaries import Summary, summarise
from accounting.models import ExportSettings, Revision
from accounting.names import scope_names
from core.errors import Refusal
from ledger import months
from ledger.models import Account, ClosedMonth, Journal

DAY = timedelta(days=1)


@dataclass(frozen=True)
class Content:
    booked: list[Summary]
    names: dict[str, str]
    currency: str = ""
    translated: list[Summary] = field(default_factory=list)
    # By day and pair of currencies.
    rates: dict[str, str] = field(default_factory=dict)
    # Why it could not be translated.
    obstacle: str = ""


@dataclass(frozen=True)
class Edition:
    """`number` is that of the revision, and 0 while the month is open."""

    number: int
    made_at: datetime
    codes: dict[str, str]
    settings: ExportSettings
    content: Content


def settings_of(merchant: Merchant) -> ExportSettings:
    return ExportSettings.objects.filter(merchant=merchant).first() or ExportSettings(merchant=merchant)


@transaction.atomic
def save_settings(settings: ExportSettings, *, actor: Actor) -> None:
    settings.save()
    merchant_id = settings.merchant_id
    audit.record(
        actor, "export.configured", merchant_id, merchant_id=merchant_id, summary="Changed the export settings"
    )


def revisions_of(merchant: Merchant, day: date) -> Any:
    return Revision.objects.filter(merchant=merchant, last_day=months.last_day_of(day)).order_by("number")


def edition(merchant: Merchant, first: date, last: date, number: int | None = None) -> Edition:
    """Of days within one month. By default the latest revision. Open lines count as of `totals.catch_up`."""
    revisions, closing = revisions_of(merchant, first), months.closing_of(merchant.pk, first)
    if stored := (revisions.filter(number=number) if number else revisions).last():
        content = msgspec.convert(stored.content, Content)
        return Edition(stored.number, stored.created_at, stored.codes, ExportSettings(**stored.settings), content)
    if number and not (closing and number == 1):
        raise Refusal(f"{first:%B %Y} has no revision {number}.")
    settings = settings_of(merchant)  # Of a month that it closed, 0.1.0 froze only the codes.
    made_at, content = closing.created_at if closing else timezone.now(), _work_out(merchant, settings, first, last)
    return Edition(int(bool(closing)), made_at, months.codes_for(merchant.pk, first), settings, content)


@transaction.atomic
def close_month(merchant: Merchant, day: date, *, checklist: list[Any], actor: Actor, reason: str) -> ClosedMonth:
    totals.catch_up(merchant.pk)
    closing = list(open_months(merchant, day))
    closed = months.close_month(merchant, day, checklist=checklist, actor=actor, reason=reason)
    for first in closing:
        _freeze(merchant, first, 1, actor, reason)
    return closed


def open_months(merchant: Merchant, until: date) -> Iterator[date]:
    """The first day of each month that closing this one would close, from the first journal on."""
    closed = ClosedMonth.objects.filter(merchant=merchant).order_by("last_day").last()
    began = Journal.objects.filter(merchant=merchant).aggregate(day=Min("effective_date"))["day"]
    first = closed.last_day + DAY if closed else min(began or until, until).replace(day=1)
    while first <= until:
        yield first
        first = months.last_day_of(first) + DAY


@transaction.atomic
def revise(merchant: Merchant, day: date, *, actor: Actor, reason: str) -> Revision:
    """Under today's codes and settings. Its amounts stay, unless they lacked a rate or the currency is another."""
    totals.catch_up(merchant.pk)
    if not months.closing_of(merchant.pk, day):
        raise Refusal(f"{day:%B %Y} is open, and its export has today's codes already.")
    latest = revisions_of(merchant, day).last()
    revision = _freeze(merchant, day.replace(day=1), latest.number + 1 if latest else 2, actor, reason)
    summary = f"Made revision {revision.number} of {day:%B %Y}"
    audit.record(actor, "month.revised", merchant.pk, merchant_id=merchant.pk, summary=summary, reason=reason)
    return revision


def _freeze(merchant: Merchant, first: date, number: int, actor: Actor, reason: str) -> Revision:
    settings, last = settings_of(merchant), months.last_day_of(first)
    earlier = revisions_of(merchant, first).last()
    content = earlier and msgspec.convert(earlier.content, Content)
    if not content or content.obstacle or settings.currency not in ("", content.currency):
        content = _work_out(merchant, settings, first, last)
    return Revision.objects.create(
        merchant=merchant,
        last_day=last,
        number=number,
        codes=months.codes_for(merchant.pk, date.max),
        settings=model_to_dict(settings, exclude=["merchant"]),
        content=msgspec.to_builtins(content),
        made_by=actor.name,
        reason=audit.check_reason(reason),
    )


def _work_out(merchant: Merchant, settings: ExportSettings, first: date, last: date) -> Content:
    """Exchange differences need the whole month, and are booked once it is over."""
    has_end = last == months.last_day_of(last) and last < timezone.now().astimezone(merchant.zone).date()
    first = first.replace(day=1) if has_end else first
    booked, names = summarise(merchant.pk, first, last), scope_names(merchant.pk)
    used = set(Account.objects.filter(merchant=merchant).values_list("currency", flat=True))
    if not settings.currency and len(used) > 1:
        return Content(
            booked, names, obstacle=f"The books are in {', '.join(sorted(used))}, and no reporting currency is set."
        )
    currency, frozen = settings.currency or min(used, default=exchange_rates.EURO), dict[str, str]()
    for revision in Revision.objects.filter(merchant=merchant, last_day__range=(first - DAY, months.last_day_of(last))):
        frozen |= revision.content["rates"]
    rates = exchange_rates.Rates(merchant.pk, currency, first - DAY, last, frozen)
    translated = translation.translate(merchant.pk, booked, first, last, rates)
    if has_end:
        translated += list(translation.exchange_differences(merchant.pk, booked, translated, last, rates))
    obstacle = exchange_rates.describe_missing(rates.missing, currency)
    return Content(booked, names, currency, [] if obstacle else translated, rates.used, obstacle)
