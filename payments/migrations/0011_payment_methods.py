import django.contrib.postgres.fields
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import core.ids
import core.secrets


class Migration(migrations.Migration):
    dependencies = [
        ("access", "0006_quoted_emails"),
        ("payments", "0010_following"),
        ("providers", "0005_payment_methods"),
    ]

    operations = [
        migrations.AddField(
            model_name="payment",
            name="awaits_confirmation",
            field=models.BooleanField(db_default=False, default=False, help_text="By a buyer who is absent."),
        ),
        migrations.AddField(
            model_name="payment",
            name="customer_country",
            field=models.CharField(blank=True, db_default="", default="", max_length=2),
        ),
        migrations.AddField(
            model_name="payment",
            name="method",
            field=models.CharField(
                blank=True, db_default="", default="", help_text="Empty until the provider has said.", max_length=25
            ),
        ),
        migrations.AddField(
            model_name="payment",
            name="offered_methods",
            field=django.contrib.postgres.fields.ArrayField(
                base_field=models.CharField(max_length=25), null=True, size=None
            ),
        ),
        migrations.AddField(
            model_name="payment",
            name="order_lines",
            field=models.JSONField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="payment",
            name="result_expected_by",
            field=models.DateTimeField(help_text="Set while a debit is under way.", null=True),
        ),
        migrations.AddField(
            model_name="payment",
            name="saves_method",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="payment",
            name="surplus_of",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="surplus_payments",
                to="payments.payment",
            ),
        ),
        migrations.AddField(
            model_name="payment",
            name="usage",
            field=models.CharField(
                blank=True,
                choices=[
                    ("buyer_present", "The buyer is present"),
                    ("subscription", "A renewal, without the buyer"),
                    ("unscheduled", "Unscheduled, without the buyer"),
                ],
                db_default="",
                default="",
                max_length=15,
            ),
        ),
        migrations.CreateModel(
            name="PaymentLink",
            fields=[
                (
                    "id",
                    models.CharField(
                        db_collation="C",
                        default=core.ids.NewId("link"),
                        editable=False,
                        max_length=40,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("reference", models.CharField(db_collation="C", max_length=200)),
                ("amount", models.BigIntegerField()),
                ("currency", models.CharField(max_length=3)),
                ("description", models.CharField(blank=True, max_length=250)),
                (
                    "methods",
                    django.contrib.postgres.fields.ArrayField(base_field=models.CharField(max_length=25), size=None),
                ),
                ("expires_at", models.DateTimeField(verbose_name="expires")),
                ("created_by", models.CharField(max_length=200, verbose_name="made by")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="made")),
                ("canceled_at", models.DateTimeField(null=True)),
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
        migrations.AddField(
            model_name="payment",
            name="link",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="payments",
                to="payments.paymentlink",
            ),
        ),
        migrations.CreateModel(
            name="SavedMethod",
            fields=[
                (
                    "id",
                    models.CharField(
                        db_collation="C",
                        default=core.ids.NewId("sm"),
                        editable=False,
                        max_length=40,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "customer_id",
                    models.CharField(blank=True, db_collation="C", max_length=200, verbose_name="customer"),
                ),
                ("method", models.CharField(max_length=25)),
                ("card_brand", models.CharField(blank=True, max_length=30)),
                ("card_last4", models.CharField(blank=True, max_length=4)),
                ("expires", models.CharField(blank=True, max_length=7)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="saved")),
                ("removed_at", models.DateTimeField(null=True, verbose_name="removed")),
                ("token", core.secrets.SecretField(blank=True, editable=False, null=True)),
                ("token_digest", models.CharField(blank=True, max_length=64)),
                ("provider_customer_id", models.CharField(blank=True, max_length=200)),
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
            },
        ),
        migrations.AddField(
            model_name="payment",
            name="saved_method",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="payments",
                to="payments.savedmethod",
            ),
        ),
        migrations.AddIndex(
            model_name="payment",
            index=models.Index(
                condition=models.Q(("method__in", ["", "card"]), _negated=True),
                fields=["method", "created_at"],
                name="payment_by_method",
            ),
        ),
        migrations.AddIndex(
            model_name="payment",
            index=models.Index(
                condition=models.Q(("saved_method__isnull", False)), fields=["saved_method"], name="payment_by_saved"
            ),
        ),
        migrations.AddIndex(
            model_name="payment",
            index=models.Index(condition=models.Q(("link__isnull", False)), fields=["link"], name="payment_by_link"),
        ),
        migrations.AddIndex(
            model_name="payment",
            index=models.Index(
                condition=models.Q(("surplus_of__isnull", False)), fields=["surplus_of"], name="surplus_payments"
            ),
        ),
        migrations.AddConstraint(
            model_name="paymentlink",
            constraint=models.CheckConstraint(
                condition=models.Q(("amount__gt", 0), ("amount__lte", 999999999999)), name="link_amount_is_positive"
            ),
        ),
        migrations.AddIndex(
            model_name="savedmethod",
            index=models.Index(fields=["merchant", "customer_id"], name="saved_method_by_customer"),
        ),
        migrations.AddConstraint(
            model_name="savedmethod",
            constraint=models.UniqueConstraint(
                condition=models.Q(("removed_at", None)), fields=("account", "token_digest"), name="token_is_saved_once"
            ),
        ),
    ]
