from django.db import models
from django.db.models import Q
from django.utils import timezone

from core.ids import MAX_LENGTH, id_field


class Job(models.Model):
    """An outbox row: work that is owed, written in the transaction that owes it and deleted when done."""

    owner_path = None

    topic = models.CharField(max_length=50)
    subject = models.CharField(max_length=100, db_collation="C")
    lane = models.CharField(max_length=100, db_collation="C")
    created_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField()
    held_until = models.DateTimeField(null=True, help_text="Leased until then.")
    lease = models.UUIDField(null=True)
    wakeups = models.IntegerField(db_default=0, help_text="Tells a running job that it was asked for again.")
    runs = models.IntegerField(db_default=0)
    failures = models.IntegerField(db_default=0, help_text="Runs in a row that crashed or never finished.")
    last_error = models.TextField(db_default="")
    parked_at = models.DateTimeField(null=True)

    # The JSON that its handler `loads` about its subject.
    loaded: str

    class Meta:
        default_permissions = ["view"]
        permissions = [("retry_job", "Can retry a parked job")]
        constraints = [models.UniqueConstraint(fields=["topic", "subject"], name="one_job_per_subject")]
        indexes = [
            models.Index(fields=["lane", "due_at"], condition=Q(parked_at=None), name="job_due"),
            models.Index(fields=["lane", "held_until"], condition=Q(held_until__isnull=False), name="job_held"),
        ]

    def __str__(self) -> str:
        return f"{self.topic} {self.subject}"


class Health(models.Model):
    """When talking to another system last went well, and when and why it last did not."""

    owner_path = None

    subject = models.CharField(max_length=100, primary_key=True)
    succeeded_at = models.DateTimeField(null=True)
    failed_at = models.DateTimeField(null=True)
    cause = models.TextField(blank=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.subject

    @property
    def is_failing(self) -> bool:
        return bool(self.failed_at and (self.succeeded_at is None or self.succeeded_at < self.failed_at))

    @property
    def is_working(self) -> bool:
        return bool(self.succeeded_at) and not self.is_failing


class Severity(models.TextChoices):
    WARNING = "warning"
    CRITICAL = "critical"


class Alert(models.Model):
    """Something that needs a person. A kind and subject have one open alert, however often it is raised."""

    owner_path = "merchant_id"

    id = id_field("alr")
    kind = models.CharField(max_length=50)
    subject = models.CharField(max_length=100)
    merchant_id = models.CharField(max_length=MAX_LENGTH, blank=True)
    severity = models.CharField(max_length=10, choices=Severity)
    title = models.TextField()
    advice = models.TextField("what to do")
    link = models.CharField(max_length=200, blank=True)
    count = models.IntegerField("times raised", default=1)
    created_at = models.DateTimeField("first raised", default=timezone.now)
    last_raised_at = models.DateTimeField("last raised", default=timezone.now)
    resolved_at = models.DateTimeField("resolved", null=True)

    class Meta:
        default_permissions = ["view"]
        permissions = [("resolve_alert", "Can resolve an alert by hand")]
        constraints = [
            models.UniqueConstraint(fields=["subject", "kind"], condition=Q(resolved_at=None), name="one_open_alert")
        ]

    def __str__(self) -> str:
        return self.title
