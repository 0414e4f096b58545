"""Account codes, export settings and made-up exchange rates, so that the demo's months can be exported."""

from datetime import timedelta
from decimal import Decimal

from django.utils import timezone

from access.audit import SYSTEM
from access.models import Merchant
from accounting.general_ledger import codes
from accounting.models import ExchangeRate, ExportSettings
from core.money import to_major
from ledger import months
from ops.demo.catalogue import CURRENCIES, MerchantProfile

WEEKS = range(-2, 14)


def set_up(merchant: Merchant, profile: MerchantProfile) -> None:
    home = next(iter(profile.currencies))
    chart = "skr03" if home == "EUR" else "english"
    datev = {"datev_consultant": 1001, "datev_client": 1, "datev_chart": codes.DATEV_CHARTS[chart]}
    if not ExportSettings.objects.get_or_create(merchant=merchant, defaults={"currency": home, **datev})[1]:
        return
    ids = [
        list(accounts.values_list("pk", flat=True)) for accounts in (merchant.provider_accounts, merchant.bank_accounts)
    ]
    months.save_codes(merchant, codes.starting_chart(chart, *ids), actor=SYSTEM)
    today = timezone.now().date()
    ExchangeRate.objects.bulk_create(
        ExchangeRate(
            merchant=merchant,
            day=today + timedelta(weeks=week),
            base="EUR",
            quote=code,
            rate=to_major(currency.per_euro, code) * (1 + Decimal(week % 5 - 2) / 200),
            typed_by=SYSTEM.name,
        )
        for week in WEEKS
        for code, currency in CURRENCIES.items()
        if code != "EUR"
    )
