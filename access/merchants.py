from contextlib import suppress
from urllib.parse import urlsplit

from django.core.exceptions import ValidationError
from django.core.validators import URLValidator
from django.db import transaction
from django.utils import timezone

from access import audit, differences
from access.audit import Actor
from access.models import Merchant
from core.money import format_money

SETTINGS = ["livemode", "name", "time_zone", "return_hosts", "personal_data_days"]


@transaction.atomic
def save_merchant(merchant: Merchant, *, actor: Actor) -> Merchant:
    verb = "Created" if merchant._state.adding else "Changed"
    merchant.return_hosts = list(dict.fromkeys(map(_host_of, merchant.return_hosts)))
    merchant.full_clean()
    summary = f"{verb} the merchant {merchant}. {differences.describe_row(merchant, *SETTINGS)}"
    merchant.save()
    audit.record(actor, f"merchant.{verb.lower()}", merchant.pk, merchant_id=merchant.pk, summary=summary)
    return merchant


@transaction.atomic
def set_thresholds(merchant: Merchant, thresholds: dict[str, dict[str, int]], *, actor: Actor, reason: str) -> None:
    stored = Merchant.objects.select_for_update(no_key=True).get(pk=merchant.pk).thresholds
    Merchant.objects.filter(pk=merchant.pk).update(thresholds=thresholds)
    before, after = (
        {action.capitalize(): describe_limits(limits.get(action, {})) for action in thresholds | stored}
        for limits in (stored, thresholds)
    )
    summary = f"Set the approval thresholds. {differences.describe(before, after)}"
    audit.record(actor, "merchant.thresholds", merchant.pk, merchant_id=merchant.pk, summary=summary, reason=reason)


@transaction.atomic
def end_set_up(merchant: Merchant, *, actor: Actor, reason: str) -> None:
    Merchant.objects.filter(pk=merchant.pk, set_up_at=None).update(set_up_at=timezone.now())
    summary = f"Hid the set-up guide of {merchant}"
    audit.record(actor, "merchant.set_up", merchant.pk, merchant_id=merchant.pk, summary=summary, reason=reason)


def describe_limits(limits: dict[str, int]) -> str:
    return "; ".join(format_money(limits[currency], currency) for currency in sorted(limits)) or "no limit"


def _host_of(typed: str) -> str:
    """A return URL is compared by its host alone, so a scheme, a port or a path would make none fit."""
    text = typed.strip()
    text = f"[{text}]" if text.count(":") > 1 and not set(text) & set("[/.") else text
    with suppress(ValueError, ValidationError):
        url = urlsplit(text if "//" in text else f"//{text}")
        URLValidator()(f"https://{url.netloc}")
        if url.hostname and not url.username:
            return url.hostname
    raise ValidationError({"return_hosts": f"“{typed}” is not a host. Give each in full, such as shop.example.com."})
