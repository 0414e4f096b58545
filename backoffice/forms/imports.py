"""Uploading reports and statements, and answering what a file leaves open."""

from typing import Any

from django import forms
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from access import audit
from access.models import Staff
from access.ownership import visible_to
from backoffice.ui.cells import url_of
from backoffice.ui.forms import ActionForm, Done, SettingsForm
from providers.models import ProviderAccount
from reconciliation.accounts import save_bank_account
from reconciliation.formats.document import COLUMN_ROLES
from reconciliation.intake import files, refused_files
from reconciliation.models import BankAccount, Import

BLANK = ("", "---------")


class UploadForm(ActionForm):
    url_path, title, permission = "add", "Upload a file", "reconciliation.add_import"
    is_primary, needs_reason = True, False
    notice = (
        "A provider's report (CSV or XLSX), or a bank statement (camt, MT940, BAI2, OFX, CSV or XLSX). The format "
        "is recognised by itself. Lines that are already here add nothing, so overlapping files are fine."
    )

    account = forms.ChoiceField()
    file = forms.FileField()
    adopts = forms.BooleanField(label="It is a Payments export, and its payments are to be adopted", required=False)

    def set_up_fields(self) -> None:
        models: list[Any] = [BankAccount, ProviderAccount]
        self.accounts = {
            a.pk: a for model in models for a in visible_to(self.staff, model.objects.select_related("merchant"))
        }
        choices = [
            (pk, f"{'Bank' if isinstance(account, BankAccount) else 'Provider'}: {account}, of {account.merchant}")
            for pk, account in self.accounts.items()
        ]
        self.fields["account"] = forms.ChoiceField(choices=[BLANK, *choices])

    def perform(self) -> Done:
        file, account = self.cleaned_data["file"], self.accounts[self.cleaned_data["account"]]
        source = files.receive(file.file, file.name, account, actor=self.actor, adopts=self.cleaned_data["adopts"])
        return Done("The file is stored, and is being read.", url_of(Import, source.pk))


class ReadAgainForm(ActionForm):
    url_path, title, permission = "again", "Read it again", "reconciliation.add_import"
    is_primary, needs_reason, page_template = True, False, "backoffice/actions/read_again.html"

    currency_code = forms.RegexField(r"^[A-Za-z]{3}$", label="Currency, if the file names none", required=False)
    date_order = forms.ChoiceField(
        label="01/02/2026 is", choices=[BLANK, ("dmy", "1 February"), ("mdy", "January 2")], required=False
    )
    decimal_mark = forms.ChoiceField(
        label="1,234 is", choices=[BLANK, (".", "Over a thousand"), (",", "A little over one")], required=False
    )

    @classmethod
    def is_offered(cls, staff: Staff, source: Import) -> bool:
        return bool(source.status == Import.Status.REFUSED and source.sha256)

    def set_up_fields(self) -> None:
        given, self.cause = self.subject.options, refused_files.cause(self.subject)
        self.initial.update(given, currency_code=given.get("currency"), **given.get("columns", {}))
        if columns := [(n, f"Column {n + 1}") for n in range(max(map(len, self.subject.preview), default=0))]:
            for role in COLUMN_ROLES:
                label = f"Column of the {role}"
                self.fields[role] = forms.ChoiceField(label=label, choices=[BLANK, *columns], required=False)
            self.order_fields(COLUMN_ROLES)

    def perform(self) -> Done:
        data = self.cleaned_data
        columns = {role: int(number) for role in COLUMN_ROLES if (number := data.pop(role, ""))}
        answers = {"columns": columns, "currency": data.pop("currency_code").upper(), **data}
        files.try_again(self.subject, answers, actor=self.actor)
        return Done("It is being read again." + " The mapping is kept for this account's next files." * bool(columns))


class DownloadForm(ActionForm):
    url_path, title, permission, is_repeatable = "original", "Download the original", "webhooks.view_payload", True

    @classmethod
    def is_offered(cls, staff: Staff, source: Import) -> bool:
        return bool(source.sha256)

    def perform(self) -> Done:
        source = self.subject
        details = {"merchant_id": source.merchant_id, "summary": f"Downloaded the original of {source}"}
        audit.record(self.actor, "payload.viewed", source.pk, **details, **self.cleaned_data)
        headers = {"Content-Disposition": content_disposition_header(True, " ".join(source.name.split()))}
        file = StreamingHttpResponse(files.original(source), content_type="application/octet-stream", headers=headers)
        return Done("", response=file)


class BankAccountForm(SettingsForm):
    url_path, title, permission = "edit", "Change bank account", "reconciliation.change_bankaccount"
    fixed_fields = ["merchant"]

    class Meta:
        model = BankAccount
        fields = ["merchant", "name", "number", "currency", "date_order"]

    def perform(self) -> Done:
        bank = save_bank_account(self.edited(), actor=self.actor)
        return Done(f"Saved {bank}.", url_of(BankAccount, bank.pk))


class AddBankAccountForm(BankAccountForm):
    url_path, title, permission, is_primary = "add", "Add bank account", "reconciliation.add_bankaccount", True
