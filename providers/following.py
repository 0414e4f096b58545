"""What following needs to know of a payment that another system made. Importable without Django's settings."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache

ORDER = "{order}"
# These two keep a pattern quick, whatever a buyer has put into the field.
MOST_STARS = 2
SEARCHED_CHARACTERS = 300


@dataclass(frozen=True, slots=True, kw_only=True)
class Sale:
    """`fields` are those in which the order number may be, by the provider's names. Only the chosen one is stored."""

    amount: int
    created_at: datetime
    fields: Mapping[str, str] = field(default_factory=dict)
    description: str = ""
    customer_email: str = ""
    method: str = ""
    card_brand: str = ""
    card_last4: str = ""


@dataclass(frozen=True)
class OrderField:
    """In `pattern`, `{order}` is the order number and `*` is any text. Without one, the whole field is the number."""

    name: str
    pattern: str = ""

    def order_in(self, sale: Sale) -> str:
        text = sale.fields.get(self.name, "").strip()
        if not self.pattern:
            return text
        found = _compiled(self.pattern).fullmatch(text[:SEARCHED_CHARACTERS])
        return found[1] if found else ""


def objection_to(pattern: str) -> str:
    if pattern and (pattern.count(ORDER) != 1 or pattern.count("*") > MOST_STARS):
        return f"Write {ORDER} once, where the order number stands, and * for other text, {MOST_STARS} times at most."
    return ""


@lru_cache(maxsize=100)
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(re.escape(pattern).replace(r"\*", ".*").replace(re.escape(ORDER), r"(\S+)"), re.DOTALL)
