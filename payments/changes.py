"""Every write to a payment happens inside `changing`, or in `change_with_others`.

The payment's row is the one lock. It is taken first and covers the operations, so there is no order to get wrong.
What was changed is written at the end, in one statement, with events that show the payment as it then stands.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import cache
from typing import Any, TypeVar

from django.conf import settings
from django.db import transaction
from django.db.models import Model, QuerySet
from django.utils import timezone

from core import alerts, outbox, rows, sql
from core.batches import Batcher
from core.writes import Write, Writes, insert, upsert
from payments import metrics, reads, topics
from payments.events import after_restore, feed
from payments.events.stored import EventSubject
from payments.models import Attempt, EvidenceRecord, Kind, Operation, Origin, Payment, totals
from providers import health
from providers.models import ProviderAccount

Result = TypeVar("Result")

TICK = timedelta(microseconds=1)
NEEDS_A_PERSON = "operation_unresolved"

LOCK = sql.Statement("SELECT payments_lock(%(ids)s::json, %(skip)s, %(wait)s, %(idle)s)")
# A batch holds up many payments, so it gives way sooner.
BATCH_LOCK_WAIT_SECONDS = 0.2

NEW_PAYMENT = insert(Payment)
PAYMENT = upsert(Payment, key=["id"])
NEW_OPERATION = insert(Operation)
OPERATION = upsert(Operation, key=["id"])


class Change:
    def __init__(self, payment: Payment, operations: list[Operation], *, silent: bool = False) -> None:
        """A `silent` change emits no events, and counts in no metric."""
        self._silent = silent
        self.payment = payment
        self.operations = operations
        # Never before the last change, so that one payment's events stay in order whatever the hosts' clocks say.
        last_change = max([payment.updated_at, *(operation.created_at for operation in operations[-1:])])
        self.now = max(timezone.now(), last_change + TICK)
        self.writes = Writes()
        # The operation whose job makes this change, if any.
        self.driven = ""
        self._before = {row.pk: rows.values(row) for row in (payment, *operations) if not row._state.adding}
        self._events: list[tuple[str, EventSubject]] = []

    @property
    def account(self) -> ProviderAccount:
        return self.payment.account

    @property
    def evidence(self) -> QuerySet[EvidenceRecord]:
        """With what this change has recorded so far."""
        self.writes.send()
        return self.payment.evidence.all()

    def attempts(self, operation: Operation) -> QuerySet[Attempt]:
        """With what this change has recorded so far."""
        self.writes.send()
        return operation.attempts.all()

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
        lane = topics.calls_lane(operation.account_id)
        outbox.enqueue(topics.DRIVE_OPERATION, operation.pk, lane=lane, writes=self.writes)

    def emit(self, event_type: str, about: EventSubject = None) -> None:
        if not self._silent and (not self.payment.followed or self._storefront_has_asked(event_type)):
            self._events.append((event_type, about))

    def alert(self, kind: str, subject: str, **details: Any) -> None:
        alerts.raise_alert(kind, subject, merchant_id=self.payment.merchant_id, link=self.payment.admin_link, **details)

    def recompute(self) -> None:
        totals.recompute(self.payment, self.operations)

    def close_version(self) -> None:
        """The events so far show the payment as it stands now. Later ones show a later version."""
        payment, events, self._events = self.payment, self._events, []
        payment.version = after_restore.next_version(payment)
        for event_type, about in events:
            feed.store(self.writes, reads.WholePayment(payment, self.operations), event_type, about, at=self._tick())
        payment.updated_at = self.now

    def write(self) -> None:
        self.gather().send()

    def gather(self) -> Writes:
        """All that the change has to write. It ends the change."""
        payment = self.payment
        if is_new := payment._state.adding:  # It has no events yet.
            self._write(NEW_PAYMENT, payment)
        elif self._events or self._is_edited(payment) or any(map(self._has_moved, self.operations)):
            self.close_version()
            self._write(PAYMENT, payment)
        # In their order, so that one that has failed or been reversed makes room for a new one.
        for operation in self.operations:
            if operation._state.adding and operation.is_open:
                self.wake(operation)
            if self._is_edited(operation):
                self._write(NEW_OPERATION if is_new else OPERATION, operation)
        if not self._silent:
            metrics.count_change(self.writes, payment, self.operations, self._before)
        return self.writes

    def _storefront_has_asked(self, event_type: str) -> bool:
        """Of a followed payment it hears only about refunds, and only once it has asked for one itself."""
        return event_type.startswith("refund.") and any(one.origin == Origin.STOREFRONT for one in self.operations)

    def _write(self, write: Write, row: Model) -> None:
        self.writes.add(write, rows.values(row))
        rows.mark_stored(row)

    def _finish(self, operation: Operation) -> None:
        operation.finished_at = self.now
        if not operation._state.adding and operation.pk != self.driven:
            outbox.withdraw(topics.DRIVE_OPERATION, operation.pk, writes=self.writes)
        health.resolve_outage(operation.account_id, previous=operation.last_result)
        if operation.alerted:
            alerts.resolve(NEEDS_A_PERSON, operation.pk)
        self.recompute()

    def _is_edited(self, row: Model) -> bool:
        return rows.values(row) != self._before.get(row.pk)

    def _has_moved(self, operation: Operation) -> bool:
        return operation._state.adding or operation.status != self._before[operation.pk]["status"]

    def _tick(self) -> datetime:
        self.now += TICK
        return self.now


@contextmanager
def changing(payment: str | Change) -> Iterator[Change]:
    """Lock the payment with this id. A change that is under way is simply continued."""
    if isinstance(payment, Change):
        yield payment
        return
    with transaction.atomic():
        changes = _lock([payment], skip_locked=False, wait_seconds=settings.LOCK_WAIT_SECONDS)
        if not changes:
            raise Payment.DoesNotExist
        yield changes[payment]
        changes[payment].write()


def change_with_others(payment_id: str, work: Callable[[Change], Result], *, owner: str = "") -> Result:
    """`work` is committed in one transaction with that of other jobs, or of the `owner`'s other requests.

    Another thread may do it. If that transaction fails, `work` is done again by itself, so it may change nothing
    outside the database.
    """
    result: Result = _batcher(owner).run((payment_id, work))
    return result


Work = tuple[str, Callable[[Change], Any]]


def _change_alone(item: Work) -> Any:
    payment_id, work = item
    with changing(payment_id) as change:
        return work(change)


@transaction.atomic
def _change_together(items: Sequence[Work]) -> dict[int, Any]:
    changes = _lock([payment_id for payment_id, _ in items], skip_locked=True, wait_seconds=BATCH_LOCK_WAIT_SECONDS)
    results, writes = {}, Writes()
    for place, (payment_id, work) in enumerate(items):
        if change := changes.pop(payment_id, None):
            results[place] = work(change)
            writes.take_over(change.gather())
    writes.send()
    return results


@cache
def _batcher(owner: str) -> Batcher[Work, Any]:
    return Batcher(_change_together, _change_alone)


def _lock(payment_ids: Iterable[str], *, skip_locked: bool, wait_seconds: float) -> dict[str, Change]:
    changes = {}
    timeouts = {"wait": f"{wait_seconds}s", "idle": f"{sql.IDLE_SECONDS}s"}
    for (stored,) in LOCK.rows(ids=rows.to_json(payment_ids), skip=skip_locked, **timeouts):
        payment, operations, account = rows.parse(stored)
        change = Change(*reads.WholePayment.of(payment, operations))
        change.payment.account = rows.load(ProviderAccount, account)
        changes[change.payment.pk] = change
    return changes
