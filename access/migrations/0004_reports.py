import django.contrib.postgres.fields
from django.db import migrations, models

import access.models


class Migration(migrations.Migration):
    dependencies = [
        ("access", "0003_withdrawn_approvals"),
    ]

    operations = [
        migrations.AddField(
            model_name="approval",
            name="is_answer_seen",
            field=models.BooleanField(db_default=False, default=False, help_text="By the requester."),
        ),
        migrations.AddField(
            model_name="auditentry",
            name="amount",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="auditentry",
            name="approver",
            field=models.CharField(blank=True, db_default="", max_length=200),
        ),
        migrations.AddField(
            model_name="auditentry",
            name="currency",
            field=models.CharField(blank=True, db_default="", max_length=3),
        ),
        migrations.AddField(
            model_name="staff",
            name="daily_email",
            field=models.BooleanField(
                db_default=False,
                default=False,
                help_text="At 7, unless nothing does.",
                verbose_name="email me each morning what needs me",
            ),
        ),
        migrations.AddField(
            model_name="staff",
            name="emailed_on",
            field=models.DateField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="staff",
            name="time_zone",
            field=models.CharField(
                db_default="UTC",
                default="UTC",
                help_text="Times are shown in it. Days in the books are each merchant's own.",
                max_length=64,
                validators=[access.models.validate_time_zone],
            ),
        ),
        migrations.AlterField(
            model_name="apikey",
            name="scopes",
            field=django.contrib.postgres.fields.ArrayField(
                base_field=models.CharField(
                    choices=[
                        ("read", "Read payments, events and balances"),
                        ("pay", "Create, capture and cancel"),
                        ("refund", "Refund"),
                        ("books", "Read refunds, payouts, journals, discrepancies and reports"),
                    ],
                    max_length=10,
                ),
                size=None,
            ),
        ),
        migrations.AddIndex(
            model_name="auditentry",
            index=models.Index(fields=["created_at"], name="audit_by_time"),
        ),
        migrations.AddIndex(
            model_name="auditentry",
            index=models.Index(fields=["action", "id"], name="audit_by_action"),
        ),
    ]
