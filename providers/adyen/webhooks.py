"""Adyen's webhooks. They have no id and no signed time, so Basic authentication is required beside the HMAC."""

import base64
import hashlib
import hmac
import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from core.secrets import Secret
from providers import bodies
from providers.adapter import BadWebhook, WebhookEvent
from providers.adyen import disputes
from providers.adyen.client import Json
from providers.adyen.results import amount_of, capture_if_immediate, decline_fields, method_of, saved_in
from providers.evidence import EXPIRED, Evidence, Subject, Verdict
from providers.following import Sale
from providers.models import ProviderAccount

# What each event says when `success` is true, and when it is false.
EVENT_VERDICTS: dict[str, tuple[Subject, Verdict, Verdict | None]] = {
    "AUTHORISATION": (Subject.AUTHORIZATION, Verdict.SUCCEEDED, Verdict.DECLINED),
    "OFFER_CLOSED": (Subject.AUTHORIZATION, Verdict.DECLINED, None),
    "CAPTURE": (Subject.CAPTURE, Verdict.SUCCEEDED, Verdict.FAILED),
    "CAPTURE_FAILED": (Subject.CAPTURE, Verdict.REVERSED, None),
    "CANCELLATION": (Subject.CANCEL, Verdict.SUCCEEDED, Verdict.FAILED),
    "TECHNICAL_CANCEL": (Subject.CANCEL, Verdict.SUCCEEDED, None),
    "EXPIRE": (Subject.CANCEL, Verdict.SUCCEEDED, None),
    "REFUND": (Subject.REFUND, Verdict.SUCCEEDED, Verdict.FAILED),
    "REFUND_FAILED": (Subject.REFUND, Verdict.REVERSED, None),
    "REFUNDED_REVERSED": (Subject.REFUND, Verdict.REVERSED, None),
    **dict.fromkeys(disputes.EVENTS, (Subject.DISPUTE, Verdict.OPENED, None)),
}
CANCEL_OR_REFUND = {"cancel": "CANCELLATION", "refund": "REFUND"}


def verify(
    account: ProviderAccount, headers: Mapping[str, str], body: bytes, keys: Sequence[Secret]
) -> list[WebhookEvent]:
    """Every item of a batch has its own signature, and one that is wrong refuses them all."""
    _check_login(account, headers.get("Authorization", ""))
    try:
        batch = bodies.decode(body)
        items = [wrapper["NotificationRequestItem"] for wrapper in batch["notificationItems"]]
        if not items or not all(_is_signed(item, keys) for item in items):
            raise BadWebhook("The HMAC signature is wrong.")
        if not all(datetime.fromisoformat(item["eventDate"]).tzinfo for item in items):
            raise BadWebhook("An event's date has no offset, so it cannot be put in order.")
        return [_event(item, batch["live"]) for item in items]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise BadWebhook("The body is not an Adyen notification.") from None


def signature(item: Json, key: Secret) -> str:
    amount = item.get("amount") or {}
    references = [
        item.get(name) for name in ("pspReference", "originalReference", "merchantAccountCode", "merchantReference")
    ]
    parts = [*references, amount.get("value"), amount.get("currency"), item.get("eventCode"), item.get("success")]
    signed = ":".join("" if part is None else str(part) for part in parts)
    return base64.b64encode(hmac.digest(bytes.fromhex(key.reveal()), signed.encode(), "sha256")).decode()


def read(account: ProviderAccount, payload: Secret) -> tuple[Evidence, ...]:
    item = bodies.decode(payload.reveal())
    code, additional, reason = item["eventCode"], item.get("additionalData") or {}, item.get("reason") or ""
    if code == "CANCEL_OR_REFUND":
        code = CANCEL_OR_REFUND.get(additional.get("modification.action", ""), "")
    if code not in EVENT_VERDICTS:
        return ()
    subject, on_success, on_failure = EVENT_VERDICTS[code]
    if (verdict := on_success if item["success"] == "true" else on_failure) is None:
        return ()
    ours, is_this_account = (
        item.get("merchantReference") or "",
        item["merchantAccountCode"] == account.options["merchant_account"],
    )
    evidence = Evidence(
        subject=subject,
        verdict=verdict,
        account_id=account.pk if is_this_account else item["merchantAccountCode"],
        livemode=item["live"] == "true",
        payment_id=ours if ours.startswith("pay_") else "",
        operation_id=ours if ours.startswith("op_") else "",
        payment_reference=item.get("originalReference") or item["pspReference"],
        reference=item["pspReference"],
        occurred_at=datetime.fromisoformat(item["eventDate"]),
        **{} if subject is Subject.CANCEL else amount_of(item),
    )
    if subject in (Subject.AUTHORIZATION, Subject.CAPTURE) and not (evidence.payment_id or evidence.operation_id):
        evidence = replace(evidence, sale=_sale(evidence, item))
    if verdict is Verdict.DECLINED:
        return (replace(evidence, payment_reference="", **decline_fields(reason or "the buyer did not finish")),)
    if subject is Subject.AUTHORIZATION:
        paid_with = method_of(additional, item.get("paymentMethod"))
        return (capture_if_immediate(replace(evidence, saved=saved_in(additional), **paid_with)),)
    if subject is Subject.DISPUTE:
        return (disputes.read(evidence, item),)
    if verdict is not Verdict.SUCCEEDED:
        return (replace(evidence, failure_code=f"{subject}_failed", failure_message=reason),)
    return (replace(evidence, failure_code=EXPIRED if code == "EXPIRE" else ""),)


def _sale(evidence: Evidence, item: Json) -> Sale:
    additional = item.get("additionalData") or {}
    tags = {name: str(value) for name, value in additional.items() if name.startswith("metadata.")}
    return Sale(
        amount=evidence.amount or 0,
        created_at=datetime.fromisoformat(item["eventDate"]),
        fields={"merchantReference": item.get("merchantReference") or "", **tags},
        customer_email=additional.get("shopperEmail") or "",
        **method_of(additional, item.get("paymentMethod")),
    )


def _check_login(account: ProviderAccount, header: str) -> None:
    password = account.secret_option("webhook_password")
    login = f"{account.options.get('webhook_user', '')}:{password.reveal() if password else ''}"
    if not password or not hmac.compare_digest(
        header.encode(errors="replace"), b"Basic " + base64.b64encode(login.encode())
    ):
        raise BadWebhook("The user name or password is wrong.")


def _is_signed(item: Json, keys: Sequence[Secret]) -> bool:
    given = str(item["additionalData"]["hmacSignature"]).encode()
    return any(hmac.compare_digest(given, signature(item, key).encode()) for key in keys)


def _event(item: Json, live: str) -> WebhookEvent:
    """A capture, its failure and its repeat share a reference, so the date and the reason are part of the identity."""
    identity = [item.get(name) for name in ("eventCode", "pspReference", "success", "eventDate", "reason", "amount")]
    key = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:32]
    return WebhookEvent(
        f"{item['pspReference']}"[:100] + f":{key}", str(item["eventCode"]), Secret(json.dumps(item | {"live": live}))
    )
