"""What is kept beside a payment: the requests, the evidence and the events."""

from django.db import models
from django.db.models import Q
from django.utils import timezone

from access.models import Merchant
from core.ids import id_field
from core.secrets import SecretField
from payments.models.payment import Payment


class IdempotencyRecord(models.Model):
    owner_path = "merchant"

    merchant = models.ForeignKey(Merchant, models.PROTECT, related_name="+", db_index=False)
    key = models.CharField(max_length=255, db_collation="C")
    digest = models.CharField(max_length=64)
    status = models.SmallIntegerField()
    body = SecretField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["merchant", "key"], name="one_request_per_key")]
        indexes = [models.Index(fields=["created_at"], condition=Q(body__isnull=False), name="kept_answers")]

    def __str__(self) -> str:
        return self.key


class Source(models.TextChoices):
    REPLY = "reply", "The provider's reply"
    WEBHOOK = "webhook", "A webhook"
    LOOKUP = "lookup", "A lookup"
    REPORT = "report", "A report"
    STAFF = "staff", "A decision by staff"
    LOCAL = "local", "Our own records"


class Disposition(models.TextChoices):
    APPLIED = "applied"
    STALE = "stale"
    PARKED = "parked"
    MISMATCH = "mismatch"


class EvidenceRecord(models.Model):
    owner_path = "payment__merchant"

    payment = models.ForeignKey(Payment, models.PROTECT, related_name="evidence", db_index=False)
    digest = models.CharField(max_length=32)
    source = models.CharField(max_length=10, choices=Source)
    content = models.JSONField()
    disposition = models.CharField(max_length=10, choices=Disposition)
    note = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["payment", "digest"], name="one_record_per_evidence")]

    def __str__(self) -> str:
        return f"{self.content['subject']} {self.content['verdict']}"


class Event(models.Model):
    """`position` is its place in the feed, given after it has committed."""

    owner_path = "merchant"

    id = id_field("evt")
    merchant = models.ForeignKey(Merchant, models.PROTECT, related_name="+", db_index=False)
    payment = models.ForeignKey(Payment, models.PROTECT, null=True, related_name="events", db_index=False)
    type = models.CharField(max_length=40)
    data = models.JSONField()
    created_at = models.DateTimeField("created")
    position = models.BigIntegerField(null=True)

    class Meta:
        default_permissions = ["view"]
        constraints = [
            models.UniqueConstraint(fields=["payment"], condition=Q(type="payment.captured"), name="ship_once"),
            models.UniqueConstraint(
                fields=["merchant", "position"], condition=Q(position__isnull=False), name="one_event_per_position"
            ),
        ]
        indexes = [
            models.Index(fields=["payment"], name="event_by_payment"),
            models.Index(fields=["merchant", "created_at"], condition=Q(position=None), name="events_to_place"),
        ]

    def __str__(self) -> str:
        return self.type


class TokenOwner(models.Model):
    digest = models.CharField(max_length=64, primary_key=True, db_collation="C")
    customer_id = models.CharField(max_length=200)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.customer_id
