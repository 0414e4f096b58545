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
# A day in any zone lies within three in UTC.
FIND_LINES = """
    WITH days AS MATERIALIZED (
        SELECT account_id, occurred_at::date AS day, min(id) AS first_id, max(id) AS last_id
        FROM reconciliation_reportline GROUP BY 1, 2
    )
    UPDATE reconciliation_daytotal total SET (first_line, last_line) = (
        SELECT min(first_id), max(last_id) FROM days
        WHERE account_id = total.account_id AND day BETWEEN total.day - 1 AND total.day + 1
    )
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
        migrations.AddField(
            model_name="daytotal",
            name="first_line",
            field=models.BigIntegerField(help_text="With `last_line`, the ids between which its lines are.", null=True),
        ),
        migrations.AddField(model_name="daytotal", name="last_line", field=models.BigIntegerField(null=True)),
        migrations.RunSQL([FIND_LINES], migrations.RunSQL.noop),
        migrations.RunSQL([SETTLEMENT_OF], "DROP FUNCTION reconciliation_settlement_of"),
    ]
