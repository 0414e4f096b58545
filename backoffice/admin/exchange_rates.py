from typing import Any

from django.contrib import admin

from accounting.models import ExchangeRate
from backoffice.forms.exchange_rates import ImportRatesForm, TypeRateForm
from backoffice.ui import days
from backoffice.ui.actions import form_action
from backoffice.ui.admin import BackofficeAdmin
from backoffice.ui.cells import column, when
from backoffice.ui.ownership import OwnedFilter


@admin.register(ExchangeRate)
class ExchangeRateAdmin(BackofficeAdmin):
    list_display: Any = [
        column("Rate", str),
        column("Day", lambda rate: when(rate.day)),
        column("Source", lambda rate: rate.typed_by or "The ECB"),
    ]
    fields = list_display
    list_filter = [("merchant", OwnedFilter), *days.between("day")]
    list_before_template = days.TEMPLATE
    search_fields, search_help_text = ["=base", "=quote"], "A currency"
    ordering, says_whose = ["-day", "quote"], True
    actions_list = ["import_rates", "add"]

    import_rates = form_action(ImportRatesForm)
    add = form_action(TypeRateForm)
