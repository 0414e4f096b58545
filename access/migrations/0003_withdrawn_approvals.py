from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("access", "0002_guards"),
    ]

    operations = [
        migrations.AddField(
            model_name="approval",
            name="details",
            field=models.JSONField(
                db_default=[], default=list, help_text="Pairs of a label and a text, for the approver."
            ),
        ),
        migrations.AlterField(
            model_name="approval",
            name="status",
            field=models.CharField(
                choices=[
                    ("waiting", "Waiting"),
                    ("approved", "Approved"),
                    ("rejected", "Rejected"),
                    ("withdrawn", "Withdrawn"),
                ],
                default="waiting",
                max_length=10,
            ),
        ),
    ]
