"""Stripe's Payment Intents and Checkout."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace

from core.secrets import Secret
from providers.adapter import Adapter, Instruction, Reply, Result, SetupCheck, WebhookEvent
from providers.capabilities import Usage
from providers.evidence import Evidence, SavedToken, Stage, Subject, Verdict
from providers.following import OrderField
from providers.models import ProviderAccount
from providers.reports import ReportSource
from providers.stripe import parameters, setup, webhooks
from providers.stripe.categories import LINE_PURPOSES
from providers.stripe.client import Client, Json, StripeError
from providers.stripe.constants import (
    API_VERSION,
    CAPABILITIES,
    CAPTURE_TAG,
    DEBIT_EVENTS,
    NEEDED_EVENTS,
    UNITS,
)
from providers.stripe.objects import EvidenceReader
from providers.stripe.reports import StripeReports

WITH_CHARGE = ["latest_charge"]
# Only balance transactions tell when money moved, and a release from a refund.
WITH_CAPTURE = ["latest_charge.balance_transaction"]
WITH_TRANSACTIONS = ["data.balance_transaction", "data.failure_balance_transaction"]
ID_PREFIXES = {Subject.REFUND: ("re_", "pyr_")}


class StripeAdapter(Adapter):
    label = "Stripe"
    webhook_instructions = {"API version": API_VERSION, "Events": " ".join([*NEEDED_EVENTS, *DEBIT_EVENTS])}
    capabilities = CAPABILITIES
    units = UNITS
    test_token = "pm_card_visa"
    line_purposes = LINE_PURPOSES
    line_fields = ("metadata.order_id", "description")
    order_presets = {
        "WooCommerce": OrderField("metadata.order_id"),
        "Magento": OrderField("metadata.Order #"),
        "pretix": OrderField("metadata.code"),
        "Shopware 5": OrderField("description", "*Bestell-Nr.: {order}"),
    }

    def __init__(self, account: ProviderAccount) -> None:
        super().__init__(account)
        self._client = Client(account)

    def check_credentials(self) -> None:
        setup.check_credentials(self.account)

    def check_setup(self, webhook_url: str) -> Iterator[SetupCheck]:
        return setup.check_setup(self.account, webhook_url)

    def fetch_identity(self) -> str:
        return setup.fetch_identity(self.account)

    def may_write(self) -> bool:
        return setup.may_write(self.account)

    def owns_token(self, token: Secret) -> bool:
        return token.reveal().startswith(("pm_", "card_", "src_"))

    def needs_preparing(self, instruction: Instruction) -> bool:
        """The intent is made first and confirmed after, so that its id is on record before money can move."""
        return not (instruction.payment_reference or instruction.checkout_reference)

    def prepare(self, instruction: Instruction) -> Reply:
        make = self._create_intent if instruction.payment_method else self._create_session
        return self._client.reply(lambda: make(instruction))

    def send(self, instruction: Instruction) -> Reply:
        calls = {Subject.AUTHORIZATION: self._confirm, Subject.CAPTURE: self._capture, Subject.REFUND: self._refund}
        return self._write(calls[instruction.subject], instruction)

    def void(self, instruction: Instruction) -> Reply:
        return self._write(self._cancel if instruction.payment_reference else self._close_session, instruction)

    def look_up(self, instruction: Instruction) -> Reply:
        return self._client.reply(lambda: self._read(instruction))

    def fetch_payment(self, payment_reference: str) -> Reply:
        return self._client.reply(lambda: self._history(payment_reference))

    def verify_webhook(self, headers: Mapping[str, str], body: bytes) -> list[WebhookEvent]:
        return [webhooks.verify(headers.get("Stripe-Signature", ""), body, self.webhook_secrets)]

    def read_webhook_event(self, payload: Secret) -> tuple[Evidence, ...]:
        return webhooks.read(self.account.pk, payload)

    def remove_saved(self, saved: SavedToken, key: str) -> Reply:
        def detach() -> Iterable[Evidence]:
            self._client.post(f"/v1/payment_methods/{saved.token.reveal()}/detach", key)
            return ()

        return self._client.reply(detach)

    def check_reference(self, subject: Subject, reference: str) -> str:
        prefixes = ID_PREFIXES.get(subject, ("pi_",))
        return "" if reference.startswith(prefixes) else f"Stripe's id of a {subject} starts with {prefixes[0]}."

    def dispute_url(self, reference: str, payment_reference: str) -> str:
        if self.account.api_url:
            return f"{self.account.api_url}/stripe/dashboard/disputes/{reference}"
        return f"https://dashboard.stripe.com/{'' if self.account.livemode else 'test/'}disputes/{reference}"

    def read_dispute_line(self, type: str, gross: int) -> tuple[Stage, Verdict]:
        """Stripe gives the money back only once the dispute is won."""
        return Stage.CHARGEBACK, Verdict.NOTED if gross < 0 else Verdict.WON

    def payout_named_in(self, reference: str) -> str:
        return reference if re.fullmatch(r"(?:po|tr|tu)_\w+", reference) else ""

    def reports(self) -> ReportSource:
        return StripeReports(self.account)

    def fetch_balance(self) -> dict[str, int]:
        return StripeReports(self.account).balance()

    def _write(self, call: Callable[[Instruction], Iterable[Evidence]], instruction: Instruction) -> Reply:
        """A replay shows an old state, and a refusal may mean that the goal is already met. Both take a fresh look."""
        reply = self._client.reply(lambda: call(instruction))
        if reply.result is Result.REFUSED or (reply.result is Result.ANSWERED and self._client.replayed):
            return replace(reply, evidence=reply.evidence + self.look_up(instruction).evidence)
        return reply

    def _create_intent(self, instruction: Instruction) -> Iterable[Evidence]:
        intent = self._client.post("/v1/payment_intents", instruction.key, **parameters.intent(instruction))
        return self._reader().new_intent(intent)

    def _create_session(self, instruction: Instruction) -> Iterable[Evidence]:
        session = self._client.post("/v1/checkout/sessions", instruction.key, **parameters.session(instruction))
        return self._reader().session(session)

    def _confirm(self, instruction: Instruction) -> Iterable[Evidence]:
        try:
            intent = self._client.post(
                f"/v1/payment_intents/{instruction.payment_reference}/confirm",
                instruction.key,
                payment_method=_revealed(instruction.payment_method),
                return_url=_revealed(instruction.return_url),
                off_session=instruction.usage != Usage.BUYER_PRESENT or None,
                expand=WITH_CHARGE,
            )
        except StripeError as error:
            if error.declined_intent is None:
                raise
            intent = error.declined_intent
        return self._reader().intent(intent)

    def _capture(self, instruction: Instruction) -> Iterable[Evidence]:
        path = f"/v1/payment_intents/{instruction.payment_reference}/capture"
        tags = {CAPTURE_TAG: instruction.operation_id}
        return self._reader().intent(
            self._client.post(
                path,
                instruction.key,
                amount_to_capture=parameters.amount(instruction),
                metadata=tags,
                expand=WITH_CAPTURE,
            )
        )

    def _refund(self, instruction: Instruction) -> Iterable[Evidence]:
        refund = self._client.post(
            "/v1/refunds",
            instruction.key,
            **_of_payment(instruction.payment_reference),
            amount=parameters.amount(instruction),
            metadata=parameters.tags(instruction),
        )
        return self._reader().refund(refund)

    def _cancel(self, instruction: Instruction) -> Iterable[Evidence]:
        path = f"/v1/payment_intents/{instruction.payment_reference}/cancel"
        return self._reader(instruction.key).intent(self._client.post(path, instruction.key, expand=WITH_CHARGE))

    def _close_session(self, instruction: Instruction) -> Iterable[Evidence]:
        """A page that the buyer has just completed cannot be expired, but its intent can be canceled."""
        path = f"/v1/checkout/sessions/{instruction.checkout_reference}"
        try:
            return self._reader(instruction.key).session(self._client.post(f"{path}/expire", instruction.key))
        except StripeError as error:
            if not error.is_invalid_request:
                raise
            session = self._client.get(path)
            if session["status"] != "complete":
                raise
        return self._cancel(
            replace(instruction, payment_reference=session["payment_intent"], key=f"{instruction.key}:intent")
        )

    def _read(self, instruction: Instruction) -> Iterable[Evidence]:
        if instruction.subject is Subject.REFUND:
            return self._refunds(instruction.payment_reference)
        # Only its page tells whether a debit that has failed can be followed by another try.
        is_on_page = instruction.subject is Subject.AUTHORIZATION and instruction.checkout_reference
        if instruction.payment_reference and not is_on_page:
            return self._intent(instruction.payment_reference)
        path = f"/v1/checkout/sessions/{instruction.checkout_reference}"
        return self._reader().session(self._client.get(path, expand=[f"payment_intent.{WITH_CAPTURE[0]}"]))

    def _history(self, reference: str) -> Iterator[Evidence]:
        found = list(self._intent(reference))
        yield from found
        subjects = {evidence.subject for evidence in found}
        if subjects & {Subject.CAPTURE, Subject.CANCEL}:
            yield from self._refunds(reference, was_captured=Subject.CAPTURE in subjects)
        if Subject.CAPTURE in subjects:
            for dispute in self._client.each("/v1/disputes", payment_intent=reference):
                yield from self._reader().dispute(dispute)

    def _intent(self, reference: str) -> Iterable[Evidence]:
        return self._reader().intent(self._client.get(f"/v1/payment_intents/{reference}", expand=WITH_CAPTURE))

    def _refunds(self, reference: str, *, was_captured: bool = True) -> Iterator[Evidence]:
        newest_first = self._client.each("/v1/refunds", **_of_payment(reference), expand=WITH_TRANSACTIONS)
        for refund in reversed(list(newest_first)):
            yield from self._reader().refund(refund, was_captured=was_captured)

    def _reader(self, key: str | None = None) -> EvidenceReader:
        return EvidenceReader(self.account.pk, key=key)


def _of_payment(reference: str) -> Json:
    return {"charge" if reference.startswith(("ch_", "py_")) else "payment_intent": reference}


def _revealed(secret: Secret | None) -> str | None:
    return secret.reveal() if secret else None
