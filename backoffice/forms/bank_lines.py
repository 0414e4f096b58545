"""Classify the bank lines that belong to no payout."""

from django import forms

from access.models import Staff
from backoffice.ui.cells import url_of
from backoffice.ui.forms import ActionForm, Done
from backoffice.ui.settings_forms import SettingsForm
from core.money import format_money
from reconciliation.models import BankLine, BankRule, LineClass
from reconciliation.payouts import other_lines

CLASSIFY = "reconciliation.repair_discrepancy"
NAMED_AT_MOST = 5


def class_of(line: BankLine) -> str:
    return str(getattr(line, "classification", ""))


class ClassifyForm(ActionForm):
    url_path, title, permission, needs_reason = "classify", "Classify", CLASSIFY, False
    notice = "For money that came or went without a provider. It books nothing, and can be taken back."

    kind = forms.ChoiceField(label="It is", choices=LineClass.choices, widget=forms.RadioSelect)
    order_id = forms.CharField(label="Order", max_length=200, required=False, help_text="Of a customer's transfer.")

    @classmethod
    def is_offered(cls, staff: Staff, line: BankLine) -> bool:
        return not (line.deposits.all() or hasattr(line, "withdrawal") or class_of(line))

    def perform(self) -> Done:
        other_lines.classify(self.subjects, actor=self.actor, **self.cleaned_data)
        return Done(f"Lines classified: {len(self.subjects):,}.")


class UnclassifyForm(ActionForm):
    url_path, title, permission, needs_reason = "unclassify", "Take the classification back", CLASSIFY, False
    notice = "The line is unexplained again, and can be matched to a payout. No rule classifies it from then on."

    @classmethod
    def is_offered(cls, staff: Staff, line: BankLine) -> bool:
        return bool(class_of(line))

    def perform(self) -> Done:
        other_lines.classify(self.subjects, kind="", actor=self.actor)
        return Done("It is unexplained again.")


class AddBankRuleForm(SettingsForm):
    url_path, title, permission, is_primary = "add", "Add bank rule", CLASSIFY, True
    notice = "It classifies the lines that no payout explains, now and in later statements. You see which ones first."

    class Meta:
        model = BankRule
        fields = ["merchant", "kind", "text"]

    def perform(self) -> Done:
        other_lines.check_rule(rule := self.edited())
        fitting = other_lines.lines_fitting(rule)
        shown = (
            f"{format_money(one.line.amount, one.line.currency)}, {one.line}: {one}" for one in fitting[:NAMED_AT_MOST]
        )
        self.confirm(f"Lines that it fits now: {len(fitting):,}.", *shown)
        other_lines.add_rule(rule, actor=self.actor)
        return Done(f"Added the rule. Lines classified: {len(fitting):,}.", url_of(BankRule))


class RemoveBankRuleForm(ActionForm):
    url_path, title, permission, needs_reason = "remove", "Remove the rule", CLASSIFY, False
    notice = "The lines that it has classified are unexplained again."

    def perform(self) -> Done:
        other_lines.remove_rule(self.subject, actor=self.actor)
        return Done("Removed.", url_of(BankRule))
