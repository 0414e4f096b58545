"""Dated exchange rates: typed, or from the file of the European Central Bank."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal

from django.db import transaction

from access import audit
from access.audit import Actor
from access.models import Merchant
from accounting.models import ExchangeRate
from core.money import EXPONENTS, to_major

# The ECB has no rate for weekends and holidays. The longest such gap is Easter's four days.
LASTS = timedelta(days=7)
EURO = "EUR"
DIGITS = Decimal("1e-12")
# A typed rate that is further than this from the last one is more likely a slip than a crash.
USUAL_CHANGE = Decimal("0.1")


class Rates:
    """Into one currency. `frozen` are those of closed months, which come first. Missing ones are collected."""

    def __init__(self, merchant_id: str, currency: str, first: date, last: date, frozen: Mapping[str, str]) -> None:
        self.currency, self._frozen = currency, frozen
        self.used: dict[str, str] = {}
        self.missing: dict[str, set[date]] = defaultdict(set)
        self._known: dict[tuple[date, str, str], Decimal] = {}
        for rate in ExchangeRate.objects.filter(merchant=merchant_id, day__range=(first - LASTS, last)):
            self._known.setdefault((rate.day, rate.quote, rate.base), 1 / rate.rate)
            self._known[rate.day, rate.base, rate.quote] = rate.rate

    def value(self, amount: int, currency: str, day: date) -> int:
        """Rounded once, and alike for a debit and a credit."""
        if currency == self.currency or not amount:
            return amount
        name = f"{day} {currency} {self.currency}"
        if not (rate := self._frozen.get(name) or self.latest(currency, day)):
            self.missing[currency].add(day)
            return 0
        self.used[name] = rate
        exact = (to_major(amount, currency) * Decimal(rate)).scaleb(EXPONENTS[self.currency])
        return int(exact.to_integral_value(ROUND_HALF_UP))

    def latest(self, currency: str, day: date) -> str:
        for on in (day - timedelta(days=age) for age in range(LASTS.days + 1)):
            to_euro, from_euro = self._known.get((on, currency, EURO)), self._known.get((on, EURO, self.currency))
            if rate := self._known.get((on, currency, self.currency)) or (
                to_euro and from_euro and to_euro * from_euro
            ):
                return f"{rate.quantize(DIGITS).normalize():f}"
        return ""


def doubt(merchant: Merchant, day: date, base: str, quote: str, rate: Decimal) -> str:
    usual = Decimal(Rates(merchant.pk, quote, day, day, {}).latest(base, day) or rate)
    return f"Until now 1 {base} was {usual:.6g} {quote} on that day." if abs(rate / usual - 1) > USUAL_CHANGE else ""


def describe_missing(missing: Mapping[str, set[date]], currency: str) -> str:
    spans = [
        f"{code} on {min(days)}" + f" and {len(days) - 1} more days up to {max(days)}" * (len(days) > 1)
        for code, days in sorted(missing.items())
    ]
    return f"There is no exchange rate into {currency} for {'; '.join(spans)}." if spans else ""


@transaction.atomic
def type_rate(merchant: Merchant, day: date, base: str, quote: str, rate: Decimal, *, actor: Actor) -> None:
    own = ExchangeRate.objects.filter(merchant=merchant, day=day)
    replaced = "".join(f" (was {one})" for one in own.filter(base__in=[base, quote], quote__in=[base, quote]))
    own.filter(base=quote, quote=base).delete()
    typed = {"rate": rate, "typed_by": actor.name}
    saved = own.update_or_create(typed, merchant=merchant, day=day, base=base, quote=quote)[0]
    audit.record(actor, "rate.typed", merchant.pk, merchant_id=merchant.pk, summary=f"Gave {saved} for {day}{replaced}")


@transaction.atomic
def import_rates(merchant: Merchant, rates: Iterable[tuple[date, str, Decimal]], *, actor: Actor) -> int:
    """Each is a day, a currency and its units to the euro. They replace imported ones, and no typed one."""
    typed = ExchangeRate.objects.filter(merchant=merchant).exclude(typed_by="").values_list("day", "base", "quote")
    kept = {(day, frozenset(pair)) for day, *pair in typed}
    new = {
        (day, quote): ExchangeRate(merchant=merchant, day=day, base=EURO, quote=quote, rate=rate)
        for day, quote, rate in rates
        if (day, frozenset([EURO, quote])) not in kept
    }
    replacing = {"update_fields": ["rate"], "unique_fields": ["merchant", "day", "base", "quote"]}
    ExchangeRate.objects.bulk_create(new.values(), 2_000, update_conflicts=True, **replacing)  # type: ignore[arg-type]
    summary = f"Imported {len(new):,} of the ECB's exchange rates"
    audit.record(actor, "rates.imported", merchant.pk, merchant_id=merchant.pk, summary=summary)
    return len(new)
