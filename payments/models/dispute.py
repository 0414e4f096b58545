from django.db import models
from django.db.models import Q
from django.utils import timezone

from access.models import Staff
from core.ids import id_field
from payments.models.payment import Payment
from providers.evidence import Evidence, Stage

# Starts the reference of a dispute that we know of only by its amount, until the provider names it.
UNNAMED = "unnamed:"


class Dispute(models.Model):
    """A claim by the buyer's bank. Its state is worked out from its updates, so their order of arrival is no matter."""

    owner_path = "payment__merchant"

    class Status(models.TextChoices):
        OPEN = "open"
        WON = "won"
        LOST = "lost"

    id = id_field("dsp")
    payment = models.ForeignKey(Payment, models.PROTECT, related_name="disputes", db_index=False)
    reference = models.CharField(max_length=255)
    amount = models.BigIntegerField()
    status = models.CharField(max_length=10, choices=Status)
    stage = models.CharField(max_length=10, choices=Stage, default=Stage.CHARGEBACK)
    needs_response = models.BooleanField(default=False, help_text="The merchant has the next word.")
    respond_by = models.DateTimeField(null=True)
    reason = models.CharField(max_length=255, blank=True)
    reason_code = models.CharField(max_length=30, blank=True, help_text="The card scheme's.")
    blocks_refunds = models.BooleanField(default=False, help_text="The provider refuses any refund of the payment.")
    opened_at = models.DateTimeField("opened", default=timezone.now)
    evidence_at = models.DateTimeField(help_text="The provider's time of its latest word on this.")
    created_at = models.DateTimeField(default=timezone.now)

    assignee = models.ForeignKey(Staff, models.PROTECT, null=True, blank=True, related_name="+", db_index=False)
    reminded_of = models.DateTimeField(null=True, help_text="The deadline that staff were last reminded of.")

    class Meta:
        default_permissions = ["view"]
        permissions = [("handle_dispute", "Can assign a dispute and add notes")]
        constraints = [models.UniqueConstraint(fields=["payment", "reference"], name="one_dispute_per_reference")]
        indexes = [models.Index(fields=["respond_by"], condition=Q(status="open"), name="open_disputes")]

    def __str__(self) -> str:
        return f"{self.get_stage_display()} on order {self.payment.order_id}"

    @property
    def admin_link(self) -> str:
        return f"/admin/payments/dispute/{self.pk}/change/"

    @property
    def is_open(self) -> bool:
        return self.status == self.Status.OPEN

    @property
    def is_named(self) -> bool:
        return not self.reference.startswith(UNNAMED)

    @property
    def amount_at_stake(self) -> int:
        """What the bank has taken or may yet take. It cannot be refunded as well."""
        return 0 if self.stage == Stage.INQUIRY or self.status == self.Status.WON else self.amount


class DisputeUpdate(models.Model):
    """One thing that was said of a dispute."""

    owner_path = "dispute__payment__merchant"

    dispute = models.ForeignKey(Dispute, models.PROTECT, related_name="updates")
    content = models.JSONField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return str(self.content["verdict"])

    @property
    def evidence(self) -> Evidence:
        return Evidence.from_json(self.content)


class DisputeNote(models.Model):
    owner_path = "dispute__payment__merchant"

    dispute = models.ForeignKey(Dispute, models.PROTECT, related_name="notes")
    author = models.CharField(max_length=200)
    text = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.text
