import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("access", "0006_quoted_emails"),
        ("reconciliation", "0014_erasable_files"),
    ]

    operations = [
        migrations.AddField(
            model_name="setup",
            name="layout",
            field=models.JSONField(
                editable=False, help_text="The titles and answers of a report that is mapped.", null=True
            ),
        ),
        migrations.AddField(
            model_name="setup",
            name="pull_lines",
            field=models.BigIntegerField(db_default=0, default=0, editable=False, help_text="Read by it so far."),
        ),
        migrations.AddField(
            model_name="setup",
            name="pull_reached",
            field=models.DateTimeField(editable=False, help_text="Of the last line of an unfinished pull.", null=True),
        ),
        migrations.AddField(
            model_name="setup",
            name="works_out_opening",
            field=models.BooleanField(
                db_default=False,
                default=False,
                editable=False,
                help_text="The opening balance is yet to be worked out.",
            ),
        ),
        migrations.CreateModel(
            name="BankRule",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "text",
                    models.CharField(
                        help_text="In its text or its counterparty, in any case. For a customer's transfer, write {order} where the order number stands, as in “Invoice {order}”.",
                        max_length=100,
                        verbose_name="the line contains",
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[("transfer", "A customer's transfer"), ("not_ours", "Not ours")],
                        max_length=10,
                        verbose_name="it is",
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
                "verbose_name": "bank rule",
                "default_permissions": ["view"],
            },
        ),
        migrations.CreateModel(
            name="Classification",
            fields=[
                (
                    "line",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="classification",
                        serialize=False,
                        to="reconciliation.bankline",
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        blank=True,
                        choices=[("transfer", "A customer's transfer"), ("not_ours", "Not ours")],
                        max_length=10,
                    ),
                ),
                ("order_id", models.CharField(blank=True, max_length=200, verbose_name="order")),
                ("classified_by", models.CharField(max_length=200)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "rule",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="classifications",
                        to="reconciliation.bankrule",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
    ]
