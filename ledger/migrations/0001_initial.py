import django.contrib.postgres.fields
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("access", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="AccountCodes",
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
                ("codes", models.JSONField()),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Seal",
            fields=[
                ("number", models.BigIntegerField(primary_key=True, serialize=False)),
                (
                    "journal_ids",
                    django.contrib.postgres.fields.ArrayField(base_field=models.BigIntegerField(), size=None),
                ),
                ("digest", models.CharField(max_length=64)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Unsealed",
            fields=[
                ("journal_id", models.BigIntegerField(primary_key=True, serialize=False)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Account",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("processor_receivable", "Receivable from the provider"),
                            ("processor_reserve", "Reserve held by the provider"),
                            ("payouts_in_transit", "Payouts in transit"),
                            ("bank", "Bank"),
                            ("suspense", "Suspense"),
                            ("merchant_payable", "Payable to the merchant"),
                            ("processor_fees", "Provider fees"),
                            ("chargebacks", "Chargebacks"),
                            ("conversion", "Currency conversion"),
                            ("bank_fees", "Bank fees"),
                            ("write_offs", "Written off"),
                            ("other_system", "Another system's money"),
                            ("opening_balance", "Opening balance"),
                        ],
                        max_length=30,
                    ),
                ),
                ("currency", models.CharField(max_length=3)),
                (
                    "scope",
                    models.CharField(blank=True, help_text="The provider or bank account, if any.", max_length=40),
                ),
                (
                    "merchant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="access.merchant"
                    ),
                ),
            ],
            options={
                "default_permissions": ["view"],
                "constraints": [
                    models.UniqueConstraint(fields=("merchant", "kind", "currency", "scope"), name="one_account")
                ],
            },
        ),
        migrations.CreateModel(
            name="Checkpoint",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("day", models.DateField()),
                ("debits", models.BigIntegerField()),
                ("credits", models.BigIntegerField()),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="ledger.account",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
                "constraints": [models.UniqueConstraint(fields=("account", "day"), name="one_checkpoint_per_day")],
            },
        ),
        migrations.CreateModel(
            name="ClosedMonth",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("last_day", models.DateField()),
                ("codes", models.JSONField()),
                (
                    "checklist",
                    models.JSONField(
                        help_text="Whether each point was in order when it was closed, and what was found."
                    ),
                ),
                ("closed_by", models.CharField(max_length=200)),
                ("reason", models.TextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="closed")),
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
                "permissions": [("close_month", "Can close a month and set account codes")],
                "default_permissions": (),
                "constraints": [models.UniqueConstraint(fields=("merchant", "last_day"), name="closed_once")],
            },
        ),
        migrations.CreateModel(
            name="Hold",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("source_key", models.CharField(max_length=200)),
                ("currency", models.CharField(max_length=3)),
                ("amount", models.BigIntegerField()),
                ("reason", models.TextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="held since")),
                ("released_at", models.DateTimeField(null=True, verbose_name="released")),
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
                "indexes": [
                    models.Index(condition=models.Q(("released_at", None)), fields=["merchant"], name="open_holds")
                ],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("released_at", None)), fields=("source_key",), name="one_open_hold"
                    ),
                    models.CheckConstraint(condition=models.Q(("amount__gt", 0)), name="hold_is_positive"),
                ],
            },
        ),
        migrations.CreateModel(
            name="Journal",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("source_key", models.CharField(db_collation="C", max_length=200)),
                ("payment_id", models.CharField(blank=True, db_collation="C", max_length=40)),
                ("description", models.TextField()),
                ("posted_at", models.DateTimeField(verbose_name="posted")),
                ("effective_date", models.DateField(verbose_name="date")),
                ("entry_count", models.SmallIntegerField()),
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
                "permissions": [("post_journal", "Can post a manual journal")],
                "default_permissions": ["view"],
                "indexes": [
                    models.Index(fields=["merchant", "effective_date"], name="journal_by_date"),
                    models.Index(fields=["payment_id"], name="journal_by_payment"),
                    models.Index(
                        condition=models.Q(("source_key__startswith", "operation:"), _negated=True),
                        fields=["merchant", "effective_date"],
                        name="other_journal_by_date",
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("source_key",), name="one_journal_per_fact"),
                    models.CheckConstraint(condition=models.Q(("entry_count__gte", 2)), name="two_or_more_entries"),
                ],
            },
        ),
        migrations.CreateModel(
            name="Entry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("line", models.SmallIntegerField()),
                ("amount", models.BigIntegerField()),
                ("currency", models.CharField(max_length=3)),
                ("effective_date", models.DateField()),
                (
                    "account",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="entries",
                        to="ledger.account",
                    ),
                ),
                (
                    "journal",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="entries",
                        to="ledger.journal",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "entries",
                "default_permissions": (),
                "indexes": [models.Index(fields=["account", "effective_date", "id"], name="entry_by_account")],
                "constraints": [
                    models.UniqueConstraint(fields=("journal", "line"), name="one_entry_per_line"),
                    models.CheckConstraint(condition=models.Q(("amount", 0), _negated=True), name="entry_is_not_zero"),
                ],
            },
        ),
    ]
