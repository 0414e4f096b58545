from django.db import models
from django.db.models import Q

from payments.models.kinds import Kind
from payments.models.operation import Operation
from payments.models.payment import Payment


class RefundManager(models.Manager["Refund"]):
    def get_queryset(self) -> models.QuerySet["Refund"]:
        return super().get_queryset().filter(kind=Kind.REFUND)


class Refund(Operation):
    objects = RefundManager()  # type: ignore[misc]

    class Meta:
        proxy = True
        default_permissions = ["view"]


class OwedSettlement(models.Model):
    """A person's word that a buyer whose refund did not arrive is owed that amount no longer. It books nothing."""

    owner_path = "payment__merchant"

    class Method(models.TextChoices):
        PAID = "paid", "Paid another way, such as by bank transfer or a voucher"
        CHARGEBACK = "chargeback", "The buyer's bank got it back by a chargeback"
        NOT_OWED = "not_owed", "It is not owed after all"

    payment = models.ForeignKey(Payment, models.PROTECT, related_name="owed_settlements")
    amount = models.BigIntegerField()
    method = models.CharField(max_length=10, choices=Method)
    reason = models.TextField()
    recorded_by = models.CharField(max_length=200)
    created_at = models.DateTimeField()

    class Meta:
        default_permissions = ()
        constraints = [models.CheckConstraint(condition=Q(amount__gt=0), name="settlement_is_positive")]

    def __str__(self) -> str:
        return self.get_method_display()
