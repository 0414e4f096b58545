"""API keys. Only a digest is stored; 256 random bits need no slow hash."""

import hashlib
import secrets
from collections.abc import Sequence

from django.db import transaction
from django.utils import timezone

from access import audit
from access.audit import Actor
from access.models import ApiKey, Merchant
from core.postgres.rows import Parameter, Query
from core.secrets import Secret

LIVE_KEY = Query(lambda: ApiKey.objects.select_related("merchant").filter(digest=Parameter("digest"), revoked_at=None))


@transaction.atomic
def issue_key(
    merchant: Merchant, *, name: str, scopes: Sequence[str], actor: Actor, entropy: str = ""
) -> tuple[ApiKey, Secret]:
    """`entropy` is for the demo, which shows the same key at each start."""
    prefix = "tb_live_" if merchant.livemode else "tb_test_"
    token = Secret(prefix + (entropy or secrets.token_hex(32)))
    key = ApiKey(
        merchant=merchant, name=name, scopes=list(scopes), digest=_digest(token), hint=f"{prefix}…{token.reveal()[-4:]}"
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
    return LIVE_KEY.first(digest=_digest(token))


def _digest(token: Secret) -> str:
    return hashlib.sha256(token.reveal().encode()).hexdigest()
