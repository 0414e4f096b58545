from django.db import models
from django.utils import timezone

from access.models import Merchant
from core.ids import id_field
from payments.models.operation import Operation
from payments.models.payment import Payment


class RefundBatch(models.Model):
    """Many refunds that are previewed, approved and followed as one."""

    owner_path = "merchant"

    class Status(models.TextChoices):
        DRAFT = "draft", "Not sent yet"
        RUNNING = "running", "Being sent"
        SENT = "sent"
        STOPPED = "stopped"

    id = id_field("bat")
    merchant = models.ForeignKey(Merchant, models.PROTECT, related_name="+")
    status = models.CharField(max_length=10, choices=Status, default=Status.DRAFT)
    created_by = models.CharField(max_length=200)
    created_at = models.DateTimeField("created", default=timezone.now)
    requested_by = models.ForeignKey("access.Staff", models.PROTECT, null=True, related_name="+")
    approver = models.CharField("approved by", max_length=200, blank=True)
    reason = models.TextField(blank=True)

    class Meta:
        default_permissions = ["view"]
        verbose_name = "bulk refund"

    def __str__(self) -> str:
        return f"Bulk refund {self.pk[-6:]}"

    @property
    def admin_link(self) -> str:
        return f"/admin/payments/refundbatch/{self.pk}/change/"


class RefundBatchRow(models.Model):
    """It is left out if it has a `problem`, and has been sent if it has a `refund`."""

    owner_path = "batch__merchant"

    batch = models.ForeignKey(RefundBatch, models.PROTECT, related_name="rows", db_index=False)
    number = models.IntegerField(help_text="Its line in the list.")
    given = models.TextField(help_text="The order, as it was given.")
    payment = models.ForeignKey(Payment, models.PROTECT, null=True, related_name="+")
    amount = models.BigIntegerField(null=True)
    refunded_before = models.BigIntegerField(default=0, help_text="With what was reserved, as the preview found it.")
    problem = models.TextField(blank=True)
    refund = models.OneToOneField(Operation, models.PROTECT, null=True, related_name="+")

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["batch", "number"], name="one_row_per_line")]

    def __str__(self) -> str:
        return self.given
