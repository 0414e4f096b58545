import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import core.ids


class Migration(migrations.Migration):
    dependencies = [
        ("access", "0005_personal_data"),
        ("payments", "0008_reports"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="RefundBatch",
            fields=[
                (
                    "id",
                    models.CharField(
                        db_collation="C",
                        default=core.ids.NewId("bat"),
                        editable=False,
                        max_length=40,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("draft", "Not sent yet"),
                            ("running", "Being sent"),
                            ("sent", "Sent"),
                            ("stopped", "Stopped"),
                        ],
                        default="draft",
                        max_length=10,
                    ),
                ),
                ("created_by", models.CharField(max_length=200)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="created")),
                ("approver", models.CharField(blank=True, max_length=200, verbose_name="approved by")),
                ("reason", models.TextField(blank=True)),
            ],
            options={
                "verbose_name": "bulk refund",
                "default_permissions": ["view"],
            },
        ),
        migrations.CreateModel(
            name="RefundBatchRow",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.IntegerField(help_text="Its line in the list.")),
                ("given", models.TextField(help_text="The order, as it was given.")),
                ("amount", models.BigIntegerField(null=True)),
                (
                    "refunded_before",
                    models.BigIntegerField(default=0, help_text="With what was reserved, as the preview found it."),
                ),
                ("problem", models.TextField(blank=True)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.AlterModelOptions(
            name="payment",
            options={
                "default_permissions": ["view"],
                "permissions": [
                    ("operate_payment", "Can capture, cancel and check a payment"),
                    ("refund_payment", "Can refund"),
                    ("erase_buyer", "Can erase a buyer's personal details"),
                    ("export_buyer", "Can export all that is held on a buyer"),
                ],
            },
        ),
        migrations.AddField(
            model_name="payment",
            name="erased_at",
            field=models.DateTimeField(help_text="When the buyer's personal details were erased.", null=True),
        ),
        migrations.AddIndex(
            model_name="idempotencyrecord",
            index=models.Index(condition=models.Q(("body__isnull", False)), fields=["created_at"], name="kept_answers"),
        ),
        migrations.AddField(
            model_name="refundbatch",
            name="merchant",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="+", to="access.merchant"
            ),
        ),
        migrations.AddField(
            model_name="refundbatch",
            name="requested_by",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="refundbatchrow",
            name="batch",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="rows",
                to="payments.refundbatch",
            ),
        ),
        migrations.AddField(
            model_name="refundbatchrow",
            name="payment",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="payments.payment"
            ),
        ),
        migrations.AddField(
            model_name="refundbatchrow",
            name="refund",
            field=models.OneToOneField(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="payments.operation"
            ),
        ),
        migrations.AddConstraint(
            model_name="refundbatchrow",
            constraint=models.UniqueConstraint(fields=("batch", "number"), name="one_row_per_line"),
        ),
    ]
