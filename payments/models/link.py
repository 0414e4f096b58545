from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.utils import timezone

from access.models import Merchant
from core.ids import id_field
from core.money import MAX_AMOUNT


class PaymentLink(models.Model):
    """An amount that a buyer is asked for. Each try is a payment for the order `reference`, so only one can count."""

    owner_path = "merchant"

    id = id_field("link")
    merchant = models.ForeignKey(Merchant, models.PROTECT, related_name="+")
    reference = models.CharField(max_length=200, db_collation="C")
    amount = models.BigIntegerField()
    currency = models.CharField(max_length=3)
    description = models.CharField(max_length=250, blank=True)
    methods = ArrayField(models.CharField(max_length=25))
    expires_at = models.DateTimeField("expires")
    created_by = models.CharField("made by", max_length=200)
    created_at = models.DateTimeField("made", default=timezone.now)
    canceled_at = models.DateTimeField(null=True)

    class Meta:
        default_permissions = ["view", "add"]
        constraints = [
            models.CheckConstraint(condition=Q(amount__gt=0, amount__lte=MAX_AMOUNT), name="link_amount_is_positive")
        ]

    def __str__(self) -> str:
        return f"Link for {self.reference}"

    @property
    def is_open(self) -> bool:
        """Whether a new try may begin."""
        return self.canceled_at is None and timezone.now() < self.expires_at
