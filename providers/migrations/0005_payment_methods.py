import django.contrib.postgres.fields
from django.db import migrations, models

import providers.models


class Migration(migrations.Migration):
    dependencies = [
        ("providers", "0004_following"),
    ]

    operations = [
        migrations.AddField(
            model_name="provideraccount",
            name="methods",
            field=django.contrib.postgres.fields.ArrayField(
                base_field=models.CharField(max_length=25),
                blank=True,
                db_default=["card"],
                default=providers.models.cards_only,
                size=None,
                verbose_name="payment methods",
            ),
        ),
    ]
