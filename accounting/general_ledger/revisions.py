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

from access import audit, differences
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
    names = [field.name for field in settings._meta.fields if not field.is_relation]
    before = differences.settings_of(settings_of(settings.merchant), *names)
    summary = f"Changed the export settings. {differences.describe(before, differences.settings_of(settings, *names))}"
    settings.save()
    audit.record(actor, "export.configured", settings.merchant_id, merchant_id=settings.merchant_id, summary=summary)


def revisions_of(merchant: Merchant, day: date) -> Any:
    return Revision.objects.filter(merchant=merchant, last_day=months.last_day_of(day)).order_by("number")


def edition(merchant: Merchant, first: date, last: date, number: int | None = None) -> Edition:
    """Of days within one month, and by default its latest revision."""
    if not months.closing_of(merchant.pk, first) and not number:
        settings = settings_of(merchant)
        content = _work_out(merchant, settings, first, last, _rates_of(merchant, first, -1))
        return Edition(0, timezone.now(), months.codes_for(merchant.pk, first), settings, content)
    _freeze_closed(merchant, [first])
    revisions = revisions_of(merchant, first)
    if not (stored := (revisions.filter(number=number) if number else revisions).last()):
        raise Refusal(f"{first:%B %Y} has no revision {number}.")
    content = msgspec.convert(stored.content, Content)
    return Edition(stored.number, stored.created_at, stored.codes, ExportSettings(**stored.settings), content)


@transaction.atomic
def close_month(merchant: Merchant, day: date, *, checklist: list[Any], actor: Actor, reason: str) -> ClosedMonth:
    """The months are frozen after the commit, since no payment can be booked until that."""
    closing = list(open_months(merchant, day))
    transaction.on_commit(lambda: _freeze_closed(merchant, closing), robust=True)
    return months.close_month(merchant, day, checklist=checklist, actor=actor, reason=reason)


def open_months(merchant: Merchant, until: date) -> Iterator[date]:
    """The first day of each month that closing this one would close, from the first journal on."""
    closed = ClosedMonth.objects.filter(merchant=merchant).order_by("last_day").last()
    began = Journal.objects.filter(merchant=merchant).aggregate(day=Min("effective_date"))["day"]
    first = closed.last_day + DAY if closed else min(began or until, until).replace(day=1)
    while first <= until:
        yield first
        first = months.last_day_of(first) + DAY


@transaction.atomic
def revise(merchant: Merchant, day: date, *, new_rates: bool = False, actor: Actor, reason: str) -> list[Revision]:
    """Under today's codes and settings. Its amounts stay, unless they lacked a rate or the currency is another.

    With `new_rates` they are translated afresh. The next month opens at this one's closing rates, so it may follow.
    """
    first, following = day.replace(day=1), months.last_day_of(day) + DAY
    if not months.closing_of(merchant.pk, first):
        raise Refusal(f"{day:%B %Y} is open, and its export has today's codes already.")
    totals.catch_up(merchant.pk)
    _freeze_closed(merchant, [first])
    kept = {} if new_rates else _rates_of(merchant, first, 1) | _rates_of(merchant, first, 0)
    made = [_revise(merchant, first, kept, actor, reason, afresh=new_rates)]
    theirs, ours = _rates_of(merchant, following, 0), made[0].content["rates"]
    if any(theirs.get(name, rate) != rate for name, rate in ours.items()):
        made.append(_revise(merchant, following, theirs, actor, reason, afresh=True))
    return made


def _revise(
    merchant: Merchant, first: date, rates: dict[str, str], actor: Actor, reason: str, *, afresh: bool
) -> Revision:
    latest, settings = revisions_of(merchant, first).last(), settings_of(merchant)
    content = msgspec.convert(latest.content, Content)
    if afresh or content.obstacle or settings.currency not in ("", content.currency):
        content = _work_out(merchant, settings, first, latest.last_day, rates | _rates_of(merchant, first, -1))
    summary = f"Made revision {latest.number + 1} of {first:%B %Y}"
    audit.record(actor, "month.revised", merchant.pk, merchant_id=merchant.pk, summary=summary, reason=reason)
    made = {"number": latest.number + 1, "made_by": actor.name, "reason": audit.check_reason(reason)}
    return _store(settings, first, content, codes=months.codes_for(merchant.pk, date.max), **made)


def _freeze_closed(merchant: Merchant, firsts: list[date]) -> None:
    """A month that 0.1.0 closed, or whose closing was cut short, is frozen when it is first exported."""
    for first in firsts:
        if (closing := months.closing_of(merchant.pk, first)) and not revisions_of(merchant, first).exists():
            with transaction.atomic():
                totals.catch_up(merchant.pk)
                if not revisions_of(merchant, first).exists():
                    settings, beside = (
                        settings_of(merchant),
                        _rates_of(merchant, first, 1) | _rates_of(merchant, first, -1),
                    )
                    content = _work_out(merchant, settings, first.replace(day=1), months.last_day_of(first), beside)
                    _store(
                        settings,
                        first,
                        content,
                        number=1,
                        codes=closing.codes,
                        made_by=closing.closed_by,
                        reason=closing.reason,
                    )


def _store(settings: ExportSettings, day: date, content: Content, **fields: Any) -> Revision:
    frozen = {"settings": model_to_dict(settings, exclude=["merchant"]), "content": msgspec.to_builtins(content)}
    return Revision.objects.create(merchant=settings.merchant, last_day=months.last_day_of(day), **frozen, **fields)


def _rates_of(merchant: Merchant, day: date, months_later: int) -> dict[str, str]:
    """Those of the latest revision of this day's month, or of one beside it."""
    revisions = revisions_of(merchant, day.replace(day=15) + 30 * months_later * DAY)
    return revisions.values_list("content__rates", flat=True).last() or {}


def _work_out(merchant: Merchant, settings: ExportSettings, first: date, last: date, frozen: dict[str, str]) -> Content:
    """Exchange differences need the whole month, and are booked once it is over."""
    has_end = last == months.last_day_of(last) and last < timezone.now().astimezone(merchant.zone).date()
    first = first.replace(day=1) if has_end else first
    names = scope_names(merchant.pk)
    booked = summarise(merchant.pk, first, last, names)
    used = set(Account.objects.filter(merchant=merchant).values_list("currency", flat=True))
    if not settings.currency and len(used) > 1:
        return Content(
            booked, names, obstacle=f"The books are in {', '.join(sorted(used))}, and no reporting currency is set."
        )
    currency = settings.currency or min(used, default=exchange_rates.EURO)
    rates = exchange_rates.Rates(merchant.pk, currency, first - DAY, last, frozen)
    translated = translation.translate(merchant.pk, booked, first, last, rates)
    if has_end:
        translated += list(translation.exchange_differences(merchant.pk, booked, translated, last, rates, names))
    obstacle = exchange_rates.describe_missing(rates.missing, currency)
    return Content(booked, names, currency, [] if obstacle else translated, rates.used, obstacle)
