"""Tell staff of a file that was refused."""

import re

from core import alerts
from reconciliation.models import Import

REFUSED = "import_refused"
# A reader's message names the option that answers it in brackets, for the command line.
OPTION = re.compile(r" \(--[^)]*\)")
WAY_OUT = "Nothing of it was imported. It is kept, so it can be read again, or a corrected file can be uploaded."


def cause(source: Import) -> str:
    return OPTION.sub("", source.message)


def alert(source: Import) -> None:
    alerts.raise_alert(
        REFUSED,
        source.pk,
        merchant_id=source.merchant_id,
        title=f"The file {source} was refused",
        advice=f"{cause(source)} {WAY_OUT}",
        link=f"/admin/reconciliation/import/{source.pk}/change/",
    )


def end_alerts(imported: Import) -> None:
    """Its own, and those of the same file where it came earlier in another way."""
    for source in Import.objects.filter(merchant=imported.merchant_id, sha256=imported.sha256):
        alerts.resolve(REFUSED, source.pk)
