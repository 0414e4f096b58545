"""The books. Triggers in the migrations keep them balanced and append-only, whoever writes."""

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.utils import timezone

from access.models import Merchant
from core.ids import MAX_LENGTH


class AccountKind(models.TextChoices):
    RECEIVABLE = "processor_receivable", "Receivable from the provider"
    RESERVE = "processor_reserve", "Reserve held by the provider"
    IN_TRANSIT = "payouts_in_transit", "Payouts in transit"
    BANK = "bank", "Bank"
    SUSPENSE = "suspense", "Suspense"
    PAYABLE = "merchant_payable", "Payable to the merchant"
    FEES = "processor_fees", "Provider fees"
    CHARGEBACKS = "chargebacks", "Chargebacks"
    CONVERSION = "conversion", "Currency conversion"
    BANK_FEES = "bank_fees", "Bank fees"
    WRITE_OFFS = "write_offs", "Written off"
    OTHER_SYSTEM = "other_system", "Another system's money"
    OPENING = "opening_balance", "Opening balance"
    EXTERNAL = "external_receivable", "Receivable from external acquirers"
    UNCLEARED_REFUNDS = "uncleared_refunds", "Refunds that did not clear"
    OTHER_EXPENSES = "other_expenses", "Other expenses"
    LOANS = "provider_loans", "Loans from the provider"
    CARD_SPENDING = "card_spending", "Spending on issued cards"
    PLATFORM_INCOME = "platform_income", "Platform income"
    CUSTOMER_FUNDS = "customer_funds", "Owed to customers"


class Account(models.Model):
    owner_path = "merchant"

    id = models.UUIDField(primary_key=True)
    merchant = models.ForeignKey(Merchant, models.PROTECT, related_name="+")
    kind = models.CharField(max_length=30, choices=AccountKind)
    currency = models.CharField(max_length=3)
    scope = models.CharField(max_length=MAX_LENGTH, blank=True, help_text="The provider or bank account, if any.")

    class Meta:
        default_permissions = ["view"]
        constraints = [models.UniqueConstraint(fields=["merchant", "kind", "currency", "scope"], name="one_account")]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} ({self.currency})"


class Journal(models.Model):
    """One business fact. `source_key` names the fact, so that it cannot be booked twice."""

    owner_path = "merchant"

    merchant = models.ForeignKey(Merchant, models.PROTECT, related_name="+", db_index=False)
    source_key = models.CharField(max_length=200, db_collation="C")
    payment_id = models.CharField(max_length=MAX_LENGTH, blank=True, db_collation="C")
    description = models.TextField()
    posted_at = models.DateTimeField("posted")
    effective_date = models.DateField("date")
    entry_count = models.SmallIntegerField()

    class Meta:
        default_permissions = ["view"]
        permissions = [("post_journal", "Can post a manual journal")]
        constraints = [
            models.UniqueConstraint(fields=["source_key"], name="one_journal_per_fact"),
            models.CheckConstraint(condition=Q(entry_count__gte=2), name="two_or_more_entries"),
        ]
        indexes = [
            models.Index(fields=["merchant", "effective_date"], name="journal_by_date"),
            models.Index(fields=["merchant", "id"], name="journal_by_merchant"),
            models.Index(fields=["payment_id"], name="journal_by_payment"),
            models.Index(
                fields=["merchant", "effective_date"],
                condition=~Q(source_key__startswith="operation:"),
                name="other_journal_by_date",
            ),
        ]

    def __str__(self) -> str:
        return f"Journal {self.pk}"


class Entry(models.Model):
    """A debit is positive and a credit negative."""

    owner_path = "journal__merchant"

    journal = models.ForeignKey(Journal, models.PROTECT, related_name="entries", db_index=False)
    line = models.SmallIntegerField()
    # A trigger checks the account. A foreign key would make every posting lock the same few rows.
    account = models.ForeignKey(Account, models.PROTECT, related_name="entries", db_constraint=False, db_index=False)
    amount = models.BigIntegerField()
    currency = models.CharField(max_length=3)
    effective_date = models.DateField()

    class Meta:
        default_permissions = ()
        verbose_name_plural = "entries"
        constraints = [
            models.UniqueConstraint(fields=["journal", "line"], name="one_entry_per_line"),
            models.CheckConstraint(condition=~Q(amount=0), name="entry_is_not_zero"),
        ]
        indexes = [models.Index(fields=["account", "effective_date", "id"], name="entry_by_account")]

    def __str__(self) -> str:
        return f"{self.journal}, line {self.line}"


class Unsealed(models.Model):
    """A trigger lists each new journal here. Ids are not in commit order, so "all after id N" would skip some."""

    journal_id = models.BigIntegerField(primary_key=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Journal {self.pk}"


class Seal(models.Model):
    """A link of the hash chain: a keyed digest of the link before it and of a batch of journals."""

    number = models.BigIntegerField(primary_key=True)
    journal_ids = ArrayField(models.BigIntegerField())
    digest = models.CharField(max_length=64)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Seal {self.number}"


class Checkpoint(models.Model):
    """The sealed entries of one account on one day, summed. Only a cache."""

    account = models.ForeignKey(Account, models.PROTECT, related_name="+", db_index=False)
    day = models.DateField()
    debits = models.BigIntegerField()
    credits = models.BigIntegerField()

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["account", "day"], name="one_checkpoint_per_day")]

    def __str__(self) -> str:
        return f"{self.account} on {self.day}"


class Hold(models.Model):
    """An amount that is not releasable while something about it is in doubt."""

    owner_path = "merchant"

    merchant = models.ForeignKey(Merchant, models.PROTECT, related_name="+", db_index=False)
    source_key = models.CharField(max_length=200)
    currency = models.CharField(max_length=3)
    amount = models.BigIntegerField()
    reason = models.TextField()
    created_at = models.DateTimeField("held since", default=timezone.now)
    released_at = models.DateTimeField("released", null=True)

    class Meta:
        default_permissions = ["view"]
        constraints = [
            models.UniqueConstraint(fields=["source_key"], condition=Q(released_at=None), name="one_open_hold"),
            models.CheckConstraint(condition=Q(amount__gt=0), name="hold_is_positive"),
        ]
        indexes = [models.Index(fields=["merchant"], condition=Q(released_at=None), name="open_holds")]

    def __str__(self) -> str:
        return self.reason


class AccountCodes(models.Model):
    """The merchant's own code for each kind of account, for export to their accounting system."""

    owner_path = "merchant"

    merchant = models.OneToOneField(Merchant, models.PROTECT, primary_key=True, related_name="+")
    codes = models.JSONField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Account codes of {self.merchant}"


class ClosedMonth(models.Model):
    """Append-only: a month is never reopened."""

    owner_path = "merchant"

    merchant = models.ForeignKey(Merchant, models.PROTECT, related_name="+", db_index=False)
    last_day = models.DateField()
    codes = models.JSONField()
    checklist = models.JSONField(help_text="Whether each point was in order when it was closed, and what was found.")
    closed_by = models.CharField(max_length=200)
    reason = models.TextField()
    created_at = models.DateTimeField("closed", default=timezone.now)

    class Meta:
        default_permissions = ()
        permissions = [("close_month", "Can close a month and set account codes")]
        constraints = [models.UniqueConstraint(fields=["merchant", "last_day"], name="closed_once")]

    def __str__(self) -> str:
        return f"{self.last_day:%B %Y}"
