"""Keep what a buyer has paid with, and remove it here at once and at the provider soon after."""

from collections.abc import Sequence

from django.db import transaction
from django.utils import timezone

from access import audit
from access.audit import Actor
from core import alerts, outbox
from payments import topics
from payments.changes import Change
from payments.commands.saved_tokens import digest_of
from payments.models import SavedMethod
from providers.evidence import Evidence

NOT_SAVED = "method_not_saved"


def keep(change: Change, evidence: Evidence) -> bool:
    """A provider may answer with a token that it has given before. That one stays its first customer's."""
    payment, saved = change.payment, evidence.saved
    if payment.saved_method_id or not (evidence.method and payment.customer_id and payment.capabilities.can_be_saved):
        return False
    if saved is None:
        title = f"{change.account} gave no token for a payment method that was to be saved"
        advice = "The payment went through. Have the provider include the token's details in its webhooks."
        change.alert(NOT_SAVED, payment.account_id, title=title, advice=advice)
        return False
    details = {
        name: getattr(payment, name) for name in ("merchant_id", "customer_id", "method", "card_brand", "card_last4")
    }
    kept, _ = SavedMethod.objects.get_or_create(
        account_id=payment.account_id,
        token_digest=digest_of(payment.merchant_id, saved.token),
        removed_at=None,
        defaults=details | {"token": saved.token, "provider_customer_id": saved.customer, "expires": saved.expires[:7]},
    )
    alerts.resolve(NOT_SAVED, payment.account_id)
    if kept.customer_id == payment.customer_id:
        payment.saved_method = kept
    return bool(payment.saved_method_id)


@transaction.atomic
def remove(methods: Sequence[SavedMethod], *, actor: Actor, reason: str = "") -> None:
    blank = dict.fromkeys(["customer_id", "card_last4", "expires"], "")
    for saved in methods:
        if SavedMethod.objects.filter(pk=saved.pk, removed_at=None).update(removed_at=timezone.now(), **blank):
            outbox.enqueue(topics.REMOVE_SAVED, saved.pk, lane=topics.calls_lane(saved.account_id))
            about = {"merchant_id": saved.merchant_id, "summary": f"Removed the saved method {saved.pk}"}
            audit.record(actor, "method.removed", saved.pk, **about, reason=reason, money=None)
