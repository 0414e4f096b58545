from django.utils import timezone

from ledger.models import Hold


def place_hold(source_key: str, *, merchant_id: str, amount: int, currency: str, reason: str) -> None:
    """Holding again under the same key changes the amount, and adds nothing."""
    details = {"merchant_id": merchant_id, "amount": amount, "currency": currency, "reason": reason}
    Hold.objects.update_or_create(source_key=source_key, released_at=None, defaults=details)


def lift_hold(source_key: str) -> None:
    Hold.objects.filter(source_key=source_key, released_at=None).update(released_at=timezone.now())
