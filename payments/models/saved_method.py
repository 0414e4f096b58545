from django.db import models
from django.db.models import Q
from django.utils import timezone

from access.models import Merchant
from core.ids import id_field
from core.secrets import SecretField
from payments.descriptions import describe_method
from providers.models import ProviderAccount


class SavedMethod(models.Model):
    """A card or a bank account that one provider account keeps for one customer. Its token never leaves Tillbook."""

    owner_path = "merchant"

    id = id_field("sm")
    merchant = models.ForeignKey(Merchant, models.PROTECT, related_name="+", db_index=False)
    account = models.ForeignKey(ProviderAccount, models.PROTECT, related_name="+", db_index=False)
    customer_id = models.CharField("customer", max_length=200, blank=True, db_collation="C")
    method = models.CharField(max_length=25)
    card_brand = models.CharField(max_length=30, blank=True)
    card_last4 = models.CharField(max_length=4, blank=True)
    expires = models.CharField(max_length=7, blank=True)
    created_at = models.DateTimeField("saved", default=timezone.now)
    removed_at = models.DateTimeField("removed", null=True)

    # Once it is removed, these three stay only until the provider has forgotten it too.
    token = SecretField()
    token_digest = models.CharField(max_length=64, blank=True)
    provider_customer_id = models.CharField(max_length=200, blank=True)

    class Meta:
        default_permissions = ["view"]
        constraints = [
            models.UniqueConstraint(
                fields=["account", "token_digest"], condition=Q(removed_at=None), name="token_is_saved_once"
            )
        ]
        indexes = [models.Index(fields=["merchant", "customer_id"], name="saved_method_by_customer")]

    def __str__(self) -> str:
        return describe_method(self.method, self.card_brand, self.card_last4)
