import datetime

import django.db.models.deletion
import django.db.models.expressions
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import access.models
import core.ids


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("access", "0001_initial"),
        ("access", "__first__"),
        ("payments", "0001_initial"),
        ("providers", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="BankAccount",
            fields=[
                (
                    "id",
                    models.CharField(
                        db_collation="C",
                        default=core.ids.NewId("bnk"),
                        editable=False,
                        max_length=40,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                (
                    "number",
                    models.CharField(
                        blank=True,
                        help_text="Statements of other accounts are left out. If empty, it is taken from the first statement.",
                        max_length=100,
                        verbose_name="IBAN or account number",
                    ),
                ),
                ("currency", models.CharField(blank=True, help_text="For files that name none.", max_length=3)),
                (
                    "date_order",
                    models.CharField(
                        blank=True,
                        choices=[("dmy", "Day first"), ("mdy", "Month first")],
                        help_text="For files in which that cannot be told.",
                        max_length=3,
                    ),
                ),
                ("mapping", models.JSONField(blank=True, default=dict, editable=False)),
                (
                    "merchant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="bank_accounts", to="access.merchant"
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
                "default_permissions": ["view", "add", "change"],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("merchant", "name"),
                        name="one_bank_account_per_name",
                        violation_error_message="This merchant already has a bank account of that name.",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Import",
            fields=[
                (
                    "id",
                    models.CharField(
                        db_collation="C",
                        default=core.ids.NewId("imp"),
                        editable=False,
                        max_length=40,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("name", models.CharField(max_length=255)),
                ("sha256", models.CharField(blank=True, max_length=64)),
                ("size", models.BigIntegerField(default=0)),
                ("options", models.JSONField(default=dict)),
                ("adopts", models.BooleanField(default=False)),
                (
                    "status",
                    models.CharField(
                        choices=[("waiting", "Waiting"), ("imported", "Imported"), ("refused", "Refused")],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("format", models.CharField(blank=True, max_length=20)),
                ("lines", models.IntegerField(default=0)),
                ("new_lines", models.IntegerField(default=0)),
                ("message", models.TextField(blank=True)),
                (
                    "preview",
                    models.JSONField(default=list, help_text="The first rows of a table whose columns need a mapping."),
                ),
                ("imported_by", models.CharField(max_length=200)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="received")),
                (
                    "account",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="providers.provideraccount",
                    ),
                ),
                (
                    "bank_account",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reconciliation.bankaccount",
                    ),
                ),
                (
                    "merchant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="access.merchant"
                    ),
                ),
            ],
            options={
                "default_permissions": ["view", "add"],
            },
        ),
        migrations.CreateModel(
            name="BankLine",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("format", models.CharField(max_length=20)),
                ("booked_on", models.DateField(verbose_name="booked")),
                ("currency", models.CharField(max_length=3)),
                ("amount", models.BigIntegerField()),
                ("occurrence", models.IntegerField()),
                ("text", models.TextField()),
                ("counterparty", models.TextField()),
                ("reference", models.TextField()),
                (
                    "bank_account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="lines",
                        to="reconciliation.bankaccount",
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reconciliation.import",
                    ),
                ),
            ],
            options={
                "default_permissions": ["view"],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("bank_account", "booked_on", "currency", "amount", "occurrence"), name="one_bank_line"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Cleared",
            fields=[
                (
                    "operation",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="payments.operation",
                    ),
                ),
                ("against", models.CharField(max_length=30)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="ReportLine",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.TextField(db_collation="C")),
                ("category", models.CharField(max_length=20)),
                ("type", models.TextField()),
                ("occurred_at", models.DateTimeField()),
                ("available_on", models.DateField(null=True)),
                ("currency", models.CharField(max_length=3)),
                ("gross", models.BigIntegerField()),
                ("fee", models.BigIntegerField()),
                ("net", models.BigIntegerField()),
                ("description", models.TextField()),
                (
                    "account",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="providers.provideraccount",
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reconciliation.import",
                    ),
                ),
            ],
            options={
                "default_permissions": ["view"],
                "constraints": [
                    models.UniqueConstraint(fields=("key", "account"), name="one_line_per_key"),
                    models.CheckConstraint(
                        condition=models.Q(
                            (
                                "net",
                                django.db.models.expressions.CombinedExpression(
                                    models.F("gross"), "-", models.F("fee")
                                ),
                            )
                        ),
                        name="net_is_gross_less_fee",
                    ),
                ],
                "indexes": [
                    models.Index(
                        condition=models.Q(("category", "payout_reversal")), fields=["account"], name="payout_returns"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Setup",
            fields=[
                (
                    "account",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="setup",
                        serialize=False,
                        to="providers.provideraccount",
                    ),
                ),
                ("start_date", models.DateField(editable=False, null=True)),
                (
                    "report_time_zone",
                    models.CharField(
                        default="UTC",
                        help_text="For times in files that name no zone.",
                        max_length=64,
                        validators=[access.models.validate_time_zone],
                    ),
                ),
                (
                    "settlement_days",
                    models.PositiveSmallIntegerField(
                        default=3, help_text="How long a capture or refund may take to show in a report."
                    ),
                ),
                (
                    "payout_days",
                    models.PositiveSmallIntegerField(
                        default=5,
                        help_text="How long a payout may take to reach the bank, past the day on which it is expected.",
                    ),
                ),
                (
                    "bank_name",
                    models.CharField(
                        blank=True,
                        help_text="If it is not the provider's own name.",
                        max_length=50,
                        verbose_name="name on bank statements",
                    ),
                ),
                ("pulled_until", models.DateTimeField(editable=False, null=True)),
                ("pull_window_end", models.DateTimeField(editable=False, null=True)),
                ("pull_cursor", models.CharField(blank=True, editable=False, max_length=255)),
                (
                    "reported_before",
                    models.DateTimeField(
                        default=datetime.datetime(2000, 1, 1, 0, 0, tzinfo=datetime.UTC),
                        editable=False,
                        help_text="Every operation that finished earlier has its line.",
                    ),
                ),
                ("reconciled_at", models.DateTimeField(editable=False, null=True, verbose_name="last reconciled")),
            ],
            options={
                "verbose_name": "reconciliation",
                "verbose_name_plural": "reconciliation",
                "permissions": [("run_reconciliation", "Can reconcile now")],
                "default_permissions": ["view", "change"],
            },
        ),
        migrations.CreateModel(
            name="Payout",
            fields=[
                (
                    "id",
                    models.CharField(
                        db_collation="C",
                        default=core.ids.NewId("pout"),
                        editable=False,
                        max_length=40,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("reference", models.TextField(db_collation="C")),
                ("currency", models.CharField(max_length=3)),
                ("created_at", models.DateTimeField(verbose_name="created")),
                ("arrives_on", models.DateField(null=True, verbose_name="expected")),
                ("bank_reference", models.TextField(blank=True)),
                ("stated_amount", models.BigIntegerField(null=True)),
                ("lines_total", models.BigIntegerField(null=True)),
                ("is_manual", models.BooleanField(default=False)),
                ("has_failed", models.BooleanField(default=False)),
                ("is_before_start", models.BooleanField(default=False)),
                ("lines_pulled", models.BooleanField(default=False)),
                ("needs_booking", models.BooleanField(default=True)),
                ("revisions", models.IntegerField(default=0)),
                ("booked", models.BigIntegerField(default=0)),
                (
                    "outstanding",
                    models.BigIntegerField(default=0, help_text="Booked, and neither deposited nor written off."),
                ),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="providers.provideraccount",
                    ),
                ),
            ],
            options={
                "default_permissions": ["view"],
                "constraints": [
                    models.UniqueConstraint(fields=("account", "reference", "currency"), name="one_payout")
                ],
            },
        ),
        migrations.CreateModel(
            name="Deposit",
            fields=[
                (
                    "line",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="deposit",
                        serialize=False,
                        to="reconciliation.bankline",
                    ),
                ),
                ("matched_by", models.CharField(max_length=200)),
                ("journal_id", models.BigIntegerField(null=True)),
                (
                    "payout",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="deposits",
                        to="reconciliation.payout",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Coverage",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("start", models.DateTimeField()),
                ("end", models.DateTimeField()),
                (
                    "account",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="providers.provideraccount"
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="DayTotal",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("currency", models.CharField(max_length=3)),
                ("day", models.DateField()),
                ("net", models.BigIntegerField()),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="providers.provideraccount",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
                "constraints": [
                    models.UniqueConstraint(fields=("account", "currency", "day"), name="one_total_per_day")
                ],
            },
        ),
        migrations.CreateModel(
            name="BankStatement",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("currency", models.CharField(max_length=3)),
                ("first_day", models.DateField()),
                ("last_day", models.DateField()),
                ("opening", models.BigIntegerField(null=True)),
                ("closing", models.BigIntegerField(null=True)),
                ("balanced", models.BooleanField(null=True)),
                (
                    "bank_account",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="statements",
                        to="reconciliation.bankaccount",
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="statements",
                        to="reconciliation.import",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="ImportChunk",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("data", models.BinaryField()),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="chunks", to="reconciliation.import"
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Match",
            fields=[
                (
                    "line",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="match",
                        serialize=False,
                        to="reconciliation.reportline",
                    ),
                ),
                ("named_operation", models.TextField(db_collation="C")),
                ("named_payment", models.TextField(db_collation="C")),
                ("order_id", models.TextField(db_collation="C")),
                ("payment_reference", models.TextField(db_collation="C")),
                ("reference", models.TextField(db_collation="C")),
                ("payout_reference", models.TextField(db_collation="C")),
                ("payment_amount", models.BigIntegerField(null=True)),
                ("payment_currency", models.CharField(max_length=3)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("new", "Not booked yet"),
                            ("before_start", "Before the start date"),
                            ("matched", "Matched"),
                            ("booked", "Booked"),
                            ("foreign", "Another system's"),
                            ("unexplained", "In suspense"),
                            ("repaired", "Repaired"),
                        ],
                        db_default="new",
                        max_length=12,
                    ),
                ),
                ("problem", models.CharField(db_default="", max_length=30)),
                ("journal_id", models.BigIntegerField(null=True)),
                (
                    "account",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="providers.provideraccount",
                    ),
                ),
                (
                    "operation",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="payments.operation",
                    ),
                ),
                (
                    "payment",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="payments.payment",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
                "indexes": [
                    models.Index(
                        condition=models.Q(("state__in", ["new", "unexplained"])),
                        fields=["account", "line"],
                        name="open_lines",
                    ),
                    models.Index(
                        condition=models.Q(("state", "new"), _negated=True),
                        fields=["payout_reference"],
                        name="line_by_payout",
                    ),
                    models.Index(
                        condition=models.Q(("payment__isnull", False)), fields=["payment"], name="line_by_payment"
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("state__in", ["matched", "repaired"])),
                        fields=("operation",),
                        name="one_line_per_operation",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Discrepancy",
            fields=[
                (
                    "id",
                    models.CharField(
                        db_collation="C",
                        default=core.ids.NewId("dsc"),
                        editable=False,
                        max_length=40,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("key", models.CharField(max_length=200)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("external_only", "Only at the provider"),
                            ("missing_at_provider", "Missing at the provider"),
                            ("wrong_amount", "Wrong amount"),
                            ("wrong_currency", "Wrong currency"),
                            ("stale_status", "Stale status"),
                            ("duplicate_reference", "Duplicate reference"),
                            ("ledger_imbalance", "Ledger imbalance"),
                            ("missing_settlement", "Missing settlement"),
                            ("payout_differs", "Payout differs from its deposit"),
                            ("stray_deposit", "Deposit without a payout"),
                            ("ambiguous_deposit", "Several deposits fit"),
                            ("overdrawn", "Refunded, then capture taken back"),
                            ("held_twice", "Two providers hold money"),
                        ],
                        max_length=30,
                    ),
                ),
                ("risk", models.SmallIntegerField(choices=[(1, "High"), (2, "Medium"), (3, "Low")])),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("repaired", "Repaired"),
                            ("dismissed", "Dismissed"),
                            ("explained", "Explained by later data"),
                        ],
                        default="open",
                        max_length=10,
                    ),
                ),
                ("amount", models.BigIntegerField(help_text="What is at stake. For a difference, theirs less ours.")),
                ("currency", models.CharField(max_length=3)),
                ("summary", models.TextField()),
                ("comparison", models.JSONField(default=list, help_text="Rows of a label, ours and theirs.")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="found")),
                ("closed_at", models.DateTimeField(null=True, verbose_name="closed")),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="providers.provideraccount",
                    ),
                ),
                (
                    "assignee",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "bank_line",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reconciliation.bankline",
                    ),
                ),
                (
                    "merchant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="access.merchant",
                    ),
                ),
                (
                    "operation",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="payments.operation",
                    ),
                ),
                (
                    "payment",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="discrepancies",
                        to="payments.payment",
                    ),
                ),
                (
                    "line",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reconciliation.reportline",
                    ),
                ),
                (
                    "payout",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="discrepancies",
                        to="reconciliation.payout",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "discrepancies",
                "permissions": [("repair_discrepancy", "Can triage, repair and dismiss a discrepancy")],
                "default_permissions": ["view"],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("status__in", ["open", "dismissed"])),
                        fields=("merchant", "key"),
                        name="one_discrepancy",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Note",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("author", models.CharField(max_length=200)),
                ("text", models.TextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "discrepancy",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="notes",
                        to="reconciliation.discrepancy",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Repair",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("source_key", models.CharField(max_length=200)),
                ("repair_type", models.CharField(max_length=30)),
                ("operator", models.CharField(max_length=200)),
                ("reason", models.TextField()),
                ("journal_id", models.BigIntegerField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "discrepancy",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="repairs",
                        to="reconciliation.discrepancy",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
                "constraints": [models.UniqueConstraint(fields=("source_key", "repair_type"), name="repaired_once")],
            },
        ),
        migrations.CreateModel(
            name="Rule",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "text",
                    models.CharField(
                        blank=True,
                        help_text="Empty means every payment that is not ours.",
                        max_length=200,
                        verbose_name="description contains",
                    ),
                ),
                (
                    "account",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="providers.provideraccount"
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
    ]
