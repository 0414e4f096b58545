"""API keys. Only a digest is stored; 256 random bits need no slow hash."""

import hashlib
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from django.db import transaction
from django.utils import timezone

from access import audit
from access.audit import Actor
from access.models import ApiKey, Merchant
from core import rows
from core.secrets import Secret
from core.sql import Statement

LIVE_KEY = """
    SELECT json_build_array(key, (SELECT merchant FROM access_merchant merchant WHERE id = key.merchant_id))::text,
           ({also})::text
    FROM access_apikey key WHERE {column} = %(wanted)s AND revoked_at IS NULL
"""


@dataclass(frozen=True)
class AlsoRead:
    """What a request is going to need, to be read by the statement that finds its key.

    `sql` gives one JSON value. It may use `key.merchant_id`, and `%(id)s` for the id in the request's path.
    """

    sql: str = "NULL"
    id: str = ""


@transaction.atomic
def issue_key(
    merchant: Merchant, *, name: str, scopes: Sequence[str], actor: Actor, entropy: str = ""
) -> tuple[ApiKey, Secret]:
    """`entropy` is for the demo, which shows the same key at each start."""
    prefix = "tb_live_" if merchant.livemode else "tb_test_"
    token = Secret(prefix + (entropy or secrets.token_hex(32)))
    key = ApiKey(
        merchant=merchant, name=name, scopes=list(scopes), digest=digest(token), hint=f"{prefix}…{token.reveal()[-4:]}"
    )
    key.full_clean()
    key.save()
    audit.record(actor, "key.issued", key.pk, merchant_id=merchant.pk, summary=f"Issued the API key {key}")
    return key, token


@transaction.atomic
def revoke_key(key: ApiKey, *, actor: Actor, reason: str) -> None:
    if ApiKey.objects.filter(pk=key.pk, revoked_at=None).update(revoked_at=timezone.now()):
        summary = f"Revoked the API key {key}"
        audit.record(actor, "key.revoked", key.pk, merchant_id=key.merchant_id, summary=summary, reason=reason)


def find_key(token: Secret) -> ApiKey | None:
    found = find_live_key("digest", digest(token), AlsoRead())
    return found[0] if found else None


def find_live_key(column: Literal["id", "digest"], wanted: str, also: AlsoRead) -> tuple[ApiKey, str | None] | None:
    found = Statement(LIVE_KEY.format(column=column, also=also.sql)).rows(wanted=wanted, id=also.id)
    return next(((_load(stored), json) for stored, json in found), None)


@lru_cache(maxsize=1_000)
def _load(stored: str) -> ApiKey:
    """Requests share the instances for as long as both rows read the same."""
    key, merchant = rows.parse(stored)
    loaded = rows.load(ApiKey, key)
    loaded.merchant = rows.load(Merchant, merchant)
    return loaded


def digest(token: Secret) -> str:
    return hashlib.sha256(token.reveal().encode()).hexdigest()
