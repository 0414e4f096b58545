from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta


@dataclass(frozen=True)
class Method:
    delayed_capture: bool
    partial_capture: bool
    # Assumed when the provider states no deadline for the payment itself.
    authorization_lasts: timedelta


@dataclass(frozen=True)
class Capabilities:
    """`methods` is keyed by `card`, and by a card brand where that differs from the rest."""

    methods: Mapping[str, Method]
    keys_last: timedelta
    # Whether a payment can be read back. If not, only a repeated request, a webhook or a report tells.
    lookup: bool
    # Whether the provider tries a reversed capture or refund again by itself.
    retries_reversals: bool
    # Whether a chargeback's report line always carries the id that its webhooks have.
    reports_name_disputes: bool = False

    def method(self, card_brand: str = "") -> Method:
        return self.methods.get(card_brand, self.methods["card"])
