"""A page is a title, some buttons and some blocks. Each kind of block has one template."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, ClassVar

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from backoffice.ui.cells import wrapping


class Block:
    template: ClassVar[str]


@dataclass
class Facts(Block):
    """Facts without a value are left out."""

    template = "backoffice/blocks/facts.html"
    title: str
    facts: Mapping[str, object]

    @property
    def shown(self) -> list[tuple[str, object]]:
        return [(name, value) for name, value in self.facts.items() if value not in (None, "")]


@dataclass
class Table(Block):
    """A header that starts with `>` is aligned right, with its column."""

    template = "backoffice/blocks/table.html"
    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[object]]
    empty: str = "None."
    total: Sequence[object] = ()
    note: object = ""

    @property
    def aligned(self) -> dict[str, Any]:
        right = [header.startswith(">") for header in self.headers]
        return {
            "headers": list(zip([header.removeprefix(">") for header in self.headers], right, strict=True)),
            "rows": [list(zip(map(wrapping, row), right, strict=True)) for row in self.rows],
            "total": list(zip(self.total, right, strict=False)),
        }


@dataclass(frozen=True)
class Moment:
    at: datetime
    icon: str
    text: object
    detail: object = ""
    tone: str = "plain"


@dataclass
class Timeline(Block):
    template = "backoffice/blocks/timeline.html"
    title: str
    moments: Sequence[Moment]


@dataclass
class Notice(Block):
    template = "backoffice/blocks/notice.html"
    text: object
    tone: str = "busy"
    detail: object = ""
    buttons: Sequence["Button"] = ()


@dataclass
class Verbatim(Block):
    template = "backoffice/blocks/verbatim.html"
    title: str
    text: str


@dataclass
class Chooser(Block):
    """A form that picks what the page shows."""

    template = "backoffice/blocks/chooser.html"
    form: forms.Form
    action: str = ""
    submit: str = "Show"


@dataclass(frozen=True)
class Button:
    label: str
    url: str
    primary: bool = False
    external: bool = False


@dataclass
class Page:
    title: str
    blocks: Sequence[Block | None] = ()
    aside: Sequence[Block | None] = ()
    badges: Sequence[object] = ()
    subtitle: object = ""
    buttons: list[Button] = field(default_factory=list)
    back: Button | None = None
    # Seconds after which it reloads, while something on it is under way.
    refresh: int = 0

    def render(self, request: HttpRequest, **more: object) -> HttpResponse:
        context = admin.site.each_context(request) | {"page": self, "title": self.title, "content_title": self.title}
        return TemplateResponse(request, "backoffice/page.html", context | more)
