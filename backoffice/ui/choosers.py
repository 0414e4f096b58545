"""The controls above a report. A report is always of one merchant, so that test and live never mix."""

from datetime import date
from typing import Any

from django import forms
from django.http import Http404, HttpRequest
from django.utils import timezone

from access.models import Merchant
from access.ownership import visible_to
from backoffice.ui.fields import apply_theme
from backoffice.ui.ownership import staff_of


def merchants_of(request: HttpRequest) -> list[Merchant]:
    return list(visible_to(staff_of(request), Merchant.objects.order_by("-livemode", "name")))


def chosen_merchant(request: HttpRequest, merchants: list[Merchant]) -> Merchant:
    wanted = request.GET.get("merchant")
    for merchant in merchants:
        if wanted in (None, merchant.pk):
            return merchant
    raise Http404


def likely_merchant(request: HttpRequest) -> str:
    """The id that a form starts with: the one in the address, or else the only one."""
    merchants = merchants_of(request)
    return request.GET.get("merchant", merchants[0].pk if len(merchants) == 1 else "")


class ChooserForm(forms.Form):
    """A field that is absent has its initial value. One that is wrong shows its error, and has that value too."""

    def __init__(self, request: HttpRequest, **initial: Any) -> None:
        super().__init__({name: request.GET.get(name) or value for name, value in initial.items()}, initial=initial)
        self.is_for_export = "export" in request.GET
        apply_theme(self)

    def chosen(self, name: str) -> Any:
        if self.errors and self.is_for_export:
            raise Http404
        return self.cleaned_data.get(name, self.initial[name])


class MerchantChooser(ChooserForm):
    merchant = forms.ChoiceField()

    def __init__(self, request: HttpRequest, merchants: list[Merchant], merchant: Merchant, **initial: Any) -> None:
        super().__init__(request, merchant=merchant.pk, **initial)
        choices = [(one.pk, one.name + ("" if one.livemode else " (test)")) for one in merchants]
        self.fields["merchant"].choices = choices  # type: ignore[attr-defined]


def today_of(merchant: Merchant) -> date:
    return timezone.now().astimezone(merchant.zone).date()
