"""An account at the sandbox on which a shop's own plug-in trades, with or without Tillbook looking on."""

import json
import secrets
from collections import Counter
from io import BytesIO

from access.audit import SYSTEM
from core.secrets import Secret
from ledger.balances import balances
from ledger.models import Account
from ops import following
from payments.models import Payment
from providers.accounts import save_account, webhook_url
from providers.models import ProviderAccount
from providers.registry import adapter_for
from reconciliation.accounts import save_bank_account
from reconciliation.intake import files
from reconciliation.models import BankAccount
from tests.support.provider import AdyenProvider
from tests.support.servers import client

PREFIXES = {"stripe": "sk_test_", "adyen": "adyen_test_", "paypal": "paypal_test_"}
ORDER_FIELDS = {"stripe": "metadata.order_id", "adyen": "merchantReference", "paypal": "invoice_id"}
OPTIONS = {
    "adyen": {"merchant_account": AdyenProvider.MERCHANT, "webhook_user": AdyenProvider.LOGIN[0]},
    "paypal": {"client_id": "the-shop"},
}


class Followed:
    def __init__(self, name, merchant, sandbox):
        self.name, self.merchant, self.sandbox = name, merchant, sandbox
        self.api_key = PREFIXES[name] + secrets.token_hex(12)
        self.webhook_secret = "whsec_" * (name == "stripe") + secrets.token_hex(32).upper()
        self.bank = save_bank_account(BankAccount(merchant=merchant, name=f"Bank for {name}"), actor=SYSTEM)
        if name == "adyen":  # The sandbox learns the merchant account from a call.
            url, body = f"{sandbox.url}/checkout/v72/paymentMethods", {"merchantAccount": AdyenProvider.MERCHANT}
            client.post(url, json=body, headers={"X-API-Key": self.api_key}, timeout=30).raise_for_status()

    def connect(self, *, since=None, webhooks=True, read_only=False, **fields):
        """What the administrator does in Tillbook."""
        key = f"{self.api_key.replace('sk_', 'rk_', 1)}_readonly" if read_only else self.api_key
        password = Secret(json.dumps({"webhook_password": AdyenProvider.LOGIN[1]}))
        given = {
            "api_key": Secret(key),
            "webhook_secret": Secret(self.webhook_secret),
            "options": OPTIONS.get(self.name, {}),
            "secret_options": password if self.name == "adyen" else None,
            "order_field": ORDER_FIELDS[self.name],
        }
        self.account = ProviderAccount(
            merchant=self.merchant,
            name=f"The shop's {self.name}",
            provider=self.name,
            api_url=self.sandbox.url,
            follows=True,
            active=False,
            **given | fields,
        )
        self.account.read_only = not adapter_for(self.account).may_write()
        save_account(self.account, actor=SYSTEM)
        if webhooks:
            self.send_webhooks()
        if since:
            following.load_history(self.account, since, actor=SYSTEM)
        return self

    def send_webhooks(self):
        login = dict(zip(("username", "password"), AdyenProvider.LOGIN, strict=True)) if self.name == "adyen" else {}
        self.own("webhooks", url=webhook_url(self.account), secrets=[self.webhook_secret], **login)

    def control(self, route, method="POST", **body):
        response = client.request(method, f"{self.sandbox.url}/_control/{route}", json=body or None, timeout=60)
        assert response.ok, response.text
        return response.json()

    def own(self, route, **body):
        return self.control(route, api_key=self.api_key, **body)

    def sell(self, amount=10_000, currency="EUR", order="1001"):
        """Returns the provider's id of the payment."""
        return self.own("sell", amount=amount, currency=currency, **{"order": order} if order else {})[0]

    def in_dashboard(self, action, sale, **details):
        return self.control("dashboard", action=action, payment_id=sale, **details)

    def refunds(self):
        return [one["amount"] for one in self.control("movements", "GET") if one["kind"] == "refund"]

    def download(self, what, **query):
        url = f"{self.sandbox.url}/_control/{what}"
        response = client.get(url, params={"api_key": self.api_key, **query}, timeout=30)
        assert response.ok, response.text
        return response.content

    def upload(self, content, into=None, **details):
        into = into or self.account
        source = files.receive(BytesIO(content), "upload", into, actor=SYSTEM, in_background=False, **details)
        files.run_import(source)
        assert source.status == "imported", source.message
        return source

    def upload_statement(self, **query):
        return self.upload(self.download("statement", **query), self.bank)

    def payments(self):
        return Payment.objects.filter(account=self.account)

    def booked(self):
        """By order: the status, and what is captured and refunded."""
        found = self.payments().values_list("order_id", "status", "captured_amount", "refunded_amount")
        return {order: tuple(rest) for order, *rest in found}

    def ledger(self, kind):
        totals = Counter()
        for account, balance in balances(Account.objects.filter(scope=self.account.pk, kind=kind)).items():
            totals[account.currency] += balance
        return {currency: balance for currency, balance in totals.items() if balance}
