from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.template.response import TemplateResponse


def render_page(request: HttpRequest, template: str, title: str, **context: Any) -> TemplateResponse:
    """A page in the admin's frame, for a view that is not a model's list or page."""
    context |= {"title": title, "content_title": title}
    return TemplateResponse(request, template, admin.site.each_context(request) | context)
