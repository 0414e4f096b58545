"""Import a report that a provider has announced by webhook."""

import tempfile
from datetime import datetime

from django.db import transaction

from access.audit import SYSTEM
from core import alerts
from core.backoff import retry_at
from core.errors import Refusal
from core.models import Job
from providers.registry import adapter_for
from providers.reports import ReportsUnavailable
from reconciliation.intake import files
from webhooks.models import Receipt

NOT_FETCHED = "report_not_fetched"
TRIES_BEFORE_ALERT = 5


def fetch_report(job: Job) -> datetime | None:
    receipt = Receipt.objects.select_related("account").get(pk=job.subject)
    if receipt.payload is None:
        return None
    adapter = adapter_for(receipt.account)
    name = adapter.announced_report(receipt.payload)
    with tempfile.TemporaryFile() as file:
        try:
            adapter.download_report(receipt.payload, file)
            with transaction.atomic():
                files.receive(file, name, receipt.account, actor=SYSTEM)
                alerts.resolve(NOT_FETCHED, receipt.pk)
        except Refusal as refusal:
            _alert(receipt, name, f"{refusal} Download it yourself, and upload it.")
            return None
        except ReportsUnavailable as error:
            if job.runs >= TRIES_BEFORE_ALERT:
                _alert(receipt, name, f"{error} It is tried again every hour.")
            return retry_at(job.runs, first_seconds=5, longest_seconds=3600)
    return None


def _alert(receipt: Receipt, name: str, advice: str) -> None:
    title = f"The report {name} of {receipt.account} was not fetched"
    alerts.raise_alert(NOT_FETCHED, receipt.pk, merchant_id=receipt.account.merchant_id, title=title, advice=advice)
