from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("reconciliation", "0015_following")]

    operations = [
        # Django adds it for LIKE, which no query asks of an import's id. Each imported line paid for it.
        migrations.RunSQL(
            "DROP INDEX IF EXISTS reconciliation_reportline_source_id_28ccb78e_like", migrations.RunSQL.noop
        ),
    ]
