"""Read Stripe's objects as evidence."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from django.utils import timezone

from core.secrets import Secret
from providers.evidence import EXPIRED, Evidence, SavedToken, Stage, Subject, Verdict
from providers.following import Sale
from providers.stripe.client import Json, without_secrets
from providers.stripe.constants import CAPTURE_TAG, OPERATION_TAG, PAYMENT_TAG, UNITS, WALLETS

REFUND_VERDICTS = {"succeeded": Verdict.SUCCEEDED, "failed": Verdict.FAILED, "canceled": Verdict.FAILED}
DISPUTE_STATUSES = {
    "warning_needs_response": (Stage.INQUIRY, Verdict.OPENED),
    "warning_under_review": (Stage.INQUIRY, Verdict.PENDING),
    "warning_closed": (Stage.INQUIRY, Verdict.WON),
    "prevented": (Stage.INQUIRY, Verdict.WON),
    "needs_response": (Stage.CHARGEBACK, Verdict.OPENED),
    "under_review": (Stage.CHARGEBACK, Verdict.PENDING),
    "won": (Stage.CHARGEBACK, Verdict.WON),
    "lost": (Stage.CHARGEBACK, Verdict.LOST),
    "appeal_needs_response": (Stage.APPEAL, Verdict.OPENED),
    "appeal_under_review": (Stage.APPEAL, Verdict.PENDING),
}


class EvidenceReader:
    """`seen_at` is when the objects were as shown, and `key` the idempotency key of the request that made them so."""

    def __init__(self, account_id: str, *, seen_at: datetime | None = None, key: str | None = None) -> None:
        self._account_id = account_id
        self._seen_at = seen_at or timezone.now()
        self._key = key

    def intent(self, intent: Json) -> Iterator[Evidence]:
        charge = _expanded(intent, "latest_charge")
        about = self._about(intent, Subject.AUTHORIZATION, payment_reference=intent["id"])
        about = replace(about, partial=isinstance(intent.get("latest_charge"), str), **_method(charge))
        about = about if about.payment_id else replace(about, sale=sale_of(intent, charge))
        status, error = intent["status"], intent.get("last_payment_error")
        about = replace(about, saved=_saved(intent, charge)) if intent.get("setup_future_usage") else about
        takes_money = about.operation_id and intent.get("capture_method") == "automatic"
        if status == "succeeded" and takes_money and not _tag(intent, CAPTURE_TAG):
            # There never was a hold to tell of, unless a mixed page made one and it was captured in the dashboard.
            options = (intent.get("payment_method_options") or {}).values()
            may_have_held = any((one or {}).get("capture_method") == "manual" for one in options)
            yield self._capture(
                intent, about, "" if may_have_held else about.operation_id, made_at=self._time_of(charge)
            )
            return
        was_authorized = charge.get("status") == "succeeded"
        if status in ("requires_capture", "succeeded") or (status == "canceled" and was_authorized):
            yield replace(about, verdict=Verdict.SUCCEEDED, occurred_at=self._time_of(charge))
        if status == "succeeded":
            made_at = self._time_of(_expanded(charge, "balance_transaction"))
            yield self._capture(intent, about, _tag(intent, CAPTURE_TAG), made_at=made_at)
        elif status == "canceled":
            yield self._cancel(about, expired=intent.get("cancellation_reason") in ("expired", "automatic"))
        elif status == "requires_action":
            url = ((intent.get("next_action") or {}).get("redirect_to_url") or {}).get("url")
            yield replace(about, verdict=Verdict.NEEDS_BUYER, action_url=Secret(url) if url else None)
        elif status == "requires_payment_method" and error:
            code = error.get("decline_code") or error.get("code") or "card_declined"
            message = without_secrets(error.get("message") or "The card was declined.")
            yield replace(about, verdict=Verdict.DECLINED, failure_code=code, failure_message=message)
        elif status == "processing":
            yield about

    def new_intent(self, intent: Json) -> Iterator[Evidence]:
        yield self._about(intent, Subject.AUTHORIZATION, payment_reference=intent["id"])

    def session(self, session: Json) -> Iterator[Evidence]:
        page = session | {"amount": session["amount_total"]}
        about = self._about(page, Subject.AUTHORIZATION, checkout_reference=session["id"])
        if isinstance(intent := session.get("payment_intent"), dict):
            for evidence in self.intent(intent):
                is_last_try = evidence.verdict is Verdict.DECLINED and session["status"] == "complete"
                yield replace(evidence, verdict=Verdict.FAILED) if is_last_try else evidence
        if session["status"] == "open":
            yield replace(about, verdict=Verdict.NEEDS_BUYER, action_url=Secret(session["url"]))
        elif session["status"] == "expired":
            yield self._cancel(about, expired=True)
        elif isinstance(intent, str):
            yield replace(about, payment_reference=intent, partial=True)

    def refund(self, refund: Json, *, was_captured: bool = True) -> Iterator[Evidence]:
        """Under an API version before basil, a cancel or a partial capture shows what it releases as a refund.

        Another system on the account may still use one, and only the refund's balance transaction tells.
        """
        verdict = REFUND_VERDICTS.get(refund["status"], Verdict.PENDING)
        made_at, transaction = from_timestamp(refund["created"]), _expanded(refund, "balance_transaction")
        about = self._about(refund, Subject.REFUND, payment_reference=payment_of(refund), reference=refund["id"])
        # A refund can go from succeeded to failed and never back, so a success must always sort first.
        about = replace(about, verdict=verdict, external=not about.operation_id, occurred_at=made_at)
        if not was_captured or transaction.get("reporting_category") == "partial_capture_reversal":
            yield replace(about, verdict=Verdict.RELEASED)
        elif verdict is Verdict.FAILED:
            reason = refund.get("failure_reason") or "unknown"
            yield replace(
                about,
                verdict=Verdict.REVERSED if refund.get("failure_balance_transaction") else Verdict.FAILED,
                started_at=made_at,
                occurred_at=max(self._time_of(_expanded(refund, "failure_balance_transaction")), made_at),
                failure_code=reason,
                failure_message=f"The refund failed: {reason.replace('_', ' ')}.",
            )
        else:
            yield replace(about, partial=about.external and verdict is Verdict.SUCCEEDED and not transaction)

    def dispute(self, dispute: Json) -> Iterator[Evidence]:
        """A status that is new to us counts as a chargeback to be answered."""
        stage, verdict = DISPUTE_STATUSES.get(dispute["status"], (Stage.CHARGEBACK, Verdict.OPENED))
        card = _expanded(_expanded(dispute, "payment_method_details"), "card")
        if dispute["status"] == "prevented" and card.get("case_type") == "resolution":  # By repaying the buyer.
            stage, verdict = Stage.CHARGEBACK, Verdict.LOST
        opened_at, due_by = from_timestamp(dispute["created"]), _expanded(dispute, "evidence_details").get("due_by")
        yield replace(
            self._about(dispute, Subject.DISPUTE, payment_reference=payment_of(dispute), reference=dispute["id"]),
            verdict=verdict,
            stage=stage,
            started_at=opened_at,
            occurred_at=max(self._seen_at, opened_at),
            provider_status=dispute["status"],
            reason=dispute.get("reason") or "",
            reason_code=dispute.get("network_reason_code") or card.get("network_reason_code") or "",
            respond_by=from_timestamp(due_by) if due_by else None,
            blocks_refunds=dispute.get("is_charge_refundable") is False,
        )

    def _time_of(self, resource: Json) -> datetime:
        """A lookup may come weeks after the fact, so it takes the time of the object that the fact made."""
        return from_timestamp(resource["created"]) if "created" in resource else self._seen_at

    def _capture(self, intent: Json, about: Evidence, operation_id: str, *, made_at: datetime) -> Evidence:
        return replace(
            about,
            subject=Subject.CAPTURE,
            verdict=Verdict.SUCCEEDED,
            operation_id=operation_id,
            external=not operation_id,
            reference=intent["id"],
            amount=UNITS.from_provider(intent["amount_received"], about.currency),
            occurred_at=made_at,
        )

    def _cancel(self, about: Evidence, *, expired: bool) -> Evidence:
        """A cancel takes no metadata. Only the key of the request, where an event shows it, tells whose it was."""
        operation_id = self._key.partition(":")[0] if self._key and self._key.startswith("op_") else ""
        return replace(
            about,
            subject=Subject.CANCEL,
            verdict=Verdict.SUCCEEDED,
            operation_id=operation_id,
            external=self._key is not None and not operation_id and not expired,
            failure_code=EXPIRED if expired and not operation_id else "",
        )

    def _about(self, resource: Json, subject: Subject, **references: Any) -> Evidence:
        currency = (resource["currency"] or "").upper()
        return Evidence(
            subject=subject,
            verdict=Verdict.PENDING,
            account_id=self._account_id,
            livemode=resource.get("livemode"),
            payment_id=_tag(resource, PAYMENT_TAG),
            operation_id=_tag(resource, OPERATION_TAG),
            amount=UNITS.from_provider(resource["amount"] or 0, currency),
            currency=currency,
            occurred_at=self._seen_at,
            **references,
        )


def from_timestamp(timestamp: int) -> datetime:
    return datetime.fromtimestamp(timestamp, UTC)


def _tag(resource: Json, name: str) -> str:
    return str((resource.get("metadata") or {}).get(name) or "")


def sale_of(payment: Json, charge: Json) -> Sale:
    """`payment` is an intent, or its charge, which has a copy of its description and metadata."""
    description, card = payment.get("description") or "", _method(charge)
    tags = {f"metadata.{name}": str(value) for name, value in (payment.get("metadata") or {}).items()}
    return Sale(
        amount=UNITS.from_provider(payment["amount"] or 0, (payment["currency"] or "").upper()),
        created_at=from_timestamp(created) if (created := (charge or payment).get("created")) else timezone.now(),
        fields=tags | {"description": description},
        description=description,
        customer_email=payment.get("receipt_email") or _expanded(charge, "billing_details").get("email") or "",
        method=card["method"],
        card_brand=card["card_brand"],
        card_last4=card["card_last4"],
    )


def payment_of(resource: Json) -> str:
    """A payment of the older Charges API has no intent, and is known by its charge."""
    own = resource.get("id") if resource.get("object") == "charge" else ""
    return str(resource.get("payment_intent") or resource.get("charge") or own or "")


def _expanded(resource: Json, name: str) -> Json:
    """Empty where Stripe gives only an id, or nothing."""
    return resource[name] if isinstance(resource.get(name), dict) else {}


def _details(charge: Json) -> tuple[str, Json]:
    details = _expanded(charge, "payment_method_details")
    type = details.get("type") or "card" * ("card" in details)
    return type, _expanded(details, type)


def _method(charge: Json) -> Json:
    type, details = _details(charge)
    wallet = _expanded(details, "wallet").get("type")
    return {
        "method": wallet if wallet in WALLETS else type,
        "card_brand": (details.get("brand") or "") * (type == "card"),
        "card_last4": details.get("last4") or "",
        "capture_before": from_timestamp(details["capture_before"]) if details.get("capture_before") else None,
    }


def _saved(intent: Json, charge: Json) -> SavedToken | None:
    if charge.get("status") != "succeeded" or not (intent.get("customer") and intent.get("payment_method")):
        return None
    details = _details(charge)[1]
    expires = f"{details['exp_year']}-{details['exp_month']:02}" if details.get("exp_year") else ""
    return SavedToken(Secret(intent["payment_method"]), intent["customer"], expires)
