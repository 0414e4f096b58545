from functools import lru_cache
from typing import Any

from django.forms import CheckboxInput
from django.forms.renderers import DjangoTemplates
from django.forms.utils import flatatt
from django.http import HttpRequest
from django.utils.html import format_html


class FormRenderer(DjangoTemplates):
    """Unfold draws two checkboxes for each row of a list, and their templates would take a third of its time."""

    def render(self, template_name: str, context: dict[str, Any], request: HttpRequest | None = None) -> str:
        if template_name != CheckboxInput.template_name:
            return super().render(template_name, context, request)
        widget = context["widget"]
        value = "" if widget["value"] is None else format_html(' value="{}"', widget["value"])
        return format_html("<input{}{}>", _shared_attributes(widget["name"], *widget["attrs"].items()), value)


@lru_cache
def _shared_attributes(name: str, *others: tuple[str, Any]) -> str:
    return flatatt({"type": "checkbox", "name": name} | dict(others))
