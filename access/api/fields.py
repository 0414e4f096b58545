"""Serializer parts that refuse what DRF would coerce: `"100"`, `100.0` and `true` are not amounts."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import urlsplit

from django.core.validators import EmailValidator, URLValidator
from rest_framework import serializers
from rest_framework.fields import empty

from access.api.card_checks import holds_card_data, quotable, refuse_card_number
from core import card_data
from core.money import EXPONENTS, MAX_AMOUNT

MAX_METADATA_BYTES = 8 * 1024
MAX_METADATA_DEPTH = 5


class StrictSerializer(serializers.Serializer[Any]):
    """An unknown field is refused: a misspelt `amount` would otherwise refund everything."""

    def to_internal_value(self, data: Mapping[str, Any]) -> Any:
        if not isinstance(data, Mapping):
            raise serializers.ValidationError("Give a JSON object.")
        if unknown := [name for name in data if name not in self.fields][:20]:
            advice = f"Unknown field. The fields are: {', '.join(self.fields) or 'none'}."
            raise serializers.ValidationError(
                {
                    quotable(name): [card_data.REFUSAL if holds_card_data({name: data[name]}) else advice]
                    for name in unknown
                }
            )
        return {name: value for name, value in super().to_internal_value(data).items() if value not in (None, "", {})}


class Amount(serializers.IntegerField):
    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=1, max_value=MAX_AMOUNT, **options)

    def to_internal_value(self, data: Any) -> int:
        if type(data) is not int:
            raise serializers.ValidationError("Give a JSON integer of minor units, such as 1050 for 10.50 EUR.")
        return data


class Seconds(serializers.IntegerField):
    def to_internal_value(self, data: Any) -> int:
        if type(data) is not int:
            raise serializers.ValidationError("Give a JSON integer of seconds.")
        return data


class Whole(serializers.IntegerField):
    def to_internal_value(self, data: Any) -> int:
        if type(data) is not int:
            raise serializers.ValidationError("Give a JSON integer.")
        return data


class Flag(serializers.BooleanField):
    def to_internal_value(self, data: Any) -> bool:
        if type(data) is not bool:
            raise serializers.ValidationError("Give true or false.")
        return data


class Items(serializers.ListField):
    """DRF would check every item before it counts them."""

    def __init__(self, child: Any, most: int, **options: Any) -> None:
        super().__init__(child=child, min_length=1, max_length=most, required=False, allow_null=True, **options)

    def to_internal_value(self, data: Any) -> list[Any]:
        if not isinstance(data, list) or len(data) > (self.max_length or 0):
            raise serializers.ValidationError(f"Give a JSON array of at most {self.max_length} items.")
        return super().to_internal_value(data)


class Text(serializers.CharField):
    """Kept exactly as given. If it is optional, null and the empty string mean that it is absent."""

    def __init__(self, max_length: int, *, required: bool = False, **options: Any) -> None:
        optional: dict[str, Any] = {"allow_null": not required, "allow_blank": not required}
        super().__init__(max_length=max_length, required=required, trim_whitespace=False, **optional | options)

    def run_validation(self, data: Any = empty) -> Any:
        if data not in (empty, None) and not isinstance(data, str):
            raise serializers.ValidationError("Give a JSON string.")
        return super().run_validation(data)


class FreeText(Text):
    """Words that a person may have typed, and so may hold a card number."""

    def __init__(self, **options: Any) -> None:
        super().__init__(1000, validators=[refuse_card_number], **options)


class Currency(Text):
    def __init__(self, **options: Any) -> None:
        super().__init__(3, min_length=3, required=True, **options)

    def to_internal_value(self, data: str) -> str:
        if not data.isascii() or data.upper() not in EXPONENTS:
            raise serializers.ValidationError("Give an ISO 4217 currency code, such as EUR.")
        return data.upper()


class Choice(serializers.ChoiceField):
    """DRF would quote the wrong value back, however long or deeply nested it is."""

    def to_internal_value(self, data: Any) -> str:
        if not isinstance(data, str) or data not in self.choices:
            raise serializers.ValidationError(f"Give one of: {', '.join(self.choices)}.")
        return data


class Metadata(serializers.DictField):
    def to_internal_value(self, data: Any) -> dict[str, Any]:
        if not isinstance(data, dict):
            raise serializers.ValidationError("Give a JSON object.")
        try:
            size = len(json.dumps(data, ensure_ascii=False, allow_nan=False).encode()) if list(texts_in(data)) else 0
        except ValueError:
            raise serializers.ValidationError("It holds a number or a character that JSON does not allow.") from None
        if size > MAX_METADATA_BYTES:
            raise serializers.ValidationError(f"It is over the limit of {MAX_METADATA_BYTES:,} bytes.")
        if any("\0" in text for text in texts_in(data)):
            raise serializers.ValidationError("Null characters are not allowed.")
        if holds_card_data(data):
            raise serializers.ValidationError(card_data.REFUSAL)
        return data


def texts_in(value: Any, depth: int = 1) -> Iterator[str]:
    """Every key and every leaf."""
    if not isinstance(value, dict | list):
        yield str(value)
    elif depth > MAX_METADATA_DEPTH:
        raise serializers.ValidationError(f"It is nested more than {MAX_METADATA_DEPTH} levels deep.")
    else:
        for inner in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from texts_in(inner, depth + 1)


def validate_token(token: str) -> None:
    """Some providers' tokens are all digits, so digits are refused only if they also start and add up as a card's."""
    refuse_card_number(token.replace("_", "-"))
    if not re.fullmatch(r"[A-Za-z0-9_\-.]+", token):
        raise serializers.ValidationError("Give the provider's token, which has no spaces or punctuation.")


def validate_web_url(url: str) -> None:
    """Browsers read a backslash as a slash and Python does not, so the two would disagree about the host."""
    URLValidator(["http", "https"], message="Give a full http or https URL.")(url)
    if "\\" in url or "@" in urlsplit(url).netloc:
        raise serializers.ValidationError("The URL may hold neither a backslash nor a login.")
    try:
        _ = urlsplit(url).port
    except ValueError:
        raise serializers.ValidationError("The URL's port is out of range.") from None


validate_email = EmailValidator()
