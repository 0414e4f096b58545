"""Steer the sandbox. All that the demo knows about a particular provider is in `PROVIDER_PROFILES`."""

import json
from dataclasses import dataclass
from datetime import date
from typing import Any

from django.conf import settings

from core import http
from providers.accounts import webhook_url
from providers.models import ProviderAccount
from providers.stripe.constants import DEBIT_EVENTS, NEEDED_EVENTS

GOOD_CARDS = ("pm_card_visa", "pm_card_mastercard")
DECLINED_CARDS = (
    "pm_card_visa_chargeDeclined",
    "pm_card_visa_chargeDeclinedInsufficientFunds",
    "pm_card_chargeDeclinedExpiredCard",
)
CHALLENGED_CARD = "pm_card_threeDSecure2Required"


@dataclass(frozen=True)
class ProviderProfile:
    label: str
    key_prefix: str
    secret_prefix: str
    # None means all.
    events: tuple[str, ...] | None
    options: dict[str, str]


PROVIDER_PROFILES = {
    "stripe": ProviderProfile("Stripe sandbox", "sk_test_", "whsec_", NEEDED_EVENTS + DEBIT_EVENTS, {}),
    "adyen": ProviderProfile(
        "Adyen sandbox", "adyen_test_", "", None, {"merchant_account": "DemoECOM", "webhook_user": "demo"}
    ),
    "paypal": ProviderProfile("PayPal sandbox", "paypal_test_", "WH", None, {"client_id": "demo"}),
}


class SandboxAccount:
    """What happens at the provider and the bank, out of Tillbook's sight."""

    def __init__(self, account: ProviderAccount) -> None:
        self._account, self._url = account, account.api_url
        self._key = account.api_key.reveal() if account.api_key else ""
        self.provider_profile = PROVIDER_PROFILES[account.provider]

    def send_webhooks(self, to: str = "") -> None:
        """`to` stands in for the instance's own address."""
        account = self._account
        order: dict[str, object] = {
            "url": webhook_url(account).replace(settings.PUBLIC_URL, to or settings.PUBLIC_URL),
            "secrets": [secret.reveal() for secret in [account.webhook_secret] if secret],
        }
        if self.provider_profile.events:
            order["events"] = self.provider_profile.events
        if password := account.secret_option("webhook_password"):
            order |= {"username": account.options["webhook_user"], "password": password.reveal()}
        control(self._url, "webhooks", api_key=self._key, **order)

    def sell(self, amount: int, currency: str, order: str) -> str:
        """As the shop's own plug-in would. Returns what `in_dashboard` knows the payment by."""
        return str(control(self._url, "sell", api_key=self._key, amount=amount, currency=currency, order=order)[0])

    def pay_on_page(self, url: str, token: str) -> None:
        http.send("POST", url, headers={}, body=f"payment_method={token}".encode())

    def in_dashboard(self, action: str, payment_id: str, **details: object) -> None:
        control(self._url, "dashboard", action=action, payment_id=payment_id, **details)

    def leave_next_capture_unknown(self) -> None:
        control(self._url, "faults", call="capture", fault="error_before_effect")

    def plant(self, kind: str, **details: object) -> None:
        control(self._url, "plant", api_key=self._key, kind=kind, **details)

    def pay_out(self) -> None:
        control(self._url, "settle", api_key=self._key)

    def statement(self, first: date, last: date) -> bytes:
        return _ask("GET", self._url, "statement", {"api_key": self._key, "from": str(first), "to": str(last)})


def control(sandbox_url: str, route: str, **order: object) -> Any:
    return json.loads(_ask("POST", sandbox_url, route, order))


def _ask(method: str, sandbox_url: str, route: str, order: dict[str, object]) -> bytes:
    response = http.send(method, f"{sandbox_url}/_control/{route}", headers={}, body=json.dumps(order).encode())
    if response.status != 200:
        raise ConnectionError(f"The sandbox refused {route}: {response.body.decode()}")
    return response.body
