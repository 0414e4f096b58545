"""The requests that the load is made of."""

import json
import uuid
from collections.abc import Callable
from dataclasses import dataclass

from bench.rig import Rig
from bench.speed.load import request

PAYMENTS = "/api/v1/payments"
MERCHANT_OF = """
    SELECT merchant.name FROM access_merchant merchant
    JOIN providers_provideraccount account ON merchant_id = merchant.id WHERE provider = %(provider)s
"""


@dataclass(frozen=True)
class Flow:
    title: str
    provider: str
    capture: str


AUTOMATIC = Flow("Stripe, automatic capture", "stripe", "automatic")
MANUAL = Flow("Stripe, manual capture", "stripe", "manual")
FLOWS = {"automatic": AUTOMATIC, "manual": MANUAL, "adyen": Flow("Adyen, automatic capture", "adyen", "automatic")}


def creating(rig: Rig, flow: Flow = MANUAL, on_order: Callable[[str], None] = lambda _: None) -> Callable[[int], bytes]:
    """As a storefront's would be, order ids are in sequence and idempotency keys are random."""
    run, key = uuid.uuid4().hex[:8], api_key(rig, flow)

    def make(number: int) -> bytes:
        on_order(order_id := f"{run}-{number}")
        return request("POST", PAYMENTS, key, uuid.uuid4().hex, order(order_id, flow))

    return make


def reading(rig: Rig) -> Callable[[int], bytes]:
    """Of a rig that has taken payments on Stripe alone."""
    key, ids = api_key(rig, MANUAL), rig.query("SELECT id FROM payments_payment ORDER BY random()")
    return lambda number: request("GET", f"{PAYMENTS}/{ids[number % len(ids)][0]}", key)


def order(order_id: str, flow: Flow) -> str:
    terms = {"amount": 2_500, "currency": "EUR", "payment_method": "pm_card_visa", "capture": flow.capture}
    return json.dumps({"order_id": order_id, **terms})


def api_key(rig: Rig, flow: Flow) -> str:
    [merchant] = [name for (name,) in rig.query(MERCHANT_OF, provider=flow.provider) if name in rig.api_keys]
    return rig.api_keys[merchant]
