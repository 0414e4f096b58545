from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0003_lease_help"),
    ]

    operations = [
        migrations.CreateModel(
            name="Health",
            fields=[
                ("subject", models.CharField(max_length=100, primary_key=True, serialize=False)),
                ("succeeded_at", models.DateTimeField(null=True)),
                ("failed_at", models.DateTimeField(null=True)),
                ("cause", models.TextField(blank=True)),
            ],
            options={
                "default_permissions": (),
            },
        ),
    ]
