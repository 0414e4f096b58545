"""Give each stored dispute its history, and have what 0.1.0 passed over or took for final read again."""

from typing import Any

from django.db import migrations
from django.db.models import F, Q
from django.utils import timezone

OPENING = ["NOTIFICATION_OF_CHARGEBACK", "CHARGEBACK"]
ADYEN_VERDICTS = {
    "CHARGEBACK_REVERSED": "pending",
    "ISSUER_RESPONSE_TIMEFRAME_EXPIRED": "won",
    "PREARBITRATION_WON": "won",
    "SCHEME_ARBITRATION_WON": "won",
    "DISPUTE_DEFENSE_PERIOD_ENDED": "lost",
    "PREARBITRATION_LOST": "lost",
    "SCHEME_ARBITRATION_LOST": "lost",
    "SECOND_CHARGEBACK": "lost",
}
ADYEN_EVENTS = [
    *OPENING,
    *ADYEN_VERDICTS,
    *("REQUEST_FOR_INFORMATION", "INFORMATION_SUPPLIED", "ISSUER_COMMENTS", "SCHEME_ARBITRATION"),
    *(f"PREARBITRATION_{step}" for step in ("OPEN", "DECLINED", "ACCEPTED", "ISSUER_WITHDRAWN")),
]


def migrate(apps: Any, schema_editor: Any) -> None:
    Dispute, Receipt = apps.get_model("payments", "Dispute"), apps.get_model("webhooks", "Receipt")
    about_disputes = Receipt.objects.filter(Q(type__in=ADYEN_EVENTS) | Q(type__startswith="charge.dispute."))
    # Adyen's receipts are keyed by the event's reference, which is known even where the payload has been purged.
    heard: dict[str, list[tuple[str, str]]] = {}
    for payment_id, key, code in about_disputes.order_by("received_at").values_list("payment", "key", "type"):
        heard.setdefault(payment_id, []).append((key.partition(":")[0], code))
    for dispute in Dispute.objects.select_related("payment"):
        payment, verdict = dispute.payment, {"open": "opened"}.get(dispute.status, dispute.status)
        if dispute.reference == payment.provider_reference:
            dispute.reference, verdict = _from_adyen(dispute, verdict, heard.get(payment.pk, []))
        _save(dispute, verdict)
        _complete_events(apps, dispute)
        if dispute.status == "open":
            _enqueue(apps, "dispute.watch", dispute.pk, f"calls:{payment.account_id}")
    for receipt_id, account_id in about_disputes.filter(payload__isnull=False).values_list("pk", "account"):
        _enqueue(apps, "receipt.process", receipt_id, f"receipts:{account_id}")


def _from_adyen(dispute: Any, verdict: str, heard: list[tuple[str, str]]) -> tuple[str, str]:
    """0.1.0 filed all of a payment's disputes under the payment's reference, and took a reversal for a win."""
    names = list(dict.fromkeys(name for name, code in heard if code in OPENING))
    if len(names) > 1:  # This row becomes the first, and the others are read again.
        heard, verdict = [(name, code) for name, code in heard if name == names[0]], "opened"
    verdicts = [ADYEN_VERDICTS.get(code) for _, code in heard]
    unproven = "pending" if verdict == "won" else verdict
    name = names[0] if names else f"unnamed:{dispute.pk}"
    return name, next((one for one in ("lost", "won", "pending") if one in verdicts), unproven)


def _save(dispute: Any, verdict: str) -> None:
    payment, was_at_stake = dispute.payment, dispute.status != "won"
    dispute.status = verdict if verdict in ("won", "lost") else "open"
    dispute.needs_response, dispute.opened_at = verdict == "opened", min(dispute.created_at, dispute.evidence_at)
    dispute.save()
    known = {
        "subject": "dispute",
        "verdict": verdict,
        "account_id": payment.account_id,
        "amount": dispute.amount,
        "currency": payment.currency,
        "reason": dispute.reason,
        "started_at": dispute.opened_at.isoformat(),
        "occurred_at": dispute.evidence_at.isoformat(),
    }
    dispute.updates.create(content=known, created_at=dispute.created_at)
    if more := dispute.amount * ((dispute.status != "won") - was_at_stake):
        changed = type(payment).objects.filter(pk=payment.pk)
        changed.update(disputed_amount=F("disputed_amount") + more, version=F("version") + 1)


def _complete_events(apps: Any, dispute: Any) -> None:
    """Events keep what they said, and gain the fields that a dispute now always has."""
    payment = dispute.payment
    for event in apps.get_model("payments", "Event").objects.filter(payment=payment, data__dispute__id=dispute.pk):
        event.data["dispute"] |= {
            "payment_id": payment.pk,
            "stage": "chargeback",
            "currency": payment.currency,
            "reason_description": dispute.reason.replace("_", " "),
            "needs_response": event.data["dispute"]["status"] == "open",
            "respond_by": None,
        }
        event.save(update_fields=["data"])


def _enqueue(apps: Any, topic: str, subject: str, lane: str) -> None:
    jobs = apps.get_model("core", "Job").objects
    jobs.get_or_create(topic=topic, subject=subject, defaults={"lane": lane, "due_at": timezone.now()})


class Migration(migrations.Migration):
    dependencies = [("payments", "0004_disputes_and_owed_refunds"), ("webhooks", "0002_list_indexes")]
    operations = [migrations.RunPython(migrate)]
