"""Captures and refunds: the operations that move money, and that the provider can take back and make again.

All evidence about one of them ends on its first operation, and whatever is booked later follows that one. The
provider's latest word wins, whenever it arrives; of a success and a failure at the same moment, the failure.
"""

from abc import ABC, abstractmethod
from datetime import datetime

from core.money import format_money
from ledger import posting
from ledger.models import AccountKind
from payments.changes import Change
from payments.effects import Mismatch
from payments.models import Kind, Operation, Origin, Progress
from providers.evidence import Evidence, Verdict
from providers.registry import adapter_class

RECEIVABLE_SIGNS = {Kind.CAPTURE: 1, Kind.REFUND: -1, Kind.CAPTURE_REVERSAL: -1, Kind.REFUND_REVERSAL: 1}


class Movement(ABC):
    kind: Kind
    reversal_kind: Kind

    def __init__(self, change: Change, evidence: Evidence) -> None:
        self.change, self.payment, self.evidence = change, change.payment, evidence

    @abstractmethod
    def check_new(self, amount: int) -> None:
        """Raise unless one that we never asked for is believable."""

    @abstractmethod
    def prepare_to_book(self, amount: int, first: Operation | None) -> None:
        """Raise unless one more of this amount can stand. Then end whatever it rules out."""

    @abstractmethod
    def can_reverse(self, amount: int) -> bool:
        """Whether the payment can still bear what follows from a reversal of this amount."""

    @abstractmethod
    def on_succeeded(self, operation: Operation) -> None: ...

    @abstractmethod
    def on_reversed(self, reversal: Operation, *, was_announced: bool, may_return: bool) -> None: ...

    @property
    def provider_retries(self) -> bool:
        return adapter_class(self.change.account.provider).capabilities.retries_reversals

    def apply(self) -> bool:
        evidence = self.evidence
        first = self.find()
        if first is None:
            self._settle(self._add_theirs())
            return True
        if evidence.amount not in (None, first.amount):
            raise Mismatch(f"its amount is not that of the {self.kind} that we asked for")
        if first.is_open:
            return self._settle(first)
        return evidence.verdict is not Verdict.PENDING and self._revise(first)

    def find(self) -> Operation | None:
        firsts = [operation for operation in self.change.of_kind(self.kind) if operation.follows_id is None]
        if named := [operation for operation in firsts if operation.pk == self.evidence.operation_id]:
            return named[0]
        same = [
            operation for operation in firsts if operation.reference and operation.reference == self.evidence.reference
        ]
        return same[-1] if same else None

    def fail(self, operation: Operation, code: str, message: str) -> None:
        self.change.fail(operation, code, message)
        self.change.emit(f"{self.kind}.failed", operation)

    def _add_theirs(self) -> Operation:
        amount = self.evidence.amount
        if not amount or amount < 0:
            raise Mismatch("it has no amount that we can book")
        self.check_new(amount)
        if self.evidence.verdict in (Verdict.SUCCEEDED, Verdict.PENDING):
            self.prepare_to_book(amount, None)
        return self.change.add(self.kind, amount, Origin.PROVIDER)

    def _settle(self, operation: Operation) -> bool:
        evidence = self.evidence
        was_accepted = operation.progress == Progress.ACCEPTED
        operation.reference = operation.reference or evidence.reference
        if evidence.verdict is Verdict.PENDING:
            operation.progress = Progress.ACCEPTED
            return not was_accepted
        operation.evidence_at = evidence.occurred_at
        if evidence.verdict is Verdict.FAILED:
            self.fail(operation, evidence.failure_code or "failed", evidence.failure_message)
            return True
        book(self.change, operation, self._made_at(operation))
        if evidence.verdict is Verdict.REVERSED:
            self._reverse(operation, operation, was_announced=False)
        else:
            self.on_succeeded(operation)
        return True

    def _revise(self, first: Operation) -> bool:
        evidence = self.evidence
        chain = [o for o in self.change.of_kind(self.kind) if first.pk in (o.pk, o.follows_id)]
        standing = next((operation for operation in chain if operation.is_in_effect), None)
        succeeded = evidence.verdict is Verdict.SUCCEEDED
        is_latest = _is_latest(evidence.occurred_at, first.evidence_at, wins_ties=not succeeded)
        never_booked = all(operation.status == Operation.Status.FAILED for operation in chain)
        moved = True
        if is_latest and succeeded and not standing:
            self.prepare_to_book(first.amount, first)
            for operation in chain:
                operation.stop_waiting(self.change.now)
            self.on_succeeded(book(self.change, self._follow(first, self.kind), self._made_at(first)))
        elif is_latest and standing and not succeeded:
            self._reverse(first, standing, was_announced=True)
        elif never_booked and evidence.verdict is not Verdict.FAILED:
            # We heard of the failure first. The money did go and come back, and the provider's report will show both.
            can_reverse = self.can_reverse(first.amount)
            booked = book(self.change, self._follow(first, self.kind), self._made_at(first))
            if can_reverse:
                self._reverse(first, booked, was_announced=False)
            else:
                self._book_reversal(first, booked)
        else:
            moved = False
        first.reference = first.reference or evidence.reference
        if is_latest:
            first.evidence_at = evidence.occurred_at
        return moved

    def _reverse(self, first: Operation, standing: Operation, *, was_announced: bool) -> None:
        standing.awaits_retry = self.provider_retries
        reversal = self._book_reversal(first, standing)
        self.on_reversed(reversal, was_announced=was_announced, may_return=standing.awaits_retry)
        self.change.emit(f"{self.kind}.reversed", reversal)

    def _book_reversal(self, first: Operation, standing: Operation) -> Operation:
        standing.reversed = True
        # A success that is heard of after its failure is taken back as of that failure.
        at = first.evidence_at if self.evidence.verdict is Verdict.SUCCEEDED else self.evidence.occurred_at
        return book(self.change, self._follow(first, self.reversal_kind, self.evidence.failure_message), at)

    def _made_at(self, first: Operation) -> datetime | None:
        """When the money moved. Evidence of a reversal, or a person's decision, has only the time of its own news."""
        evidence = self.evidence
        stated = evidence.occurred_at if evidence.verdict is Verdict.SUCCEEDED else evidence.started_at
        return stated or first.first_sent_at or evidence.occurred_at

    def _follow(self, first: Operation, kind: Kind, reason: str = "") -> Operation:
        reference = self.evidence.reference or first.reference
        return self.change.add(kind, first.amount, Origin.PROVIDER, follows=first, reference=reference, reason=reason)


def book(change: Change, operation: Operation, at: datetime | None) -> Operation:
    payment = change.payment
    operation.occurred_at = at or change.now
    change.succeed(operation)
    money = format_money(operation.amount, payment.currency)
    posting.post_with(
        change.writes,
        journal_key(operation.pk),
        posting.transfer(
            RECEIVABLE_SIGNS[Kind(operation.kind)] * operation.amount,
            payment.currency,
            debit=AccountKind.RECEIVABLE,
            credit=AccountKind.PAYABLE,
            scope=operation.account_id,
        ),
        merchant_id=payment.merchant_id,
        payment_id=payment.pk,
        description=f"{operation.get_kind_display()} of {money} on order {payment.order_id}",
        effective=operation.occurred_at,
    )
    return operation


def journal_key(operation_id: str) -> str:
    return f"operation:{operation_id}"


def _is_latest(theirs: datetime | None, known: datetime | None, *, wins_ties: bool) -> bool:
    """A person's decision and a refusal have no provider's time, so any word from the provider outranks them."""
    if known is None or theirs is None:
        return known is None
    return theirs > known or (wins_ties and theirs == known)
