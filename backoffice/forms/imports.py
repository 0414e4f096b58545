"""Uploading a report or statement, looking at what it would do, and deciding."""

import hashlib
from typing import Any

from django import forms
from django.core.paginator import Paginator
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from access import audit
from access.models import Staff
from access.ownership import visible_to
from backoffice.forms.answers import AnswerFields
from backoffice.ui.cells import url_of
from backoffice.ui.forms import ActionForm, Done, VersionedForm
from core.errors import Refusal
from providers.models import ProviderAccount
from providers.registry import adapter_class
from reconciliation.intake import held_files, layouts, originals, preview_lines, progress
from reconciliation.models import BankAccount, Import

UPLOAD = "reconciliation.add_import"


def look_url(source: Import) -> str:
    return f"{url_of(Import)}{source.pk}/{AcceptForm.url_path}/"


class AccountField(forms.ChoiceField):
    """Cleaned to one of the user's provider or bank accounts."""

    def __init__(self, staff: Staff, **options: Any) -> None:
        models: list[Any] = [BankAccount, ProviderAccount]
        self._own = {a.pk: a for model in models for a in visible_to(staff, model.objects.select_related("merchant"))}
        choices = {
            pk: f"{'Bank' if isinstance(account, BankAccount) else 'Provider'}: {account}, of {account.merchant}"
            for pk, account in self._own.items()
        }
        super().__init__(choices=choices if options.get("initial") else {"": "---------"} | choices, **options)

    def clean(self, value: Any) -> Any:
        return self._own[super().clean(value)]


class UploadForm(ActionForm):
    url_path, title, permission = "add", "Upload a file", UPLOAD
    is_primary, needs_reason = True, False
    notice = (
        "A provider's report (CSV or XLSX), or a bank statement (camt, MT940, BAI2, OFX, CSV or XLSX, or a zip of "
        "them). You see what it would do before it is imported. Overlapping files are fine."
    )

    account = forms.ChoiceField()
    file = forms.FileField()
    adopts = forms.BooleanField(label="It is a Payments export, and its payments are to be adopted", required=False)

    def set_up_fields(self) -> None:
        self.fields["account"] = AccountField(self.staff)

    def perform(self) -> Done:
        file, account, adopts = (self.cleaned_data[name] for name in ("file", "account", "adopts"))
        return Done("", look_url(held_files.hold(file.file, file.name, account, actor=self.actor, adopts=adopts)))


class HeldFileForm(ActionForm):
    permission, needs_reason = UPLOAD, False

    @classmethod
    def is_offered(cls, staff: Staff, source: Import) -> bool:
        return source.status == Import.Status.HELD


class AnswersForm(HeldFileForm, AnswerFields):
    """It stands on the page of `AcceptForm`, and is sent at each change."""

    url_path, title, is_repeatable = "answers", "Read it this way", True

    @classmethod
    def is_offered(cls, staff: Staff, source: Import) -> bool:
        return False

    def set_up_fields(self) -> None:
        source, self.table = self.subject, held_files.outlook_of(self.subject)[0].table
        self.fields["account"] = AccountField(self.staff, initial=source.account_id or source.bank_account_id)
        shown = (self.table.titles, self.table.roles, self.table.unknown_words) if self.table else ([], [], [])
        self.is_for_a_report = bool(source.account and adapter_class(source.account.provider).maps_reports)
        self.add_answer_fields(held_files.answers_of(source), *shown)
        unneeded = ["time_zone"] if source.bank_account_id else ["signs", "minor_units"]
        unneeded += ["currency"] * (not source.bank_account_id and not self.is_for_a_report)
        for name in unneeded:
            del self.fields[name]

    def perform(self) -> Done:
        held_files.answer(self.subject, self.cleaned_data["account"], self.answers())
        return Done("", look_url(self.subject))


class AcceptForm(HeldFileForm, VersionedForm):
    url_path, title, is_primary, page_template = "look", "Look before importing", True, "backoffice/actions/look.html"
    stale_message = "The answers, or what the file would do, have changed since this page was shown. Look at it again."

    def set_up_fields(self) -> None:
        source, page = self.subject, self.request.GET.get("page")
        self.outlook, self.is_current = held_files.outlook_of(source)
        self.page = Paginator(range(self.outlook.lines), preview_lines.LINES_ON_A_PAGE).get_page(page)
        self.lines = preview_lines.on_page(source, self.page.number)
        self.percent_read = 0 if self.is_current else round(100 * progress.fraction_read(source))
        if (table := self.outlook.table) and source.bank_account and layouts.answers_in(table.options):
            saved = source.bank_account.layouts.filter(titles=list(table.titles)).first()
            self.fields["layout_name"] = forms.CharField(
                label="Save these answers as the layout",
                max_length=100,
                required=False,
                initial=table.layout or (saved.name if saved else f"{source.bank_account} export"),
                help_text="The account's next files with this header are read the same way. Empty it to save nothing.",
            )

    def answers_form(self) -> AnswersForm:
        return AnswersForm(
            request=self.request, subject=self.subject, initial={"form_token": self["form_token"].value()}
        )

    def shown_version(self) -> str:
        shown = (self.subject.account_id, self.subject.bank_account_id, self.subject.options, self.outlook)
        return hashlib.sha256(repr(shown).encode()).hexdigest()

    def perform(self) -> Done:
        held_files.accept(self.subject, layout_name=self.cleaned_data.get("layout_name", ""), actor=self.actor)
        return Done("It is being imported.")


class DiscardForm(HeldFileForm):
    url_path, title = "discard", "Discard"
    notice = "Nothing of it is imported. The file itself is kept, and can be read again."

    def perform(self) -> Done:
        held_files.discard(self.subject, actor=self.actor)
        return Done("Discarded.", url_of(Import))


class ReadAgainForm(ActionForm):
    url_path, title, permission, is_primary, needs_reason = "again", "Read it again", UPLOAD, True, False
    notice = "You can then choose its account and how it is read, and see what it would do."

    @classmethod
    def is_offered(cls, staff: Staff, source: Import) -> bool:
        return held_files.can_read_again(source)

    def perform(self) -> Done:
        return Done("", look_url(held_files.read_again(self.subject, actor=self.actor)))


class DownloadForm(ActionForm):
    url_path, title, permission, is_repeatable = "original", "Download the original", "webhooks.view_payload", True

    @classmethod
    def is_offered(cls, staff: Staff, source: Import) -> bool:
        return source.has_original

    def perform(self) -> Done:
        source = self.subject
        if source.erased_at:
            raise Refusal("The original was erased with buyers' personal details.")
        details = {"merchant_id": source.merchant_id, "summary": f"Downloaded the original of {source}"}
        audit.record(self.actor, "payload.viewed", source.pk, **details, **self.cleaned_data)
        headers = {"Content-Disposition": content_disposition_header(True, " ".join(source.name.split()))}
        file = StreamingHttpResponse(
            originals.content(source), content_type="application/octet-stream", headers=headers
        )
        return Done("", response=file)
