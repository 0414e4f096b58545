from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ledger", "0004_entries_of"),
    ]

    operations = [
        migrations.AlterField(
            model_name="account",
            name="kind",
            field=models.CharField(
                choices=[
                    ("processor_receivable", "Receivable from the provider"),
                    ("processor_reserve", "Reserve held by the provider"),
                    ("payouts_in_transit", "Payouts in transit"),
                    ("bank", "Bank"),
                    ("suspense", "Suspense"),
                    ("merchant_payable", "Payable to the merchant"),
                    ("processor_fees", "Provider fees"),
                    ("chargebacks", "Chargebacks"),
                    ("conversion", "Currency conversion"),
                    ("bank_fees", "Bank fees"),
                    ("write_offs", "Written off"),
                    ("other_system", "Another system's money"),
                    ("opening_balance", "Opening balance"),
                    ("external_receivable", "Receivable from external acquirers"),
                    ("uncleared_refunds", "Refunds that did not clear"),
                    ("other_expenses", "Other expenses"),
                    ("provider_loans", "Loans from the provider"),
                    ("card_spending", "Spending on issued cards"),
                    ("platform_income", "Platform income"),
                    ("customer_funds", "Owed to customers"),
                ],
                max_length=30,
            ),
        ),
    ]
