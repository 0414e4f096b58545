from django.contrib.postgres.fields import ArrayField
from django.core.validators import URLValidator
from django.db import models
from django.db.models import Q
from django.utils import timezone

from access.models import Merchant
from core.ids import id_field
from core.secrets import Secret, SecretField, fingerprint
from payments.models import Event, Payment
from providers.models import ProviderAccount


class Receipt(models.Model):
    """One event from a provider, kept before it is understood."""

    owner_path = "account__merchant"

    class Status(models.TextChoices):
        WAITING = "waiting"
        PROCESSED = "processed"
        IGNORED = "ignored", "Says nothing we need"
        FOREIGN = "foreign", "Not our payment"
        MISMATCH = "mismatch", "Does not match"

    id = id_field("rcp")
    account = models.ForeignKey(ProviderAccount, models.PROTECT, related_name="+", db_index=False)
    key = models.CharField("provider's event", max_length=255, db_collation="C")
    type = models.CharField(max_length=100)
    payload = SecretField()
    status = models.CharField(max_length=10, choices=Status, default=Status.WAITING)
    payment = models.ForeignKey(Payment, models.PROTECT, null=True, related_name="receipts", db_index=False)
    duplicates = models.IntegerField("repeats", default=0)
    received_at = models.DateTimeField("received", default=timezone.now)
    processed_at = models.DateTimeField("processed", null=True)

    class Meta:
        default_permissions = ["view"]
        permissions = [("view_payload", "Can see raw payloads"), ("reprocess_receipt", "Can reprocess a receipt")]
        verbose_name = "provider webhook"
        constraints = [models.UniqueConstraint(fields=["account", "key"], name="one_receipt_per_event")]
        indexes = [
            models.Index(fields=["payment"], condition=Q(payment__isnull=False), name="receipt_by_payment"),
            models.Index(fields=["account", "id"], name="receipt_by_account"),
            models.Index(fields=["status", "id"], condition=~Q(status="processed"), name="unprocessed_receipts"),
        ]

    def __str__(self) -> str:
        return self.type


class RefusalCount(models.Model):
    """Webhooks that were turned away. Only their number is kept, since anyone can send one."""

    owner_path = "account__merchant"

    account = models.ForeignKey(ProviderAccount, models.PROTECT, related_name="+", db_index=False)
    day = models.DateField()
    cause = models.CharField(max_length=20)
    count = models.BigIntegerField()

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["account", "day", "cause"], name="one_count_per_day")]

    def __str__(self) -> str:
        return f"{self.count} refused on {self.day}"


class Endpoint(models.Model):
    """Where a storefront receives events."""

    owner_path = "merchant"

    id = id_field("end")
    merchant = models.ForeignKey(Merchant, models.PROTECT, related_name="endpoints")
    url = models.CharField("URL", max_length=2000, validators=[URLValidator(["http", "https"])])
    event_types = ArrayField(models.CharField(max_length=40), default=list, blank=True, help_text="None means all.")
    active = models.BooleanField(default=True, help_text="While it is off, its events wait.")
    secret = SecretField()
    previous_secret = SecretField()
    previous_secret_until = models.DateTimeField(null=True, editable=False)
    created_at = models.DateTimeField("created", default=timezone.now, editable=False)

    class Meta:
        default_permissions = ["view", "add", "change"]
        verbose_name = "event endpoint"

    def __str__(self) -> str:
        """Without the query, where people put tokens."""
        return self.url.partition("?")[0]

    @property
    def has_two_secrets(self) -> bool:
        return bool(self.previous_secret_until and timezone.now() < self.previous_secret_until)

    @property
    def health_subject(self) -> str:
        """How another address fared says nothing of this one."""
        return f"{self.pk}:{fingerprint(Secret(self.url))}"


class Delivery(models.Model):
    owner_path = "endpoint__merchant"

    class Status(models.TextChoices):
        PENDING = "pending"
        DELIVERED = "delivered"
        FAILED = "failed", "Given up"

    endpoint = models.ForeignKey(Endpoint, models.PROTECT, related_name="deliveries", db_index=False)
    event = models.ForeignKey(Event, models.PROTECT, related_name="deliveries", db_index=False)
    status = models.CharField(max_length=10, choices=Status, default=Status.PENDING)
    started_at = models.DateTimeField("started", default=timezone.now)
    log = models.JSONField(default=list, help_text="The time and the outcome of each try.")

    class Meta:
        default_permissions = ["view"]
        permissions = [("replay_delivery", "Can send an event again")]
        verbose_name = "event delivery"
        verbose_name_plural = "event deliveries"
        constraints = [models.UniqueConstraint(fields=["event", "endpoint"], name="one_delivery_per_event")]
        indexes = [
            models.Index(fields=["endpoint", "status"], condition=~Q(status="delivered"), name="undelivered"),
            models.Index(fields=["endpoint", "id"], name="delivery_by_endpoint"),
        ]

    def __str__(self) -> str:
        return f"Delivery {self.pk}"
