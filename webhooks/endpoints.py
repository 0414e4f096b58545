"""Create and change the endpoints at which storefronts receive events."""

import base64
import ipaddress
import secrets
from datetime import timedelta
from urllib.parse import urlsplit

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from access import audit
from access.audit import Actor
from core import http
from core.secrets import Secret
from payments.events import feed
from webhooks import deliveries
from webhooks.models import Endpoint

# Both secrets sign for this long, so the storefront can switch when it likes.
ROTATION_OVERLAP = timedelta(hours=24)
EDITABLE = ["url", "event_types", "active"]


@transaction.atomic
def save_endpoint(endpoint: Endpoint, *, actor: Actor) -> Endpoint:
    """A new endpoint receives the events from now on."""
    check_endpoint(endpoint)
    is_new = endpoint._state.adding
    if is_new:
        endpoint.secret = _new_secret()
    endpoint.full_clean()
    if endpoint.active:
        deliveries.switch_on(endpoint)
    endpoint.save(update_fields=None if is_new else EDITABLE)
    _record(endpoint, actor, "created" if is_new else "changed")
    return endpoint


@transaction.atomic
def rotate_secret(endpoint_id: str, *, actor: Actor, reason: str) -> Secret:
    endpoint = Endpoint.objects.select_for_update(no_key=True).get(pk=endpoint_id)
    secret = _new_secret()
    endpoint.previous_secret, endpoint.secret = endpoint.secret, secret
    endpoint.previous_secret_until = timezone.now() + ROTATION_OVERLAP
    endpoint.save()
    _record(endpoint, actor, "rekeyed", reason)
    return secret


def check_endpoint(endpoint: Endpoint) -> None:
    """This is for a clear message. The guard that counts is at connection time, after DNS has answered."""
    try:
        url = urlsplit(endpoint.url)
    except ValueError:
        raise ValidationError({"url": "This is not a URL."}) from None
    if url.username or url.password:
        raise ValidationError({"url": "The URL may not hold a login. Events are signed instead."})
    if endpoint.merchant.livemode and url.scheme != "https":
        raise ValidationError({"url": "A live merchant's endpoint needs https."})
    if _is_refused_address(url.hostname or ""):
        raise ValidationError({"url": "This is a private address. Allow it in TILLBOOK_ALLOWED_PRIVATE_NETWORKS."})
    if unknown := set(endpoint.event_types) - set(feed.TYPES):
        raise ValidationError({"event_types": f"There is no event type {min(unknown)}."})


def _is_refused_address(host: str) -> bool:
    try:
        return not http.is_allowed_address(str(ipaddress.ip_address(host)))
    except ValueError:
        return False


def _new_secret() -> Secret:
    return Secret("whsec_" + base64.b64encode(secrets.token_bytes(32)).decode())


def _record(endpoint: Endpoint, actor: Actor, verb: str, reason: str = "") -> None:
    summary = f"{verb.capitalize()} the event endpoint {endpoint}"
    audit.record(
        actor, f"endpoint.{verb}", endpoint.pk, merchant_id=endpoint.merchant_id, summary=summary, reason=reason
    )
