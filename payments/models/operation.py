from datetime import datetime

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django_fsm import FSMField, transition

from core.fsm import HasStatus
from core.ids import id_field
from payments.models.kinds import Kind
from payments.models.payment import Payment
from providers.adapter import Result
from providers.models import ProviderAccount


class Origin(models.TextChoices):
    STOREFRONT = "storefront"
    STAFF = "staff"
    SYSTEM = "system"
    PROVIDER = "provider"


class Progress(models.TextChoices):
    """What our sends may have done. This, and never the passing of time, decides whether a refusal is final."""

    UNSENT = "unsent"  # No send can have had an effect.
    IN_DOUBT = "in_doubt"
    ACCEPTED = "accepted"  # The provider has it, and will tell the outcome.
    STUCK = "stuck"  # In doubt, and sending again would be useless or unsafe.


class OperationStatus(models.TextChoices):
    PENDING = "pending"
    UNKNOWN = "unknown"
    SUCCEEDED = "succeeded"
    FAILED = "failed"


OPEN = [OperationStatus.PENDING, OperationStatus.UNKNOWN]


class Operation(HasStatus):
    """One intent at the provider. Once it has succeeded or failed it stays so; what comes later `follows` it."""

    Status = OperationStatus
    owner_path = "payment__merchant"

    id = id_field("op")
    payment = models.ForeignKey(Payment, models.PROTECT, related_name="operations", db_index=False)
    account = models.ForeignKey(ProviderAccount, models.PROTECT, related_name="+", db_index=False)
    follows = models.ForeignKey("self", models.PROTECT, null=True, related_name="+", db_index=False)
    kind = models.CharField(max_length=20, choices=Kind)
    status = FSMField(max_length=10, choices=OperationStatus.choices, default=OperationStatus.PENDING, protected=True)
    amount = models.BigIntegerField()
    origin = models.CharField(max_length=10, choices=Origin)
    requested_by = models.CharField(max_length=200, blank=True)
    reason = models.TextField(blank=True)
    reference = models.CharField(max_length=255, blank=True, db_collation="C")
    failure_code = models.CharField(max_length=100, blank=True)
    failure_message = models.TextField(blank=True)
    created_at = models.DateTimeField("requested", default=timezone.now)
    finished_at = models.DateTimeField("finished", null=True)
    occurred_at = models.DateTimeField(null=True, help_text="When it succeeded at the provider, which may be earlier.")

    reversed = models.BooleanField(default=False)
    awaits_retry = models.BooleanField(default=False, help_text="Reversed, and the provider may try it again.")
    waited_until = models.DateTimeField(null=True, help_text="When the retry came, or staff stopped waiting for it.")
    evidence_at = models.DateTimeField(null=True, help_text="The provider's time of its latest word on this.")

    progress = models.CharField(max_length=10, choices=Progress, default=Progress.UNSENT)
    giving_up = models.BooleanField(default=False, help_text="This authorization is being voided.")
    first_sent_at = models.DateTimeField(null=True)
    attempt_count = models.IntegerField(default=0)
    last_result = models.CharField(max_length=20, blank=True, choices=Result)
    failing_since = models.DateTimeField(null=True)
    alerted = models.BooleanField(default=False)

    class Meta:
        default_permissions = ["view"]
        permissions = [("resolve_operation", "Can ask to resolve an unknown or reversed operation")]
        constraints = [
            models.CheckConstraint(condition=Q(amount__gt=0), name="operation_amount_is_positive"),
            models.CheckConstraint(
                condition=Q(kind__in=Kind.values, status__in=OperationStatus.values), name="operation_is_known"
            ),
            models.CheckConstraint(condition=Q(reversed=False) | Q(status="succeeded"), name="only_success_reverses"),
            models.UniqueConstraint(
                fields=["payment"], condition=Q(kind="authorize", status__in=OPEN), name="one_open_authorization"
            ),
            models.UniqueConstraint(
                fields=["payment"],
                condition=Q(kind__in=["capture", "cancel"], reversed=False) & ~Q(status="failed"),
                name="one_capture_or_cancel",
            ),
        ]
        indexes = [
            models.Index(fields=["payment"], name="operation_by_payment"),
            models.Index(fields=["reference"], condition=~Q(reference=""), name="operation_by_reference"),
            models.Index(fields=["created_at"], condition=Q(status__in=OPEN), name="open_operations"),
            models.Index(fields=["id"], condition=Q(kind="refund"), name="refunds"),
            models.Index(fields=["account", "id"], condition=Q(kind="refund"), name="refunds_by_account"),
            models.Index(
                fields=["account", "finished_at"],
                condition=Q(status="succeeded"),
                name="successes_by_time",
            ),
            models.Index(
                fields=["account", "finished_at"], condition=Q(status="failed", kind="authorize"), name="declines"
            ),
            models.Index(
                fields=["account"], condition=Q(kind__in=["capture_reversal", "refund_reversal"]), name="reversals"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} {self.pk}"

    @property
    def is_open(self) -> bool:
        return self.status in OPEN

    @property
    def awaits_reply(self) -> bool:
        return self.status == OperationStatus.PENDING and self.progress == Progress.IN_DOUBT

    @property
    def is_in_effect(self) -> bool:
        return self.status == OperationStatus.SUCCEEDED and not self.reversed

    @property
    def was_not_delivered(self) -> bool:
        """A refund that failed or came back."""
        has_failed = self.status == OperationStatus.FAILED and not self.was_held_as_repeat
        return self.kind == Kind.REFUND and (has_failed or self.reversed)

    def awaited_retry_at(self, moment: datetime) -> bool:
        return self.awaits_retry or (self.waited_until is not None and moment < self.waited_until)

    def stop_waiting(self, now: datetime) -> None:
        if self.awaits_retry:
            self.awaits_retry, self.waited_until = False, now

    @property
    def was_held_as_repeat(self) -> bool:
        """It was never sent, as it looked like a refund that a restore had forgotten."""
        return self.progress == Progress.STUCK and self.first_sent_at is None

    @transition(field=status, source=OperationStatus.PENDING, target=OperationStatus.UNKNOWN)
    def mark_unknown(self) -> None:
        pass

    @transition(field=status, source=OperationStatus.UNKNOWN, target=OperationStatus.PENDING)
    def mark_under_way(self) -> None:
        """The provider has a debit whose result takes days. That is known, so it is no unknown outcome."""

    @transition(field=status, source=OPEN, target=OperationStatus.SUCCEEDED)
    def succeed(self) -> None:
        self.failure_code = self.failure_message = ""

    @transition(field=status, source=OPEN, target=OperationStatus.FAILED)
    def fail(self, code: str, message: str) -> None:
        self.failure_code, self.failure_message = code, message


class Step(models.TextChoices):
    PREPARE = "prepare", "Preparation"
    SEND = "send", "Request"
    VOID = "void", "Request to void"
    LOOK_UP = "look_up", "Lookup"


class Attempt(models.Model):
    """One call to the provider. It is committed before the call, so one without a result may have had any effect."""

    owner_path = "operation__payment__merchant"

    operation = models.ForeignKey(Operation, models.PROTECT, related_name="attempts", db_index=False)
    number = models.IntegerField()
    step = models.CharField(max_length=10, choices=Step)
    started_at = models.DateTimeField()
    finished_at = models.DateTimeField(null=True)
    result = models.CharField(max_length=20, blank=True, choices=Result)
    note = models.TextField(blank=True)
    digest = models.CharField(max_length=64, blank=True)

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["operation", "number"], name="one_attempt_per_number")]

    def __str__(self) -> str:
        return f"Attempt {self.number} of {self.operation_id}"
