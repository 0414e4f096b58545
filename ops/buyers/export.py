"""All that is held on one buyer, as one JSON document."""

import json
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import Q
from django.db.models.functions import Lower
from django.utils import timezone

from access import audit
from access.audit import Actor
from access.models import Approval, AuditEntry, QuotedEmail
from ops.buyers import copies, finding
from ops.buyers.finding import Buyer
from payments import reads
from payments.events.snapshots import Json, dispute_json, payment_json, saved_method_json
from payments.events.stored import event_json
from payments.models import Payment, SavedMethod
from reconciliation.models import Note, ReportLine
from webhooks.models import Receipt

APPROVAL = ["created_at", "summary", "reason", "status", "decision_reason"]


def export_buyer(buyer: Buyer, *, actor: Actor, reason: str) -> str:
    merchant_id, payments = buyer.merchant.pk, buyer.payments()
    addresses, subjects = finding.addresses_of(payments, buyer.email), copies.subjects_of(payments)
    wholes = reads.read_payments(payment.pk for payment in payments)
    is_theirs = Q(payment__in=payments) | Q(pk__in=finding.stray_webhooks(merchant_id, payments, addresses))
    saved = SavedMethod.objects.filter(payments__in=payments, removed_at=None).distinct().order_by("pk")
    document = {
        "merchant": buyer.merchant.name,
        "exported_at": timezone.now(),
        "customer_id": buyer.customer_id or None,
        "email": buyer.email or None,
        "payments": [_payment(wholes[payment.pk]) for payment in payments],
        "saved_methods": [saved_method_json(one) for one in saved],
        "stored_answers": [answer for _, answer in finding.stored_answers(merchant_id, payments)],
        "provider_webhooks": [_webhook(receipt) for receipt in Receipt.objects.filter(is_theirs).order_by("pk")],
        "approvals": list(Approval.objects.filter(subject__in=subjects).values(*APPROVAL).order_by("pk")),
        "audit_trail": _audit_trail(merchant_id, subjects, addresses),
    }
    summaries = {one.pk: f"Exported what is held on the buyer of order {one.order_id}" for one in payments}
    summaries = summaries or {merchant_id: "Exported what is held on a buyer who has no payments"}
    audit.record_each(actor, "buyer.exported", summaries, merchant_id=merchant_id, reason=reason)
    return json.dumps(document, cls=DjangoJSONEncoder, indent=2, ensure_ascii=False)


def _payment(whole: reads.WholePayment) -> Json:
    payment: Payment = whole.payment
    lines = ReportLine.objects.filter(match__payment=payment).order_by("pk")
    disputes = payment.disputes.order_by("pk")
    return payment_json(*whole) | {
        "provider_customer_id": payment.provider_customer_id or None,
        "customer_country": payment.customer_country or None,
        "order_lines": payment.order_lines,
        "browser": json.loads(payment.browser.reveal()) if payment.browser else None,
        "disputes": [dispute_json(one) | {"notes": list(one.notes.values("created_at", "text"))} for one in disputes],
        "settled_another_way": list(payment.owed_settlements.values("method", "amount", "reason")),
        "notes": list(Note.objects.filter(discrepancy__payment=payment).values("created_at", "text")),
        "report_lines": list(lines.values("occurred_at", "type", "currency", "gross", "description")),
        "events": [event_json(event, whole) for event in payment.events.order_by("created_at")],
    }


def _webhook(receipt: Receipt) -> Json:
    body = json.loads(receipt.payload.reveal()) if receipt.payload else None
    return {"received_at": receipt.received_at, "type": receipt.type, "body": body}


def _audit_trail(merchant_id: str, subjects: list[str], addresses: set[str]) -> list[dict[str, Any]]:
    about = Q(subject__in=subjects)
    for quoted in QuotedEmail.objects.alias(lowered=Lower("address")).filter(
        merchant=merchant_id, lowered__in=addresses
    ):
        about |= Q(reason__contains=quoted.mark)
    entries = AuditEntry.objects.filter(about, merchant=merchant_id).order_by("pk")
    return [{"at": entry.created_at, "what": entry.summary, "why": entry.full_reason} for entry in entries]
