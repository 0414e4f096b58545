"""Which of a payment's fields are about the buyer, and the same in the JSON that is stored beside it."""

from typing import Any

from payments.events.snapshots import Json
from payments.events.stored import STATE
from payments.models import Origin

# The values of an erased payment. The card's brand stays, as the reports count by it.
BLANK: dict[str, Any] = {
    **dict.fromkeys(["customer_id", "provider_customer_id", "customer_email", "description", "return_url"], ""),
    "card_last4": "",
    "customer_country": "",
    "order_lines": None,
    "metadata": {},
}
BLANK_JSON: Json = {
    **dict.fromkeys(["customer_id", "customer_email", "description", "return_url", "card"]),
    "metadata": {},
}


def answer_without(shown: Json) -> Json:
    """A payment or an operation, as the API gives it."""
    if "operations" in shown:
        return shown | BLANK_JSON | {"operations": [answer_without(operation) for operation in shown["operations"]]}
    return shown | {"reason": None} if shown.get("origin") == Origin.STOREFRONT else shown


def event_without(data: Json) -> Json:
    """An event of 0.1.0 has the whole payment. A later one has only the card."""
    if "state" in data:
        return data | {
            "state": [None if name == "card" else one for name, one in zip(STATE, data["state"], strict=False)]
        }
    return data | {name: answer_without(data[name]) for name in ("payment", "operation") if data.get(name)}


def evidence_without(content: Json) -> Json:
    return {name: value for name, value in content.items() if name != "card_last4"}
