import json

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from access.models import Merchant
from core.ids import id_field
from core.secrets import Secret, SecretField


def cards_only() -> list[str]:
    return ["card"]


class ProviderAccount(models.Model):
    """A merchant's account at a card provider. It is live exactly when its merchant is."""

    owner_path = "merchant"

    id = id_field("acc")
    merchant = models.ForeignKey(Merchant, models.PROTECT, related_name="provider_accounts")
    name = models.CharField(max_length=100)
    provider = models.CharField(max_length=30)
    livemode = models.BooleanField("live", editable=False)
    api_key = SecretField()
    webhook_secret = SecretField()
    previous_webhook_secret = SecretField()
    secret_options = SecretField()
    identity = models.CharField(
        "account at the provider", max_length=200, blank=True, db_default="", default="", editable=False
    )
    options = models.JSONField(default=dict, blank=True, editable=False)
    api_url = models.CharField(
        "sandbox URL",
        max_length=200,
        blank=True,
        help_text="Test accounts only: call a sandbox at this address, not the provider.",
    )
    requests_per_second = models.PositiveIntegerField(
        null=True, blank=True, help_text="The most calls to make in a second. Empty means no limit."
    )
    active = models.BooleanField(
        "takes new payments", default=True, help_text="Existing payments are served either way."
    )
    follows = models.BooleanField(
        "follows the shop's own payments",
        default=False,
        db_default=False,
        help_text="Payments that another system makes on this account, such as the shop's plug-in, are booked too.",
    )
    order_field = models.CharField(max_length=100, blank=True, db_default="", default="", editable=False)
    order_pattern = models.CharField(max_length=100, blank=True, db_default="", default="", editable=False)
    read_only = models.BooleanField("key may only read", default=False, db_default=False, editable=False)
    priority = models.PositiveSmallIntegerField(default=1, help_text="Accounts are tried from the lowest number up.")
    currencies = ArrayField(
        models.CharField(max_length=3),
        default=list,
        blank=True,
        help_text="Codes separated by commas, such as EUR,USD. Empty means all.",
    )
    methods = ArrayField(
        models.CharField(max_length=25),
        verbose_name="payment methods",
        default=cards_only,
        db_default=["card"],
        blank=True,
    )
    created_at = models.DateTimeField("created", default=timezone.now, editable=False)

    sending_paused = models.BooleanField(default=False, db_default=False, editable=False)
    restored_at = models.DateTimeField(null=True, editable=False, help_text="When the database was last restored.")
    restored_to = models.DateTimeField(null=True, editable=False, help_text="What came after this may be forgotten.")

    class Meta:
        default_permissions = ["view", "add", "change"]
        ordering = ["priority", "id"]
        constraints = [
            models.UniqueConstraint(
                fields=["merchant", "name"],
                name="one_account_per_name",
                violation_error_message="This merchant already has an account of that name.",
            )
        ]

    def __str__(self) -> str:
        return self.name

    def secret_option(self, name: str) -> Secret | None:
        value = self._secret_options().get(name)
        return Secret(value) if value else None

    def set_secret_option(self, name: str, value: Secret) -> None:
        self.secret_options = Secret(json.dumps(self._secret_options() | {name: value.reveal()}))

    def _secret_options(self) -> dict[str, str]:
        return dict(json.loads(self.secret_options.reveal())) if self.secret_options else {}
