"""Where a followed account's payments have their order number, and from which day they are loaded."""

from datetime import timedelta
from typing import NamedTuple

from django import forms
from django.utils.functional import cached_property

from access.models import Staff
from backoffice.ui.cells import url_of
from backoffice.ui.choosers import today_of
from backoffice.ui.fields import day_field
from backoffice.ui.forms import Done
from backoffice.ui.settings_forms import EditForm
from core.errors import InvalidField
from ops import following
from providers.accounts import order_field_of
from providers.following import OrderField, Sale, objection_to
from providers.models import ProviderAccount
from providers.registry import adapter_class
from reconciliation import opening
from reconciliation.models import Setup

PRESET = "preset:"


class Option(NamedTuple):
    value: str
    label: str
    orders: list[str]


def follow_url(account: ProviderAccount) -> str:
    return f"{url_of(ProviderAccount)}{account.pk}/{FollowForm.url_path}/"


class FollowForm(EditForm):
    url_path, title, permission = "follow", "Order numbers and history", "providers.change_provideraccount"
    needs_reason, page_template = False, "backoffice/actions/follow.html"

    order_field = forms.CharField(label="The order number is in", max_length=100)
    order_pattern = forms.CharField(
        label="Only a part of that field",
        max_length=100,
        required=False,
        help_text="Write {order} where the number stands and * for any other text, as in “* - Order {order}”.",
    )

    @classmethod
    def is_offered(cls, staff: Staff, account: ProviderAccount) -> bool:
        return account.follows

    @classmethod
    def is_due(cls, account: ProviderAccount) -> bool:
        return account.follows and not account.order_field

    def set_up_fields(self) -> None:
        account, chosen = self.subject, order_field_of(self.subject)
        self.presets = adapter_class(account.provider).order_presets
        self.initial.update(order_field=chosen.name, order_pattern=chosen.pattern)
        if not Setup.objects.filter(pk=account.pk, start_date__isnull=False).exists():
            opens = (
                "The opening balance is worked out from the provider's."
                if opening.can_work_out(account)
                else "If the provider then held money, give that under Provider balances, with “Set the start”."
            )
            last_month = today_of(account.merchant).replace(day=1) - timedelta(days=1)
            self.fields["since"] = day_field(label="Book everything since", help_text=opens)
            self.initial["since"] = last_month.replace(day=1)

    @cached_property
    def sales(self) -> list[Sale]:
        return following.recent_sales(self.subject)

    def options(self) -> list[Option]:
        """Each with the order numbers that it would give the latest payments."""
        seen = [name for sale in self.sales for name, value in sale.fields.items() if value]
        names = dict.fromkeys(
            [order_field_of(self.subject).name, *seen, adapter_class(self.subject.provider).line_fields[0]]
        )
        fields = {name: (name, OrderField(name)) for name in names}
        fields |= {PRESET + label: (f"As with {label}", field) for label, field in self.presets.items()}
        return [
            Option(value, label, [field.order_in(sale) for sale in self.sales])
            for value, (label, field) in fields.items()
        ]

    def chosen(self) -> OrderField:
        name, pattern = self.cleaned_data["order_field"], self.cleaned_data["order_pattern"]
        return self.presets.get(name.removeprefix(PRESET)) or OrderField(name, pattern)

    def prepare(self) -> None:
        if cause := objection_to(self.chosen().pattern):
            raise InvalidField("order_pattern", cause)
        self.orders = [self.chosen().order_in(sale) for sale in self.sales]

    def perform(self) -> Done:
        account, found = self.subject, [order for order in self.orders if order]
        self.confirm(
            "None of the latest payments has an order number there." * bool(self.orders and not found),
            "All the latest payments would have the same order number." * (len(found) > 2 and len(set(found)) == 1),
        )
        following.choose_order_field(account, self.chosen(), actor=self.actor)
        message = f"Saved. The latest orders are {', '.join(found)}." if found else "Saved."
        if since := self.cleaned_data.get("since"):
            following.load_history(account, since, actor=self.actor)
        return Done(message, url_of(ProviderAccount, account.pk))
