"""Every write to a payment happens inside `changing`.

The payment's row is the one lock. It is taken first and covers the operations, so there is no order to get wrong.
What was changed is written at the end, with events that show the payment as it then stands.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import Model
from django.utils import timezone

from core import alerts, outbox
from core.postgres import rows
from core.postgres.rows import Parameter, Query
from payments import metrics, topics
from payments.events import after_restore, feed, snapshots
from payments.models import Dispute, Event, Kind, Operation, Origin, Payment, totals
from providers import health
from providers.models import ProviderAccount

TICK = timedelta(microseconds=1)
NEEDS_A_PERSON = "operation_unresolved"

LOCKED_PAYMENT = Query(
    lambda: (
        Payment.objects.select_for_update(of=["self"], no_key=True).select_related("account").filter(pk=Parameter("id"))
    )
)
OPERATIONS = Query(lambda: Operation.objects.filter(payment=Parameter("payment")).order_by("created_at", "id"))

EventSubject = Operation | Dispute | dict[str, Any] | None


class Change:
    def __init__(self, payment: Payment, operations: list[Operation], *, silent: bool = False) -> None:
        """A `silent` change emits no events, and counts in no metric."""
        self._silent = silent
        self.payment = payment
        self.operations = operations
        # Never before the last change, so that one payment's events stay in order whatever the hosts' clocks say.
        self.now = max(timezone.now(), payment.updated_at + TICK)
        self._before = {row.pk: dict(vars(row)) for row in (payment, *operations) if not row._state.adding}
        self._events: list[tuple[str, EventSubject]] = []

    @property
    def account(self) -> ProviderAccount:
        return self.payment.account

    def operation(self, operation_id: str) -> Operation | None:
        return next((operation for operation in self.operations if operation.pk == operation_id), None)

    def of_kind(self, *kinds: Kind) -> list[Operation]:
        return [operation for operation in self.operations if operation.kind in kinds]

    def open_of_kind(self, *kinds: Kind) -> list[Operation]:
        return [operation for operation in self.of_kind(*kinds) if operation.is_open]

    def add(self, kind: Kind, amount: int, origin: Origin, **details: Any) -> Operation:
        """If it is still open at the end, a worker takes it up."""
        details = {"account_id": self.payment.account_id, "created_at": self._tick()} | details
        operation = rows.new(Operation, payment=self.payment, kind=kind, amount=amount, origin=origin, **details)
        self.operations.append(operation)
        self.recompute()
        return operation

    def succeed(self, operation: Operation) -> None:
        operation.succeed()
        self._finish(operation)

    def fail(self, operation: Operation, code: str, message: str) -> None:
        operation.fail(code[:100], message)
        self._finish(operation)

    def wake(self, operation: Operation) -> None:
        outbox.enqueue(topics.DRIVE_OPERATION, operation.pk, lane=topics.calls_lane(operation.account_id))

    def emit(self, event_type: str, about: EventSubject = None) -> None:
        if not self._silent:
            self._events.append((event_type, about))

    def alert(self, kind: str, subject: str, **details: Any) -> None:
        alerts.raise_alert(kind, subject, merchant_id=self.payment.merchant_id, link=self.payment.admin_link, **details)

    def recompute(self) -> None:
        totals.recompute(self.payment, self.operations)

    def write(self) -> None:
        payment = self.payment
        added = [operation for operation in self.operations if operation._state.adding]
        edits = {operation: self._edits(operation) for operation in self.operations if operation not in added}
        if payment._state.adding:
            rows.insert([payment])
        elif added or self._events or self._edits(payment) or any("status" in names for names in edits.values()):
            payment.version = after_restore.next_version(payment)
            payment.updated_at = self.now + TICK * len(self._events)
            rows.update(payment, self._edits(payment))
        # Old operations first: one that has failed or been reversed makes room for a new one.
        for operation, names in edits.items():
            rows.update(operation, names)
        rows.insert(added)
        for operation in added:
            if operation.is_open:
                self.wake(operation)
        if self._events:
            feed.store(payment, list(self._event_rows()))
        if not self._silent:
            metrics.count_change(payment, self.operations, self._before)

    def _finish(self, operation: Operation) -> None:
        operation.finished_at = self.now
        health.resolve_alerts(operation.account_id, previous=operation.last_result)
        if operation.alerted:
            alerts.resolve(NEEDS_A_PERSON, operation.pk)
        self.recompute()

    def _edits(self, row: Model) -> list[str]:
        before, now = self._before[row.pk], vars(row)
        return [name for name in rows.names(type(row)) if before[name] is not now[name] and before[name] != now[name]]

    def _event_rows(self) -> Iterator[Event]:
        payment = snapshots.stored_payment_json(self.payment, self.operations)
        for event_type, about in self._events:
            data = {"payment": payment}
            if isinstance(about, Operation):
                data["operation"] = snapshots.operation_json(about)
            elif isinstance(about, Dispute):
                data["dispute"] = snapshots.dispute_json(about)
            else:
                data |= about or {}
            ids = {"id": after_restore.event_id(event_type, self.payment), "merchant_id": self.payment.merchant_id}
            yield Event(**ids, payment=self.payment, type=event_type, data=data, created_at=self._tick())

    def _tick(self) -> datetime:
        self.now += TICK
        return self.now


@contextmanager
def changing(payment_id: str) -> Iterator[Change]:
    with transaction.atomic():
        change = Change(LOCKED_PAYMENT.get(id=payment_id), operations_of(payment_id))
        yield change
        change.write()


def operations_of(payment_id: str) -> list[Operation]:
    return OPERATIONS.all(payment=payment_id)
