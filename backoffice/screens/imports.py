"""Uploading reports and statements, and answering what a file leaves open."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.template.defaultfilters import filesizeformat
from django.utils.html import format_html
from django.utils.http import content_disposition_header

from access import audit
from access.ownership import visible_to
from backoffice.ui.cells import badge, code, money, number, status, url_of, when
from backoffice.ui.pages import Block, Button, Facts, Notice, Page, Table
from backoffice.ui.records import OwnedFilter, RecordAdmin, column
from backoffice.ui.tasks import Done, EditTask, Task
from providers.models import ProviderAccount
from reconciliation.accounts import save_bank_account
from reconciliation.formats.document import COLUMN_ROLES
from reconciliation.intake import coverage, files, import_jobs, refused_files
from reconciliation.models import BankAccount, Discrepancy, Import


class Upload(Task):
    slug, label, permission, primary, needs_reason = "add", "Upload a file", "reconciliation.add_import", True, False

    def explain(self) -> Sequence[Block]:
        text = (
            "A provider's report (CSV or XLSX), or a bank statement (camt, MT940, BAI2, OFX, CSV or XLSX). The format "
            "is recognised by itself. Lines that are already here add nothing, so overlapping files are fine."
        )
        return [Notice(text, "info")]

    def fields(self) -> dict[str, forms.Field]:
        models: list[Any] = [BankAccount, ProviderAccount]
        self.accounts = {
            a.pk: a for model in models for a in visible_to(self.staff, model.objects.select_related("merchant"))
        }
        choices = [
            (pk, f"{'Bank' if isinstance(account, BankAccount) else 'Provider'}: {account}, of {account.merchant}")
            for pk, account in self.accounts.items()
        ]
        return {
            "account": forms.ChoiceField(choices=[("", "---------"), *choices]),
            "file": forms.FileField(),
            "adopts": forms.BooleanField(
                label="It is a Payments export, and its payments are to be adopted", required=False
            ),
        }

    def run(self, **data: Any) -> Done:
        file = data["file"]
        source = files.receive(
            file.file, file.name, self.accounts[data["account"]], actor=self.actor, adopts=data["adopts"]
        )
        return Done("The file is stored, and is being read.", url_of(Import, source.pk))


class ReadAgain(Task):
    slug, label, permission = "again", "Read it again", "reconciliation.add_import"
    primary, needs_reason = True, False

    def is_offered(self) -> bool:
        return bool(self.subject.status == Import.Status.REFUSED and self.subject.sha256)

    def explain(self) -> Sequence[Block]:
        return [Notice(refused_files.cause(self.subject), "bad"), *filter(None, [_preview(self.subject)])]

    def fields(self) -> dict[str, forms.Field]:
        def choice(label: str, choices: list[Any], initial: Any) -> forms.ChoiceField:
            return forms.ChoiceField(
                label=label, choices=[("", "---------"), *choices], initial=initial, required=False
            )

        given, width = self.subject.options, max(map(len, self.subject.preview), default=0)
        columns = [(n, f"Column {n + 1}") for n in range(width)]
        return {
            **{
                role: choice(f"Column of the {role}", columns, given.get("columns", {}).get(role))
                for role in COLUMN_ROLES
                if width
            },
            "currency_code": forms.RegexField(
                r"^[A-Za-z]{3}$",
                label="Currency, if the file names none",
                initial=given.get("currency"),
                required=False,
            ),
            "date_order": choice(
                "01/02/2026 is", [("dmy", "1 February"), ("mdy", "January 2")], given.get("date_order")
            ),
            "decimal_mark": choice(
                "1,234 is", [(".", "Over a thousand"), (",", "A little over one")], given.get("decimal_mark")
            ),
        }

    def run(self, **data: Any) -> Done:
        columns = {role: int(number) for role in COLUMN_ROLES if (number := data.pop(role, ""))}
        answers = {"columns": columns, "currency": data.pop("currency_code").upper(), **data}
        files.try_again(self.subject, answers, actor=self.actor)
        return Done("It is being read again." + " The mapping is kept for this account's next files." * bool(columns))


class Download(Task):
    slug, label, permission = "original", "Download the original", "webhooks.view_payload"
    repeatable = True

    def is_offered(self) -> bool:
        return bool(self.subject.sha256)

    def run(self, **data: Any) -> Done:
        source = self.subject
        summary = f"Downloaded the original of {source}"
        audit.record(self.actor, "payload.viewed", source.pk, merchant_id=source.merchant_id, summary=summary, **data)
        headers = {"Content-Disposition": content_disposition_header(True, " ".join(source.name.split()))}
        download = StreamingHttpResponse(
            files.original(source), content_type="application/octet-stream", headers=headers
        )
        return Done("The download is in the audit trail.", download=download)


def _preview(source: Import) -> Table | None:
    width = max(map(len, source.preview), default=0)
    rows = [[*row, *[""] * (width - len(row))] for row in source.preview]
    return Table("The first rows", [f"Column {n + 1}" for n in range(width)], rows) if rows else None


@admin.register(Import)
class ImportAdmin(RecordAdmin):
    list_display = [
        column("File", str),
        column("Status", status),
        column("Into", lambda source: source.account or source.bank_account),
        column("Lines", lambda source: number(source.new_lines)),
        column("By", lambda source: source.imported_by),
        column("Received", lambda source: when(source.created_at)),
    ]
    list_filter = ["status", ("merchant", OwnedFilter)]
    list_select_related = ["account", "bank_account"]
    ordering = ["-id"]
    tasks, list_tasks = [ReadAgain, Download], [Upload]

    def page(self, request: HttpRequest, source: Import) -> Page | HttpResponseBase:
        is_waiting, is_refused = source.status == Import.Status.WAITING, source.status == Import.Status.REFUSED
        bar = '<progress class="tb-progress" max="100" value="{}"></progress> Reading the file.'
        facts = {
            "Into": source.account or source.bank_account,
            "Format": source.format.upper(),
            "Lines": None if is_waiting or is_refused else f"{source.lines:,}, of which {source.new_lines:,} were new",
            "Received": when(source.created_at),
            "By": source.imported_by,
            "Size": filesizeformat(source.size) if source.size else None,
            "SHA-256": code(source.sha256),
        }
        statements = [
            (
                when(s.first_day),
                when(s.last_day),
                money(s.opening, s.currency),
                money(s.closing, s.currency),
                _adds_up(s.balanced),
            )
            for s in source.statements.order_by("currency", "first_day")
        ]
        return Page(
            source.name,
            [
                Notice(format_html(bar, round(100 * import_jobs.progress_of(source))), "info") if is_waiting else None,
                Notice(refused_files.cause(source), "bad" if is_refused else "busy") if source.message else None,
                Facts("", facts),
                Table("Statements", ["From", "To", ">Opening", ">Closing", ""], statements) if statements else None,
                _preview(source) if is_refused else None,
            ],
            badges=[status(source)],
            buttons=[] if is_waiting or is_refused else [Button("Discrepancies", url_of(Discrepancy))],
            refresh=int(is_waiting),
        )


def _adds_up(balanced: bool | None) -> str:
    return "" if balanced is None else badge("succeeded", "Adds up") if balanced else badge("failed", "Does not add up")


class EditBank(EditTask):
    slug, label, permission = "edit", "Change bank account", "reconciliation.change_bankaccount"
    model, fixed, names = BankAccount, ["merchant"], ["name", "number", "currency", "date_order"]

    def run(self, **data: Any) -> Done:
        bank = save_bank_account(self.edited(data), actor=self.actor)
        return Done(f"Saved {bank}.", url_of(BankAccount, bank.pk))


class AddBank(EditBank):
    slug, label, permission, primary = "add", "Add bank account", "reconciliation.add_bankaccount", True


@admin.register(BankAccount)
class BankAccountAdmin(RecordAdmin):
    list_display = ["name", "merchant", "number"]
    list_select_related = ["merchant"]
    tasks, list_tasks = [EditBank], [AddBank]

    def page(self, request: HttpRequest, bank: BankAccount) -> Page:
        facts = {
            "Merchant": bank.merchant,
            "Number": bank.number,
            "Column mapping": "Saved" if bank.mapping else None,
            "Watched subfolder": code(bank.pk),
        }
        spans = [
            (currency, when(span.first_day), when(span.last_day))
            for currency, found in coverage.statement_spans(bank).items()
            for span in found
        ]
        return Page(bank.name, [Facts("", facts), Table("Unbroken statements", ["Currency", "From", "To"], spans)])
