import django.core.validators
import django.db.models.deletion
from django.db import migrations, models

import core.ids


class Migration(migrations.Migration):
    dependencies = [
        ("access", "0004_reports"),
    ]

    operations = [
        migrations.AddField(
            model_name="apikey",
            name="first_used_at",
            field=models.DateTimeField(editable=False, null=True, verbose_name="first used"),
        ),
        migrations.AddField(
            model_name="merchant",
            name="personal_data_days",
            field=models.PositiveSmallIntegerField(
                blank=True,
                help_text="A payment's personal details are erased for good once it is this old. Empty means never.",
                null=True,
                validators=[django.core.validators.MinValueValidator(1)],
                verbose_name="days to keep buyers' details",
            ),
        ),
        migrations.AddField(
            model_name="merchant",
            name="set_up_at",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.CreateModel(
            name="QuotedEmail",
            fields=[
                (
                    "id",
                    models.CharField(
                        db_collation="C",
                        default=core.ids.NewId("eml"),
                        editable=False,
                        max_length=40,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("address", models.TextField()),
                (
                    "merchant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="access.merchant"
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
    ]
