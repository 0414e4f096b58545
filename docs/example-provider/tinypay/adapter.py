"""Turns Tillbook's instructions into TinyPay's requests, and TinyPay's answers and webhooks into evidence."""

import hashlib
import hmac
import json
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from typing import Any

from django.core.exceptions import ValidationError

from core import http
from core.secrets import Secret
from providers.adapter import Adapter, BadWebhook, Instruction, Reply, Result, SetupCheck, WebhookEvent
from providers.capabilities import Capabilities, MethodCapabilities
from providers.evidence import Evidence, Subject, Verdict
from providers.units import Units

CARDS = MethodCapabilities(delayed_capture=True, partial_capture=True, authorization_lasts=timedelta(days=7))
VERDICTS = {"approved": Verdict.SUCCEEDED, "declined": Verdict.FAILED}
# Only statuses with which the provider promises that it did nothing. Any other error is `UNKNOWN`.
ERRORS = {400: Result.REFUSED, 401: Result.UNAUTHORIZED, 429: Result.NOT_EXECUTED}


class TinyPayAdapter(Adapter):
    label = "TinyPay"
    capabilities = Capabilities(
        methods={"card": CARDS}, keys_last=timedelta(hours=24), lookup=False, retries_reversals=False
    )
    units = Units("TinyPay", exponents={"JPY": 0})
    test_token = "tiny_approved"

    def check_credentials(self) -> None:
        if not self.account.api_key:
            raise ValidationError("A TinyPay account needs an API key.")
        if not self.account.api_url:
            raise ValidationError("TinyPay exists only on this machine. Give its address as the sandbox URL.")

    def check_setup(self, webhook_url: str) -> Iterator[SetupCheck]:
        reply = self._post("/ping", {})
        yield SetupCheck(reply.result is Result.ANSWERED, reply.note or "TinyPay accepts the key.")

    def owns_token(self, token: Secret) -> bool:
        return token.reveal().startswith("tiny_")

    def prepare(self, instruction: Instruction) -> Reply:
        return Reply(Result.REFUSED, code="no_hosted_page", note="TinyPay has no hosted page. Send a token.")

    def send(self, instruction: Instruction) -> Reply:
        request = {
            "type": instruction.subject,
            "payment": instruction.payment_id,
            "operation": instruction.operation_id,
            "amount": self.units.to_provider(instruction.amount, instruction.currency),
            "currency": instruction.currency,
            "token": instruction.payment_method.reveal() if instruction.payment_method else None,
        }
        return self._post("/transactions", request, key=instruction.key)

    def void(self, instruction: Instruction) -> Reply:
        request = {"type": "cancel", "payment": instruction.payment_id, "operation": instruction.operation_id}
        return self._post("/transactions", request, key=instruction.key)

    def look_up(self, instruction: Instruction) -> Reply:
        """TinyPay cannot read a payment back, so Tillbook repeats a request under its key."""
        return Reply(Result.ANSWERED)

    def fetch_payment(self, payment_reference: str) -> Reply:
        return Reply(Result.ANSWERED)

    def verify_webhook(self, headers: Mapping[str, str], body: bytes) -> list[WebhookEvent]:
        given = headers.get("TinyPay-Signature", "").encode()
        expected = [hmac.new(secret.reveal().encode(), body, "sha256").hexdigest() for secret in self.webhook_secrets]
        if not any(hmac.compare_digest(given, signature.encode()) for signature in expected):
            raise BadWebhook("The signature is wrong.")
        transaction = json.loads(body)
        return [WebhookEvent(key=transaction["id"], type=transaction["type"], payload=Secret(body.decode()))]

    def read_webhook_event(self, payload: Secret) -> tuple[Evidence, ...]:
        return (self._evidence(json.loads(payload.reveal())),)

    def _post(self, path: str, request: dict[str, Any], key: str = "") -> Reply:
        api_key = self.account.api_key.reveal() if self.account.api_key else ""
        headers = {"Authorization": f"Bearer {api_key}", "Idempotency-Key": key}
        try:
            response = http.send(
                "POST", self.account.api_url + path, headers=headers, body=json.dumps(request).encode()
            )
        except http.NotSent as error:
            return Reply(Result.NOT_EXECUTED, note=f"Nothing was sent: {error}.")
        except http.NoAnswer as error:
            return Reply(Result.UNKNOWN, note=f"The request may have arrived, but {error}.")
        digest = hashlib.sha256(response.body).hexdigest()
        if response.status != 200:
            result = ERRORS.get(response.status, Result.UNKNOWN)
            return Reply(result, code="refused", note=f"TinyPay answered {response.status}.", digest=digest)
        try:
            evidence = tuple(map(self._evidence, json.loads(response.body)["transactions"]))
        except (KeyError, TypeError, ValueError):
            return Reply(Result.UNKNOWN, note="TinyPay's answer could not be read.", digest=digest)
        return Reply(Result.ANSWERED, evidence, digest=digest)

    def _evidence(self, transaction: dict[str, Any]) -> Evidence:
        amount, currency = transaction.get("amount"), transaction.get("currency", "")
        verdict = VERDICTS[transaction["status"]]
        return Evidence(
            subject=Subject(transaction["type"]),
            verdict=verdict,
            account_id=self.account.pk,
            payment_id=transaction["payment"],
            operation_id=transaction["operation"],
            payment_reference=transaction["charge"],
            reference=transaction["id"],
            amount=None if amount is None else self.units.from_provider(amount, currency),
            currency=currency,
            occurred_at=datetime.fromisoformat(transaction["created"]),
            failure_code="card_declined" if verdict is Verdict.FAILED else "",
        )
