"""Have the provider forget a saved method that has been removed here."""

from datetime import datetime
from functools import partial

from access.audit import SYSTEM
from core import alerts
from core.backoff import retry_at
from core.models import Job
from payments.commands.modifications import cancel_if_allowed
from payments.models import SavedMethod
from payments.models.payment import UNAUTHORIZED
from providers.adapter import Result
from providers.evidence import SavedToken
from providers.metrics import measured_call
from providers.registry import adapter_for

NOT_REMOVED = "method_not_removed"


def remove_at_provider(job: Job) -> datetime | None:
    """It waits for a charge that was accepted before, and spares a token that has been saved again since."""
    saved = SavedMethod.objects.select_related("account").get(pk=job.subject)
    account, charges = saved.account, saved.payments.filter(status__in=UNAUTHORIZED)
    later = retry_at(job.runs, first_seconds=2, longest_seconds=3600)
    for payment in charges.filter(awaits_confirmation=True):
        cancel_if_allowed(payment.pk, actor=SYSTEM, reason="Its saved method was removed.")
    if charges.exists():
        return later
    in_use = SavedMethod.objects.filter(account=account, token_digest=saved.token_digest, removed_at=None)
    if saved.token and not in_use.exists():
        call = partial(adapter_for(account).remove_saved, key=f"{saved.pk}:{job.runs}")
        reply = measured_call(account, "remove", call, SavedToken(saved.token, saved.provider_customer_id))
        if reply.result is Result.UNAUTHORIZED:
            title = f"The key of {account} may not remove a saved method"
            advice = "The provider still has it. Give the key that right: the removal is tried again every hour."
            alerts.raise_alert(NOT_REMOVED, account.pk, merchant_id=account.merchant_id, title=title, advice=advice)
        if reply.result not in (Result.ANSWERED, Result.REFUSED):
            return later
        alerts.resolve(NOT_REMOVED, account.pk)
    SavedMethod.objects.filter(pk=saved.pk).update(token=None, token_digest="", provider_customer_id="")
    return None
