from payments.effects import DoesNotFit
from payments.effects.movements import Movement
from payments.follow_up import owed_refunds
from payments.models import Kind, Operation, Progress, totals
from providers.evidence import Verdict


class Refund(Movement):
    kind = Kind.REFUND
    reversal_kind = Kind.REFUND_REVERSAL

    def apply(self) -> bool:
        return not self._is_release() and super().apply()

    def check_new(self, amount: int) -> None:
        captured = totals.ever_captured(self.change.operations)
        if not captured:
            raise DoesNotFit("we have not heard of its capture")
        if self.evidence.partial and amount == self.payment.amount - captured:
            raise DoesNotFit("it may be only the release of what was not captured")
        unanswered = [
            r for r in self.change.open_of_kind(Kind.REFUND) if r.progress != Progress.UNSENT and not r.reference
        ]
        if unanswered and not (self.evidence.external or self.evidence.operation_id):
            raise DoesNotFit("it may be our own refund, whose reply has not come")
        if self.evidence.verdict is Verdict.REVERSED and not self.can_reverse(amount):
            raise DoesNotFit("if it is sent again, with the other refunds it is more than was captured")

    def prepare_to_book(self, amount: int, first: Operation | None) -> None:
        reserved_for_it = first and any(
            refund.awaits_retry and first.pk in (refund.pk, refund.follows_id) for refund in self.change.operations
        )
        if not reserved_for_it and not self._fits(amount):
            raise DoesNotFit("with the other refunds it is more than was captured")

    def can_reverse(self, amount: int) -> bool:
        return not self.provider_retries or self._fits(amount)

    def on_succeeded(self, operation: Operation) -> None:
        self._follow_totals()
        if operation.follows_id:
            owed_refunds.alert_if_paid_twice(self.change)
        self.change.emit("refund.succeeded", operation)

    def fail(self, operation: Operation, code: str, message: str) -> None:
        super().fail(operation, code, message)
        owed_refunds.report(self.change, operation)

    def on_reversed(self, reversal: Operation, *, was_announced: bool, may_return: bool) -> None:
        self._follow_totals()
        first = self.change.operation(reversal.follows_id or "")
        if first and first.status == Operation.Status.SUCCEEDED:  # One that failed was reported then.
            owed_refunds.report(self.change, first)

    def _is_release(self) -> bool:
        """A webhook cannot tell one from a refund, so it goes by what a lookup has found."""
        released = {"verdict": Verdict.RELEASED, "reference": self.evidence.reference}
        was_found = self.evidence.partial and self.change.evidence.filter(content__contains=released).exists()
        return was_found or self.evidence.verdict is Verdict.RELEASED

    def _fits(self, amount: int) -> bool:
        promised = self.payment.refunded_amount + self.payment.pending_refund_amount
        return promised + amount <= (self.payment.captured_amount or totals.ever_captured(self.change.operations))

    def _follow_totals(self) -> None:
        if self.payment.is_paid:
            self.payment.update_refund_status()
