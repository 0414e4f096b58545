from django.db import models
from django.utils import timezone

from access.models import Staff
from core.secrets import SecretField


class Device(models.Model):
    """A staff member's authenticator app. It counts once a first code has confirmed it."""

    staff = models.OneToOneField(Staff, models.CASCADE, related_name="device")
    key = SecretField()
    confirmed_at = models.DateTimeField(null=True)
    codes_made_at = models.DateTimeField(null=True)
    # The time step of the last accepted code. Only a later one is accepted next.
    last_step = models.BigIntegerField(default=0)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Authenticator of {self.staff}"


class RecoveryCode(models.Model):
    """Deleted when it is used."""

    device = models.ForeignKey(Device, models.CASCADE, related_name="recovery_codes")
    digest = models.CharField(max_length=64)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Recovery code {self.pk}"


class Throttle(models.Model):
    """Wrong guesses in a row: of a password from one address or, with no address, of codes from anywhere."""

    # A digest, because people type their password into the wrong box.
    username_digest = models.CharField(max_length=64)
    address = models.CharField(max_length=64, blank=True)
    failures = models.PositiveIntegerField(default=0)
    tried_at = models.DateTimeField(default=timezone.now, db_index=True)
    locked_until = models.DateTimeField(null=True)

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["username_digest", "address"], name="one_throttle_per_address")]

    def __str__(self) -> str:
        return f"{self.failures} wrong guesses"
