"""What the queues of discrepancies and of disputes have in common."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest

from access.models import Staff
from backoffice.ui.fields import ReasonField


class Queue(admin.SimpleListFilter):
    title = parameter_name = "queue"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("mine", "Open and mine"), ("unassigned", "Open and nobody's"), ("closed", "Closed"), ("all", "All")]

    def choices(self, changelist: Any) -> Any:
        first, *others = super().choices(changelist)
        return [first | {"display": "Open"}, *others]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        is_open = Q(status="open")
        queues = {
            "mine": is_open & Q(assignee=request.user.pk),
            "unassigned": is_open & Q(assignee=None),
            "closed": ~is_open,
            "all": Q(),
        }
        return queryset.filter(queues.get(self.value() or "", is_open))


def assignee_field(permission: str, merchant_ids: Iterable[str], *, initial: Staff) -> forms.Field:
    people = Staff.objects.with_perm(permission, backend="django.contrib.auth.backends.ModelBackend")
    for merchant_id in set(merchant_ids):
        people = people.filter(Q(all_merchants=True) | Q(merchants=merchant_id))
    return forms.ModelChoiceField(people.distinct(), initial=initial.pk, required=False, empty_label="Nobody")


def note_field() -> forms.Field:
    return ReasonField(label="Note", help_text="", max_length=5000)
