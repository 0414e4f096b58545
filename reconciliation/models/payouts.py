"""What the provider sends to the bank, and which imports tell of it."""

from django.db import models

from core.ids import id_field
from providers.models import ProviderAccount
from reconciliation.models.reports import ReportLine


class Payout(models.Model):
    """Amounts are what the bank account gets."""

    owner_path = "account__merchant"

    id = id_field("pout")
    account = models.ForeignKey(ProviderAccount, models.PROTECT, related_name="+", db_index=False)
    reference = models.TextField(db_collation="C")
    currency = models.CharField(max_length=3)
    created_at = models.DateTimeField("created")
    arrives_on = models.DateField("expected", null=True)
    bank_reference = models.TextField(blank=True)
    stated_amount = models.BigIntegerField(null=True)
    lines_total = models.BigIntegerField(null=True)
    line_sums = models.JSONField(null=True, help_text="Its lines by category and currency, when it was last booked.")
    is_manual = models.BooleanField(default=False)
    is_top_up = models.BooleanField(db_default=False, default=False)
    has_failed = models.BooleanField(default=False)
    return_line = models.OneToOneField(ReportLine, models.PROTECT, null=True, related_name="returned")
    is_before_start = models.BooleanField(default=False)
    lines_pulled = models.BooleanField(default=False)
    needs_booking = models.BooleanField(default=True)
    revisions = models.IntegerField(default=0)
    booked = models.BigIntegerField(default=0)
    outstanding = models.BigIntegerField(default=0, help_text="Booked, and neither deposited nor written off.")
    written_off = models.BigIntegerField(default=0, db_default=0)
    bank_fee = models.BigIntegerField(default=0, db_default=0)
    is_withdrawn = models.BooleanField(default=False, db_default=False, help_text="No standing import tells of it.")

    class Meta:
        default_permissions = ["view"]
        constraints = [models.UniqueConstraint(fields=["account", "reference", "currency"], name="one_payout")]

    def __str__(self) -> str:
        return f"Payout {self.reference}"

    @property
    def amount(self) -> int:
        return (self.lines_total or 0) if self.stated_amount is None else self.stated_amount

    @property
    def status(self) -> str:
        if self.is_withdrawn:
            return "withdrawn"
        if self.has_failed or self.is_before_start:
            return "failed" if self.has_failed else "before_start"
        if not self.outstanding:
            return "written_off" if self.written_off else "settled"
        return "in_transit" if self.outstanding == self.booked else "differs"

    @property
    def awaited(self) -> int:
        """What was given up may still arrive."""
        return self.outstanding + self.written_off + self.bank_fee

    @property
    def admin_link(self) -> str:
        return f"/admin/reconciliation/payout/{self.pk}/change/"


class PayoutMention(models.Model):
    """What one import says of a payout, so that the payout can be worked out again without that import."""

    payout = models.ForeignKey(Payout, models.PROTECT, related_name="mentions")
    witness = models.TextField(db_collation="C", db_index=True)
    is_listed = models.BooleanField(help_text="It is from a list of payouts, and not from report lines.")
    created_at = models.DateTimeField()
    amount = models.BigIntegerField(null=True)
    bank_reference = models.TextField()
    arrives_on = models.DateField(null=True)
    has_failed = models.BooleanField(default=False)
    is_manual = models.BooleanField(default=False)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.payout_id} in {self.witness}"
