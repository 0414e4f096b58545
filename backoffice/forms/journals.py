from django import forms
from django.core.exceptions import ValidationError

from access.models import Approval, Staff
from access.ownership import visible_to
from backoffice.ui.cells import url_of
from backoffice.ui.choosers import merchants_of, today_of
from backoffice.ui.fields import day_field, parse_amount
from backoffice.ui.forms import ActionForm, Done, awaiting
from core.errors import InvalidField
from core.money import EXPONENTS
from ledger import manual_journals
from ledger.models import AccountKind, Journal
from ledger.posting import Line
from providers.models import ProviderAccount
from reconciliation.models import BankAccount


def _posted(result: Journal | Approval) -> Done:
    return awaiting(result) if isinstance(result, Approval) else Done(f"Posted {result}.", url_of(Journal, result.pk))


class PostJournalForm(ActionForm):
    url_path, title, permission, is_primary = "add", "Post a journal", "ledger.post_journal", True
    notice = (
        "A journal cannot be changed, only reversed. To mend a discrepancy, repair it on its own page: a manual "
        "journal on the receivable is itself reported as a ledger imbalance."
    )

    account = forms.ModelChoiceField(ProviderAccount.objects.all(), label="In the books of")
    day = day_field(label="Date")
    description = forms.CharField(max_length=200)
    debit = forms.ChoiceField()
    credit = forms.ChoiceField()
    amount = forms.CharField(help_text="With its currency, such as 12.50 EUR.")

    def set_up_fields(self) -> None:
        self.initial["day"] = min(map(today_of, merchants_of(self.request)), default=None)
        banks = visible_to(self.staff, BankAccount.objects.select_related("merchant"))
        accounts = [
            ("", "---------"),
            *((kind, label) for kind, label in AccountKind.choices if kind != AccountKind.BANK),
            *((bank.pk, f"Bank: {bank} ({bank.merchant})") for bank in banks),
        ]
        self.fields.update(debit=forms.ChoiceField(choices=accounts), credit=forms.ChoiceField(choices=accounts))

    def clean_amount(self) -> tuple[int, str]:
        text = self.cleaned_data["amount"]
        if (currency := text[-3:].upper()) not in EXPONENTS:
            raise ValidationError("End the amount with its currency, such as 12.50 EUR.")
        return parse_amount(text, currency), currency

    def clean_credit(self) -> str:
        if self.cleaned_data["credit"] == self.cleaned_data.get("debit"):
            raise ValidationError("Choose two different accounts.")
        return str(self.cleaned_data["credit"])

    def perform(self) -> Done:
        data = self.cleaned_data
        account, (amount, currency) = data.pop("account"), data.pop("amount")
        lines = [
            _line(account, side, data.pop(side), signed, currency)
            for side, signed in [("debit", amount), ("credit", -amount)]
        ]
        return _posted(manual_journals.request_journal(account.merchant, lines, staff=self.staff, **data))


def _line(account: ProviderAccount, side: str, choice: str, amount: int, currency: str) -> Line:
    if choice in AccountKind.values:
        return Line(AccountKind(choice), amount, currency, account.pk)
    if not BankAccount.objects.filter(pk=choice, merchant=account.merchant_id).exists():
        raise InvalidField(side, "This bank account is another merchant's.")
    return Line(AccountKind.BANK, amount, currency, choice)


class ReverseJournalForm(ActionForm):
    url_path, title, permission = "reverse", "Reverse", "ledger.post_journal"

    @classmethod
    def is_offered(cls, staff: Staff, journal: Journal) -> bool:
        return manual_journals.can_reverse(journal)

    def set_up_fields(self) -> None:
        self.notice = f"This posts the mirror of “{self.subject.description}”, dated today."

    def perform(self) -> Done:
        return _posted(manual_journals.request_reversal(self.subject, staff=self.staff, **self.cleaned_data))
