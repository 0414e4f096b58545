from dataclasses import replace

from core import alerts
from core.models import Severity
from payments.effects import DoesNotFit, Mismatch, authorizations, cancels
from payments.effects.movements import Movement
from payments.follow_up import fulfillment_holds
from payments.models import Kind, Operation, Origin, Payment, Progress
from providers.evidence import Verdict

REVERSED = "capture_reversed"
TAKEN_BACK = "The provider took the capture back."


class Capture(Movement):
    kind = Kind.CAPTURE
    reversal_kind = Kind.CAPTURE_REVERSAL

    def apply(self) -> bool:
        """Money that an authorization took is booked as the automatic capture that would have followed it."""
        authorization = self._taken_by()
        if authorization is None:
            return super().apply()
        if self.evidence.amount not in (None, authorization.amount):
            raise Mismatch("its amount is not the payment's")
        self.evidence = replace(self.evidence, operation_id=self._automatic_capture(authorization).pk)
        moved = super().apply()
        return authorizations.note_method(self.change, self.evidence) or moved

    def find(self) -> Operation | None:
        """A payment has one capture, so a line that does not say whose it is can only be the one that we sent."""
        found = super().find()
        if not found and self.payment.followed:  # A webhook and a report may each know it by another reference.
            alike = (one for one in self.change.of_kind(Kind.CAPTURE) if one.amount == self.evidence.amount)
            return next((one for one in alike if one.follows_id is None and one.status == one.Status.SUCCEEDED), None)
        if found or self.evidence.external or self.evidence.operation_id:
            return found
        sent = [
            capture
            for capture in self.change.of_kind(Kind.CAPTURE)
            if capture.progress != Progress.UNSENT and not capture.reference and capture.amount == self.evidence.amount
        ]
        return sent[-1] if sent else None

    def check_new(self, amount: int) -> None:
        if amount > self.payment.amount:
            raise Mismatch("it captures more than was authorized")
        if self.evidence.verdict is Verdict.FAILED:  # It proves no authorization, and rules nothing out.
            if self.payment.is_unauthorized:
                raise DoesNotFit("we have not heard of its authorization")
            return
        self._check_free()
        for authorization in self.change.open_of_kind(Kind.AUTHORIZE):
            authorizations.authorize(self.change, authorization, self.evidence)
        self._end_rivals()

    def prepare_to_book(self, amount: int, first: Operation | None) -> None:
        self._check_free()
        if amount < self.payment.refunded_amount + self.payment.pending_refund_amount:
            raise DoesNotFit("it is less than what has been refunded")
        self._end_rivals()

    def can_reverse(self, amount: int) -> bool:
        is_authorized = self.payment.status == Payment.Status.AUTHORIZED
        return is_authorized and not self.change.open_of_kind(Kind.CAPTURE, Kind.CANCEL)

    def on_succeeded(self, operation: Operation) -> None:
        payment = self.payment
        for release in self.change.open_of_kind(Kind.RELEASE):
            if release.reference == payment.provider_reference:
                cancels.fail(self.change, release, "already_captured", "The payment had already been captured.")
        if payment.saves_method or not payment.method:
            authorizations.note_method(self.change, self.evidence)
        payment.capture()
        payment.update_refund_status()
        if operation.follows_id:
            alerts.resolve(REVERSED, payment.pk)
        if payment.capture_announced:
            self.change.emit("capture.restored", operation)
        else:
            fulfillment_holds.announce_capture(self.change, operation)

    def on_reversed(self, reversal: Operation, *, was_announced: bool, may_return: bool) -> None:
        if was_announced:
            self.payment.reverse_capture()
        if not may_return:
            self.payment.fail(REVERSED, TAKEN_BACK)
            self.change.emit("payment.failed", reversal)
        self.change.alert(
            REVERSED,
            self.payment.pk,
            severity=Severity.CRITICAL,
            title=f"The provider took back the capture of order {self.payment.order_id}",
            advice="The order is unpaid. Stop it if it has not shipped."
            + (
                " The provider may capture again by itself, so the order cannot be paid anew yet." if may_return else ""
            ),
        )

    def _taken_by(self) -> Operation | None:
        """The authorization that made this capture. A report's line names none, and can only be the one we wait for."""
        evidence, payment = self.evidence, self.payment
        if evidence.verdict is not Verdict.SUCCEEDED or payment.followed:
            return None
        was_asked = authorizations.captures_at_once(payment) and not evidence.external
        takes_money = was_asked or not authorizations.capabilities_for(payment, evidence).delayed_capture
        for authorization in self.change.of_kind(Kind.AUTHORIZE):
            is_awaited = authorization.is_open and authorization.amount == evidence.amount
            if evidence.operation_id == authorization.pk or (takes_money and is_awaited and not evidence.operation_id):
                return authorization
        return None

    def _automatic_capture(self, authorization: Operation) -> Operation:
        """It is there already if this is a repeat, or if the authorization was heard of by itself first."""
        for capture in self.change.of_kind(Kind.CAPTURE):
            if capture.follows_id is None and capture.amount == authorization.amount:
                return capture
        self.check_new(authorization.amount)
        capture = self.change.add(
            Kind.CAPTURE,
            authorization.amount,
            Origin.SYSTEM,
            reason=authorizations.AUTOMATIC_CAPTURE,
            progress=Progress.ACCEPTED,
            first_sent_at=authorization.first_sent_at,
        )
        self.change.close_version()  # `payment.authorized` shows it authorized, as when the capture is a second call.
        return capture

    def _check_free(self) -> None:
        if self.payment.is_closed:
            raise DoesNotFit(f"the provider says that it is captured, and we have it as {self.payment.status}")
        if self.payment.is_paid:
            raise DoesNotFit("another capture already stands")

    def _end_rivals(self) -> None:
        for capture in self.change.open_of_kind(Kind.CAPTURE):
            self.fail(capture, "already_captured", "The payment had already been captured at the provider.")
        for cancel in self.change.open_of_kind(Kind.CANCEL):
            cancels.fail(self.change, cancel, "already_captured", "The payment had already been captured.")
