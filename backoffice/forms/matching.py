"""Match payouts and bank lines by hand, from either's page."""

from datetime import timedelta
from itertools import chain
from typing import Any, cast

from django import forms

from access.models import Staff
from backoffice.ui.forms import ActionForm, Done
from core.money import EXPONENTS
from reconciliation.models import BankLine, Payout
from reconciliation.payouts import candidates, deposits

MOST_SHOWN, MOST_RANKED = 30, 2_000
BEFORE = timedelta(days=7)


class MatchForm(ActionForm):
    """The subject is always part of the match, and stands first on its side."""

    url_path, title, permission, is_primary = "match", "Match by hand", "reconciliation.repair_discrepancy", True
    page_template = "backoffice/actions/match.html"

    is_sure = forms.BooleanField(label="I have checked this, and they belong together", required=False)

    def ranked(self) -> tuple[list[Payout], list[BankLine]]:
        raise NotImplementedError

    def set_up_fields(self) -> None:
        payouts, lines = self.ranked()
        self.currency, self.exponent = self.subject.currency, EXPONENTS[self.subject.currency]
        self.usual_difference = candidates.USUAL_DIFFERENCE
        likeliest = sorted(payouts[: candidates.MOST_COMBINED], key=lambda payout: payout.created_at)
        fitting = candidates.suggestions(payouts[:MOST_SHOWN], lines, to_combine=(likeliest, lines))
        late = (([payout], [line]) for payout, line in candidates.late_pairs(payouts[:MOST_SHOWN], lines))
        self.suggested = next(([*p, *ls] for p, ls in chain(fitting, late) if self.subject in (*p, *ls)), [])
        self.rows: dict[str, list[Any]] = {}
        for name, found in (("payouts", payouts), ("lines", lines)):
            first = sorted(found, key=lambda row: (row != self.subject, row not in self.suggested))
            self.rows[name] = first[: max(MOST_SHOWN, len(self.suggested))]
            self.fields[name] = forms.MultipleChoiceField(
                choices=[(row.pk, str(row)) for row in found],
                initial=[row.pk for row in found if row in self.suggested],
                required=False,
            )
        self._found: dict[str, list[Any]] = {"payouts": payouts, "lines": lines}

    def ticked(self) -> list[Any]:
        return [*self._chosen("payouts"), *self._chosen("lines")]

    def clean(self) -> None:
        payouts, lines = self._chosen("payouts"), self._chosen("lines")
        warnings = list(candidates.warnings(payouts, lines)) if payouts and lines else []
        if warnings and not self.cleaned_data.get("is_sure"):
            self.add_error("is_sure", f"{' '.join(warnings)} Tick this to match them all the same.")

    def perform(self) -> Done:
        chosen = self._chosen("payouts"), self._chosen("lines")
        deposits.match_by_hand(*chosen, actor=self.actor, reason=self.cleaned_data["reason"])
        return Done("Matched. Its discrepancy closes in a moment, if nothing is left outstanding.")

    def _chosen(self, name: str) -> list[Any]:
        sent = set(map(str, cast(list[object], self[name].value() or [])))
        return [row for row in self._found[name] if row == self.subject or str(row.pk) in sent]


class MatchPayoutForm(MatchForm):
    @classmethod
    def is_offered(cls, staff: Staff, payout: Payout) -> bool:
        return bool(payout.awaited) and not payout.is_withdrawn

    def ranked(self) -> tuple[list[Payout], list[BankLine]]:
        payout, merchant_id = self.subject, self.subject.account.merchant_id
        references, since = candidates.references(payout), payout.created_at.date() - BEFORE
        lines = candidates.free_lines(merchant_id).filter(currency=payout.currency, booked_on__gte=since)
        others = _awaiting(merchant_id, payout.currency).exclude(pk=payout.pk)
        return (
            [payout, *sorted(others, key=lambda other: abs(other.created_at - payout.created_at))[:MOST_SHOWN]],
            sorted(lines[:MOST_RANKED], key=lambda line: candidates.distance(payout, line, references)),
        )


class MatchLineForm(MatchForm):
    @classmethod
    def is_offered(cls, staff: Staff, line: BankLine) -> bool:
        return candidates.free_lines(line.bank_account.merchant_id).filter(pk=line.pk).exists()

    def ranked(self) -> tuple[list[Payout], list[BankLine]]:
        line, merchant_id = self.subject, self.subject.bank_account.merchant_id
        payouts = _awaiting(merchant_id, line.currency).filter(created_at__date__lte=line.booked_on + BEFORE)
        near = candidates.free_lines(merchant_id).filter(
            currency=line.currency, booked_on__range=(line.booked_on - 2 * BEFORE, line.booked_on + 2 * BEFORE)
        )

        def unlikeness(other: BankLine) -> tuple[bool, bool, timedelta]:
            apart = abs(other.booked_on - line.booked_on)
            return other.amount * line.amount < 0, other.counterparty != line.counterparty, apart

        return (
            sorted(payouts[:200], key=lambda payout: candidates.distance(payout, line, candidates.references(payout))),
            [line, *sorted(near.exclude(pk=line.pk)[:MOST_RANKED], key=unlikeness)[:MOST_SHOWN]],
        )


def _awaiting(merchant_id: str, currency: str) -> Any:
    return candidates.payouts_of(merchant_id).filter(candidates.AWAITING, currency=currency).reverse()
