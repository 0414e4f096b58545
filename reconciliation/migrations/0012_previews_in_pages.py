import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("reconciliation", "0011_earlier_mappings_and_repairs"),
    ]

    operations = [
        migrations.AddField(
            model_name="import",
            name="withdrawal_sizes",
            field=models.JSONField(help_text="The most that a worker may take back, by currency.", null=True),
        ),
        migrations.CreateModel(
            name="PreviewPage",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.IntegerField()),
                ("lines", models.BinaryField()),
                (
                    "source",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reconciliation.import",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
                "constraints": [
                    models.UniqueConstraint(fields=("source", "number"), name="one_preview_page_per_number")
                ],
            },
        ),
    ]
