"""A running demo, seen from outside: Tillbook's API, the sandbox's own record, and the shop's store."""

import re
import uuid

from sandbox.shop.store import Store
from tests.launcher.running import eventually, http_session


class Demo:
    def __init__(self, launcher):
        facts = launcher.demo
        self.url, self.shop_url, self.sandbox_url = facts["url"], facts["shop_url"], facts["sandbox_url"]
        self.key = next(iter(facts["api_keys"].values()))
        self.store = Store(launcher.directory / "shop")
        self.http = http_session()

    def api(self, method, path, body=None, *, key=None):
        headers = {"Authorization": f"Bearer {key or self.key}", "Idempotency-Key": uuid.uuid4().hex}
        return self.http.request(method, f"{self.url}/api/v1{path}", json=body, headers=headers, timeout=30)

    def payments(self, order_id):
        """Oldest first."""
        return self.api("GET", f"/payments?order_id={order_id}").json()["results"][::-1]

    def once(self, order_id, status):
        return eventually(lambda: next((p for p in self.payments(order_id)[-1:] if p["status"] == status), None))

    def fault(self, call, fault, **details):
        order = {"call": call, "fault": fault, **details}
        self.http.post(f"{self.sandbox_url}/_control/faults", json=order).raise_for_status()

    def movements(self, payment):
        found = self.http.get(f"{self.sandbox_url}/_control/movements", params={"payment_id": payment["id"]}).json()
        return [(each["kind"], each["amount"]) for each in found]

    def provider_page(self, checkout_url):
        return eventually(lambda: self.http.get(checkout_url, allow_redirects=False).headers.get("Location"))

    def pay(self, provider_page, card="pm_card_visa"):
        return self.http.post(provider_page, data={"payment_method": card}, allow_redirects=False)

    def add_to_cart(self, book):
        """Returns the checkout form as the page then holds it."""
        page = self.http.post(f"{self.shop_url}/cart/add", data={"book": book}).text
        return dict(re.findall(r'name="(order|key)" value="([^"]+)"', page))

    def check_out(self, form):
        return self.http.post(f"{self.shop_url}/checkout", data=form, allow_redirects=False)

    def order_page(self, order_id):
        return self.http.get(f"{self.shop_url}/orders/{order_id}").text

    def assert_outcome(self, order_id, *, statuses, charged, shipped):
        """`charged` is what the provider says that it captured, and `shipped` the carts that left the shop."""
        eventually(lambda: not any(payment["processing"] for payment in self.payments(order_id)))
        if shipped:
            eventually(lambda: self.store.shipments(order_id))
        payments = self.payments(order_id)
        found = {
            "statuses": [payment["status"] for payment in payments],
            "charged": [amount for each in payments for kind, amount in self.movements(each) if kind == "capture"],
            "shipped": self.store.shipments(order_id),
        }
        assert found == {"statuses": statuses, "charged": charged, "shipped": shipped}, found
