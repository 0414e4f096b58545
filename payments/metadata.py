"""A storefront's own JSON on a payment."""

from decimal import Decimal
from sys import float_info
from typing import Any

# From here on, JavaScript too writes a number with an exponent.
WITH_EXPONENT = 10**21


def compact(value: Any) -> Any:
    """PostgreSQL stores `1e308` in a few bytes, and gives it back as 309 digits. This is the same number, short."""
    if isinstance(value, dict):
        return {key: compact(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [compact(inner) for inner in value]
    is_long = isinstance(value, int) and WITH_EXPONENT <= abs(value) <= float_info.max
    return float(value) if is_long and Decimal(repr(float(value))) == value else value
