"""The usual ends of a payment of 10,000, as arguments for `shop.assert_outcome`."""

from core.models import Alert

AUTHORIZED = {
    "status": "authorized",
    "operations": ["authorize succeeded"],
    "journals": 0,
    "shipped": 0,
    "alerts": [],
    "movements": [("authorize", 10_000)],
}
CAPTURED = AUTHORIZED | {
    "status": "captured",
    "operations": ["authorize succeeded", "capture succeeded"],
    "journals": 1,
    "shipped": 1,
    "movements": [("authorize", 10_000), ("capture", 10_000)],
}
CANCELED = AUTHORIZED | {
    "status": "canceled",
    "operations": ["authorize succeeded", "cancel succeeded"],
    "movements": [("authorize", 10_000), ("cancel", 10_000)],
}
TOO_LATE_TO_CANCEL = CAPTURED | {"operations": ["authorize succeeded", "cancel failed", "capture succeeded"]}
FAILED = AUTHORIZED | {"status": "failed", "operations": ["authorize failed"], "movements": []}
CANCELED_UNAUTHORIZED = FAILED | {"status": "canceled", "operations": ["authorize failed", "cancel succeeded"]}


def then(outcome, *operations, moved=(), **changes):
    """The outcome, followed by more operations and movements."""
    more = {"operations": [*outcome["operations"], *operations], "movements": [*outcome["movements"], *moved]}
    return outcome | more | changes


REFUNDED = then(CAPTURED, "refund succeeded", moved=[("refund", 10_000)], status="refunded", journals=2)


def released(outcome):
    """The outcome, followed by a hold that came too late."""
    return then(outcome, "authorize succeeded", "release succeeded", moved=CANCELED["movements"])


SUCCEEDED = {"authorize": AUTHORIZED, "capture": CAPTURED, "cancel": CANCELED, "refund": REFUNDED}


def ready_for(shop, call):
    """Readies a payment for this call. Returns a function that asks for the call, and returns the payment."""
    if call == "authorize":
        return shop.create
    payment = shop.captured_payment() if call == "refund" else shop.authorized_payment()

    def ask():
        getattr(shop, call)(payment)
        return payment

    return ask


def open_alerts():
    return sorted(Alert.objects.filter(resolved_at=None).values_list("kind", flat=True))
