"""A storefront. It uses the API over HTTP, verifies the events it is sent, and ships on `payment.captured`."""

import json
import uuid
from collections import Counter
from contextlib import ExitStack

from standardwebhooks import Webhook

from access.audit import SYSTEM
from access.keys import issue_key
from access.merchants import save_merchant
from access.models import Merchant, Scope
from core.models import Alert
from ledger.models import Journal
from tests.support.provider import PROVIDERS
from tests.support.servers import client, serving
from tests.support.verification import find_faults
from tests.support.workers import Workers
from webhooks.endpoints import save_endpoint
from webhooks.models import Endpoint


class Shop:
    def __init__(self, name, site_url, sandbox, provider="stripe"):
        self.merchant = save_merchant(Merchant(name=name, return_hosts=["shop.test"]), actor=SYSTEM)
        self.key = issue_key(self.merchant, name="shop", scopes=Scope.values, actor=SYSTEM)[1].reveal()
        self.provider = PROVIDERS[provider](self.merchant, sandbox)
        self.api = f"{site_url}/api/v1"
        self.events = {}
        self.shipped = Counter()
        self._workers = Workers(sandbox, clock=None)
        self._stack = ExitStack()
        url = self._stack.enter_context(serving(self._receive))
        self.endpoint = save_endpoint(Endpoint(merchant=self.merchant, url=url), actor=SYSTEM)

    def close(self):
        self._stack.close()

    def get(self, path, **params):
        return client.get(self.api + path, params=params, headers={"Authorization": f"Bearer {self.key}"}, timeout=30)

    def post(self, path, body=None, *, key=None):
        """`body` is sent as JSON, or as it stands if it is bytes."""
        headers = {"Authorization": f"Bearer {self.key}", "Idempotency-Key": key or str(uuid.uuid4())}
        data = body if isinstance(body, bytes) else json.dumps(body or {})
        return client.post(self.api + path, data=data, headers=headers, timeout=30)

    def create(self, amount=10_000, currency="EUR", token="pm_card_visa", **fields):
        """With `token=None` the buyer pays on the provider's page."""
        body = {"order_id": str(uuid.uuid4()), "amount": amount, "currency": currency, "payment_method": token}
        return _accepted(self.post("/payments", body | fields), 201)

    def create_on_page(self, *methods, amount=10_000, **fields):
        """With all that any method needs. The page is open when it returns."""
        lines = [{"name": "Tea", "quantity": 2, "unit_amount": 1_000}]
        lines.append({"name": "Pot", "quantity": 1, "unit_amount": amount - 2_000})
        buyer = {"customer_id": "buyer-1", "customer_email": "buyer@example.com", "customer_country": "NL"}
        terms = {"payment_method_types": methods, "order_lines": lines, "capture": "automatic"} | buyer | fields
        self.provider.offer_every_method()
        return self._reaching("requires_action", self.create(amount, token=None, **terms))

    def paid_on_page(self, method, token="", **fields):
        payment = self.create_on_page(method, **fields)
        self.provider.pay_on_page(payment, token or {"card": "pm_card_visa"}.get(method, f"pm_{method}"))
        self._workers.drain()
        return self.read(payment)

    def capture(self, payment, **body):
        return _accepted(self.post(f"/payments/{payment['id']}/capture", body), 202)

    def cancel(self, payment, **body):
        return _accepted(self.post(f"/payments/{payment['id']}/cancel", body), 202)

    def refund(self, payment, **body):
        return _accepted(self.post(f"/payments/{payment['id']}/refunds", body), 202)

    def read(self, payment):
        return _accepted(self.get(f"/payments/{payment['id']}"), 200)

    def authorized_payment(self, *args, **fields):
        return self._reaching("authorized", self.create(*args, **fields))

    def captured_payment(self, *args, **fields):
        return self._reaching("captured", self.create(*args, capture="automatic", **fields))

    def heard(self, payment):
        """The types of the events received about it, in the order in which they happened."""
        about = [event for event in self.events.values() if event["data"]["payment"]["id"] == payment["id"]]
        order = [event["id"] for event in self.get("/events", payment_id=payment["id"]).json()["results"]]
        return [event["type"] for event in sorted(about, key=lambda event: order.index(event["id"]))]

    def assert_outcome(self, payment, *, status, operations, journals, shipped, alerts, movements):
        """`operations` are such as "capture succeeded"; `alerts` the open kinds; `movements` the provider's own."""
        now = self.read(payment)
        found = {
            "status": now["status"],
            "operations": [f"{operation['kind']} {operation['status']}" for operation in now["operations"]],
            "journals": Journal.objects.filter(payment_id=payment["id"]).count(),
            "shipped": self.shipped[payment["id"]],
            "alerts": sorted(Alert.objects.filter(resolved_at=None).values_list("kind", flat=True)),
            "movements": self.provider.movements(payment),
            "faults": find_faults(),
        }
        assert found == {
            "status": status,
            "operations": operations,
            "journals": journals,
            "shipped": shipped,
            "alerts": sorted(alerts),
            "movements": movements,
            "faults": [],
        }, found
        return now

    def _reaching(self, status, payment):
        self._workers.drain()
        payment = self.read(payment)
        assert payment["status"] == status, payment
        return payment

    def _receive(self, headers, body):
        """Idempotent by event id only, so that a second `payment.captured` would show as a second shipment."""
        event = Webhook(self.endpoint.secret.reveal()).verify(body, headers)
        if self.events.setdefault(event["id"], event) is event and event["type"] == "payment.captured":
            self.shipped[event["data"]["payment"]["id"]] += 1
        return 200


def _accepted(response, status):
    assert response.status_code == status, response.text
    return response.json()
