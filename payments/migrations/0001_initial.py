import django.db.models.deletion
import django.db.models.expressions
import django.db.models.functions.text
import django.utils.timezone
import django_fsm
from django.db import migrations, models

import core.ids
import core.secrets


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("access", "0001_initial"),
        ("providers", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="TokenOwner",
            fields=[
                ("digest", models.CharField(db_collation="C", max_length=64, primary_key=True, serialize=False)),
                ("customer_id", models.CharField(max_length=200)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Payment",
            fields=[
                (
                    "id",
                    models.CharField(
                        db_collation="C",
                        default=core.ids.NewId("pay"),
                        editable=False,
                        max_length=40,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("livemode", models.BooleanField(verbose_name="live")),
                ("order_id", models.CharField(db_collation="C", max_length=200, verbose_name="order")),
                ("amount", models.BigIntegerField()),
                ("currency", models.CharField(max_length=3)),
                (
                    "status",
                    django_fsm.FSMField(
                        choices=[
                            ("created", "Created"),
                            ("requires_action", "Waiting for the buyer"),
                            ("authorized", "Authorized"),
                            ("captured", "Captured"),
                            ("partially_refunded", "Partly refunded"),
                            ("refunded", "Refunded"),
                            ("failed", "Failed"),
                            ("canceled", "Canceled"),
                        ],
                        default="created",
                        max_length=20,
                        protected=True,
                    ),
                ),
                ("version", models.IntegerField(default=1)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="created")),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="updated")),
                ("captures_itself", models.BooleanField(default=False)),
                ("hosted", models.BooleanField(default=False, help_text="The buyer pays on the provider's page.")),
                ("payment_method", core.secrets.SecretField(blank=True, editable=False, null=True)),
                ("return_url", models.TextField(blank=True)),
                (
                    "customer_id",
                    models.CharField(blank=True, db_collation="C", max_length=200, verbose_name="customer"),
                ),
                ("provider_customer_id", models.CharField(blank=True, max_length=200)),
                (
                    "customer_email",
                    models.CharField(blank=True, db_collation="C", max_length=254, verbose_name="email"),
                ),
                ("description", models.TextField(blank=True)),
                ("metadata", models.JSONField(blank=True, default=dict)),
                ("authorized_amount", models.BigIntegerField(default=0)),
                ("captured_amount", models.BigIntegerField(default=0)),
                ("refunded_amount", models.BigIntegerField(default=0)),
                ("pending_refund_amount", models.BigIntegerField(default=0)),
                ("disputed_amount", models.BigIntegerField(default=0)),
                (
                    "overdrawn_amount",
                    models.BigIntegerField(default=0, help_text="Refunded out of a capture that was taken back."),
                ),
                ("provider_reference", models.CharField(blank=True, db_collation="C", max_length=255)),
                ("checkout_reference", models.CharField(blank=True, max_length=255)),
                ("action_url", core.secrets.SecretField(blank=True, editable=False, null=True)),
                ("returned", core.secrets.SecretField(blank=True, editable=False, null=True)),
                ("checkout_expires_at", models.DateTimeField(null=True)),
                ("capture_before", models.DateTimeField(null=True)),
                ("card_brand", models.CharField(blank=True, max_length=30)),
                ("card_last4", models.CharField(blank=True, max_length=4)),
                ("failure_code", models.CharField(blank=True, max_length=100)),
                ("failure_message", models.TextField(blank=True)),
                ("fulfillment_hold", models.BooleanField(default=False)),
                (
                    "capture_announced",
                    models.BooleanField(default=False, help_text="The storefront has been told to ship."),
                ),
                ("lapse_watched", models.BooleanField(default=False)),
                (
                    "parked_since",
                    models.DateTimeField(help_text="Evidence that does not fit has waited since then.", null=True),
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
                "permissions": [
                    ("operate_payment", "Can capture, cancel and check a payment"),
                    ("refund_payment", "Can refund"),
                ],
                "default_permissions": ["view"],
                "indexes": [
                    models.Index(fields=["merchant", "id"], name="payment_by_merchant"),
                    models.Index(fields=["created_at"], name="payment_by_time"),
                    models.Index(fields=["status", "created_at"], name="payment_by_status"),
                    models.Index(fields=["amount"], name="payment_by_amount"),
                    models.Index(
                        condition=models.Q(("customer_id", ""), _negated=True),
                        fields=["customer_id"],
                        name="payment_by_customer",
                    ),
                    models.Index(
                        django.db.models.functions.text.Lower("customer_email"),
                        condition=models.Q(("customer_email", ""), _negated=True),
                        name="payment_by_email",
                    ),
                    models.Index(
                        condition=models.Q(("card_last4", ""), _negated=True),
                        fields=["card_last4"],
                        name="payment_by_card",
                    ),
                    models.Index(fields=["order_id"], name="payment_by_order"),
                    models.Index(fields=["provider_reference"], name="payment_by_reference"),
                    models.Index(
                        condition=models.Q(("status", "authorized")), fields=["capture_before"], name="payment_by_lapse"
                    ),
                    models.Index(
                        condition=models.Q(("overdrawn_amount__gt", 0)), fields=["account"], name="overdrawn_payments"
                    ),
                    models.Index(
                        condition=models.Q(("fulfillment_hold", True)), fields=["account"], name="held_payments"
                    ),
                    models.Index(
                        condition=models.Q(("parked_since__isnull", False)), fields=["account"], name="parked_payments"
                    ),
                ],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("amount__gt", 0), ("amount__lte", 999999999999)), name="amount_is_positive"
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("currency__regex", "^[A-Z]{3}$")), name="currency_is_a_code"
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            (
                                "status__in",
                                [
                                    "created",
                                    "requires_action",
                                    "authorized",
                                    "captured",
                                    "partially_refunded",
                                    "refunded",
                                    "failed",
                                    "canceled",
                                ],
                            )
                        ),
                        name="payment_status_is_known",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            ("authorized_amount__lte", models.F("amount")),
                            ("captured_amount__range", (0, models.F("authorized_amount"))),
                        ),
                        name="captured_within_authorized",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            ("pending_refund_amount__gte", 0),
                            ("refunded_amount__gte", 0),
                            (
                                "refunded_amount__lte",
                                django.db.models.expressions.CombinedExpression(
                                    django.db.models.expressions.CombinedExpression(
                                        models.F("captured_amount"), "+", models.F("overdrawn_amount")
                                    ),
                                    "-",
                                    models.F("pending_refund_amount"),
                                ),
                            ),
                        ),
                        name="refunded_within_captured",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            ("overdrawn_amount", 0),
                            models.Q(
                                ("captured_amount", 0), ("overdrawn_amount__range", (0, models.F("authorized_amount")))
                            ),
                            _connector="OR",
                        ),
                        name="overdrawn_only_without_capture",
                    ),
                    models.UniqueConstraint(
                        condition=models.Q(("status__in", ["failed", "canceled"]), _negated=True),
                        fields=("merchant", "order_id"),
                        name="one_payment_per_order",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Operation",
            fields=[
                (
                    "id",
                    models.CharField(
                        db_collation="C",
                        default=core.ids.NewId("op"),
                        editable=False,
                        max_length=40,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("authorize", "Authorization"),
                            ("capture", "Capture"),
                            ("cancel", "Cancel"),
                            ("refund", "Refund"),
                            ("release", "Release of a hold"),
                            ("capture_reversal", "Reversal of a capture"),
                            ("refund_reversal", "Reversal of a refund"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "status",
                    django_fsm.FSMField(
                        choices=[
                            ("pending", "Pending"),
                            ("unknown", "Unknown"),
                            ("succeeded", "Succeeded"),
                            ("failed", "Failed"),
                        ],
                        default="pending",
                        max_length=10,
                        protected=True,
                    ),
                ),
                ("amount", models.BigIntegerField()),
                (
                    "origin",
                    models.CharField(
                        choices=[
                            ("storefront", "Storefront"),
                            ("staff", "Staff"),
                            ("system", "System"),
                            ("provider", "Provider"),
                        ],
                        max_length=10,
                    ),
                ),
                ("requested_by", models.CharField(blank=True, max_length=200)),
                ("reason", models.TextField(blank=True)),
                ("reference", models.CharField(blank=True, db_collation="C", max_length=255)),
                ("failure_code", models.CharField(blank=True, max_length=100)),
                ("failure_message", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="requested")),
                ("finished_at", models.DateTimeField(null=True, verbose_name="finished")),
                ("reversed", models.BooleanField(default=False)),
                (
                    "awaits_retry",
                    models.BooleanField(default=False, help_text="Reversed, and the provider may try it again."),
                ),
                (
                    "evidence_at",
                    models.DateTimeField(help_text="The provider's time of its latest word on this.", null=True),
                ),
                (
                    "progress",
                    models.CharField(
                        choices=[
                            ("unsent", "Unsent"),
                            ("in_doubt", "In Doubt"),
                            ("accepted", "Accepted"),
                            ("stuck", "Stuck"),
                        ],
                        default="unsent",
                        max_length=10,
                    ),
                ),
                ("giving_up", models.BooleanField(default=False, help_text="This authorization is being voided.")),
                ("first_sent_at", models.DateTimeField(null=True)),
                ("attempt_count", models.IntegerField(default=0)),
                (
                    "last_result",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("answered", "Answered"),
                            ("refused", "Refused"),
                            ("not_executed", "Not carried out"),
                            ("unauthorized", "Credentials refused"),
                            ("unknown", "Outcome unknown"),
                            ("stuck", "Outcome unknown, and repeating it only repeats the error"),
                        ],
                        max_length=20,
                    ),
                ),
                ("failing_since", models.DateTimeField(null=True)),
                ("alerted", models.BooleanField(default=False)),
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
                    "follows",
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
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="operations",
                        to="payments.payment",
                    ),
                ),
            ],
            options={
                "permissions": [("resolve_operation", "Can ask to resolve an unknown or reversed operation")],
                "default_permissions": ["view"],
                "indexes": [
                    models.Index(fields=["payment"], name="operation_by_payment"),
                    models.Index(
                        condition=models.Q(("reference", ""), _negated=True),
                        fields=["reference"],
                        name="operation_by_reference",
                    ),
                    models.Index(
                        condition=models.Q(("status__in", ["pending", "unknown"])),
                        fields=["created_at"],
                        name="open_operations",
                    ),
                    models.Index(
                        condition=models.Q(("status", "succeeded")),
                        fields=["account", "finished_at"],
                        name="successes_by_time",
                    ),
                ],
                "constraints": [
                    models.CheckConstraint(condition=models.Q(("amount__gt", 0)), name="operation_amount_is_positive"),
                    models.CheckConstraint(
                        condition=models.Q(
                            (
                                "kind__in",
                                [
                                    "authorize",
                                    "capture",
                                    "cancel",
                                    "refund",
                                    "release",
                                    "capture_reversal",
                                    "refund_reversal",
                                ],
                            ),
                            ("status__in", ["pending", "unknown", "succeeded", "failed"]),
                        ),
                        name="operation_is_known",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("reversed", False), ("status", "succeeded"), _connector="OR"),
                        name="only_success_reverses",
                    ),
                    models.UniqueConstraint(
                        condition=models.Q(("kind", "authorize"), ("status__in", ["pending", "unknown"])),
                        fields=("payment",),
                        name="one_open_authorization",
                    ),
                    models.UniqueConstraint(
                        condition=models.Q(
                            ("kind__in", ["capture", "cancel"]),
                            ("reversed", False),
                            models.Q(("status", "failed"), _negated=True),
                        ),
                        fields=("payment",),
                        name="one_capture_or_cancel",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="EvidenceRecord",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(max_length=32)),
                (
                    "source",
                    models.CharField(
                        choices=[
                            ("reply", "The provider's reply"),
                            ("webhook", "A webhook"),
                            ("lookup", "A lookup"),
                            ("report", "A report"),
                            ("staff", "A decision by two people"),
                            ("local", "Our own records"),
                        ],
                        max_length=10,
                    ),
                ),
                ("content", models.JSONField()),
                (
                    "disposition",
                    models.CharField(
                        choices=[
                            ("applied", "Applied"),
                            ("stale", "Stale"),
                            ("parked", "Parked"),
                            ("mismatch", "Mismatch"),
                        ],
                        max_length=10,
                    ),
                ),
                ("note", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "payment",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="evidence",
                        to="payments.payment",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
                "constraints": [models.UniqueConstraint(fields=("payment", "digest"), name="one_record_per_evidence")],
            },
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                (
                    "id",
                    models.CharField(
                        db_collation="C",
                        default=core.ids.NewId("evt"),
                        editable=False,
                        max_length=40,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("type", models.CharField(max_length=40)),
                ("data", models.JSONField()),
                ("created_at", models.DateTimeField(verbose_name="created")),
                ("position", models.BigIntegerField(null=True)),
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
                    "payment",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="events",
                        to="payments.payment",
                    ),
                ),
            ],
            options={
                "default_permissions": ["view"],
                "indexes": [
                    models.Index(fields=["payment"], name="event_by_payment"),
                    models.Index(
                        condition=models.Q(("position", None)),
                        fields=["merchant", "created_at"],
                        name="events_to_place",
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("type", "payment.captured")), fields=("payment",), name="ship_once"
                    ),
                    models.UniqueConstraint(
                        condition=models.Q(("position__isnull", False)),
                        fields=("merchant", "position"),
                        name="one_event_per_position",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Dispute",
            fields=[
                (
                    "id",
                    models.CharField(
                        db_collation="C",
                        default=core.ids.NewId("dsp"),
                        editable=False,
                        max_length=40,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("reference", models.CharField(max_length=255)),
                ("amount", models.BigIntegerField()),
                (
                    "status",
                    models.CharField(choices=[("open", "Open"), ("won", "Won"), ("lost", "Lost")], max_length=10),
                ),
                ("reason", models.CharField(blank=True, max_length=255)),
                ("evidence_at", models.DateTimeField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "payment",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="disputes",
                        to="payments.payment",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
                "constraints": [
                    models.UniqueConstraint(fields=("payment", "reference"), name="one_dispute_per_reference")
                ],
            },
        ),
        migrations.CreateModel(
            name="IdempotencyRecord",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(db_collation="C", max_length=255)),
                ("digest", models.CharField(max_length=64)),
                ("status", models.SmallIntegerField()),
                ("body", core.secrets.SecretField(blank=True, editable=False, null=True)),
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
                "constraints": [models.UniqueConstraint(fields=("merchant", "key"), name="one_request_per_key")],
            },
        ),
        migrations.CreateModel(
            name="Attempt",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.IntegerField()),
                (
                    "step",
                    models.CharField(
                        choices=[
                            ("prepare", "Preparation"),
                            ("send", "Request"),
                            ("void", "Request to void"),
                            ("look_up", "Lookup"),
                        ],
                        max_length=10,
                    ),
                ),
                ("started_at", models.DateTimeField()),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "result",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("answered", "Answered"),
                            ("refused", "Refused"),
                            ("not_executed", "Not carried out"),
                            ("unauthorized", "Credentials refused"),
                            ("unknown", "Outcome unknown"),
                            ("stuck", "Outcome unknown, and repeating it only repeats the error"),
                        ],
                        max_length=20,
                    ),
                ),
                ("note", models.TextField(blank=True)),
                ("digest", models.CharField(blank=True, max_length=64)),
                (
                    "operation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="attempts",
                        to="payments.operation",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
                "constraints": [models.UniqueConstraint(fields=("operation", "number"), name="one_attempt_per_number")],
            },
        ),
    ]
