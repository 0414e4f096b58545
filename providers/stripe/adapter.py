"""Stripe's Payment Intents and Checkout, always with manual capture."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace

import stripe

from core.secrets import Secret
from providers.adapter import Adapter, Finding, Instruction, Notice, Reply, Result
from providers.evidence import Evidence, Stage, Subject, Verdict
from providers.models import ProviderAccount
from providers.reports import ReportSource
from providers.stripe import events, setup
from providers.stripe.client import Client, Json, intent_in
from providers.stripe.facts import CAPABILITIES, CAPTURE_TAG, OPERATION_TAG, PAYMENT_TAG, UNITS
from providers.stripe.objects import Reader
from providers.stripe.reports import StripeReports

WITH_CHARGE = ["latest_charge"]
# Only balance transactions tell when money moved, and a release from a refund.
WITH_CAPTURE = ["latest_charge.balance_transaction"]
WITH_TRANSACTIONS = ["data.balance_transaction", "data.failure_balance_transaction"]
ID_PREFIXES = {Subject.REFUND: ("re_", "pyr_")}


class StripeAdapter(Adapter):
    label = "Stripe"
    capabilities = CAPABILITIES
    units = UNITS
    test_token = "pm_card_visa"

    def __init__(self, account: ProviderAccount) -> None:
        super().__init__(account)
        self._client = Client(account)

    def check_credentials(self) -> None:
        setup.check_credentials(self.account)

    def check_setup(self, webhook_url: str) -> Iterator[Finding]:
        return setup.check_setup(self.account, webhook_url)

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

    def survey(self, payment_reference: str) -> Reply:
        return self._client.reply(lambda: self._history(payment_reference))

    def verify_webhook(self, headers: Mapping[str, str], body: bytes) -> list[Notice]:
        return [events.verify(headers.get("Stripe-Signature", ""), body, self.webhook_secrets)]

    def read_notice(self, payload: Secret) -> tuple[Evidence, ...]:
        return events.read(self.account.pk, payload)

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

    def reports(self) -> ReportSource:
        return StripeReports(self.account)

    def _write(self, call: Callable[[Instruction], Iterable[Evidence]], instruction: Instruction) -> Reply:
        """A replay shows an old state, and a refusal may mean that the goal is already met. Both take a fresh look."""
        reply = self._client.reply(lambda: call(instruction))
        if reply.result is Result.REFUSED or (reply.result is Result.ANSWERED and self._client.replayed):
            return replace(reply, evidence=reply.evidence + self.look_up(instruction).evidence)
        return reply

    def _create_intent(self, order: Instruction) -> Iterable[Evidence]:
        intent = self._client.post(
            "/v1/payment_intents",
            order.key,
            amount=_amount(order),
            currency=order.currency.lower(),
            allowed_payment_method_types=["card"],
            customer=order.provider_customer_id or None,
            **_intent_data(order),
        )
        return self._reader().new_intent(intent)

    def _create_session(self, order: Instruction) -> Iterable[Evidence]:
        price = {
            "currency": order.currency.lower(),
            "unit_amount": _amount(order),
            "product_data": {"name": order.description[:250] or f"Order {order.order_id}"},
        }
        session = self._client.post(
            "/v1/checkout/sessions",
            order.key,
            mode="payment",
            line_items=[{"price_data": price, "quantity": 1}],
            allowed_payment_method_types=["card"],
            client_reference_id=order.payment_id,
            customer=order.provider_customer_id or None,
            customer_email=None if order.provider_customer_id else order.customer_email or None,
            success_url=_revealed(order.return_url),
            cancel_url=_revealed(order.return_url),
            expires_at=order.expires_at and int(order.expires_at.timestamp()),
            metadata=_tags(order),
            payment_intent_data=_intent_data(order),
        )
        return self._reader().session(session)

    def _confirm(self, order: Instruction) -> Iterable[Evidence]:
        try:
            intent = self._client.post(
                f"/v1/payment_intents/{order.payment_reference}/confirm",
                order.key,
                payment_method=_revealed(order.payment_method),
                return_url=_revealed(order.return_url),
                expand=WITH_CHARGE,
            )
        except stripe.CardError as error:
            if (declined := intent_in(error)) is None:
                raise
            intent = declined
        return self._reader().intent(intent)

    def _capture(self, order: Instruction) -> Iterable[Evidence]:
        path = f"/v1/payment_intents/{order.payment_reference}/capture"
        tags = {CAPTURE_TAG: order.operation_id}
        return self._reader().intent(
            self._client.post(path, order.key, amount_to_capture=_amount(order), metadata=tags, expand=WITH_CAPTURE)
        )

    def _refund(self, order: Instruction) -> Iterable[Evidence]:
        refund = self._client.post(
            "/v1/refunds",
            order.key,
            payment_intent=order.payment_reference,
            amount=_amount(order),
            metadata=_tags(order),
        )
        return self._reader().refund(refund)

    def _cancel(self, order: Instruction) -> Iterable[Evidence]:
        path = f"/v1/payment_intents/{order.payment_reference}/cancel"
        return self._reader(order.key).intent(self._client.post(path, order.key, expand=WITH_CHARGE))

    def _close_session(self, order: Instruction) -> Iterable[Evidence]:
        """A page that the buyer has just completed cannot be expired, but its intent can be canceled."""
        path = f"/v1/checkout/sessions/{order.checkout_reference}"
        try:
            return self._reader(order.key).session(self._client.post(f"{path}/expire", order.key))
        except stripe.InvalidRequestError:
            session = self._client.get(path)
            if session["status"] != "complete":
                raise
        return self._cancel(replace(order, payment_reference=session["payment_intent"], key=f"{order.key}:intent"))

    def _read(self, order: Instruction) -> Iterable[Evidence]:
        if order.subject is Subject.REFUND:
            return self._refunds(order.payment_reference)
        if order.payment_reference:
            return self._intent(order.payment_reference)
        path = f"/v1/checkout/sessions/{order.checkout_reference}"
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
        newest_first = self._client.each("/v1/refunds", payment_intent=reference, expand=WITH_TRANSACTIONS)
        for refund in reversed(list(newest_first)):
            yield from self._reader().refund(refund, was_captured=was_captured)

    def _reader(self, key: str | None = None) -> Reader:
        return Reader(self.account.pk, key=key)


def _amount(order: Instruction) -> int:
    return UNITS.to_provider(order.amount, order.currency)


def _tags(order: Instruction) -> Json:
    return {PAYMENT_TAG: order.payment_id, OPERATION_TAG: order.operation_id, "order_id": order.order_id}


def _intent_data(order: Instruction) -> Json:
    return {"capture_method": "manual", "description": order.description or None, "metadata": _tags(order)}


def _revealed(secret: Secret | None) -> str | None:
    return secret.reveal() if secret else None
