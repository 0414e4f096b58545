from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from access.models import Approval
from access.ownership import visible_to
from backoffice.screens.payment_tasks import awaiting
from backoffice.ui.cells import url_of
from backoffice.ui.choosers import merchants_of, today_of
from backoffice.ui.fields import day_field, parse_amount
from backoffice.ui.pages import Notice
from backoffice.ui.tasks import Done, Task
from core.errors import InvalidField
from core.money import EXPONENTS
from ledger import manual_journals
from ledger.models import AccountKind, Journal
from ledger.posting import Line
from providers.models import ProviderAccount
from reconciliation.models import BankAccount


def _posted(result: Journal | Approval) -> Done:
    return awaiting(result) if isinstance(result, Approval) else Done(f"Posted {result}.", url_of(Journal, result.pk))


class PostJournal(Task):
    slug, label, permission, primary = "add", "Post a journal", "ledger.post_journal", True

    def explain(self) -> list[Notice]:
        text = (
            "A journal cannot be changed, only reversed. To mend a discrepancy, repair it on its own page: a manual "
            "journal on the receivable is itself reported as a ledger imbalance."
        )
        return [Notice(text, "info")]

    def fields(self) -> dict[str, forms.Field]:
        banks = visible_to(self.staff, BankAccount.objects.select_related("merchant"))
        accounts = [
            ("", "---------"),
            *((kind, label) for kind, label in AccountKind.choices if kind != AccountKind.BANK),
            *((bank.pk, f"Bank: {bank} ({bank.merchant})") for bank in banks),
        ]
        return {
            "account": forms.ModelChoiceField(ProviderAccount.objects.all(), label="In the books of"),
            "day": day_field(label="Date", initial=min(map(today_of, merchants_of(self.request)), default=None)),
            "description": forms.CharField(max_length=200),
            "debit": forms.ChoiceField(choices=accounts),
            "credit": forms.ChoiceField(choices=accounts),
            "amount": forms.CharField(help_text="With its currency, such as 12.50 EUR."),
        }

    def run(self, **data: Any) -> Done:
        account, text = data.pop("account"), data.pop("amount")
        if (currency := text[-3:].upper()) not in EXPONENTS:
            raise InvalidField("amount", "End the amount with its currency, such as 12.50 EUR.")
        if data["debit"] == data["credit"]:
            raise InvalidField("credit", "Choose two different accounts.")
        try:
            amount = parse_amount(text, currency)
        except ValidationError as error:
            raise InvalidField("amount", error.messages[0]) from None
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


class ReverseJournal(Task):
    slug, label, permission = "reverse", "Reverse", "ledger.post_journal"

    def is_offered(self) -> bool:
        return manual_journals.can_reverse(self.subject)

    def explain(self) -> list[Notice]:
        return [Notice(f"This posts the mirror of “{self.subject.description}”, dated today.", "info")]

    def run(self, **data: Any) -> Done:
        return _posted(manual_journals.request_reversal(self.subject, staff=self.staff, **data))
