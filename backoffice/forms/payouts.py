from datetime import timedelta

from django import forms

from access.models import Staff
from backoffice.ui.forms import ActionForm, Done
from core.money import format_money
from reconciliation.models import Payout
from reconciliation.payouts import deposits, top_ups_and_returns
from reconciliation.runs import request_run

MOST_CANDIDATES = 60


class MatchByHandForm(ActionForm):
    url_path, title, permission, is_primary = "match", "Match by hand", "reconciliation.repair_discrepancy", True
    page_template = "backoffice/actions/payout.html"

    @classmethod
    def is_offered(cls, staff: Staff, payout: Payout) -> bool:
        return bool(payout.outstanding)

    def set_up_fields(self) -> None:
        payout = self.subject
        free = deposits.free_lines(payout.account.merchant_id).filter(
            currency=payout.currency, booked_on__gte=payout.created_at.date() - timedelta(days=7)
        )
        self.nearest = sorted(free[:2000], key=lambda line: abs(line.amount - payout.outstanding))[:MOST_CANDIDATES]
        choices = [(line.pk, f"{format_money(line.amount, line.currency)} on {line}") for line in self.nearest]
        hint = (
            "Closest amounts first. Tick several if it came in parts." if choices else "No bank line is free to match."
        )
        self.fields["lines"] = forms.MultipleChoiceField(
            label="Bank lines", choices=choices, widget=forms.CheckboxSelectMultiple, help_text=hint
        )

    def perform(self) -> Done:
        lines = [line for line in self.nearest if str(line.pk) in self.cleaned_data["lines"]]
        deposits.match_by_hand(self.subject, lines, actor=self.actor, reason=self.cleaned_data["reason"])
        request_run(self.subject.account.merchant_id)
        return Done("Matched. Its discrepancy closes in a moment, if nothing is left outstanding.")


class RecordReturnForm(ActionForm):
    url_path, title, permission = "return", "Record its return", "reconciliation.repair_discrepancy"
    notice = "This marks it as failed, and cannot be undone. Ask the bank which one came back."

    @classmethod
    def is_offered(cls, staff: Staff, payout: Payout) -> bool:
        return bool(top_ups_and_returns.possible_returns(payout))

    def set_up_fields(self) -> None:
        choices = [
            (line.pk, f"{line.type} of {line.occurred_at:%Y-%m-%d} {line.description}".strip())
            for line in top_ups_and_returns.possible_returns(self.subject)
        ]
        self.fields["line"] = forms.TypedChoiceField(label="Report line", choices=choices, coerce=int)

    def perform(self) -> Done:
        data = self.cleaned_data
        top_ups_and_returns.record_return(self.subject, data["line"], actor=self.actor, reason=data["reason"])
        return Done("Recorded. The line leaves suspense in a moment.")
