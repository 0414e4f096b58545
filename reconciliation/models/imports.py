from django.db import models
from django.utils import timezone

from access.models import Merchant
from core.ids import id_field
from providers.models import ProviderAccount


class Import(models.Model):
    """A file, or one pull from a provider's API. It is imported whole or not at all."""

    owner_path = "merchant"

    class Status(models.TextChoices):
        HELD = "held", "Not imported yet"
        DISCARDED = "discarded"
        WAITING = "waiting"
        IMPORTED = "imported"
        REFUSED = "refused"
        WITHDRAWING = "withdrawing", "Being withdrawn"
        WITHDRAWN = "withdrawn"

    id = id_field("imp")
    merchant = models.ForeignKey(Merchant, models.PROTECT, related_name="+")
    account = models.ForeignKey(ProviderAccount, models.PROTECT, null=True, related_name="+")
    bank_account = models.ForeignKey("BankAccount", models.PROTECT, null=True, related_name="+")
    name = models.CharField(max_length=255)
    sha256 = models.CharField(max_length=64, blank=True)
    size = models.BigIntegerField(default=0)
    options = models.JSONField(default=dict)
    uses_layouts = models.BooleanField(default=True, db_default=True, help_text="Until a person gives the answers.")
    adopts = models.BooleanField(default=False)
    status = models.CharField(max_length=12, choices=Status, default=Status.WAITING)
    format = models.CharField(max_length=20, blank=True)
    lines = models.IntegerField(default=0)
    new_lines = models.IntegerField(default=0)
    message = models.TextField(blank=True)
    imported_by = models.CharField(max_length=200)
    created_at = models.DateTimeField("received", default=timezone.now)
    first_at = models.DateTimeField(null=True, help_text="With `last_at`, the period that a report covers.")
    last_at = models.DateTimeField(null=True)
    has_sightings = models.BooleanField(default=True, db_default=False, help_text="0.1.0 did not note known lines.")
    gave_number = models.BooleanField(default=False, db_default=False, help_text="The bank account's is from here.")
    lists_payments = models.BooleanField(default=False, db_default=False, help_text="And so has buyers, and no lines.")
    erased_at = models.DateTimeField(null=True, help_text="When its original was erased.")
    withdrawn_at = models.DateTimeField(null=True)
    withdrawn_by = models.CharField(max_length=200, blank=True, db_default="")
    withdrawal_reason = models.TextField(blank=True, db_default="")
    withdrawal_sizes = models.JSONField(null=True, help_text="The most that a worker may take back, by currency.")

    class Meta:
        default_permissions = ["view", "add"]

    def __str__(self) -> str:
        return self.name

    @property
    def admin_link(self) -> str:
        return f"/admin/reconciliation/import/{self.pk}/change/"

    @property
    def has_original(self) -> bool:
        return bool(self.sha256) and not self.erased_at

    @property
    def witness(self) -> str:
        """Its name in a sighting. A provider's API is always the same witness, and is never withdrawn."""
        return self.pk if self.sha256 else API


API = ""
STANDING = (Import.Status.IMPORTED, Import.Status.WITHDRAWING)


class Preview(models.Model):
    """What a worker has found that importing a held file, or withdrawing a large one, would do."""

    source = models.OneToOneField(Import, models.PROTECT, primary_key=True, related_name="+")
    is_current = models.BooleanField()
    content = models.JSONField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Preview of {self.pk}"


class PreviewPage(models.Model):
    """Some of a held file's lines, until it is imported or discarded."""

    source = models.ForeignKey(Import, models.PROTECT, related_name="+", db_index=False)
    number = models.IntegerField()
    lines = models.BinaryField()

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["source", "number"], name="one_preview_page_per_number")]

    def __str__(self) -> str:
        return f"Page {self.number} of the preview of {self.source_id}"


class ImportChunk(models.Model):
    """The original, byte for byte. It is in the database so that every host and every backup has it."""

    source = models.ForeignKey(Import, models.PROTECT, related_name="chunks")
    data = models.BinaryField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Part of {self.source_id}"
