from django.db import migrations, models

from core.sql import refuse

# Nothing else noted what a file had held.
LISTS = "UPDATE reconciliation_import SET lists_payments = true WHERE sha256 <> '' AND message LIKE 'Adopted: %%'"
GUARD = """
CREATE FUNCTION reconciliation_keep_originals() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF NOT EXISTS (
        SELECT FROM reconciliation_import
        WHERE id = OLD.source_id AND erased_at IS NOT NULL AND (lists_payments OR status = 'discarded')
    ) OR EXISTS (SELECT FROM reconciliation_reportline WHERE source_id = OLD.source_id)
      OR EXISTS (SELECT FROM reconciliation_bankline WHERE source_id = OLD.source_id) THEN
        RAISE integrity_constraint_violation USING MESSAGE = 'reconciliation_importchunk refuses DELETE';
    END IF;
    RETURN OLD;
END $$;
CREATE TRIGGER keep_originals BEFORE DELETE ON reconciliation_importchunk
FOR EACH ROW EXECUTE FUNCTION reconciliation_keep_originals();
"""
APPEND_ONLY = refuse("reconciliation_importchunk")


class Migration(migrations.Migration):
    dependencies = [
        ("reconciliation", "0013_reports"),
    ]

    operations = [
        migrations.AddField(
            model_name="import",
            name="erased_at",
            field=models.DateTimeField(help_text="When its original was erased.", null=True),
        ),
        migrations.AddField(
            model_name="import",
            name="lists_payments",
            field=models.BooleanField(db_default=False, default=False, help_text="And so has buyers, and no lines."),
        ),
        migrations.RunSQL(APPEND_ONLY.reverse_sql or "", APPEND_ONLY.sql),
        refuse("reconciliation_importchunk", "UPDATE OR TRUNCATE"),
        migrations.RunSQL([GUARD], "DROP FUNCTION reconciliation_keep_originals CASCADE"),
        migrations.RunSQL([(LISTS, [])], migrations.RunSQL.noop),
    ]
