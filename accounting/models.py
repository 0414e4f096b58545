from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.dates import MONTHS

from access.models import Merchant
from providers.models import ProviderAccount


class OperationTotal(models.Model):
    """Operations that finished alike on a day. Only a cache."""

    account = models.ForeignKey(ProviderAccount, models.PROTECT, related_name="+", db_index=False)
    day = models.DateField()
    currency = models.CharField(max_length=3)
    method = models.CharField(max_length=30)
    kind = models.CharField(max_length=20)
    decline = models.CharField(max_length=100, help_text="The failure code of an authorization that failed.")
    count = models.BigIntegerField()
    amount = models.BigIntegerField()

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(
                fields=["account", "day", "currency", "method", "kind", "decline"], name="one_operation_total"
            )
        ]

    def __str__(self) -> str:
        return f"{self.kind} on {self.day}"


class TotalsMark(models.Model):
    """Operations that finished up to this time are in the totals."""

    account = models.OneToOneField(ProviderAccount, models.PROTECT, primary_key=True, related_name="+")
    at = models.DateTimeField()
    time_zone = models.CharField(max_length=64, help_text="That of their days.")

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return str(self.at)


class LineTotal(models.Model):
    """A day's report lines that were booked alike. Only a cache."""

    account = models.ForeignKey(ProviderAccount, models.PROTECT, related_name="+", db_index=False)
    day = models.DateField()
    booked_on = models.DateField(help_text="The date of their journal, which is later if their month was closed.")
    sold_on = models.DateField(null=True, help_text="The date of their operations' journals.")
    category = models.CharField(max_length=20)
    is_matched = models.BooleanField()
    is_external = models.BooleanField()
    method = models.CharField(max_length=30, null=True, help_text="Null if they are of no payment.")  # noqa: DJ001
    payout_reference = models.TextField(db_collation="C")
    currency = models.CharField(max_length=3)
    paid_in = models.CharField(max_length=3)
    count = models.BigIntegerField()
    gross = models.BigIntegerField()
    fee = models.BigIntegerField()
    paid = models.BigIntegerField(help_text="Their operations' amounts, signed like `gross`, in `paid_in`.")

    class Meta:
        default_permissions = ()
        indexes = [models.Index(fields=["account", "day"], name="line_total_by_day")]

    def __str__(self) -> str:
        return f"{self.category} on {self.day}"


class ExchangeRate(models.Model):
    """One unit of `base` is `rate` units of `quote`."""

    owner_path = "merchant"

    merchant = models.ForeignKey(Merchant, models.PROTECT, related_name="+", db_index=False)
    day = models.DateField()
    base = models.CharField(max_length=3)
    quote = models.CharField(max_length=3)
    rate = models.DecimalField(max_digits=20, decimal_places=10)
    typed_by = models.CharField(max_length=200, blank=True, help_text="Empty if it is from the ECB's file.")

    class Meta:
        default_permissions = ["view"]
        constraints = [
            models.UniqueConstraint(fields=["merchant", "day", "base", "quote"], name="one_rate_per_day"),
            models.CheckConstraint(condition=Q(rate__gt=0), name="rate_is_positive"),
        ]

    def __str__(self) -> str:
        return f"1 {self.base} = {self.rate.normalize():f} {self.quote}"


class BankFeed(models.TextChoices):
    ACCOUNTING = "accounting", "In Xero, QuickBooks or DATEV"
    ALL = "all", "In those, and in hledger or beancount too"
    NONE = "none", "Nowhere: export the deposits"


class ExportSettings(models.Model):
    owner_path = "merchant"

    merchant = models.OneToOneField(Merchant, models.PROTECT, primary_key=True, related_name="+")
    currency = models.CharField(
        "reporting currency", max_length=3, blank=True, help_text="Such as EUR. Books in one currency need none."
    )
    bank_feed = models.CharField(
        "your bank's lines are imported",
        max_length=10,
        choices=BankFeed,
        default=BankFeed.ACCOUNTING,
        help_text="There the export stops at payouts in transit, and you code each deposit to that account.",
    )
    xero_tax_rate = models.CharField(
        "Xero: tax rate", max_length=50, default="No VAT", help_text="As Xero names it, such as No VAT or Tax Exempt."
    )
    quickbooks_dates = models.CharField(
        "QuickBooks: dates", max_length=3, choices=[("mdy", "Month first"), ("dmy", "Day first")], default="mdy"
    )
    datev_consultant = models.IntegerField(
        "DATEV: Beraternummer",
        null=True,
        blank=True,
        validators=[MinValueValidator(1001), MaxValueValidator(9_999_999)],
    )
    datev_client = models.IntegerField(
        "DATEV: Mandantennummer", null=True, blank=True, validators=[MinValueValidator(1), MaxValueValidator(99_999)]
    )
    datev_account_length = models.IntegerField(
        "DATEV: digits of a ledger account", default=4, validators=[MinValueValidator(4), MaxValueValidator(8)]
    )
    datev_chart = models.CharField("DATEV: chart", max_length=2, blank=True, choices=[("03", "SKR03"), ("04", "SKR04")])
    first_month = models.IntegerField("DATEV: the fiscal year begins in", default=1, choices=list(MONTHS.items()))

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Export settings of {self.merchant}"


class Revision(models.Model):
    """A closed month as it is exported. Closing makes the first. Append-only."""

    owner_path = "merchant"

    merchant = models.ForeignKey(Merchant, models.PROTECT, related_name="+", db_index=False)
    last_day = models.DateField()
    number = models.IntegerField()
    codes = models.JSONField()
    settings = models.JSONField()
    content = models.JSONField(help_text="Its summary journals, and the rates that they were translated at.")
    made_by = models.CharField(max_length=200)
    reason = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["merchant", "last_day", "number"], name="one_revision")]

    def __str__(self) -> str:
        return f"Revision {self.number} of {self.last_day:%B %Y}"
