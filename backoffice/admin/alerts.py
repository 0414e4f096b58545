"""Alerts, the jobs behind some of them, and the audit trail."""

from typing import Any

from django.contrib import admin
from django.db.models import F
from django.http import HttpRequest

from backoffice.forms.alerts import ResolveAlertForm, RetryJobForm
from backoffice.ui.actions import bulk_action, form_action
from backoffice.ui.admin import BackofficeAdmin
from backoffice.ui.cells import (
    badge,
    code,
    column,
    number,
    status,
    when,
)
from core.models import Alert, Job


def _state(alert: Alert) -> str:
    return badge("resolved") if alert.resolved_at else status(alert, "severity")


@admin.register(Alert)
class AlertAdmin(BackofficeAdmin):
    says_whose = True
    list_display = [
        column("Alert", str),
        column("State", _state),
        column("Since", lambda alert: when(alert.created_at)),
    ]
    list_filter = [("resolved_at", admin.EmptyFieldListFilter), "severity"]
    ordering = [F("resolved_at").desc(nulls_first=True), "severity", "-id"]
    fields = [
        column("First raised", lambda alert: when(alert.created_at)),
        column("Last raised", lambda alert: when(alert.last_raised_at)),
        column("Times raised", lambda alert: number(alert.count)),
        column("Resolved", lambda alert: when(alert.resolved_at)),
    ]
    actions = [bulk_action(ResolveAlertForm)]
    actions_detail = ["resolve"]

    resolve = form_action(ResolveAlertForm)

    def get_page_context(self, request: HttpRequest, alert: Alert) -> dict[str, Any]:
        return {"title": "Alert", "state": _state(alert)}


def _job_state(job: Job) -> str:
    return badge("parked" if job.parked_at else "pending", "" if job.parked_at else "Queued")


@admin.register(Job)
class JobAdmin(BackofficeAdmin):
    work = column("Work", lambda job: job.topic)
    next_run = column("Next run", lambda job: "" if job.parked_at else when(job.due_at, seconds=True))
    list_display = [work, column("State", _job_state), next_run, column("Last error", lambda job: job.last_error[:100])]
    list_filter = [("parked_at", admin.EmptyFieldListFilter)]
    ordering = [F("parked_at").desc(nulls_last=True), "id"]
    fields = [
        work,
        column("About", lambda job: code(job.subject)),
        column("Created", lambda job: when(job.created_at)),
        next_run,
        "runs",
        "last_error",
    ]
    actions = [bulk_action(RetryJobForm)]
    actions_detail = ["retry"]

    retry = form_action(RetryJobForm)

    def get_page_context(self, request: HttpRequest, job: Job) -> dict[str, Any]:
        return {"title": "Job", "state": _job_state(job)}
