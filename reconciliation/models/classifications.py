"""Bank lines that belong to no payout, and what they are instead."""

from django.db import models
from django.utils import timezone

from access.models import Merchant
from reconciliation.models.bank import BankLine


class LineClass(models.TextChoices):
    TRANSFER = "transfer", "A customer's transfer"
    NOT_OURS = "not_ours", "Not ours"


class BankRule(models.Model):
    owner_path = "merchant"

    merchant = models.ForeignKey(Merchant, models.PROTECT, related_name="+")
    text = models.CharField(
        "the line contains",
        max_length=100,
        help_text="In its text or its counterparty, in any case. For a customer's transfer, write {order} where the "
        "order number stands, as in “Invoice {order}”.",
    )
    kind = models.CharField("it is", max_length=10, choices=LineClass)

    class Meta:
        default_permissions = ["view"]
        verbose_name = "bank rule"

    def __str__(self) -> str:
        return f"“{self.text}”: {self.get_kind_display().lower()}"


class Classification(models.Model):
    """It books nothing: this money never passes through a provider, and the general ledger has it from the bank."""

    owner_path = "line__bank_account__merchant"

    line = models.OneToOneField(BankLine, models.PROTECT, primary_key=True, related_name="classification")
    # Empty once a person has taken it back, so that no rule classifies the line again.
    kind = models.CharField(max_length=10, choices=LineClass, blank=True)
    order_id = models.CharField("order", max_length=200, blank=True)
    rule = models.ForeignKey(BankRule, models.CASCADE, null=True, related_name="classifications")
    classified_by = models.CharField(max_length=200)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.get_kind_display() + f", order {self.order_id}" * bool(self.order_id)
