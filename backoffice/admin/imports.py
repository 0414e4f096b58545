"""Files that were uploaded or fetched."""

from typing import Any, ClassVar

from django.contrib import admin
from django.http import HttpRequest
from django.template.defaultfilters import filesizeformat
from unfold.admin import TabularInline

from backoffice.forms import imports as forms
from backoffice.forms.corrections import WithdrawForm
from backoffice.ui.actions import form_action
from backoffice.ui.admin import BackofficeAdmin
from backoffice.ui.cells import (
    badge,
    code,
    column,
    money,
    number,
    status,
    when,
    with_note,
)
from backoffice.ui.ownership import OwnedFilter
from reconciliation.intake import progress
from reconciliation.models import STANDING, BankStatement, Import

READ = (*STANDING, Import.Status.WITHDRAWN)
UNDER_WAY = (Import.Status.WAITING, Import.Status.WITHDRAWING)


def _adds_up(statement: BankStatement) -> str:
    if statement.balanced is None:
        return ""
    return badge("succeeded", "Adds up") if statement.balanced else badge("failed", "Does not add up")


class StatementInline(TabularInline):
    model, verbose_name_plural, hide_title = BankStatement, "Statements", True
    ordering = ["currency", "first_day"]
    readonly_fields: ClassVar[Any] = [
        column("From", lambda statement: when(statement.first_day)),
        column("To", lambda statement: when(statement.last_day)),
        column("Opening", lambda statement: money(statement.opening, statement.currency)),
        column("Closing", lambda statement: money(statement.closing, statement.currency)),
        column("Check", _adds_up),
    ]
    fields = readonly_fields

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """Whoever sees the file."""
        return True


@admin.register(Import)
class ImportAdmin(BackofficeAdmin):
    into = column("Into", lambda source: source.account or source.bank_account)
    by = column("By", lambda source: source.imported_by)
    received = column("Received", lambda source: when(source.created_at))
    list_display = [
        column("File", str),
        column("Status", status),
        into,
        column("Lines", lambda source: number(source.new_lines)),
        by,
        received,
    ]
    list_filter = ["status", ("merchant", OwnedFilter)]
    list_select_related, says_whose = ["account", "bank_account"], True
    ordering = ["-id"]
    fields = [
        into,
        column("Format", lambda source: source.format.upper()),
        column("Lines", lambda s: s.status in READ and f"{s.lines:,}, of which {s.new_lines:,} were new"),
        received,
        by,
        column("Withdrawn", lambda s: s.withdrawn_at and with_note(when(s.withdrawn_at), f"By {s.withdrawn_by}")),
        column("Reason", lambda source: source.withdrawal_reason),
        column("Original erased", lambda source: when(source.erased_at)),
        column("Size", lambda source: source.size and filesizeformat(source.size)),
        column("SHA-256", lambda source: code(source.sha256)),
    ]
    actions_list, actions_detail = ["add"], ["look", "answers", "discard", "read_again", "withdraw", "download"]

    add = form_action(forms.UploadForm)
    look = form_action(forms.AcceptForm)
    answers = form_action(forms.AnswersForm)
    discard = form_action(forms.DiscardForm)
    read_again = form_action(forms.ReadAgainForm)
    withdraw = form_action(WithdrawForm)
    download = form_action(forms.DownloadForm)

    def get_inlines(self, request: HttpRequest, obj: Any) -> Any:
        return [StatementInline] if obj.bank_account_id and obj.status in READ else []

    def get_page_context(self, request: HttpRequest, source: Import) -> dict[str, Any]:
        has_stopped = progress.has_stopped(source)
        is_under_way = source.status in UNDER_WAY and not has_stopped
        return {
            "title": source.name,
            "state": badge("failed", "Stopped") if has_stopped else status(source),
            "has_stopped": has_stopped,
            "percent_read": round(100 * progress.fraction_read(source)) if is_under_way else None,
            "refresh_seconds": int(is_under_way),
        }
