"""How a provider account is reconciled, and how far that has come."""

from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from django.db import models

from access.models import validate_time_zone
from providers.models import ProviderAccount

LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)
# Of a `Setup`, to have the next pull begin at the start.
PULL_AGAIN = {"pulled_until": None, "pull_window_end": None, "pull_cursor": "", "pull_lines": 0}


class Setup(models.Model):
    owner_path = "account__merchant"

    account = models.OneToOneField(ProviderAccount, models.PROTECT, primary_key=True, related_name="setup")
    start_date = models.DateField(null=True, editable=False)
    report_time_zone = models.CharField(
        max_length=64, default="UTC", validators=[validate_time_zone], help_text="For times in files that name no zone."
    )
    settlement_days = models.PositiveSmallIntegerField(
        default=3, help_text="How long a capture or refund may take to show in a report."
    )
    payout_days = models.PositiveSmallIntegerField(
        default=5, help_text="How long a payout may take to reach the bank, past the day on which it is expected."
    )
    bank_name = models.CharField(
        "name on bank statements", max_length=50, blank=True, help_text="If it is not the provider's own name."
    )
    pulled_until = models.DateTimeField(null=True, editable=False)
    pull_window_end = models.DateTimeField(null=True, editable=False)
    pull_cursor = models.CharField(max_length=255, blank=True, editable=False)
    pull_reached = models.DateTimeField(null=True, editable=False, help_text="Of the last line of an unfinished pull.")
    pull_lines = models.BigIntegerField(default=0, db_default=0, editable=False, help_text="Read by it so far.")
    reported_before = models.DateTimeField(
        default=LONG_AGO, editable=False, help_text="Every operation that finished earlier has its line."
    )
    still_unreported = models.JSONField(default=list, editable=False, help_text="Except those with these ids.")
    reviewed_at = models.DateTimeField(null=True, editable=False)
    reconciled_at = models.DateTimeField("last reconciled", null=True, editable=False)
    pull_error = models.TextField(blank=True, db_default="", editable=False)
    proven_until = models.DateField(null=True, editable=False)
    works_out_opening = models.BooleanField(
        default=False, db_default=False, editable=False, help_text="The opening balance is yet to be worked out."
    )
    layout = models.JSONField(null=True, editable=False, help_text="The titles and answers of a report that is mapped.")
    compared_at = models.DateTimeField(null=True, editable=False, help_text="With the provider's own balance.")
    provider_surplus = models.JSONField(
        default=dict, db_default={}, editable=False, help_text="What it then held beyond the opening and its reports."
    )

    class Meta:
        default_permissions = ["view", "change"]
        permissions = [("run_reconciliation", "Can reconcile now")]
        verbose_name = "provider balance"

    def __str__(self) -> str:
        return str(self.account)

    @property
    def starts_at(self) -> datetime:
        zone = ZoneInfo(self.account.merchant.time_zone)
        return datetime.combine(self.start_date, time.min, zone) if self.start_date else LONG_AGO

    @property
    def begins_at(self) -> datetime:
        """From when reports are expected."""
        return self.starts_at if self.start_date else self.account.created_at

    @property
    def is_loading(self) -> bool:
        """Whether the first run since the start was set has yet to end, for an account whose history is pulled."""
        return self.pull_reached is not None or (self.works_out_opening and not self.reconciled_at)

    @property
    def settlement_delay(self) -> timedelta:
        return timedelta(days=self.settlement_days)


class Coverage(models.Model):
    """A period that reports have arrived for. Only inside one can something be missing."""

    account = models.ForeignKey(ProviderAccount, models.PROTECT, related_name="+")
    start = models.DateTimeField()
    end = models.DateTimeField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.start} to {self.end}"


class Rule(models.Model):
    """Lines that are none of our payments and fit a rule belong to another system on the same account."""

    owner_path = "account__merchant"

    account = models.ForeignKey(ProviderAccount, models.PROTECT, related_name="+")
    text = models.CharField(
        "description or reference contains",
        max_length=200,
        blank=True,
        help_text="Empty means every payment that is not ours.",
    )

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Description or reference contains “{self.text}”" if self.text else "Every payment that is not ours"
