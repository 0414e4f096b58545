from collections.abc import Callable, Sequence
from typing import Any, TypeVar
from urllib.parse import urlencode

from django.conf import settings
from django.db.models import Model, QuerySet
from django.http import JsonResponse
from rest_framework import serializers
from rest_framework.request import Request

from access.api.fields import StrictSerializer, Text
from core.ids import MAX_LENGTH

Row = TypeVar("Row", bound=Model)


class PageQuery(StrictSerializer):
    after = Text(MAX_LENGTH, allow_null=False, allow_blank=False, help_text="The id of the last item that you have.")
    limit = serializers.IntegerField(min_value=1, max_value=100, default=50, help_text="The most items on a page.")


def page(
    request: Request, rows: QuerySet[Row], limit: int, render: Callable[[Sequence[Row]], list[dict[str, Any]]]
) -> JsonResponse:
    found = list(rows[: limit + 1])
    query = urlencode(request.query_params.dict() | {"after": found[limit - 1].pk}) if len(found) > limit else ""
    following = f"{settings.PUBLIC_URL}{request.path}?{query}" if query else None
    return JsonResponse({"results": render(found[:limit]), "next": following})


def newest_first(
    request: Request, rows: QuerySet[Row], query: dict[str, Any], render: Callable[[Row], dict[str, Any]]
) -> JsonResponse:
    """Every field of the query but `after` and `limit` is a filter of the same name."""
    filters = {"pk__lt" if name == "after" else name: value for name, value in query.items() if name != "limit"}
    return page(request, rows.filter(**filters).order_by("-pk"), query["limit"], lambda found: [*map(render, found)])
