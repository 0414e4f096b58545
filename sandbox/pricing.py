"""What a provider keeps, and what it gives for another currency. Amounts are minor units and codes are upper case."""

import zlib
from dataclasses import dataclass
from datetime import date
from decimal import ROUND_HALF_UP, Context, Decimal

from sandbox.rates import UNITS_PER_EURO

# The currencies in which an account holds a balance, with their exponents.
HELD = {"EUR": 2, "GBP": 2, "JPY": 0, "USD": 2}
HOME = "EUR"

CAPTURE_FEE_SHARE = Decimal("0.015")
CAPTURE_FEE_FIXED = 25
FEES_BY_METHOD = {
    "ideal": (Decimal(0), 29),
    "bancontact": (Decimal(0), 35),
    "sepa_debit": (Decimal(0), 35),
    "klarna": (Decimal("0.03"), 35),
}
DISPUTE_FEE = 1500
AVAILABLE_AFTER_DAYS = 2
MAX_DRIFT_BASIS_POINTS = 50
RATE_DIGITS = 6


@dataclass(frozen=True)
class Money:
    amount: int
    currency: str


@dataclass(frozen=True)
class Settled:
    amount: int
    currency: str
    rate: Decimal | None = None  # From minor unit to minor unit.


def convert(money: Money, *, exponent: int, day: date) -> Settled:
    """The exponent is the provider's own for that currency. The stated rate reproduces the amount exactly."""
    if money.currency in HELD:
        return Settled(money.amount, money.currency)
    euros_per_unit = _drift(money.currency, day) / UNITS_PER_EURO[money.currency]
    rate = Context(prec=RATE_DIGITS).plus(euros_per_unit.scaleb(HELD[HOME] - exponent))
    return Settled(_rounded(money.amount * rate), HOME, rate)


def capture_fee(settled_amount: int, method: str = "card") -> int:
    share, fixed = FEES_BY_METHOD.get(method, (CAPTURE_FEE_SHARE, CAPTURE_FEE_FIXED))
    return _rounded(settled_amount * share) + fixed


def major_units(amount: int, exponent: int) -> str:
    return f"{Decimal(amount).scaleb(-exponent):f}"


def _drift(currency: str, day: date) -> Decimal:
    """A checksum stands in for chance, so that a day has the same rate in every run."""
    draw = zlib.crc32(f"{currency} {day}".encode()) % (2 * MAX_DRIFT_BASIS_POINTS + 1)
    return 1 + Decimal(draw - MAX_DRIFT_BASIS_POINTS) / 10_000


def _rounded(amount: Decimal) -> int:
    return int(amount.to_integral_value(ROUND_HALF_UP))
