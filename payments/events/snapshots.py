"""Payments and operations as the API and the events show them."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from payments import rules
from payments.checkout.links import checkout_url
from payments.disputes.reasons import describe_reason
from payments.metadata import compact
from payments.models import Dispute, Operation, Origin, Payment, SavedMethod
from payments.models.conditions import returnable_until
from payments.models.payment import UNAUTHORIZED

Json = dict[str, Any]


def payment_json(payment: Payment, operations: Sequence[Operation]) -> Json:
    shown = stored_payment_json(payment, operations)
    if settled := payment.settlement:
        shown |= {"fee": settled.fee, "net": settled.net, "settlement_currency": settled.currency}
    return with_links(shown | {"operations": [operation_json(operation) for operation in operations]})


def stored_payment_json(payment: Payment, operations: Sequence[Operation]) -> Json:
    """Without the operations and the fee, and without the buyer's link, which is not to be stored in clear."""
    has_card = payment.card_last4 and (payment.card_brand or not payment.method)
    return {
        "id": payment.pk,
        "order_id": payment.order_id,
        "status": str(payment.status),
        "processing": any(operation.is_open for operation in operations),
        "amount": payment.amount,
        "currency": payment.currency,
        "authorized_amount": payment.authorized_amount,
        "captured_amount": payment.captured_amount,
        "refunded_amount": payment.refunded_amount,
        "pending_refund_amount": payment.pending_refund_amount,
        "refundable_amount": payment.refundable_amount,
        "disputed_amount": payment.disputed_amount,
        "fulfillment_hold": payment.fulfillment_hold,
        "livemode": payment.livemode,
        "allowed_actions": rules.allowed_actions(payment, operations),
        "next_action": None,
        "checkout_url": None,
        "capture": "automatic" if payment.captures_itself else "manual",
        "capture_before": timestamp(payment.capture_before),
        "card": {"brand": payment.card_brand, "last4": payment.card_last4} if has_card else None,
        "failure": _failure(payment),
        "customer_id": payment.customer_id or None,
        "customer_email": payment.customer_email or None,
        "description": payment.description or None,
        "metadata": compact(payment.metadata),
        "return_url": payment.return_url or None,
        "created_at": timestamp(payment.created_at),
        "version": payment.version,
        "origin": "provider" if operations and operations[0].origin == Origin.PROVIDER else "api",
        "provider": payment.provider,
        "provider_reference": payment.provider_reference or None,
        "payment_method_type": payment.method or (payment.offered_methods or ["card"])[0],
        "saved_method_id": payment.saved_method_id,
        "result_expected_by": timestamp(payment.result_expected_by),
        "returnable_until": timestamp(returnable_until(payment, operations)),
        "confirmed_before_funds": payment.capabilities.confirms_before_funds,
        "fee": None,
        "net": None,
        "settlement_currency": None,
    }


def with_links(payment: Json) -> Json:
    if payment["status"] not in UNAUTHORIZED:
        return payment
    url = checkout_url(payment["id"])
    needs_buyer = payment["status"] == Payment.Status.REQUIRES_ACTION and not payment.get("result_expected_by")
    return payment | {"checkout_url": url, "next_action": {"type": "redirect", "url": url} if needs_buyer else None}


def operation_json(operation: Operation) -> Json:
    return {
        "id": operation.pk,
        "payment_id": operation.payment_id,
        "kind": str(operation.kind),
        "status": str(operation.status),
        "amount": operation.amount,
        "failure": _failure(operation) if operation.status == Operation.Status.FAILED else None,
        "origin": str(operation.origin),
        "reason": operation.reason or None,
        "follows": operation.follows_id,
        "reversed": operation.reversed,
        "created_at": timestamp(operation.created_at),
    }


def refund_json(refund: Operation) -> Json:
    return operation_json(refund) | {"currency": refund.payment.currency}


def dispute_json(dispute: Dispute) -> Json:
    return {
        "id": dispute.pk,
        "payment_id": dispute.payment_id,
        "status": str(dispute.status),
        "stage": str(dispute.stage),
        "amount": dispute.amount,
        "currency": dispute.payment.currency,
        "reason": dispute.reason or None,
        "reason_description": describe_reason(dispute.reason, dispute.reason_code),
        "needs_response": dispute.needs_response,
        "respond_by": timestamp(dispute.respond_by),
    }


def saved_method_json(saved: SavedMethod) -> Json:
    return {
        "id": saved.pk,
        "customer_id": saved.customer_id or None,
        "type": saved.method,
        "brand": saved.card_brand or None,
        "last4": saved.card_last4 or None,
        "expires": saved.expires or None,
        "removed": saved.removed_at is not None,
        "created_at": timestamp(saved.created_at),
    }


def timestamp(moment: datetime | None) -> str | None:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z") if moment else None


def _failure(subject: Payment | Operation) -> Json | None:
    return {"code": subject.failure_code, "message": subject.failure_message} if subject.failure_code else None
