"""Closing a month. A trigger dates any later journal for it on the first open day."""

from calendar import monthrange
from datetime import date
from typing import Any

from django.db import transaction
from django.utils import timezone

from access import audit, differences
from access.audit import Actor
from access.models import Merchant
from core import sql
from core.errors import Refusal
from ledger.models import AccountCodes, ClosedMonth


def last_day_of(day: date) -> date:
    return day.replace(day=monthrange(day.year, day.month)[1])


def closing_of(merchant_id: str, day: date) -> ClosedMonth | None:
    """Closing a month closes all before it."""
    return ClosedMonth.objects.filter(merchant=merchant_id, last_day__gte=day).order_by("last_day").first()


def codes_for(merchant_id: str, day: date) -> dict[str, str]:
    """A closed month keeps the codes that it was closed with, so its export never changes."""
    source = closing_of(merchant_id, day) or AccountCodes.objects.filter(merchant=merchant_id).first()
    return dict(source.codes) if source else {}


@transaction.atomic
def close_month(merchant: Merchant, day: date, *, checklist: list[Any], actor: Actor, reason: str) -> ClosedMonth:
    last_day = last_day_of(day)
    if last_day >= timezone.now().astimezone(merchant.zone).date():
        raise Refusal(f"{day:%B %Y} is not over yet.")
    sql.lock_name(f"books:{merchant.pk}")  # Waits for postings in flight, which share this lock.
    if closing_of(merchant.pk, last_day):
        raise Refusal(f"{day:%B %Y} is already closed.")
    summary = f"Closed {day:%B %Y}"
    audit.record(actor, "month.closed", merchant.pk, merchant_id=merchant.pk, summary=summary, reason=reason)
    codes = codes_for(merchant.pk, last_day)
    return ClosedMonth.objects.create(
        merchant=merchant, last_day=last_day, codes=codes, checklist=checklist, closed_by=actor.name, reason=reason
    )


@transaction.atomic
def save_codes(merchant: Merchant, codes: dict[str, str], *, actor: Actor) -> None:
    summary = f"Changed the account codes. {differences.describe(codes_for(merchant.pk, date.max), codes)}"
    AccountCodes.objects.update_or_create(merchant=merchant, defaults={"codes": codes})
    audit.record(actor, "codes.changed", merchant.pk, merchant_id=merchant.pk, summary=summary)
