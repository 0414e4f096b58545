import tempfile
from datetime import timedelta
from pathlib import Path

from django import forms
from django.db.models import Min

from access.models import Merchant
from accounting.general_ledger import ecb_file, exchange_rates
from backoffice.ui.choosers import merchants_of, today_of
from backoffice.ui.fields import CurrencyField, day_field
from backoffice.ui.forms import ActionForm, Done
from core.errors import InvalidField
from core.tables.errors import UnreadableFile
from ledger.models import Journal

KEPT_BEFORE = timedelta(days=400)


class RatesForm(ActionForm):
    permission, needs_reason = "ledger.close_month", False

    merchant = forms.ModelChoiceField(Merchant.objects.all())

    def set_up_fields(self) -> None:
        if len(merchants := merchants_of(self.request)) == 1:
            self.initial["merchant"] = merchants[0]


class TypeRateForm(RatesForm):
    url_path, title = "add", "Type a rate"
    notice = "A rate holds for its day and the seven after, unless one of those has its own. Closed months keep theirs."

    day = day_field()
    base = CurrencyField(label="One unit of", help_text="Such as KWD.")
    rate = forms.DecimalField(label="Is worth", max_digits=19, decimal_places=10, help_text="Such as 2.9851.")
    quote = CurrencyField(label="In", help_text="Such as EUR.")
    anyway = forms.BooleanField(label="Save it even if it is far from the last rate", required=False)

    def perform(self) -> Done:
        is_sure, data = self.cleaned_data.pop("anyway"), self.cleaned_data
        if data["rate"] <= 0:
            raise InvalidField("rate", "A rate is more than zero.")
        if data["base"] == data["quote"]:
            raise InvalidField("quote", "Give two different currencies.")
        if not is_sure and (doubt := exchange_rates.doubt(**data)):
            raise InvalidField("rate", f"{doubt} Check the rate, or tick the box.")
        exchange_rates.type_rate(**data, actor=self.actor)
        return Done(f"Saved: on {data['day']}, 1 {data['base']} is {data['rate']} {data['quote']}.")


class ImportRatesForm(RatesForm):
    url_path, title, is_primary = "import", "Import the ECB's rates", True
    notice = "From the European Central Bank's euro reference rates. Rates that were typed, and closed months, stay."

    file = forms.FileField(help_text="eurofxref-hist.csv, or the day's eurofxref.csv. Unpack the zip file first.")

    def perform(self) -> Done:
        merchant = self.cleaned_data["merchant"]
        began = Journal.objects.filter(merchant=merchant).aggregate(day=Min("effective_date"))["day"]
        since = (began or today_of(merchant)) - KEPT_BEFORE
        with tempfile.NamedTemporaryFile(prefix="tillbook-rates-") as copy:
            copy.writelines(self.cleaned_data["file"].chunks())
            copy.flush()
            try:
                rates = list(ecb_file.read_rates(Path(copy.name), since=since))
            except UnreadableFile as error:
                raise InvalidField("file", str(error)) from None
        if not rates:
            raise InvalidField("file", f"It has no rate from {since} on, and the books need no earlier one.")
        count, days = exchange_rates.import_rates(merchant, rates, actor=self.actor), [day for day, _, _ in rates]
        return Done(f"Imported {count:,} rates, from {min(days)} to {max(days)}.")
