"""Closing a month. The subject of each form is a merchant and the month's first day."""

from datetime import date
from typing import Any, Self

from django import forms
from django.core.validators import RegexValidator
from django.forms.models import fields_for_model, model_to_dict

from access.models import Merchant
from accounting.general_ledger import codes, revisions
from accounting.models import ExportSettings
from backoffice import month_checks
from backoffice.ui.fields import CurrencyField, MoneyListField
from backoffice.ui.forms import ActionForm, Done
from backoffice.ui.settings_forms import EditForm
from core.errors import InvalidField
from core.money import format_money
from ledger import months
from ledger.models import AccountKind
from reconciliation.findings.proof import provider_balances

ONE_LINE = RegexValidator(r"^\w[^\x00-\x1f]*\Z", "Begin it with a letter or a digit, and keep it to one line.")


class CloseMonthForm(ActionForm):
    url_path, title, permission = "close", "Close the month", "ledger.close_month"
    page_template = "backoffice/actions/close_month.html"

    def set_up_fields(self) -> None:
        merchant, first = self.subject
        self.notice = f"This closes {first:%B %Y} and every month before it, for {merchant}. It cannot be undone."
        how = "From the provider's own dashboard, such as 1250.00 EUR; 80.50 USD. It is compared with its reports."
        for account in merchant.provider_accounts.all():
            self.fields[account.pk] = MoneyListField(label=f"Closing balance at {account} (optional)", help_text=how)
        self.fields["anyway"] = forms.BooleanField(label="Close it even if points are open", required=False)

    def checklist(self, *, with_earlier: bool = False) -> list[month_checks.Point]:
        return month_checks.checklist(self.subject[0], months.last_day_of(self.subject[1]), with_earlier=with_earlier)

    def perform(self) -> Done:
        (merchant, first), data, points = self.subject, self.cleaned_data, self.checklist(with_earlier=True)
        for account in merchant.provider_accounts.all():
            reported = provider_balances(account.pk, months.last_day_of(first))
            for currency, stated in data[account.pk].items():
                theirs, ours = format_money(stated, currency), format_money(reported[currency], currency)
                points.append(
                    (theirs == ours, f"{account} states a balance of {theirs}; its reports add up to {ours}.")
                )
        if (problems := [text for ok, text in points if not ok]) and not data["anyway"]:
            raise InvalidField("anyway", f"{' '.join(problems)} Settle that first, or tick this and say why.")
        closed = revisions.close_month(merchant, first, checklist=points, actor=self.actor, reason=data["reason"])
        return Done(f"{closed} is closed.")


class MerchantsSettingsForm(EditForm):
    permission, needs_reason = "ledger.close_month", False

    def as_it_is_now(self) -> Self:
        Merchant.objects.select_for_update(no_key=True).get(pk=self.subject[0].pk)
        return super().as_it_is_now()


class AccountCodesForm(MerchantsSettingsForm):
    url_path, title = "codes", "Set account codes"
    page_template, charts = "backoffice/actions/codes.html", codes.CHARTS
    notice = (
        "An account's own code comes before the general one. QuickBooks goes by name: type its name as the code. If "
        "your shop books its invoices, give sales and refunds your customers' clearing account, or revenue doubles."
    )

    def set_up_fields(self) -> None:
        merchant = self.subject[0]
        providers, banks = list(merchant.provider_accounts.all()), list(merchant.bank_accounts.all())
        self._saved = shown = months.codes_for(merchant.pk, date.max)
        self.chart = codes.CHARTS.get(chart := self.request.GET.get("chart", ""))
        self._datev_chart = codes.DATEV_CHARTS.get(chart)
        if self.chart:
            shown = codes.starting_chart(chart, [one.pk for one in providers], [one.pk for one in banks])
        self._groups = {f"For all of {merchant}": codes.LABELS}
        for account in providers:
            self._groups[f"For {account}"] = {
                f"{name}:{account.pk}": codes.LABELS[name] for name in codes.OF_EACH_PROVIDER
            }
        self._groups["For each bank account"] = {f"{AccountKind.BANK}:{bank.pk}": bank.name for bank in banks}
        for name, label in (field for group in self._groups.values() for field in group.items()):
            limits: dict[str, Any] = {"max_length": 100, "required": False, "validators": [ONE_LINE]}
            self.fields[name] = forms.CharField(label=label, initial=shown.get(name), **limits)

    def groups(self) -> list[tuple[str, list[forms.BoundField]]]:
        return [(title, [self[name] for name in names]) for title, names in self._groups.items() if names]

    def shown_values(self) -> dict[str, str]:
        """The saved ones, so that a starting chart counts as typed."""
        return {name: self._saved.get(name, "") for name in super().shown_values()}

    def perform(self) -> Done:
        months.save_codes(self.subject[0], self.cleaned_data, actor=self.actor)
        if self._datev_chart is not None:
            settings = revisions.settings_of(self.subject[0])
            settings.datev_chart = self._datev_chart
            revisions.save_settings(settings, actor=self.actor)
        return Done("Saved. A closed month keeps its codes until you make a new revision of it.")


class ExportSettingsForm(MerchantsSettingsForm):
    url_path, title = "settings", "Set up the export"

    def set_up_fields(self) -> None:
        self.fields.update(
            fields_for_model(ExportSettings, exclude=["merchant"], field_classes={"currency": CurrencyField})
        )
        self.initial.update(model_to_dict(revisions.settings_of(self.subject[0])))

    def perform(self) -> Done:
        revisions.save_settings(ExportSettings(merchant=self.subject[0], **self.cleaned_data), actor=self.actor)
        return Done("Saved. A closed month keeps its settings until you make a new revision of it.")


class ReviseForm(ActionForm):
    url_path, title, permission = "revise", "Make a new revision", "ledger.close_month"

    new_rates = forms.BooleanField(
        label="Take today's exchange rates too",
        required=False,
        help_text="For a rate that was wrong. If a closing rate changes, the next month gets a new revision as well.",
    )

    def set_up_fields(self) -> None:
        merchant, first = self.subject
        self.notice = (
            f"{first:%B %Y} of {merchant} is exported under today's codes and settings from now on. Its journals keep "
            "their numbers, so delete those that you imported before. Earlier revisions can still be downloaded."
        )

    def perform(self) -> Done:
        made = revisions.revise(*self.subject, actor=self.actor, **self.cleaned_data)
        return Done(" ".join(f"{revision} is made." for revision in made))
