"""Move the email addresses out of the reasons that the audit trail already has, so that a buyer's can be erased."""

from typing import Any

from django.db import migrations

from core.email_addresses import EMAIL
from core.ids import new_id

GUARD = "ALTER TABLE access_auditentry {} TRIGGER refuse"


def quote_addresses(apps: Any, _: Any) -> None:
    entries, quoted = (apps.get_model("access", name).objects for name in ("AuditEntry", "QuotedEmail"))
    for entry in entries.filter(merchant__isnull=False, reason__contains="@").iterator():

        def mark(found: Any, merchant_id: str = entry.merchant_id) -> str:
            return f"[{quoted.create(id=new_id('eml'), merchant_id=merchant_id, address=found[0]).pk}]"

        entries.filter(pk=entry.pk).update(reason=EMAIL.sub(mark, entry.reason))


class Migration(migrations.Migration):
    dependencies = [("access", "0005_personal_data")]
    operations = [
        migrations.RunSQL(["SET CONSTRAINTS ALL IMMEDIATE", GUARD.format("DISABLE")], migrations.RunSQL.noop),
        migrations.RunPython(quote_addresses, migrations.RunPython.noop),
        migrations.RunSQL(GUARD.format("ENABLE"), migrations.RunSQL.noop),
    ]
