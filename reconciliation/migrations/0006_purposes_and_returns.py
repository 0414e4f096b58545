import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("providers", "0002_restores"),
        ("reconciliation", "0005_quicker_compression"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="reportline",
            name="payout_returns",
        ),
        migrations.AddField(
            model_name="match",
            name="purpose",
            field=models.CharField(
                db_default="", help_text="What it was booked as, if not its category.", max_length=20
            ),
        ),
        migrations.AddField(
            model_name="payout",
            name="is_top_up",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="payout",
            name="return_line",
            field=models.OneToOneField(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="returned",
                to="reconciliation.reportline",
            ),
        ),
        migrations.AddField(
            model_name="reportline",
            name="is_external",
            field=models.BooleanField(db_default=False, help_text="Another acquirer pays it, and not the provider."),
        ),
        migrations.AddIndex(
            model_name="reportline",
            index=models.Index(
                condition=models.Q(("category", "chargeback")), fields=["account"], name="chargeback_lines"
            ),
        ),
    ]
