from typing import Any

from access import audit
from access.models import Staff
from backoffice.ui.cells import url_of
from backoffice.ui.forms import ActionForm, Done
from core import alerts
from core.models import Alert, Job
from core.outbox import runner


class ResolveAlertForm(ActionForm):
    url_path, title, permission = "resolve", "Mark as resolved", "core.resolve_alert"
    notice = "This only ends the alert. What it is about stays as it is."

    @classmethod
    def is_offered(cls, staff: Staff, alert: Alert) -> bool:
        return alert.resolved_at is None

    def perform(self) -> Done:
        for alert in self.subjects:
            if alert.resolved_at is None:
                alerts.resolve(alert.kind, alert.subject)
                details: dict[str, Any] = {
                    "merchant_id": alert.merchant_id or None,
                    "summary": f"Resolved the alert “{alert}”",
                }
                audit.record(self.actor, "alert.resolved", alert.pk, **details, **self.cleaned_data)
        return Done(f"Marked as resolved: {len(self.subjects):,}.")


class RetryJobForm(ActionForm):
    url_path, title, permission, is_primary = "retry", "Retry", "core.retry_job", True

    @classmethod
    def is_offered(cls, staff: Staff, job: Job) -> bool:
        return job.parked_at is not None

    def perform(self) -> Done:
        for job in self.subjects:
            runner.retry(job)
            summary = f"Retried {job}"
            audit.record(self.actor, "job.retried", job.subject, merchant_id=None, summary=summary, **self.cleaned_data)
        return Done("It will run again in a moment.", url_of(Job))
