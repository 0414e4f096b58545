"""Read a request's body and query: whole, within limits, and with one meaning."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent
from django.http import HttpRequest, UnreadablePostError
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.parsers import BaseParser
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request

from access.api.card_checks import quotable
from core.errors import InvalidField, Refusal

MAX_BODY_BYTES = 64 * 1024


class BodyTooLarge(Refusal):
    code = "body_too_large"
    status = 413


class LengthRequired(Refusal):
    code = "length_required"
    status = 411


def await_body(request: HttpRequest) -> None:
    """Afterwards `read_body` does not wait for the client. What is wrong with a body is for it to say."""
    if request.META.get("CONTENT_LENGTH"):
        with suppress(RequestDataTooBig, UnreadablePostError, ValueError):
            _ = request.body


def read_body(request: HttpRequest, *, most_bytes: int) -> bytes:
    """The whole body or a refusal, because a refund request that is taken for empty means "refund everything"."""
    length = _stated_length(request)
    if length > most_bytes:
        raise BodyTooLarge(f"The body is over the limit of {most_bytes:,} bytes.")
    try:
        body = request.read(length)
    except UnreadablePostError:
        body = b""
    if len(body) != length:
        raise InvalidField("body", f"Only {len(body)} of the body's {length} bytes arrived.")
    return body


def _stated_length(request: HttpRequest) -> int:
    """Django reads a body of no stated length as empty. Only in HTTP/1 without chunks is that the truth."""
    stated = request.META.get("CONTENT_LENGTH")
    if not stated:
        if "HTTP_TRANSFER_ENCODING" in request.META or not request.META["SERVER_PROTOCOL"].startswith("HTTP/1"):
            raise LengthRequired("Send the body with a Content-Length header, not in chunks.")
        return 0
    if not re.fullmatch(r"[0-9]{1,20}", stated):
        raise InvalidField("Content-Length", "Give the body's length in bytes.")
    return int(stated)


def read_query(request: HttpRequest) -> dict[str, Any]:
    try:
        return _without_repeats([(name, value) for name, values in request.GET.lists() for value in values])
    except TooManyFieldsSent:
        raise InvalidField("query", "The query has too many parameters.") from None


def read_json(request: HttpRequest) -> dict[str, Any]:
    """The content type is not consulted, so `curl -d` works as typed."""
    body = read_body(request, most_bytes=MAX_BODY_BYTES)
    try:
        parsed = json.loads(body, object_pairs_hook=_without_repeats) if body.strip() else {}
    except RecursionError:
        raise InvalidField("body", "The JSON is nested too deeply.") from None
    except json.JSONDecodeError as error:
        raise InvalidField("body", f"The body is not valid JSON: {error}.") from None
    except ValueError:
        raise InvalidField("body", "The body is not JSON in UTF-8, or holds an endless number.") from None
    if not isinstance(parsed, dict):
        raise InvalidField("body", "The body must be a JSON object.")
    return parsed


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Parsers disagree on which of two amounts counts, so neither does."""
    parsed = dict(pairs)
    if len(parsed) < len(pairs):
        [(name, _)] = Counter(name for name, _ in pairs).most_common(1)
        raise InvalidField(quotable(name), "This field is given twice.")
    return parsed


class AlwaysJson(BaseContentNegotiation):
    def select_parser(self, request: Request, parsers: Iterable[BaseParser]) -> BaseParser:
        return next(iter(parsers))

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type
