"""Read PayPal's captures, refunds and disputes as evidence. A payment is known by its capture's id."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from providers.evidence import Evidence, Stage, Subject, Verdict
from providers.following import Sale
from providers.paypal.client import Json, minor_units

ORDER_FIELDS = ("invoice_id", "custom_id")
CAPTURED = ("COMPLETED", "PARTIALLY_REFUNDED", "REFUNDED")
DISPUTED = ("BUYER_COMPLAINT", "CHARGEBACK")
REFUND_VERDICTS = {"COMPLETED": Verdict.SUCCEEDED, "FAILED": Verdict.FAILED, "CANCELLED": Verdict.FAILED}
STAGES = {"INQUIRY": Stage.INQUIRY, "PRE_ARBITRATION": Stage.APPEAL, "ARBITRATION": Stage.APPEAL}
OUTCOMES = {
    "RESOLVED_BUYER_FAVOUR": Verdict.LOST,
    **dict.fromkeys(["RESOLVED_SELLER_FAVOUR", "CANCELED_BY_BUYER", "RESOLVED_WITH_PAYOUT"], Verdict.WON),
}
OTHERS_TURN = ("UNDER_REVIEW", "WAITING_FOR_BUYER_RESPONSE")


def capture(account_id: str, resource: Json) -> Iterator[Evidence]:
    """One that is pending has paid nothing yet, unless a dispute has made it pending again."""
    if resource["status"] in CAPTURED or (resource.get("status_details") or {}).get("reason") in DISPUTED:
        about = _about(account_id, Subject.CAPTURE, resource["id"], resource["id"], resource["amount"])
        made_at = datetime.fromisoformat(resource["create_time"])
        fields = {name: resource.get(name) or "" for name in ORDER_FIELDS}
        sale = Sale(amount=about.amount or 0, created_at=made_at, fields=fields, method="paypal")
        yield replace(about, occurred_at=made_at, external=True, sale=sale)


def refund(account_id: str, resource: Json) -> Iterator[Evidence]:
    captured = next(link["href"] for link in resource["links"] if link["rel"] == "up").rpartition("/")[2]
    about = _about(account_id, Subject.REFUND, captured, resource["id"], resource["amount"])
    verdict, invoice = REFUND_VERDICTS.get(resource["status"], Verdict.PENDING), resource.get("invoice_id") or ""
    is_ours, has_failed = invoice.startswith("op_"), verdict is Verdict.FAILED
    yield replace(
        about,
        verdict=verdict,
        operation_id=invoice if is_ours else "",
        external=not is_ours,
        occurred_at=datetime.fromisoformat(resource["update_time" if has_failed else "create_time"]),
        failure_code=resource["status"].lower() * has_failed,
        failure_message="PayPal did not make the refund." * has_failed,
    )


def dispute(account_id: str, resource: Json) -> Iterator[Evidence]:
    """An outcome whose meaning PayPal does not document leaves it open, for a person to look at."""
    captured, status = resource["disputed_transactions"][0]["seller_transaction_id"], resource["status"]
    outcome, due = (resource.get("dispute_outcome") or {}).get("outcome_code"), resource.get("seller_response_due_date")
    is_ours_to_answer = status not in (*OTHERS_TURN, "RESOLVED")
    yield replace(
        _about(account_id, Subject.DISPUTE, captured, resource["dispute_id"], resource["dispute_amount"]),
        verdict=Verdict.OPENED if is_ours_to_answer else OUTCOMES.get(outcome or "", Verdict.PENDING),
        stage=STAGES.get(resource["dispute_life_cycle_stage"], Stage.CHARGEBACK),
        started_at=datetime.fromisoformat(resource["create_time"]),
        occurred_at=datetime.fromisoformat(resource["update_time"]),
        provider_status=outcome or status,
        reason=(resource.get("reason") or "").lower(),
        respond_by=datetime.fromisoformat(due) if due else None,
    )


def _about(account_id: str, subject: Subject, captured: str, reference: str, money: Json) -> Evidence:
    return Evidence(
        subject=subject,
        verdict=Verdict.SUCCEEDED,
        account_id=account_id,
        payment_reference=captured,
        reference=reference,
        amount=abs(minor_units(money)),
        currency=money["currency_code"],
    )
