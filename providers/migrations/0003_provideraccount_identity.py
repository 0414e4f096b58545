from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("providers", "0002_restores"),
    ]

    operations = [
        migrations.AddField(
            model_name="provideraccount",
            name="identity",
            field=models.CharField(
                blank=True,
                db_default="",
                default="",
                editable=False,
                max_length=200,
                verbose_name="account at the provider",
            ),
        ),
    ]
