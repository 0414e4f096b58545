"""Take a buyer's details out of everything that is stored beside their payments. No append-only table has any."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

import msgspec
from django.db.models import Q, QuerySet
from django.db.models.functions import Lower

from access.models import Approval, QuotedEmail
from core.email_addresses import without
from core.models import Alert
from core.secrets import Secret
from ops.buyers import finding
from payments import personal_details
from payments.models import (
    Attempt,
    Dispute,
    DisputeNote,
    DisputeUpdate,
    Event,
    EvidenceRecord,
    IdempotencyRecord,
    Operation,
    Origin,
    OwedSettlement,
    Payment,
    PaymentLink,
    RefundBatch,
    TokenOwner,
)
from reconciliation.models import Discrepancy, Note
from webhooks.models import Receipt


def subjects_of(payments: Sequence[Payment]) -> list[str]:
    """The ids under which approvals, alerts and audit entries about them are kept."""
    related: list[QuerySet[Any]] = [RefundBatch.objects.filter(rows__payment__in=payments).distinct()]
    related += [model.objects.filter(payment__in=payments) for model in (Operation, Dispute, Discrepancy)]
    return [*(one.pk for one in payments), *(pk for rows in related for pk in rows.values_list("pk", flat=True))]


def erase(merchant_id: str, payments: Sequence[Payment]) -> None:
    """`payments` are as they were before their own rows were blanked."""
    addresses, own = finding.addresses_of(payments), Q(payment__in=payments)
    Receipt.objects.filter(own, payload__isnull=False).update(payload=None)
    PaymentLink.objects.filter(payments__in=payments).update(description="")
    Operation.objects.filter(own, origin=Origin.STOREFRONT).exclude(reason="").update(reason="")
    _rewrite(Event.objects.filter(own), "data", personal_details.event_without, addresses)
    _rewrite(EvidenceRecord.objects.filter(own), "content", personal_details.evidence_without, addresses)
    for pk, answer in list(finding.stored_answers(merchant_id, payments)):
        body = msgspec.json.encode(personal_details.answer_without(answer)).decode()
        IdempotencyRecord.objects.filter(pk=pk, body__isnull=False).update(body=Secret(body))
    for rows, fields in _free_text(payments) if addresses else []:
        for field in fields.split():
            _rewrite(rows.filter(**{f"{field}__icontains": "@"}), field, lambda text: text, addresses)
    ids = {payment.customer_id for payment in payments} - {""}
    ids -= set(
        Payment.objects.filter(customer_id__in=ids).exclude(customer_id="").values_list("customer_id", flat=True)
    )
    TokenOwner.objects.filter(customer_id__in=ids).delete()


def forget_addresses(merchant_id: str, addresses: set[str]) -> None:
    """From the audit trail, once no payment has them."""
    unused = addresses - finding.still_in_use(merchant_id, addresses)
    QuotedEmail.objects.alias(lowered=Lower("address")).filter(merchant=merchant_id, lowered__in=unused).delete()


def _free_text(payments: Sequence[Payment]) -> list[tuple[QuerySet[Any], str]]:
    """What staff have typed about them, and what the provider has said."""
    subjects = subjects_of(payments)
    return [
        (Payment.objects.filter(pk__in=[payment.pk for payment in payments]), "failure_message"),
        (Operation.objects.filter(payment__in=payments), "reason failure_message"),
        (Attempt.objects.filter(operation__payment__in=payments), "note"),
        (EvidenceRecord.objects.filter(payment__in=payments), "note"),
        (OwedSettlement.objects.filter(payment__in=payments), "reason"),
        (RefundBatch.objects.filter(rows__payment__in=payments), "reason"),
        (DisputeNote.objects.filter(dispute__payment__in=payments), "text"),
        (DisputeUpdate.objects.filter(dispute__payment__in=payments), "content"),
        (Discrepancy.objects.filter(payment__in=payments), "summary comparison"),
        (Note.objects.filter(discrepancy__payment__in=payments), "text"),
        (Approval.objects.filter(subject__in=subjects), "reason decision_reason details arguments"),
        (Alert.objects.filter(subject__in=subjects), "advice"),
    ]


def _rewrite(rows: QuerySet[Any], field: str, blank: Callable[[Any], Any], addresses: Collection[str]) -> None:
    rewritten = ((pk, was, without(addresses, blank(was))) for pk, was in rows.values_list("pk", field))
    changed = [rows.model(pk=pk, **{field: now}) for pk, was, now in rewritten if now != was]
    rows.model.objects.bulk_update(changed, [field], batch_size=200)
