from django.db import migrations

# PostgreSQL's own method takes seconds for each 100 MB of a file. Chunks that were stored with it stay readable.
USE_LZ4 = """
    DO $$ BEGIN
        ALTER TABLE reconciliation_importchunk ALTER data SET COMPRESSION lz4;
    EXCEPTION WHEN feature_not_supported THEN NULL;
    END $$
"""


class Migration(migrations.Migration):
    dependencies = [("reconciliation", "0004_still_unreported")]
    operations = [
        migrations.RunSQL(USE_LZ4, "ALTER TABLE reconciliation_importchunk ALTER data SET COMPRESSION default")
    ]
