from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("login", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="device",
            name="codes_made_at",
            field=models.DateTimeField(null=True),
        ),
    ]
