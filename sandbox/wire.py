"""Requests, responses and routing, apart from any socket."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]
# At the end of any provider's key: the same account, for reading only.
READ_ONLY = "_readonly"


class HangUp(Exception):
    """Close the connection without a reply."""


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    query: str
    headers: Mapping[str, str]  # Names are in lower case.
    body: bytes


@dataclass(frozen=True)
class Response:
    status: int
    body: bytes = b""
    headers: Mapping[str, str] = field(default_factory=dict)

    def with_headers(self, headers: Mapping[str, str]) -> "Response":
        return Response(self.status, self.body, {**self.headers, **headers})


Responder = Callable[[Request], Response]


def json_response(payload: object, status: int = 200) -> Response:
    return Response(status, json.dumps(payload).encode(), {"Content-Type": "application/json"})


def path_pattern(template: str) -> re.Pattern[str]:
    return re.compile(template.replace("{id}", r"(?P<id>[^/]+)"))
