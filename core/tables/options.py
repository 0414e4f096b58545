from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Answers for what a file leaves open."""

    currency: str = ""
    date_order: Literal["dmy", "mdy", ""] = ""
    decimal_mark: Literal[".", ",", ""] = ""
    # For a provider's times that name no zone.
    time_zone: str = "UTC"
    # Role to column number, from 0, for a bank's table whose columns are not recognised.
    columns: Mapping[str, int] = field(default_factory=dict)
