import re
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from django.contrib.auth.models import AbstractUser
from django.contrib.postgres.fields import ArrayField
from django.core.exceptions import ValidationError
from django.core.validators import MinValueValidator
from django.db import models
from django.db.models import F, Q
from django.utils import timezone

from core.email_addresses import ERASED
from core.ids import id_field

_time_zones = cache(available_timezones)  # It opens several hundred files.


def validate_time_zone(name: str) -> None:
    if name not in _time_zones():
        raise ValidationError(f"{name!r} is not a time zone. Use a name such as Europe/Berlin.")


class Merchant(models.Model):
    owner_path = "pk"

    id = id_field("mer")
    name = models.CharField(max_length=100, unique=True)
    livemode = models.BooleanField("live", default=False, help_text="Takes real money. Cannot be changed later.")
    time_zone = models.CharField(
        max_length=64,
        default="UTC",
        validators=[validate_time_zone],
        help_text="The zone in which the books' days end.",
    )
    return_hosts = ArrayField(
        models.CharField(max_length=253),
        default=list,
        blank=True,
        help_text="Hosts that a buyer may be sent back to, separated by commas, such as shop.example.com.",
    )
    personal_data_days = models.PositiveSmallIntegerField(
        "days to keep buyers' details",
        null=True,
        blank=True,
        validators=[MinValueValidator(1)],
        help_text="A payment's personal details are erased for good once it is this old. Empty means never.",
    )
    # When the set-up guide left the home page.
    set_up_at = models.DateTimeField(null=True, editable=False)
    # By action and then by currency, the most that one person may do alone.
    thresholds = models.JSONField(default=dict, blank=True, editable=False)
    created_at = models.DateTimeField("created", default=timezone.now, editable=False)

    class Meta:
        default_permissions = ["view", "add", "change"]
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)


class Staff(AbstractUser):
    owner_path = None

    all_merchants = models.BooleanField(default=True, help_text="Clear this to limit the user to the merchants below.")
    merchants = models.ManyToManyField(Merchant, blank=True)
    time_zone = models.CharField(
        max_length=64,
        default="UTC",
        db_default="UTC",
        validators=[validate_time_zone],
        help_text="Times are shown in it. Days in the books are each merchant's own.",
    )
    daily_email = models.BooleanField(
        "email me each morning what needs me", default=False, db_default=False, help_text="At 7, unless nothing does."
    )
    emailed_on = models.DateField(null=True, editable=False)

    class Meta:
        default_permissions = ["view", "add", "change"]
        verbose_name = "staff member"
        verbose_name_plural = "staff"


class Scope(models.TextChoices):
    READ = "read", "Read payments, events and balances"
    PAY = "pay", "Create, capture and cancel"
    REFUND = "refund", "Refund"
    BOOKS = "books", "Read refunds, payouts, journals, discrepancies and reports"


class ApiKey(models.Model):
    owner_path = "merchant"

    id = id_field("key")
    merchant = models.ForeignKey(Merchant, models.PROTECT, related_name="api_keys")
    name = models.CharField(max_length=100, help_text="Where it is used, such as “web shop”.")
    digest = models.CharField(max_length=64, unique=True, editable=False)
    hint = models.CharField("key", max_length=20, editable=False)
    scopes = ArrayField(models.CharField(max_length=10, choices=Scope))
    created_at = models.DateTimeField("created", default=timezone.now, editable=False)
    first_used_at = models.DateTimeField("first used", null=True, editable=False)
    revoked_at = models.DateTimeField("revoked", null=True, editable=False)

    class Meta:
        default_permissions = ["view", "add", "change"]
        verbose_name = "API key"

    def __str__(self) -> str:
        return f"{self.name} ({self.hint})"


class QuotedEmail(models.Model):
    """An address in an audit entry's reason. The entry, which can never change, has only this row's `mark`."""

    owner_path = "merchant"
    MARK = re.compile(r"\[(eml_[0-9a-z]{26})\]")

    id = id_field("eml")
    merchant = models.ForeignKey(Merchant, models.PROTECT, related_name="+")
    address = models.TextField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.mark

    @property
    def mark(self) -> str:
        return f"[{self.pk}]"


class AuditEntry(models.Model):
    """Who did what to which object, and why. Append-only."""

    owner_path = "merchant"

    merchant = models.ForeignKey(Merchant, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField("time", default=timezone.now)
    actor = models.CharField(max_length=200)
    staff = models.ForeignKey(Staff, models.PROTECT, null=True, related_name="+")
    action = models.CharField(max_length=50)
    subject = models.CharField(max_length=100, db_index=True)
    summary = models.TextField()
    reason = models.TextField(blank=True)
    amount = models.BigIntegerField(null=True)
    currency = models.CharField(max_length=3, blank=True, db_default="")
    approver = models.CharField(max_length=200, blank=True, db_default="")

    class Meta:
        default_permissions = ["view"]
        verbose_name_plural = "audit trail"
        indexes = [
            models.Index(fields=["created_at"], name="audit_by_time"),
            models.Index(fields=["action", "id"], name="audit_by_action"),
        ]

    def __str__(self) -> str:
        return f"{self.actor}: {self.summary}"

    @property
    def full_reason(self) -> str:
        """As it was typed, but for the addresses of buyers who have been erased."""
        return QuotedEmail.MARK.sub(lambda mark: self._quoted_address(mark[1]), self.reason)

    def _quoted_address(self, pk: str) -> str:
        quoted = QuotedEmail.objects.filter(pk=pk, merchant=self.merchant_id or "")
        return quoted.values_list("address", flat=True).first() or ERASED


class Approval(models.Model):
    """An action that waits for a second person."""

    owner_path = "merchant"

    class Status(models.TextChoices):
        WAITING = "waiting"
        APPROVED = "approved"
        REJECTED = "rejected"
        WITHDRAWN = "withdrawn"

    id = id_field("apr")
    merchant = models.ForeignKey(Merchant, models.PROTECT, related_name="+")
    action = models.CharField(max_length=50)
    subject = models.CharField(max_length=100, db_index=True)
    arguments = models.JSONField()
    summary = models.TextField()
    details = models.JSONField(default=list, db_default=[], help_text="Pairs of a label and a text, for the approver.")
    link = models.CharField(max_length=200, blank=True)
    reason = models.TextField()
    status = models.CharField(max_length=10, choices=Status, default=Status.WAITING)
    requested_by = models.ForeignKey(Staff, models.PROTECT, related_name="+")
    created_at = models.DateTimeField("requested", default=timezone.now)
    decided_by = models.ForeignKey(Staff, models.PROTECT, null=True, related_name="+")
    decided_at = models.DateTimeField("decided", null=True)
    decision_reason = models.TextField(blank=True)
    is_answer_seen = models.BooleanField(default=False, db_default=False, help_text="By the requester.")

    class Meta:
        default_permissions = ["view"]
        permissions = [("decide_approval", "Can approve or reject others' requests")]
        constraints = [
            models.CheckConstraint(
                condition=~Q(status="approved") | Q(decided_by__isnull=False) & ~Q(decided_by=F("requested_by")),
                name="approver_is_not_requester",
            ),
            models.UniqueConstraint(
                fields=["action", "subject"], condition=Q(status="waiting"), name="one_waiting_approval"
            ),
        ]

    def __str__(self) -> str:
        return self.summary
