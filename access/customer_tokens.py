"""Tokens that let one buyer's browser read. None is kept in a table: each names its key, and dies with it."""

from dataclasses import dataclass
from datetime import datetime

from django.core.signing import BadSignature, Signer

from access.keys import AlsoRead, find_live_key
from access.models import ApiKey
from core.secrets import Secret

PREFIX = "tb_customer_"
DEFAULT_LIFETIME_SECONDS = 15 * 60
LONGEST_LIFETIME_SECONDS = 60 * 60  # A single token cannot be revoked, so this bounds the harm of a stolen one.


@dataclass(frozen=True)
class Caller:
    """A merchant's key, or with `customer_id` a token that the key minted."""

    key: ApiKey
    customer_id: str | None = None
    # The JSON that was read together with the key.
    also_read: str | None = None


def issue_token(key: ApiKey, customer_id: str, *, expires_at: datetime) -> Secret:
    return Secret(PREFIX + _signer().sign_object([key.pk, customer_id, expires_at.timestamp()]))


def find_customer(token: Secret, also: AlsoRead, *, now: datetime) -> Caller | None:
    try:
        key_id, customer_id, expires_at = _signer().unsign_object(token.reveal().removeprefix(PREFIX))
    except BadSignature:
        return None
    if now.timestamp() >= expires_at:
        return None
    found = find_live_key("id", key_id, also)
    return Caller(found[0], customer_id, also_read=found[1]) if found else None


def issuing_key_id(token: Secret) -> str | None:
    """Whether or not the token is still good."""
    try:
        return str(_signer().unsign_object(token.reveal().removeprefix(PREFIX))[0])
    except BadSignature:
        return None


def _signer() -> Signer:
    return Signer(salt="customer token", sep=".")
