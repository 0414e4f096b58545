import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

from core.sql import refuse


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("access", "0004_reports"),
        ("core", "0002_refuse"),
        ("providers", "0002_restores"),
    ]

    operations = [
        migrations.CreateModel(
            name="ExportSettings",
            fields=[
                (
                    "merchant",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="access.merchant",
                    ),
                ),
                (
                    "currency",
                    models.CharField(
                        blank=True,
                        help_text="Such as EUR. Books in one currency need none.",
                        max_length=3,
                        verbose_name="reporting currency",
                    ),
                ),
                (
                    "bank_feed",
                    models.CharField(
                        choices=[
                            ("accounting", "In Xero, QuickBooks or DATEV"),
                            ("all", "In those, and in hledger or beancount too"),
                            ("none", "Nowhere: export the deposits"),
                        ],
                        default="accounting",
                        help_text="There the export stops at payouts in transit, and you code each deposit to that account.",
                        max_length=10,
                        verbose_name="your bank's lines are imported",
                    ),
                ),
                (
                    "xero_tax_rate",
                    models.CharField(
                        default="No VAT",
                        help_text="As Xero names it, such as No VAT or Tax Exempt.",
                        max_length=50,
                        verbose_name="Xero: tax rate",
                    ),
                ),
                (
                    "quickbooks_dates",
                    models.CharField(
                        choices=[("mdy", "Month first"), ("dmy", "Day first")],
                        default="mdy",
                        max_length=3,
                        verbose_name="QuickBooks: dates",
                    ),
                ),
                (
                    "datev_consultant",
                    models.IntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1001),
                            django.core.validators.MaxValueValidator(9999999),
                        ],
                        verbose_name="DATEV: Beraternummer",
                    ),
                ),
                (
                    "datev_client",
                    models.IntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(99999),
                        ],
                        verbose_name="DATEV: Mandantennummer",
                    ),
                ),
                (
                    "datev_account_length",
                    models.IntegerField(
                        default=4,
                        validators=[
                            django.core.validators.MinValueValidator(4),
                            django.core.validators.MaxValueValidator(8),
                        ],
                        verbose_name="DATEV: digits of a ledger account",
                    ),
                ),
                (
                    "datev_chart",
                    models.CharField(
                        blank=True,
                        choices=[("03", "SKR03"), ("04", "SKR04")],
                        max_length=2,
                        verbose_name="DATEV: chart",
                    ),
                ),
                (
                    "first_month",
                    models.IntegerField(
                        choices=[
                            (1, "January"),
                            (2, "February"),
                            (3, "March"),
                            (4, "April"),
                            (5, "May"),
                            (6, "June"),
                            (7, "July"),
                            (8, "August"),
                            (9, "September"),
                            (10, "October"),
                            (11, "November"),
                            (12, "December"),
                        ],
                        default=1,
                        verbose_name="DATEV: the fiscal year begins in",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="TotalsMark",
            fields=[
                (
                    "account",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="providers.provideraccount",
                    ),
                ),
                ("at", models.DateTimeField()),
                ("time_zone", models.CharField(help_text="That of their days.", max_length=64)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="ExchangeRate",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("day", models.DateField()),
                ("base", models.CharField(max_length=3)),
                ("quote", models.CharField(max_length=3)),
                ("rate", models.DecimalField(decimal_places=10, max_digits=20)),
                (
                    "typed_by",
                    models.CharField(blank=True, help_text="Empty if it is from the ECB's file.", max_length=200),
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
            ],
            options={
                "default_permissions": ["view"],
                "constraints": [
                    models.UniqueConstraint(fields=("merchant", "day", "base", "quote"), name="one_rate_per_day"),
                    models.CheckConstraint(condition=models.Q(("rate__gt", 0)), name="rate_is_positive"),
                ],
            },
        ),
        migrations.CreateModel(
            name="LineTotal",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("day", models.DateField()),
                (
                    "booked_on",
                    models.DateField(help_text="The date of their journal, which is later if their month was closed."),
                ),
                ("sold_on", models.DateField(help_text="The date of their operations' journals.", null=True)),
                ("category", models.CharField(max_length=20)),
                ("is_matched", models.BooleanField()),
                ("is_external", models.BooleanField()),
                ("method", models.CharField(help_text="Null if they are of no payment.", max_length=30, null=True)),
                ("payout_reference", models.TextField(db_collation="C")),
                ("currency", models.CharField(max_length=3)),
                ("paid_in", models.CharField(max_length=3)),
                ("count", models.BigIntegerField()),
                ("gross", models.BigIntegerField()),
                ("fee", models.BigIntegerField()),
                (
                    "paid",
                    models.BigIntegerField(help_text="Their operations' amounts, signed like `gross`, in `paid_in`."),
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
                "default_permissions": (),
                "indexes": [models.Index(fields=["account", "day"], name="line_total_by_day")],
            },
        ),
        migrations.CreateModel(
            name="OperationTotal",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("day", models.DateField()),
                ("currency", models.CharField(max_length=3)),
                ("method", models.CharField(max_length=30)),
                ("kind", models.CharField(max_length=20)),
                (
                    "decline",
                    models.CharField(help_text="The failure code of an authorization that failed.", max_length=100),
                ),
                ("count", models.BigIntegerField()),
                ("amount", models.BigIntegerField()),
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
                    models.UniqueConstraint(
                        fields=("account", "day", "currency", "method", "kind", "decline"), name="one_operation_total"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Revision",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("last_day", models.DateField()),
                ("number", models.IntegerField()),
                ("codes", models.JSONField()),
                ("settings", models.JSONField()),
                (
                    "content",
                    models.JSONField(help_text="Its summary journals, and the rates that they were translated at."),
                ),
                ("made_by", models.CharField(max_length=200)),
                ("reason", models.TextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "merchant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="access.merchant",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
                "constraints": [
                    models.UniqueConstraint(fields=("merchant", "last_day", "number"), name="one_revision")
                ],
            },
        ),
        refuse("accounting_revision"),
    ]
