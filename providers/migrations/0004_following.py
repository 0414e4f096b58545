from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("providers", "0003_provideraccount_identity"),
    ]

    operations = [
        migrations.AddField(
            model_name="provideraccount",
            name="follows",
            field=models.BooleanField(
                db_default=False,
                default=False,
                help_text="Payments that another system makes on this account, such as the shop's plug-in, are booked too.",
                verbose_name="follows the shop's own payments",
            ),
        ),
        migrations.AddField(
            model_name="provideraccount",
            name="order_field",
            field=models.CharField(blank=True, db_default="", default="", editable=False, max_length=100),
        ),
        migrations.AddField(
            model_name="provideraccount",
            name="order_pattern",
            field=models.CharField(blank=True, db_default="", default="", editable=False, max_length=100),
        ),
        migrations.AddField(
            model_name="provideraccount",
            name="read_only",
            field=models.BooleanField(
                db_default=False, default=False, editable=False, verbose_name="key may only read"
            ),
        ),
    ]
