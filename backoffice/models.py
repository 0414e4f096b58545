from django.db import models
from django.utils import timezone

from access.models import Staff


class SubmittedForm(models.Model):
    """A form that has been carried out, with what the user was told."""

    token = models.UUIDField()
    staff = models.ForeignKey(Staff, models.PROTECT, related_name="+", db_index=False)
    message = models.TextField(blank=True)
    url = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        default_permissions = ()
        permissions = [("export", "Can export what they can see")]
        constraints = [models.UniqueConstraint(fields=["token", "staff"], name="a_form_runs_once")]

    def __str__(self) -> str:
        return self.message
