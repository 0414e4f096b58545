import re
from collections.abc import Callable, Iterator, Mapping
from datetime import timedelta
from urllib.parse import quote

from django.core.exceptions import ValidationError

from core import http
from core.secrets import Secret
from providers import bodies
from providers.adapter import Instruction, Reply, Setting, SetupCheck, WebhookEvent
from providers.capabilities import Capabilities
from providers.evidence import Evidence, Subject, Verdict
from providers.followed_adapter import METHODS, FollowedAdapter
from providers.following import OrderField
from providers.models import ProviderAccount
from providers.paypal import kinds, resources, webhooks
from providers.paypal.client import MALFORMED, UNREADABLE, Client, Json, PayPalError, to_money
from providers.paypal.reports import PayPalReports
from providers.reports import ReportSource
from providers.units import Units

CAPTURES, REFUNDS, DISPUTES = "/v2/payments/captures", "/v2/payments/refunds", "/v1/customer/disputes"
READERS: dict[str, Callable[[str, Json], Iterator[Evidence]]] = {
    CAPTURES: resources.capture,
    REFUNDS: resources.refund,
    DISPUTES: resources.dispute,
}
# Where each event's object is. What a reversal takes is booked from its line, which alone tells it from a refund.
EVENTS = {
    "PAYMENT.CAPTURE.COMPLETED": CAPTURES,
    **dict.fromkeys(["PAYMENT.CAPTURE.REFUNDED", "PAYMENT.REFUND.PENDING", "PAYMENT.REFUND.FAILED"], REFUNDS),
    **dict.fromkeys(["CUSTOMER.DISPUTE.CREATED", "CUSTOMER.DISPUTE.UPDATED", "CUSTOMER.DISPUTE.RESOLVED"], DISPUTES),
}
MAY_REFUND = "https://uri.paypal.com/services/payments/refund"
FAILURES = (http.NotSent, http.NoAnswer, PayPalError, *MALFORMED)


class PayPalAdapter(FollowedAdapter):
    label = "PayPal"
    capabilities = Capabilities(
        methods=METHODS, keys_last=timedelta(days=45), lookup=True, lists_refunds=False, retries_reversals=False
    )
    units = Units("PayPal", exponents={"JPY": 0, "HUF": 0, "TWD": 0})
    settings = {"client_id": Setting("Client ID")}
    key_label, webhook_secret_label, needs_key = "Secret key", "Webhook ID", False
    webhook_instructions = {"Events": " ".join(EVENTS)}
    reads_webhooks_back = True
    line_purposes = kinds.LINE_PURPOSES
    line_fields = resources.ORDER_FIELDS
    order_presets = {"the invoice number": OrderField("invoice_id"), "the custom field": OrderField("custom_id")}

    def __init__(self, account: ProviderAccount) -> None:
        super().__init__(account)
        self._client = Client(account)

    def check_credentials(self) -> None:
        client_id, secret = self.account.options.get("client_id", ""), self.account.api_key
        if bool(client_id) != bool(secret):
            raise ValidationError("Give both the app's client ID and its secret key, or neither, to upload its CSV.")
        if not re.fullmatch(r"[\w-]*", client_id + (secret.reveal() if secret else ""), re.ASCII):
            raise ValidationError("PayPal's client ID and secret key have only letters, digits, - and _.")

    def check_setup(self, webhook_url: str) -> Iterator[SetupCheck]:
        if not self.account.api_key:
            yield SetupCheck(True, "It has no credentials, and is followed by the files that you upload.")
            return
        try:
            self._client.token(fresh=True)  # One from before a change of the app's permissions would not have them.
            self._client.get("/v1/reporting/balances")["balances"]
            yield SetupCheck(True, "PayPal accepts the credentials, and lets them search transactions.")
            listed = self._client.get("/v1/notifications/webhooks")["webhooks"]
            yield self._check_webhook(next((one for one in listed if one["url"] == webhook_url), None), webhook_url)
        except PayPalError as error:
            yield SetupCheck(False, f"{error}{' Turn on Transaction search for the app.' * (error.status == 403)}")
        except (http.NotSent, http.NoAnswer) as error:
            yield SetupCheck(False, f"PayPal cannot be reached: {error}.")
        except MALFORMED:
            yield SetupCheck(False, UNREADABLE)

    def fetch_identity(self) -> str:
        try:
            return str(self._client.get("/v1/reporting/balances")["account_id"]) if self.account.api_key else ""
        except FAILURES:
            return ""

    def may_write(self) -> bool:
        try:
            return bool(self.account.api_key) and MAY_REFUND in self._client.token().scopes
        except FAILURES:
            return True

    def send(self, instruction: Instruction) -> Reply:
        if instruction.subject is not Subject.REFUND:
            return super().send(instruction)
        path = f"{CAPTURES}/{quote(instruction.payment_reference, '')}/refund"
        body = {"amount": to_money(instruction.amount, instruction.currency), "invoice_id": instruction.operation_id}
        return self._client.reply(
            lambda: resources.refund(self.account.pk, self._client.post(path, instruction.key, body))
        )

    def can_look_up(self, instruction: Instruction) -> bool:
        """Nothing lists a capture's refunds. One whose id never came is repeated, which gives its current state."""
        return bool(instruction.reference)

    def look_up(self, instruction: Instruction) -> Reply:
        return self._client.reply(lambda: self._read(REFUNDS, instruction.reference))

    def fetch_payment(self, payment_reference: str) -> Reply:
        return self._client.reply(lambda: self._history(payment_reference))

    def verify_webhook(self, headers: Mapping[str, str], body: bytes) -> list[WebhookEvent]:
        return [webhooks.verify(self.account, headers, body, self.webhook_secrets)]

    def read_webhook_event(self, payload: Secret) -> tuple[Evidence, ...]:
        """Only that there is something to read back. A checksum is all that the signature has of the body."""
        is_wanted = bodies.decode(payload.reveal())["event_type"] in EVENTS
        return (Evidence(subject=Subject.CAPTURE, verdict=Verdict.PENDING, account_id=self.account.pk),) * is_wanted

    def read_back(self, payload: Secret) -> Reply:
        event = bodies.decode(payload.reveal())
        path, named = EVENTS[event["event_type"]], event["resource"]
        return self._client.reply(lambda: self._read(path, named["dispute_id" if path == DISPUTES else "id"]))

    def dispute_url(self, reference: str, payment_reference: str) -> str:
        host = f"www.{'' if self.account.livemode else 'sandbox.'}paypal.com"
        return "" if self.account.api_url else f"https://{host}/resolutioncenter"

    def payout_named_in(self, reference: str) -> str:
        return reference

    def reports(self) -> ReportSource | None:
        return PayPalReports(self.account) if self.account.api_key else None

    def fetch_balance(self) -> dict[str, int] | None:
        return PayPalReports(self.account).balance() if self.account.api_key else None

    def _read(self, path: str, id: str) -> Iterator[Evidence]:
        return READERS[path](self.account.pk, self._client.get(f"{path}/{quote(id, '')}"))

    def _history(self, capture_id: str) -> Iterator[Evidence]:
        yield from self._read(CAPTURES, capture_id)
        try:
            listed = self._client.get(DISPUTES, disputed_transaction_id=capture_id).get("items", [])
        except PayPalError as error:
            if error.status != 403:  # The app need not be allowed to read disputes.
                raise
            return
        for dispute in listed:
            yield from self._read(DISPUTES, dispute["dispute_id"])

    def _check_webhook(self, webhook: Json | None, url: str) -> SetupCheck:
        if webhook is None:
            return SetupCheck(False, f"Add the webhook {url} to the app.")
        names = {event["name"] for event in webhook["event_types"]}
        if "*" not in names and (missing := [name for name in EVENTS if name not in names]):
            return SetupCheck(False, f"The webhook must also receive: {', '.join(missing)}.")
        if Secret(webhook["id"]) not in self.webhook_secrets:
            return SetupCheck(False, f"Enter the webhook's ID, {webhook['id']}, in this account.")
        return SetupCheck(True, "The webhook receives every event that Tillbook needs.")
