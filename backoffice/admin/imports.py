"""Files that were uploaded or fetched, and the bank accounts that statements go into."""

from typing import Any, ClassVar

from django.contrib import admin
from django.http import HttpRequest
from django.template.defaultfilters import filesizeformat
from unfold.admin import TabularInline

from backoffice.forms.imports import AddBankAccountForm, BankAccountForm, DownloadForm, ReadAgainForm, UploadForm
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
)
from backoffice.ui.ownership import OwnedFilter
from reconciliation.intake import coverage, import_jobs, refused_files
from reconciliation.models import BankAccount, BankStatement, Import

UNREAD = (Import.Status.WAITING, Import.Status.REFUSED)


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
    list_select_related = ["account", "bank_account"]
    ordering = ["-id"]
    fields = [
        into,
        column("Format", lambda source: source.format.upper()),
        column("Lines", lambda s: s.status not in UNREAD and f"{s.lines:,}, of which {s.new_lines:,} were new"),
        received,
        by,
        column("Size", lambda source: source.size and filesizeformat(source.size)),
        column("SHA-256", lambda source: code(source.sha256)),
    ]
    actions_list, actions_detail = ["add"], ["read_again", "download"]

    add = form_action(UploadForm)
    read_again = form_action(ReadAgainForm)
    download = form_action(DownloadForm)

    def get_inlines(self, request: HttpRequest, obj: Any) -> Any:
        return [StatementInline] if obj.bank_account_id and obj.status not in UNREAD else []

    def get_page_context(self, request: HttpRequest, source: Import) -> dict[str, Any]:
        is_waiting = source.status == Import.Status.WAITING
        return {
            "title": source.name,
            "state": status(source),
            "percent_read": round(100 * import_jobs.progress_of(source)) if is_waiting else None,
            "cause": source.message and refused_files.cause(source),
            "refresh_seconds": int(is_waiting),
        }


@admin.register(BankAccount)
class BankAccountAdmin(BackofficeAdmin):
    list_display = ["name", "merchant", "number"]
    list_select_related = ["merchant"]
    fields = [
        column("Merchant", lambda bank: bank.merchant),
        "number",
        column("Column mapping", lambda bank: bank.mapping and "Saved"),
        column("Watched subfolder", lambda bank: code(bank.pk)),
    ]
    actions_list, actions_detail = ["add"], ["edit"]

    add = form_action(AddBankAccountForm)
    edit = form_action(BankAccountForm)

    def get_page_context(self, request: HttpRequest, bank: BankAccount) -> dict[str, Any]:
        return {"title": bank.name, "spans": dict(coverage.statement_spans(bank))}
