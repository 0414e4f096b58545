from datetime import date
from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator
from rest_framework import serializers

from access.api.fields import Choice, StrictSerializer, Text
from access.api.paging import PageQuery
from core.errors import InvalidField
from core.ids import MAX_LENGTH
from core.money import MAX_STORED
from reconciliation.models import Discrepancy


class Period(StrictSerializer):
    is_required = False

    def get_fields(self) -> dict[str, Any]:
        """`from` cannot be an attribute's name."""
        limits = [MinValueValidator(date(1990, 1, 1)), MaxValueValidator(date(2200, 1, 1))]
        return super().get_fields() | {
            name: serializers.DateField(required=self.is_required, validators=limits, help_text=f"The {which} day.")
            for name, which in [("from", "first"), ("to", "last")]
        }

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs.get("to", date.max) < attrs.get("from", date.min):
            raise InvalidField("to", "The last day is before the first.")
        return attrs


class SummaryQuery(Period):
    is_required = True


class PayoutQuery(Period, PageQuery):
    pass


class JournalQuery(Period, PageQuery):
    after = serializers.IntegerField(  # type: ignore[assignment]
        min_value=0, max_value=MAX_STORED, required=False, help_text="The id of the last item that you have."
    )
    payment_id = Text(MAX_LENGTH, allow_null=False, allow_blank=False, help_text="Only this payment's.")


class DiscrepancyQuery(PageQuery):
    payment_id = Text(MAX_LENGTH, allow_null=False, allow_blank=False, help_text="Only this payment's.")
    status = Choice(Discrepancy.Status.values, required=False, help_text="Only those in this status.")
