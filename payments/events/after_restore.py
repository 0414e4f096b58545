"""A storefront remembers what a restore forgets. These keep what it is told again from misleading it."""

from core.ids import new_id
from payments.models import Payment

# More changes than one payment can have had between a backup and its restore.
FORGOTTEN_VERSIONS = 1_000


def event_id(event_type: str, payment: Payment) -> str:
    """The event that says to ship has one id however often it is made, so a storefront takes a second for a repeat."""
    return f"evt_{payment.pk.removeprefix('pay_')}" if event_type == "payment.captured" else new_id("evt")


def next_version(payment: Payment) -> int:
    """A storefront keeps the highest version, so the first change after a restore leaps over those it may have seen."""
    restored_at = payment.account.restored_at
    return payment.version + (FORGOTTEN_VERSIONS if restored_at and payment.updated_at < restored_at else 1)
