"""The buyer's link. It is derived from the payment's id and never stored, so a database dump holds none."""

from datetime import timedelta

from django.conf import settings
from django.core.signing import BadSignature, Signer
from django.db.models import Q
from django.utils import timezone

from payments.models import Payment, PaymentLink

# The longest that a hosted page lives, and an hour to come back from it.
LASTS = timedelta(hours=25)


def checkout_url(payment_id: str) -> str:
    return f"{settings.PUBLIC_URL}/checkout/{_signer().sign(payment_id)}"


def provider_return_url(payment_id: str) -> str:
    return f"{checkout_url(payment_id)}/return"


def payment_for(token: str) -> Payment | None:
    """One that waits for its buyer for longer has its link until an hour after that."""
    now = timezone.now()
    is_recent = Q(created_at__gt=now - LASTS) | Q(checkout_expires_at__gt=now - timedelta(hours=1))
    return Payment.objects.select_related("merchant").filter(is_recent, pk=_id_in(token)).first()


def link_url(link: PaymentLink) -> str:
    return f"{checkout_url(link.pk)}/link"


def link_for(token: str) -> PaymentLink | None:
    return PaymentLink.objects.select_related("merchant").filter(pk=_id_in(token)).first()


def _id_in(token: str) -> str:
    try:
        return _signer().unsign(token)
    except BadSignature:
        return ""


def _signer() -> Signer:
    return Signer(salt="checkout", sep=".")
