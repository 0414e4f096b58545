import django.db.models.deletion
import django.db.models.functions.text
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import core.secrets


class Migration(migrations.Migration):
    dependencies = [
        ("access", "0003_withdrawn_approvals"),
        ("payments", "0003_list_indexes"),
        ("providers", "0002_restores"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="DisputeNote",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("author", models.CharField(max_length=200)),
                ("text", models.TextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="DisputeUpdate",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("content", models.JSONField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="OwedSettlement",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("amount", models.BigIntegerField()),
                (
                    "method",
                    models.CharField(
                        choices=[
                            ("paid", "Paid another way, such as by bank transfer or a voucher"),
                            ("chargeback", "The buyer's bank got it back by a chargeback"),
                            ("not_owed", "It is not owed after all"),
                        ],
                        max_length=10,
                    ),
                ),
                ("reason", models.TextField()),
                ("recorded_by", models.CharField(max_length=200)),
                ("created_at", models.DateTimeField()),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Refund",
            fields=[],
            options={
                "proxy": True,
                "default_permissions": ["view"],
                "indexes": [],
                "constraints": [],
            },
            bases=("payments.operation",),
        ),
        migrations.AlterModelOptions(
            name="dispute",
            options={
                "default_permissions": ["view"],
                "permissions": [("handle_dispute", "Can assign a dispute and add notes")],
            },
        ),
        migrations.AddField(
            model_name="dispute",
            name="assignee",
            field=models.ForeignKey(
                blank=True,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="dispute",
            name="blocks_refunds",
            field=models.BooleanField(default=False, help_text="The provider refuses any refund of the payment."),
        ),
        migrations.AddField(
            model_name="dispute",
            name="needs_response",
            field=models.BooleanField(default=False, help_text="The merchant has the next word."),
        ),
        migrations.AddField(
            model_name="dispute",
            name="opened_at",
            field=models.DateTimeField(default=django.utils.timezone.now, verbose_name="opened"),
        ),
        migrations.AddField(
            model_name="dispute",
            name="reason_code",
            field=models.CharField(blank=True, help_text="The card scheme's.", max_length=30),
        ),
        migrations.AddField(
            model_name="dispute",
            name="reminded_of",
            field=models.DateTimeField(help_text="The deadline that staff were last reminded of.", null=True),
        ),
        migrations.AddField(
            model_name="dispute",
            name="respond_by",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="dispute",
            name="stage",
            field=models.CharField(
                choices=[("inquiry", "Inquiry"), ("chargeback", "Chargeback"), ("appeal", "Appeal")],
                default="chargeback",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="operation",
            name="occurred_at",
            field=models.DateTimeField(help_text="When it succeeded at the provider, which may be earlier.", null=True),
        ),
        migrations.AddField(
            model_name="operation",
            name="waited_until",
            field=models.DateTimeField(help_text="When the retry came, or staff stopped waiting for it.", null=True),
        ),
        migrations.AddField(
            model_name="payment",
            name="action_form",
            field=core.secrets.SecretField(blank=True, editable=False, null=True),
        ),
        migrations.AddField(
            model_name="payment",
            name="browser",
            field=core.secrets.SecretField(blank=True, editable=False, null=True),
        ),
        migrations.AddField(
            model_name="payment",
            name="owed_amount",
            field=models.BigIntegerField(db_default=0, default=0, help_text="Of refunds that did not reach the buyer."),
        ),
        migrations.AddField(
            model_name="payment",
            name="owed_since",
            field=models.DateTimeField(null=True),
        ),
        migrations.AlterField(
            model_name="dispute",
            name="evidence_at",
            field=models.DateTimeField(help_text="The provider's time of its latest word on this."),
        ),
        migrations.AlterField(
            model_name="evidencerecord",
            name="source",
            field=models.CharField(
                choices=[
                    ("reply", "The provider's reply"),
                    ("webhook", "A webhook"),
                    ("lookup", "A lookup"),
                    ("report", "A report"),
                    ("staff", "A decision by staff"),
                    ("local", "Our own records"),
                ],
                max_length=10,
            ),
        ),
        migrations.AddIndex(
            model_name="dispute",
            index=models.Index(condition=models.Q(("status", "open")), fields=["respond_by"], name="open_disputes"),
        ),
        migrations.AddIndex(
            model_name="operation",
            index=models.Index(condition=models.Q(("kind", "refund")), fields=["id"], name="refunds"),
        ),
        migrations.AddIndex(
            model_name="operation",
            index=models.Index(
                condition=models.Q(("kind", "refund")), fields=["account", "id"], name="refunds_by_account"
            ),
        ),
        migrations.AddIndex(
            model_name="payment",
            index=models.Index(django.db.models.functions.text.Lower("order_id"), name="payment_by_order_in_any_case"),
        ),
        migrations.AddIndex(
            model_name="payment",
            index=models.Index(
                condition=models.Q(("captured_amount__gt", 0), ("captured_amount__lt", models.F("amount"))),
                fields=["captured_amount"],
                name="payment_by_partial_capture",
            ),
        ),
        migrations.AddIndex(
            model_name="payment",
            index=models.Index(condition=models.Q(("owed_amount__gt", 0)), fields=["owed_since"], name="owed_payments"),
        ),
        migrations.AddField(
            model_name="disputenote",
            name="dispute",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="notes", to="payments.dispute"
            ),
        ),
        migrations.AddField(
            model_name="disputeupdate",
            name="dispute",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="updates", to="payments.dispute"
            ),
        ),
        migrations.AddField(
            model_name="owedsettlement",
            name="payment",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="owed_settlements", to="payments.payment"
            ),
        ),
        migrations.AddConstraint(
            model_name="owedsettlement",
            constraint=models.CheckConstraint(condition=models.Q(("amount__gt", 0)), name="settlement_is_positive"),
        ),
    ]
