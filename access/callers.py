"""Whose share of the server a request uses, told before it is authenticated. Nothing here grants any access.

All keys of a merchant are one caller. The buyers' tokens of a key are another, and so is each account's webhook URL.
"""

import hashlib
from collections.abc import Mapping
from typing import Any

from access import customer_tokens
from access.api.authentication import bearer_token
from access.keys import find_key
from core import sql
from core.secrets import Secret

UNKNOWN = "unknown"
WEBHOOK_PREFIX = "/api/v1/provider/webhooks/"

# By a key's digest. A key never changes hands, and only one that was issued gets an entry.
_merchant_ids: dict[bytes, str] = {}


def recognize(environ: Mapping[str, Any]) -> str | None:
    """Asks no database. None is for a key that this process has yet to look up."""
    if (path := str(environ["PATH_INFO"])).startswith(WEBHOOK_PREFIX):
        return path
    if (token := bearer_token(environ)) is None:
        return UNKNOWN
    if token.reveal().startswith(customer_tokens.PREFIX):
        return customer_tokens.issuing_key_id(token) or UNKNOWN
    return _merchant_ids.get(_digest(token))


def look_up(environ: Mapping[str, Any]) -> str:
    token = bearer_token(environ)
    key = find_key(token) if token else None
    sql.return_connection()  # The request may now have to wait in line.
    if token is None or key is None:
        return UNKNOWN
    return _merchant_ids.setdefault(_digest(token), key.merchant_id)


def _digest(token: Secret) -> bytes:
    return hashlib.sha256(token.reveal().encode()).digest()
