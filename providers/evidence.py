"""What a provider has said about a payment, in the one form that replies, webhooks, lookups and reports all take."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any, Self

from django.db import models

from core.secrets import Secret
from providers.following import Sale


class Subject(StrEnum):
    AUTHORIZATION = "authorization"
    CAPTURE = "capture"
    CANCEL = "cancel"
    REFUND = "refund"
    DISPUTE = "dispute"


class Verdict(StrEnum):
    PENDING = "pending"
    NEEDS_BUYER = "needs_buyer"
    DECLINED = "declined"  # One try with a card failed. Another could still succeed.
    SUCCEEDED = "succeeded"
    FAILED = "failed"  # It is not in effect. It may or may not have been before.
    REVERSED = "reversed"  # It succeeded, and was then taken back.
    RELEASED = "released"  # The provider calls it a refund, but it only let go of what was never captured.
    # Of a dispute, which is PENDING while the bank has the next word.
    WARNED = "warned"  # The bank suspects fraud, and disputes nothing yet.
    OPENED = "opened"  # The merchant has the next word.
    NOTED = "noted"  # Something happened that does not say who has the next word.
    WON = "won"
    LOST = "lost"


class Stage(models.TextChoices):
    """In the order in which a dispute goes through them. An inquiry takes no money."""

    INQUIRY = "inquiry"
    CHARGEBACK = "chargeback"
    APPEAL = "appeal"


# The failure code of a cancel that nobody asked for: the hold or the hosted page ran out.
EXPIRED = "expired"
# The failure code of a charge without the buyer, whose bank insists on a challenge.
AUTHENTICATION_REQUIRED = "authentication_required"


@dataclass(frozen=True)
class SavedToken:
    """What the provider has kept of a payment method, and under which of its customers."""

    token: Secret
    customer: str
    # Of a card, as 2030-03.
    expires: str = ""


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """Ids are ours, echoed by the provider; references are the provider's own. Amounts are in ISO minor units."""

    subject: Subject
    verdict: Verdict
    account_id: str
    livemode: bool | None = None
    payment_id: str = ""
    operation_id: str = ""
    payment_reference: str = ""
    checkout_reference: str = ""
    reference: str = ""
    amount: int | None = None
    currency: str = ""
    occurred_at: datetime | None = None
    # When the refund was made or the dispute opened, if this tells of something later.
    started_at: datetime | None = None
    # Certainly not asked for by us. Without an operation id and without this, nobody knows whose it is.
    external: bool = False
    # Reading the payment at the provider would tell more.
    partial: bool = False
    failure_code: str = ""
    failure_message: str = ""
    # A `PaymentMethod`, if the provider says how the buyer paid. A bank account has last digits, and no brand.
    method: str = ""
    card_brand: str = ""
    card_last4: str = ""
    capture_before: datetime | None = None
    saved: SavedToken | None = field(default=None, repr=False)
    action_url: Secret | None = None
    # The fields to post to `action_url`, as a JSON object. Without them it is opened by a GET.
    action_form: Secret | None = None
    # Of a dispute. The status, the reason and the card scheme's code for it are in the provider's own words.
    stage: Stage | None = None
    provider_status: str = ""
    reason: str = ""
    reason_code: str = ""
    respond_by: datetime | None = None
    blocks_refunds: bool | None = None
    # Of an authorization or a capture that is not ours. On a followed account, the payment is made from it.
    sale: Sale | None = field(default=None, compare=False, repr=False)

    def to_json(self) -> dict[str, Any]:
        """Without the secrets and the sale."""
        return {
            name: value.isoformat() if isinstance(value, datetime) else value
            for name, value in vars(self).items()
            if value is not None and value != "" and not isinstance(value, Secret | SavedToken | Sale)
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        typed: dict[str, Any] = stored | {"subject": Subject(stored["subject"]), "verdict": Verdict(stored["verdict"])}
        for name in stored.keys() & {"occurred_at", "started_at", "capture_before", "respond_by"}:
            typed[name] = datetime.fromisoformat(stored[name])
        if "stage" in stored:
            typed["stage"] = Stage(stored["stage"])
        return cls(**typed)
