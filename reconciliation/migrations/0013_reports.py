import django.contrib.postgres.indexes
from django.db import migrations, models

# `payments.reads` calls this, so that a status read stays one statement.
SETTLEMENT_OF = """
CREATE FUNCTION reconciliation_settlement_of(payment text) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT jsonb_build_array(sum(fee), sum(net), currency)
        FROM reconciliation_match known,
             LATERAL (SELECT * FROM reconciliation_reportline WHERE id = known.line_id OFFSET 0) line
        WHERE payment_id = payment COLLATE "C" AND purpose <> 'notice'
          AND (state IN ('matched', 'booked') OR (state = 'repaired' AND operation_id IS NOT NULL))
        GROUP BY currency ORDER BY min(line.id) LIMIT 1
    );
END $$
"""


class Migration(migrations.Migration):
    dependencies = [
        ("providers", "0002_restores"),
        ("reconciliation", "0012_previews_in_pages"),
    ]

    operations = [
        migrations.AlterModelOptions(
            name="setup",
            options={
                "default_permissions": ["view", "change"],
                "permissions": [("run_reconciliation", "Can reconcile now")],
                "verbose_name": "provider balance",
            },
        ),
        migrations.AddField(
            model_name="daytotal",
            name="is_added_up",
            field=models.BooleanField(db_default=False, help_text="The reports' totals have its lines as they are."),
        ),
        migrations.AddIndex(
            model_name="reportline",
            index=django.contrib.postgres.indexes.BrinIndex(
                autosummarize=True, fields=["occurred_at"], name="line_by_time"
            ),
        ),
        migrations.RunSQL([SETTLEMENT_OF], "DROP FUNCTION reconciliation_settlement_of"),
    ]
