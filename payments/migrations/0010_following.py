from django.db import migrations, models

from core.sql import refuse_change

FIXED = "The merchant, order, amount and currency of a payment never change"
TERMS = ["merchant_id", "livemode", "amount", "currency"]
BEFORE = refuse_change("payments_payment", "fixed_terms", [*TERMS, "order_id"], FIXED)


class Migration(migrations.Migration):
    dependencies = [
        ("access", "0006_quoted_emails"),
        ("payments", "0009_bulk_refunds_and_erasure"),
        ("providers", "0004_following"),
    ]

    operations = [
        migrations.AddField(
            model_name="payment",
            name="followed",
            field=models.BooleanField(
                db_default=False, default=False, help_text="Another system made it, and runs it."
            ),
        ),
        migrations.AddConstraint(
            model_name="payment",
            constraint=models.UniqueConstraint(
                condition=models.Q(("followed", True)), fields=("account", "provider_reference"), name="followed_once"
            ),
        ),
        # The order number of a followed payment is read from the provider, where it can come late.
        migrations.RunSQL("DROP TRIGGER fixed_terms ON payments_payment", BEFORE.sql),
        refuse_change("payments_payment", "fixed_terms", [*TERMS, "followed"], FIXED),
        refuse_change("payments_payment", "fixed_order", ["order_id"], FIXED, when="NOT OLD.followed"),
    ]
