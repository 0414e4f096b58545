"""Compare what clients were told, what the provider did, what the shop shipped and what the ledger says.

It imports nothing of the product, and reads the database in plain SQL.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import psycopg
from psycopg.rows import namedtuple_row

PAYABLE = """
    SELECT payment_id, -sum(amount) AS amount FROM ledger_journal journal
    JOIN ledger_entry entry ON entry.journal_id = journal.id JOIN ledger_account account ON account.id = account_id
    WHERE kind = 'merchant_payable' GROUP BY 1
"""


# A chargeback counts as known from when its first webhook was processed, whatever the product made of that.
CHARGEBACKS_HEARD = """
    SELECT payment_id, min(processed_at) FROM webhooks_receipt
    WHERE type IN ('charge.dispute.created', 'NOTIFICATION_OF_CHARGEBACK', 'CHARGEBACK') AND payment_id IS NOT NULL
    GROUP BY payment_id, split_part(key, ':', 1)
"""


@dataclass(frozen=True)
class Chargebacks:
    """Of one payment, each of the same amount."""

    amount: int
    count: int
    won: int = 0


@dataclass
class Planted:
    """By payment."""

    chargebacks: dict[str, Chargebacks] = field(default_factory=dict)
    returned_refunds: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Observations:
    payments_told: Sequence[str]
    operations_told: Sequence[str]
    movements: Sequence[Mapping[str, Any]]
    events_received: Mapping[str, str]
    shipped: Mapping[str, int]
    planted: Planted = field(default_factory=Planted)


def audit(database_url: str, observations: Observations) -> Iterator[str]:
    with psycopg.connect(database_url, row_factory=namedtuple_row) as database:
        payments: list[Any] = database.execute("SELECT * FROM payments_payment").fetchall()
        operations: list[Any] = database.execute("SELECT * FROM payments_operation ORDER BY created_at").fetchall()
        events: list[Any] = database.execute("SELECT id FROM payments_event").fetchall()
        payable: dict[str, int] = dict(database.execute(PAYABLE).fetchall())
        heard = defaultdict(list)
        for payment_id, heard_at in database.execute(CHARGEBACKS_HEARD):
            heard[payment_id].append(heard_at)
    stored = {row.id for row in (*payments, *operations)}
    yield from (
        f"lost request: {told}"
        for told in (*observations.payments_told, *observations.operations_told)
        if told not in stored
    )
    yield from (f"lost event: {event.id}" for event in events if event.id not in observations.events_received)
    orders = Counter(payment.order_id for payment in payments)
    yield from (f"double charge: {order} has {count} payments" for order, count in orders.items() if count > 1)
    moved: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for movement in observations.movements:
        moved[movement["payment_id"]][movement["kind"]].append(movement["amount"])
    yield from (f"double charge: money moved for the unknown payment {pk}" for pk in moved.keys() - stored)
    own = defaultdict(list)
    for operation in operations:
        own[operation.payment_id].append(operation)
    for surplus in (payment for payment in payments if payment.surplus_of_id):
        _move_to(moved[surplus.id], moved[surplus.surplus_of_id], surplus.amount)
        if moved[surplus.id]["refund"] != [surplus.amount] and not any(map(waits_for_a_person, own[surplus.id])):
            yield f"second payment kept: {surplus.id}"
    for payment in payments:
        shipped, booked = observations.shipped.get(payment.id, 0), payable.get(payment.id, 0)
        faults = [*_faults(payment, own[payment.id], moved[payment.id], shipped, booked)]
        if chargebacks := observations.planted.chargebacks.get(payment.id):
            faults += _dispute_faults(payment, own[payment.id], chargebacks, heard[payment.id])
        promised = observations.planted.returned_refunds.get(payment.id)
        if promised and payment.owed_amount != promised - _repaid(moved[payment.id]):
            faults.append("owed buyer not shown")
        for fault in faults:
            story = ", ".join(f"{op.kind} {op.status} {op.failure_code}".strip() for op in own[payment.id])
            yield f"{fault}: {payment.id} has {story}; the provider did {dict(moved[payment.id])}"


def waits_for_a_person(operation: Any) -> bool:
    """The provider repeats an error and shows no effect, and staff have been told. That is the one honest unknown."""
    return bool(operation.progress == "stuck" and operation.alerted)


def _move_to(surplus: dict[str, list[int]], first: dict[str, list[int]], amount: int) -> None:
    """The provider has a page's second payment under the id of its first."""
    for kind in ("authorize", "capture", "refund"):
        if amount in first[kind]:
            first[kind].remove(amount)
            surplus[kind].append(amount)


def _repaid(moved: dict[str, list[int]]) -> int:
    return sum(moved["refund"]) - sum(moved["refund_reversal"])


def _dispute_faults(payment: Any, operations: list[Any], chargebacks: Chargebacks, heard: list[Any]) -> Iterator[str]:
    """Accepting a request is the fault, even if the provider then refuses it."""
    if payment.disputed_amount != chargebacks.amount * (chargebacks.count - chargebacks.won):
        yield "disputes differ from the provider"
    refunds = [op for op in operations if op.kind == "refund"]
    for refund in refunds:
        at = refund.created_at
        promised = sum(
            op.amount for op in refunds if op.created_at <= at and not (op.status == "failed" and op.finished_at < at)
        )
        known = max(sum(heard_at < at for heard_at in heard) - chargebacks.won, 0)
        if promised + known * chargebacks.amount > payment.captured_amount:
            yield "buyer repaid more than was captured"


def _faults(
    payment: Any, operations: list[Any], moved: dict[str, list[int]], shipped: int, booked: int
) -> Iterator[str]:
    def succeeded(kind: str) -> list[int]:
        return sorted(op.amount for op in operations if op.kind == kind and op.status == "succeeded")

    if len(moved["authorize"]) > 1 or len(moved["capture"]) > 1:
        yield "double charge"
    if _repaid(moved) > sum(moved["capture"]) or len(moved["refund"]) > sum(
        op.kind == "refund" and not op.follows_id for op in operations
    ):
        yield "over-refund"
    if any(succeeded(kind) != sorted(moved[kind]) for kind in ("capture", "refund", "refund_reversal")):
        yield "operations differ from the provider"
    if (payment.captured_amount, payment.refunded_amount) != (sum(moved["capture"]), _repaid(moved)):
        yield "totals differ from the provider"
    if booked != sum(moved["capture"]) - _repaid(moved):
        yield "ledger differs from the provider"
    if shipped != (0 if payment.surplus_of_id else len(moved["capture"][:1])):
        yield "double shipment" if shipped > 1 else "shipments differ from captures"
    if payment.status in ("failed", "canceled") and len(moved["authorize"]) > len(moved["cancel"]):
        yield "hold left on a closed payment"
    # An authorization that was voided on purpose, as the provider confirms, has truly failed even if it once held.
    voided = {op.id for op in operations if op.failure_code == "canceled" or (op.giving_up and moved["cancel"])}
    failed = {op.id for op in operations if op.status == "failed"} - voided
    if any(op.follows_id in failed and op.status == "succeeded" and op.kind != "cancel" for op in operations):
        yield "false failure"
    for operation in operations:
        if operation.status in ("pending", "unknown") and not waits_for_a_person(operation):
            yield "lost request" if operation.attempt_count == 0 else "unexplained unknown"
