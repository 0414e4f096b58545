import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("payments", "0004_disputes_and_owed_refunds"),
        ("reconciliation", "0007_earlier_returns_and_refusals"),
    ]

    operations = [
        migrations.CreateModel(
            name="DisputeLine",
            fields=[
                (
                    "line",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="reconciliation.reportline",
                    ),
                ),
                (
                    "dispute",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="lines", to="payments.dispute"
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
    ]
