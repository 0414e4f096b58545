"""Adyen's Checkout API. It is called directly, since its SDK takes neither a connection pool nor a deadline."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import IO
from urllib.parse import quote

from core.secrets import Secret
from providers.adapter import Adapter, Instruction, Reply, Result, SetupCheck, WebhookEvent
from providers.adyen import client, disputes, reports, setup, shoppers, webhooks
from providers.adyen.client import Json
from providers.adyen.constants import CAPABILITIES, LINE_PURPOSES, METHOD_TYPES, SETTINGS, UNITS
from providers.adyen.report_files import BANK_TEXT
from providers.adyen.results import EvidenceReader
from providers.capabilities import Usage
from providers.evidence import Evidence, SavedToken, Stage, Subject, Verdict
from providers.following import OrderField

MODIFICATIONS = {Subject.CAPTURE: "captures", Subject.REFUND: "refunds"}
PROCESSING_MODELS: dict[str, str] = {
    Usage.BUYER_PRESENT: "CardOnFile",
    Usage.SUBSCRIPTION: "Subscription",
    Usage.UNSCHEDULED: "UnscheduledCardOnFile",
}
# The storefront has asked for the buyer's consent. This model has the bank challenge them, as later charges need.
SAVING = {
    "storePaymentMethodMode": "enabled",
    "shopperInteraction": "Ecommerce",
    "recurringProcessingModel": "UnscheduledCardOnFile",
}


class AdyenAdapter(Adapter):
    label = "Adyen"
    capabilities = CAPABILITIES
    units = UNITS
    settings = SETTINGS
    return_parameter = "redirectResult"
    webhook_instructions = {
        "Kind and version": "Standard webhook, version 1, JSON",
        "Security": "Basic authentication and an HMAC key",
        "Events": " ".join([*webhooks.EVENT_VERDICTS, "CANCEL_OR_REFUND", "REPORT_AVAILABLE"]),
    }
    webhook_response = "[accepted]"  # Older endpoints insist on these words.
    line_purposes = LINE_PURPOSES
    webhook_secret_label = "HMAC key"
    line_fields = ("merchantReference", "description")
    order_presets = {
        "WooCommerce, Magento or Shopware 6": OrderField("merchantReference"),
        "pretix": OrderField("merchantReference", "*-{order}-P-*"),
    }
    installment_marker = "installment"
    unreported_advice = (
        "If Amex, PayPal or another acquirer pays you directly, it is in Adyen's External settlement detail report"
    )

    def check_credentials(self) -> None:
        setup.check_credentials(self.account)

    def check_setup(self, webhook_url: str) -> Iterator[SetupCheck]:
        return setup.check_setup(self.account)

    def fetch_identity(self) -> str:
        """A key can serve several merchant accounts, so the code decides."""
        return str(self.account.options["merchant_account"])

    def may_write(self) -> bool:
        return setup.may_write(self.account)

    def owns_token(self, token: Secret) -> bool:
        return token.reveal().isalnum()

    def prepare(self, instruction: Instruction) -> Reply:
        expires_at = instruction.expires_at and instruction.expires_at.isoformat(timespec="seconds")
        body = self._authorization(instruction) | {
            "mode": "hosted",
            "expiresAt": expires_at,
            "allowedPaymentMethods": [type for name in instruction.methods for type in METHOD_TYPES[name]],
            "countryCode": instruction.customer_country,
            "lineItems": _line_items(instruction),
            **(SAVING if instruction.save_method else {}),
        }
        return self._call("/sessions", instruction, body, EvidenceReader.session)

    def send(self, instruction: Instruction) -> Reply:
        if instruction.subject is not Subject.AUTHORIZATION:
            path = f"/payments/{instruction.payment_reference}/{MODIFICATIONS[instruction.subject]}"
            body = {"amount": _amount(instruction), "reference": instruction.operation_id}
            return self._call(
                path, instruction, body | {"lineItems": _line_items(instruction)}, EvidenceReader.received
            )
        token = instruction.payment_method.reveal() if instruction.payment_method else ""
        body = self._authorization(instruction) | {
            "paymentMethod": {"type": METHOD_TYPES[instruction.methods[0]][0], "storedPaymentMethodId": token},
            "shopperInteraction": "ContAuth",
            "recurringProcessingModel": PROCESSING_MODELS[instruction.usage],
            **(shoppers.browser(instruction) if instruction.usage == Usage.BUYER_PRESENT else {}),
        }
        return self._call("/payments", instruction, body, EvidenceReader.payment)

    def void(self, instruction: Instruction) -> Reply:
        """Adyen cannot close a page or a challenge, so a payment that is not authorized is ended on our side.

        A hold that comes later is released. Money that comes later, by a method without one, is refunded.
        """
        body = {"reference": instruction.operation_id}
        if instruction.payment_reference:
            return self._call(
                f"/payments/{instruction.payment_reference}/cancels", instruction, body, EvidenceReader.received
            )
        # Under one key, the cancel of a hold that we hear of later would only get this reply again.
        unheard = replace(instruction, key=f"{instruction.key}:unheard")
        reply = self._call("/cancels", unheard, body | {"paymentReference": instruction.payment_id}, lambda *_: ())
        if reply.result not in (Result.ANSWERED, Result.REFUSED):
            return reply
        return replace(
            reply, result=Result.ANSWERED, evidence=(EvidenceReader(self.account.pk, instruction).canceled_locally(),)
        )

    def can_look_up(self, instruction: Instruction) -> bool:
        return instruction.subject is Subject.AUTHORIZATION and bool(
            instruction.payment_method and instruction.returned
        )

    def look_up(self, instruction: Instruction) -> Reply:
        """There is no lookup, but what a buyer brings back from a challenge can be handed in for the result."""
        details = {"redirectResult": instruction.returned.reveal() if instruction.returned else ""}
        reader = EvidenceReader(self.account.pk, instruction)
        return client.call(self.account, "/payments/details", instruction.key, {"details": details}, reader.details)

    def fetch_payment(self, payment_reference: str) -> Reply:
        return Reply(Result.ANSWERED)

    def verify_webhook(self, headers: Mapping[str, str], body: bytes) -> list[WebhookEvent]:
        return webhooks.verify(self.account, headers, body, self.webhook_secrets)

    def read_webhook_event(self, payload: Secret) -> tuple[Evidence, ...]:
        return webhooks.read(self.account, payload)

    def remove_saved(self, saved: SavedToken, key: str) -> Reply:
        query = {"shopperReference": saved.customer, "merchantAccount": self.account.options["merchant_account"]}
        return client.delete(self.account, f"/storedPaymentMethods/{quote(saved.token.reveal(), '')}", query)

    def check_reference(self, subject: Subject, reference: str) -> str:
        is_psp_reference = re.fullmatch("[A-Z0-9]{16}", reference)
        return "" if is_psp_reference else f"Adyen's PSP reference of a {subject} has 16 capital letters and digits."

    def dispute_url(self, reference: str, payment_reference: str) -> str:
        return disputes.url(self.account, payment_reference)

    def read_dispute_line(self, type: str, gross: int) -> tuple[Stage, Verdict]:
        is_final = type.startswith("SecondChargeback")
        return (Stage.APPEAL, Verdict.LOST) if is_final else super().read_dispute_line(type, gross)

    def payout_named_in(self, reference: str) -> str:
        return text[0].upper() if (text := BANK_TEXT.search(reference)) else ""

    def announced_report(self, payload: Secret) -> str:
        return reports.announced(self.account, payload)

    def download_report(self, payload: Secret, into: IO[bytes]) -> None:
        reports.download(self.account, payload, into)

    def _authorization(self, instruction: Instruction) -> Json:
        has_stored_card = instruction.payment_method is not None and not self.is_test_token(instruction.payment_method)
        return {
            "amount": _amount(instruction),
            "reference": instruction.payment_id,
            "returnUrl": instruction.return_url.reveal() if instruction.return_url else None,
            # Without this, Adyen captures at once and sends no webhook for it.
            "additionalData": {"manualCapture": "true"},
            "metadata": {"order_id": instruction.order_id[:80], "tillbook_operation": instruction.operation_id},
            "shopperReference": shoppers.reference(self.account, instruction, has_stored_card=has_stored_card),
            "shopperEmail": instruction.customer_email,
        }

    def _call(
        self,
        path: str,
        instruction: Instruction,
        body: Json,
        read: Callable[[EvidenceReader, Json], Iterable[Evidence]],
    ) -> Reply:
        body = body | {"merchantAccount": self.account.options["merchant_account"]}
        reader = EvidenceReader(self.account.pk, instruction)
        return client.call(self.account, path, instruction.key, body, lambda answer: read(reader, answer))


def _amount(instruction: Instruction) -> Json:
    return {"value": UNITS.to_provider(instruction.amount, instruction.currency), "currency": instruction.currency}


def _line_items(instruction: Instruction) -> list[Json] | None:
    return [
        {
            "id": str(number),
            "description": line.name,
            "quantity": line.quantity,
            "amountIncludingTax": UNITS.to_provider(line.unit_amount, instruction.currency),
        }
        for number, line in enumerate(instruction.order_lines, 1)
    ] or None
