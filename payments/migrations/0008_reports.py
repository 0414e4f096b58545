from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("payments", "0007_lock_function"),
        ("providers", "0002_restores"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="operation",
            index=models.Index(
                condition=models.Q(("kind", "authorize"), ("status", "failed")),
                fields=["account", "finished_at"],
                name="declines",
            ),
        ),
        migrations.AddIndex(
            model_name="operation",
            index=models.Index(
                condition=models.Q(("kind__in", ["capture_reversal", "refund_reversal"])),
                fields=["account"],
                name="reversals",
            ),
        ),
    ]
