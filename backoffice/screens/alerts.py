"""Alerts, the jobs behind some of them, and the audit trail."""

from typing import Any

from django.contrib import admin
from django.db.models import F
from django.http import HttpRequest

from access import audit
from access.models import AuditEntry
from backoffice import advice
from backoffice.ui.cells import badge, code, link, number, shortened, status, when
from backoffice.ui.pages import Facts, Notice, Page
from backoffice.ui.records import OwnedFilter, RecordAdmin, column
from backoffice.ui.tasks import Done, Task
from core import alerts
from core.models import Alert, Job
from core.outbox import runner


class ResolveAlert(Task):
    slug, label, permission = "resolve", "Mark as resolved", "core.resolve_alert"

    def is_offered(self) -> bool:
        return self.subject.resolved_at is None

    def run(self, **data: Any) -> Done:
        for alert in self.subjects:
            if alert.resolved_at is None:
                alerts.resolve(alert.kind, alert.subject)
                summary = f"Resolved the alert “{alert}”"
                merchant_id = alert.merchant_id or None
                audit.record(self.actor, "alert.resolved", alert.pk, merchant_id=merchant_id, summary=summary, **data)
        return Done(f"Marked as resolved: {len(self.subjects):,}.")


def _state(alert: Alert) -> str:
    return badge("resolved") if alert.resolved_at else status(alert, "severity")


@admin.register(Alert)
class AlertAdmin(RecordAdmin):
    list_display = [
        column("Alert", str),
        column("State", _state),
        column("Since", lambda alert: when(alert.created_at)),
    ]
    list_filter = [("resolved_at", admin.EmptyFieldListFilter), "severity"]
    ordering = [F("resolved_at").desc(nulls_first=True), "severity", "-id"]
    tasks = bulk_tasks = [ResolveAlert]

    def page(self, request: HttpRequest, alert: Alert) -> Page:
        facts = {
            "Where": link(alert.link, "Open what it is about") if advice.may_open(request, alert.link) else None,
            "First raised": when(alert.created_at),
            "Last raised": when(alert.last_raised_at),
            "Times raised": number(alert.count),
            "Resolved": when(alert.resolved_at),
        }
        notice = Notice(alert.title, "plain", alert.advice) if alert.resolved_at else advice.notice(request, alert)
        return Page("Alert", [notice, Facts("", facts)], badges=[_state(alert)])


class RetryJob(Task):
    slug, label, permission, primary = "retry", "Retry", "core.retry_job", True

    def is_offered(self) -> bool:
        return self.subject.parked_at is not None

    def run(self, **data: Any) -> Done:
        for job in self.subjects:
            runner.retry(job)
            audit.record(self.actor, "job.retried", job.subject, merchant_id=None, summary=f"Retried {job}", **data)
        return Done("It will run again in a moment.", "/admin/core/job/")


def _job_state(job: Job) -> str:
    return badge("parked" if job.parked_at else "pending", "" if job.parked_at else "Queued")


@admin.register(Job)
class JobAdmin(RecordAdmin):
    list_display = [
        column("Work", lambda job: job.topic),
        column("State", _job_state),
        column("Next run", lambda job: "" if job.parked_at else when(job.due_at, seconds=True)),
        column("Last error", lambda job: job.last_error[:100]),
    ]
    list_filter = [("parked_at", admin.EmptyFieldListFilter)]
    ordering = [F("parked_at").desc(nulls_last=True), "id"]
    tasks = bulk_tasks = [RetryJob]

    def page(self, request: HttpRequest, job: Job) -> Page:
        facts = {
            "Work": job.topic,
            "About": code(job.subject),
            "Created": when(job.created_at),
            "Next run": None if job.parked_at else when(job.due_at, seconds=True),
            "Runs": number(job.runs),
            "Last error": job.last_error,
        }
        return Page("Job", [Facts("", facts)], badges=[_job_state(job)])


@admin.register(AuditEntry)
class AuditAdmin(RecordAdmin):
    list_display = [
        column("Time", lambda entry: when(entry.created_at)),
        column("Who", lambda entry: entry.actor),
        column("What", lambda entry: entry.summary),
        column("Why", lambda entry: shortened(entry.reason, 120), export=lambda entry: entry.reason),
    ]
    list_filter = [("merchant", OwnedFilter), "created_at"]
    ordering = ["-id"]
    exportable = True
    search_fields = ["actor", "summary", "subject__exact"]

    def page(self, request: HttpRequest, entry: AuditEntry) -> Page:
        facts = {
            "Time": when(entry.created_at, seconds=True),
            "Who": entry.actor,
            "What": entry.summary,
            "Why": entry.reason,
            "Merchant": entry.merchant,
            "Object": code(entry.subject),
        }
        return Page("Audit entry", [Facts("", facts)])
