"""API keys. Only a digest is stored; 256 random bits need no slow hash."""

import hashlib
import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Literal

from django.db import Error, transaction
from django.utils import timezone

from access import audit
from access.audit import Actor
from access.models import ApiKey, Merchant
from core import rows
from core.batches import Batcher
from core.secrets import Secret
from core.sql import Statement

LIVE_KEYS = """
    SELECT place, found.* FROM json_to_recordset(%(asked)s::json) AS asked (place int, wanted text, id text), LATERAL (
        SELECT json_build_array(key, (SELECT shop FROM access_merchant shop WHERE id = key.merchant_id))::text,
               ({also})::text
        FROM access_apikey key WHERE {column} = asked.wanted AND revoked_at IS NULL LIMIT 1
    ) found
"""


@dataclass(frozen=True)
class AlsoRead:
    """What a request is going to need, to be read by the statement that finds its key.

    `sql` gives one JSON value. It may use `key.merchant_id`, and `asked.id` for the id in the request's path.
    """

    sql: str = "NULL"
    id: str = ""


Found = tuple[ApiKey, str | None]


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
    summary = f"Issued the API key {key}. Scopes: {', '.join(key.scopes)}."
    audit.record(actor, "key.issued", key.pk, merchant_id=merchant.pk, summary=summary)
    return key, token


@transaction.atomic
def revoke_key(key: ApiKey, *, actor: Actor, reason: str) -> None:
    if ApiKey.objects.filter(pk=key.pk, revoked_at=None).update(revoked_at=timezone.now()):
        summary = f"Revoked the API key {key}"
        audit.record(actor, "key.revoked", key.pk, merchant_id=key.merchant_id, summary=summary, reason=reason)


def note_use(key: ApiKey) -> None:
    """Only the first, so that no later request writes anything for it. The answer does not depend on this."""
    if key.first_used_at is None:
        with suppress(Error):
            ApiKey.objects.filter(pk=key.pk, first_used_at=None).update(first_used_at=timezone.now())


def find_key(token: Secret) -> ApiKey | None:
    found = find_live_key("digest", digest(token), AlsoRead())
    return found[0] if found else None


def find_live_key(column: Literal["id", "digest"], wanted: str, also: AlsoRead) -> Found | None:
    return _lookups(column, also.sql).run({"wanted": wanted, "id": also.id})


@cache
def _lookups(column: str, also: str) -> Batcher[dict[str, str], Found | None]:
    statement = Statement(LIVE_KEYS.format(column=column, also=also))

    def look_up(questions: Sequence[dict[str, str]]) -> dict[int, Found | None]:
        asked = rows.to_json([question | {"place": place} for place, question in enumerate(questions)])
        found = {place: (_load(key), json) for place, key, json in statement.rows(asked=asked)}
        return {place: found.get(place) for place in range(len(questions))}

    return Batcher(look_up, lambda question: look_up([question])[0])


@lru_cache(maxsize=1_000)
def _load(stored: str) -> ApiKey:
    """Requests share the instances for as long as both rows read the same."""
    key, merchant = rows.parse(stored)
    loaded = rows.load(ApiKey, key)
    loaded.merchant = rows.load(Merchant, merchant)
    return loaded


def digest(token: Secret) -> str:
    return hashlib.sha256(token.reveal().encode()).hexdigest()
