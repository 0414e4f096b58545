from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta


@dataclass(frozen=True)
class MethodCapabilities:
    delayed_capture: bool
    partial_capture: bool
    # Assumed when the provider states no deadline for the payment itself.
    authorization_lasts: timedelta


Method = MethodCapabilities  # Its earlier name, which adapters outside this package may use.


@dataclass(frozen=True)
class Capabilities:
    """`methods` is keyed by `card`, and by a card brand where that differs from the rest."""

    methods: Mapping[str, MethodCapabilities]
    # How long the provider remembers an idempotency key.
    keys_last: timedelta
    # Whether a payment can be read back. If not, only a repeated request, a webhook or a report tells.
    lookup: bool
    # Whether the provider tries a reversed capture or refund again by itself.
    retries_reversals: bool
    # Whether a chargeback's report line always carries the id that its webhooks have.
    reports_name_disputes: bool = False
    # The least and the most time that a buyer can be given to pay. Our own link to the checkout lasts 25 hours.
    checkout_minutes: tuple[int, int] = (31, 23 * 60)
    # Whether the call that authorizes a token can capture it too. See `Instruction.capture_at_once`.
    captures_at_once: bool = False

    def method(self, card_brand: str = "") -> MethodCapabilities:
        return self.methods.get(card_brand, self.methods["card"])
