from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

Meaning = Literal[
    "booked", "not-booked", "debit", "credit", "payment", "refund", "chargeback", "fee", "reserve", "payout", "other"
]


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Answers for what a file leaves open."""

    currency: str = ""
    date_order: Literal["dmy", "mdy", ""] = ""
    decimal_mark: Literal[".", ",", ""] = ""
    # For a provider's times that name no zone.
    time_zone: str = "UTC"
    # The name of one of Python's codecs.
    encoding: str = ""
    # Of the account that the file goes into: a bank's, or one whose reports a person maps.
    destination: Literal["bank", "mapped", ""] = ""
    # The rest are for a bank's files and mapped reports.
    # Role to column number, from 0. `text` and `unused` may have several.
    columns: Mapping[str, int | Sequence[int]] = field(default_factory=dict)
    signs: Literal["as-written", "inverted", ""] = ""
    minor_units: bool = False
    # Of words such as a status that is not known.
    meanings: Mapping[str, Meaning] = field(default_factory=dict)

    @property
    def mapped(self) -> dict[str, list[int]]:
        return {role: [at] if isinstance(at, int) else list(at) for role, at in self.columns.items()}
