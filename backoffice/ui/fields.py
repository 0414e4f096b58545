"""Form fields for money and reasons, and the theme's look for any field."""

import re
from contextlib import suppress
from datetime import date
from decimal import Decimal
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.utils.safestring import SafeString
from unfold import widgets

from core.money import EXPONENTS, MAX_AMOUNT, to_major, to_minor
from core.secrets import Secret, UnknownKey, decrypt, encrypt

AMOUNT = re.compile(r"-?(\d{1,15}|\d{1,3}(,\d{3})+(?=\.)|\d{1,3}(,\d{3}){2,})(\.\d{1,12})?", re.ASCII)


def parse_amount(text: str, currency: str, *, signed: bool = False) -> int:
    """`1234.50`, `1,234.50` or `12,50`. `1,234` and `1.000 EUR` are refused: people read them differently."""
    text = text.strip().upper().removesuffix(currency).strip().replace("\N{MINUS SIGN}", "-")
    text = re.sub(r"(?<=\d)\s(?=\d{3}(?!\d))", "", text)  # `1 234`, but not `12 50`.
    if re.fullmatch(r"-?\d+,\d{1,2}", text):
        text = text.replace(",", ".")
    elif re.fullmatch(r"-?\d{1,3},\d{3}", text) and EXPONENTS[currency] == 0:
        text = text.replace(",", "")
    may_be_thousands = re.fullmatch(r"-?\d{1,3}\.\d{3}", text) and EXPONENTS[currency] < 3
    if may_be_thousands or not AMOUNT.fullmatch(text):
        example = to_major(1234 * 10 ** EXPONENTS[currency], currency)
        raise ValidationError(f"Type the amount like {example}, without thousands separators.")
    try:
        amount = to_minor(Decimal(text.replace(",", "")), currency)
    except ValueError:
        raise ValidationError(f"{currency} has {EXPONENTS[currency] or 'no'} decimals.") from None
    if abs(amount) > MAX_AMOUNT or (amount <= 0 and not signed):
        raise ValidationError("The amount must be more than zero, and at most twelve digits long.")
    return amount


class MoneyField(forms.CharField):
    """Typed in major units, cleaned to minor units."""

    def __init__(self, currency: str, *, label: str = "Amount", initial: int | None = None, **options: Any) -> None:
        self.currency, self.signed = currency, options.pop("signed", False)
        shown = None if initial is None else to_major(initial, currency)
        widget = forms.TextInput({"inputmode": "decimal", "autocomplete": "off"})
        super().__init__(label=f"{label} in {currency}", initial=shown, widget=widget, **options)

    def to_python(self, value: Any) -> Any:
        text = super().to_python(value)
        return parse_amount(text, self.currency, signed=self.signed) if text else None


class MoneyListField(forms.CharField):
    """`500 EUR; 60000 JPY`, cleaned to minor units by currency."""

    def __init__(self, *, initial: dict[str, int] | None = None, **options: Any) -> None:
        shown = "; ".join(f"{to_major(amount, code)} {code}" for code, amount in (initial or {}).items())
        super().__init__(initial=shown, required=False, **options)

    def clean(self, value: Any) -> dict[str, int]:
        amounts = {}
        for part in filter(None, map(str.strip, super().clean(value).upper().split(";"))):
            if part[-3:] not in EXPONENTS or part[-3:] in amounts:
                raise ValidationError("Give each currency once, after its amount, such as 500.00 EUR; 60000 JPY.")
            amounts[part[-3:]] = parse_amount(part, part[-3:], signed=True)
        return amounts


class CurrencyField(forms.CharField):
    def to_python(self, value: Any) -> str:
        code = (super().to_python(value) or "").upper()
        if code and code not in EXPONENTS:
            raise ValidationError("Give an ISO 4217 currency code, such as EUR.")
        return code


class ReasonField(forms.CharField):
    def __init__(self, **options: Any) -> None:
        options = {"max_length": 1000, "help_text": "Kept in the audit trail, with your name.", **options}
        super().__init__(widget=forms.Textarea({"rows": 2}), **options)


class KeepingPasswordInput(forms.PasswordInput):
    """When the form comes back, what was typed comes with it, encrypted, so that it is not saved as empty."""

    def value_from_datadict(self, data: Any, files: Any, name: str) -> str:
        kept = ""
        with suppress(UnknownKey, ValueError):
            # The name is part of it, so that no stored secret can be passed off as a typed one.
            kept = decrypt(data.get(f"{name}_kept", "")).reveal().partition(f"\0{name}\0")[2]
        return str(data.get(name) or kept)

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        if not value:
            return super().render(name, value, attrs, renderer)
        kept = forms.HiddenInput().render(f"{name}_kept", encrypt(Secret(f"\0{name}\0{value}")))
        return super().render(name, value, attrs | {"placeholder": "Kept as you typed it", "required": False}) + kept


class SecretInput(forms.CharField):
    """Never shown again, not even when the form comes back with an error."""

    def __init__(self, *, keeps: bool = False, **options: Any) -> None:
        widget = KeepingPasswordInput if keeps else forms.PasswordInput
        super().__init__(widget=widget({"autocomplete": "new-password"}), max_length=500, **options)

    def clean(self, value: Any) -> Secret | None:
        text = super().clean(value)
        return Secret(text) if text else None


def day_field(**options: Any) -> forms.DateField:
    message = "Give a day between 1990 and 2200."
    validators = [MinValueValidator(date(1990, 1, 1), message), MaxValueValidator(date(2200, 1, 1), message)]
    return forms.DateField(
        validators=validators, widget=forms.DateInput({"type": "date"}, format="%Y-%m-%d"), **options
    )


def apply_theme(form: forms.BaseForm) -> None:
    for field in form.fields.values():
        widget = field.widget
        if isinstance(widget, forms.FileInput):  # The theme's script writes the file's name into this widget.
            field.widget = widgets.UnfoldAdminFileFieldWidget()
        elif isinstance(widget, forms.CheckboxInput | forms.CheckboxSelectMultiple | forms.RadioSelect):
            widget.attrs["class"] = "tb-choice"
        else:
            classes = widgets.SELECT_CLASSES if isinstance(widget, forms.Select) else widgets.INPUT_CLASSES
            widget.attrs["class"] = " ".join(classes)
