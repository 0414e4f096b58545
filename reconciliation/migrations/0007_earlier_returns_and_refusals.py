import re

from django.db import migrations
from django.db.migrations.state import StateApps

# A return used to be tied to its payout only by having the same reference.
LINK_RETURNS = """
    UPDATE reconciliation_payout payout SET return_line_id = returns.line_id
    FROM (
        SELECT known.account_id, reference, currency, min(line_id) AS line_id
        FROM reconciliation_reportline line JOIN reconciliation_match known ON known.line_id = line.id
        WHERE category = 'payout_reversal' AND state = 'booked' GROUP BY 1, 2, 3
    ) returns
    WHERE (payout.account_id, payout.reference, payout.currency)
        = (returns.account_id, returns.reference, returns.currency)
"""


def alert_of_fetched_reports(apps: StateApps, schema_editor: object) -> None:
    """Those that were refused in silence, unless the same file has been imported since."""
    imports = apps.get_model("reconciliation", "Import").objects
    imported = imports.filter(status="imported").values("sha256")
    for source in imports.filter(status="refused", imported_by="Tillbook").exclude(sha256__in=imported):
        cause = re.sub(r" \(--[^)]*\)", "", source.message)
        apps.get_model("core", "Alert").objects.get_or_create(
            kind="import_refused",
            subject=source.pk,
            resolved_at=None,
            defaults={
                "merchant_id": source.merchant_id,
                "severity": "warning",
                "title": f"The file {source.name} was refused",
                "advice": f"{cause} Nothing of it was imported. It is kept, so it can be read again.",
                "link": f"/admin/reconciliation/import/{source.pk}/change/",
            },
        )


class Migration(migrations.Migration):
    dependencies = [("reconciliation", "0006_purposes_and_returns"), ("core", "0002_refuse")]
    operations = [
        migrations.RunSQL(LINK_RETURNS, migrations.RunSQL.noop),
        migrations.RunPython(alert_of_fetched_reports, migrations.RunPython.noop),
    ]
