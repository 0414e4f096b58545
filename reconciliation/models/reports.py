"""The provider's side: its report lines, and what became of each."""

from django.db import models
from django.db.models import Q

from payments.models import Operation, Payment
from providers.models import ProviderAccount
from reconciliation.models.imports import Import


class ReportLine(models.Model):
    """One movement of the provider's balance. Append-only."""

    owner_path = "account__merchant"

    # No foreign keys: checking two for each of a million lines would double the time of an import.
    account = models.ForeignKey(ProviderAccount, models.PROTECT, related_name="+", db_constraint=False, db_index=False)
    source = models.ForeignKey(Import, models.PROTECT, related_name="+", db_constraint=False)
    key = models.TextField(db_collation="C")
    generation = models.SmallIntegerField(db_default=0, help_text="How often a line of this key was withdrawn before.")
    category = models.CharField(max_length=20)
    type = models.TextField()
    occurred_at = models.DateTimeField()
    available_on = models.DateField(null=True)
    currency = models.CharField(max_length=3)
    gross = models.BigIntegerField()
    fee = models.BigIntegerField()
    net = models.BigIntegerField()
    description = models.TextField()
    is_external = models.BooleanField(db_default=False, help_text="Another acquirer pays it, and not the provider.")

    class Meta:
        default_permissions = ["view"]
        constraints = [
            models.UniqueConstraint(fields=["key", "account", "generation"], name="one_line_per_key"),
            models.CheckConstraint(condition=Q(net=models.F("gross") - models.F("fee")), name="net_is_gross_less_fee"),
        ]
        indexes = [
            models.Index(fields=["account"], condition=Q(category="chargeback"), name="chargeback_lines"),
            models.Index(fields=["account", "id"], name="line_by_account"),
        ]

    def __str__(self) -> str:
        return f"Report line {self.pk}"


class ReportSighting(models.Model):
    """Another import has this line of a file too. If `is_exact`, the line stays when that file is withdrawn."""

    line = models.ForeignKey(ReportLine, models.PROTECT, related_name="+", db_constraint=False, db_index=False)
    witness = models.TextField(db_collation="C", db_index=True)
    is_exact = models.BooleanField(help_text="It gives the same time and category.")

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["line", "witness"], name="one_report_sighting")]

    def __str__(self) -> str:
        return f"Report line {self.line_id} in {self.witness}"


class State(models.TextChoices):
    NEW = "new", "Not booked yet"
    BEFORE_START = "before_start", "Before the start date"
    MATCHED = "matched"
    BOOKED = "booked"
    FOREIGN = "foreign", "Another system's"
    UNEXPLAINED = "unexplained", "In suspense"
    REPAIRED = "repaired"
    WITHDRAWN = "withdrawn"


class Match(models.Model):
    """What is known about a line, which a later report may add to, and what became of it."""

    owner_path = "account__merchant"

    line = models.OneToOneField(ReportLine, models.PROTECT, primary_key=True, related_name="match", db_constraint=False)
    account = models.ForeignKey(ProviderAccount, models.PROTECT, related_name="+", db_constraint=False, db_index=False)
    named_operation = models.TextField(db_collation="C")
    named_payment = models.TextField(db_collation="C")
    order_id = models.TextField(db_collation="C")
    payment_reference = models.TextField(db_collation="C")
    reference = models.TextField(db_collation="C")
    payout_reference = models.TextField(db_collation="C")
    payment_amount = models.BigIntegerField(null=True)
    payment_currency = models.CharField(max_length=3)

    state = models.CharField(max_length=12, choices=State, db_default=State.NEW)
    problem = models.CharField(max_length=30, db_default="")
    purpose = models.CharField(max_length=20, db_default="", help_text="What it was booked as, if not its category.")
    payment = models.ForeignKey(
        Payment, models.PROTECT, null=True, related_name="+", db_constraint=False, db_index=False
    )
    # The operation that it is about. It is that operation's line only while the state is matched or repaired.
    operation = models.ForeignKey(
        Operation, models.PROTECT, null=True, related_name="+", db_constraint=False, db_index=False
    )
    journal_id = models.BigIntegerField(null=True)
    rebookings = models.SmallIntegerField(db_default=0, help_text="How often its booking was taken back.")

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(
                fields=["operation"], condition=Q(state__in=["matched", "repaired"]), name="one_line_per_operation"
            )
        ]
        indexes = [
            models.Index(fields=["account", "line"], condition=Q(state__in=["new", "unexplained"]), name="open_lines"),
            models.Index(fields=["payout_reference", "line"], condition=~Q(state="new"), name="line_by_payout"),
            models.Index(fields=["payment"], condition=Q(payment__isnull=False), name="line_by_payment"),
        ]

    def __str__(self) -> str:
        return f"Report line {self.pk}"


class DayTotal(models.Model):
    """By how much the provider's own balance moved on a day, summed from its lines and payouts as they are booked."""

    owner_path = "account__merchant"

    account = models.ForeignKey(ProviderAccount, models.PROTECT, related_name="+", db_index=False)
    currency = models.CharField(max_length=3)
    day = models.DateField()
    net = models.BigIntegerField()
    is_added_up = models.BooleanField(db_default=False, help_text="The reports' totals have its lines as they are.")
    first_line = models.BigIntegerField(null=True, help_text="With `last_line`, the ids between which its lines are.")
    last_line = models.BigIntegerField(null=True)

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["account", "currency", "day"], name="one_total_per_day")]

    def __str__(self) -> str:
        return f"{self.currency} on {self.day}"


class Cleared(models.Model):
    """An operation that expects no line: it was written off, or is from before the start date."""

    operation = models.OneToOneField(Operation, models.PROTECT, primary_key=True, related_name="+")
    against = models.CharField(max_length=30)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return str(self.pk)
