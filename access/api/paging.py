from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar
from urllib.parse import urlencode

import msgspec
from django.conf import settings
from django.db.models import Model, QuerySet
from django.http import HttpResponse
from rest_framework import serializers
from rest_framework.request import Request

from access.api.fields import StrictSerializer, Text
from core.ids import MAX_LENGTH

Row = TypeVar("Row", bound=Model)

PAGE_BYTES = 1_000_000


class PageQuery(StrictSerializer):
    after = Text(MAX_LENGTH, allow_null=False, allow_blank=False, help_text="The id of the last item that you have.")
    limit = serializers.IntegerField(min_value=1, max_value=100, default=50, help_text="The most items on a page.")


def page(
    request: Request, rows: QuerySet[Row], limit: int, render: Callable[[Sequence[Row]], Iterable[dict[str, Any]]]
) -> HttpResponse:
    """It ends with the row that takes it past `PAGE_BYTES`, so `render` should do no more than is read from it."""
    found = list(rows[: limit + 1])
    results, size = [], 0
    for item in render(found[:limit]):
        results.append(encoded := msgspec.Raw(msgspec.json.encode(item)))
        if (size := size + len(encoded)) > PAGE_BYTES:
            break
    following = None
    if len(found) > len(results):
        query = urlencode(request.query_params.dict() | {"after": found[len(results) - 1].pk})
        following = f"{settings.PUBLIC_URL}{request.path}?{query}"
    return json_response({"results": results, "next": following})


def json_response(body: Mapping[str, Any]) -> HttpResponse:
    return HttpResponse(msgspec.json.encode(body), content_type="application/json")


def newest_first(
    request: Request, rows: QuerySet[Row], query: dict[str, Any], render: Callable[[Row], dict[str, Any]]
) -> HttpResponse:
    """Every field of the query but `after` and `limit` is a filter of the same name."""
    filters = {"pk__lt" if name == "after" else name: value for name, value in query.items() if name != "limit"}
    return page(request, rows.filter(**filters).order_by("-pk"), query["limit"], lambda found: map(render, found))
