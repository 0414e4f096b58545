"""Whose share of the server a request uses, told before it is authenticated. Nothing here grants any access.

All keys of a merchant are one caller. The buyers' tokens of a key are another, and so is each account's webhook URL.
"""

import hashlib

from django.http import HttpRequest

from access import customer_tokens
from access.api.authentication import bearer_token
from access.keys import find_key
from core import sql
from core.secrets import Secret

UNKNOWN = "unknown"
WEBHOOK_PREFIX = "/api/v1/provider/webhooks/"

# By a key's digest. A key never changes hands, and only one that was issued gets an entry.
_merchant_ids: dict[bytes, str] = {}


def recognize(request: HttpRequest) -> str | None:
    """Asks no database. None is for a key that this process has yet to look up."""
    if request.path_info.startswith(WEBHOOK_PREFIX):
        return request.path_info
    if (token := bearer_token(request.META)) is None:
        return UNKNOWN
    if token.reveal().startswith(customer_tokens.PREFIX):
        return customer_tokens.issuing_key_id(token) or UNKNOWN
    return _merchant_ids.get(_digest(token))


def look_up(request: HttpRequest) -> str:
    token = bearer_token(request.META)
    key = find_key(token) if token else None
    sql.return_connection()  # The request may now have to wait in line.
    if token is None or key is None:
        return UNKNOWN
    return _merchant_ids.setdefault(_digest(token), key.merchant_id)


def _digest(token: Secret) -> bytes:
    return hashlib.sha256(token.reveal().encode()).digest()
