"""The outbox topics that payments write."""

DRIVE_OPERATION = "operation.drive"
CHECK_PAYMENT = "payment.check"
WATCH_AUTHORIZATION = "payment.watch_authorization"
WATCH_PARKED = "payment.watch_parked"
WATCH_DISPUTE = "dispute.watch"
TELL_REQUESTER = "refund.tell_requester"
REMOVE_SAVED = "method.remove"
PAYMENT_HELD = "payment.held"
EVENTS_CREATED = "events.created"

DELIVERIES_LANE = "deliveries"


def calls_lane(account_id: str) -> str:
    return f"calls:{account_id}"
