"""Create and change the endpoints at which storefronts receive events."""

import base64
import ipaddress
import secrets
from datetime import timedelta
from urllib.parse import urlsplit

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from access import audit, differences
from access.audit import Actor
from core import health, http
from core.ids import new_id
from core.secrets import Secret
from payments.events import feed
from payments.events.snapshots import timestamp
from webhooks import deliveries
from webhooks.models import Endpoint

# Both secrets sign for this long, so the storefront can switch when it likes.
ROTATION_OVERLAP = timedelta(hours=24)
TEST = "endpoint.test"
EDITABLE = ["url", "event_types", "active"]


@transaction.atomic
def save_endpoint(endpoint: Endpoint, *, actor: Actor) -> Endpoint:
    """A new endpoint receives the events from now on."""
    check_endpoint(endpoint)
    is_new = endpoint._state.adding
    if is_new:
        endpoint.secret = _new_secret()
    endpoint.full_clean()
    stored = Endpoint.objects.filter(pk=endpoint.pk).first()
    changes = differences.describe(_settings(stored), _settings(endpoint))
    if endpoint.active:
        deliveries.switch_on(endpoint, has_moved=bool(stored and stored.url != endpoint.url))
    endpoint.save(update_fields=None if is_new else EDITABLE)
    _record(endpoint, actor, "created" if is_new else "changed", changes)
    return endpoint


@transaction.atomic
def rotate_secret(endpoint_id: str, *, actor: Actor, reason: str) -> Secret:
    endpoint = Endpoint.objects.select_for_update(no_key=True).get(pk=endpoint_id)
    secret = _new_secret()
    endpoint.previous_secret, endpoint.secret = endpoint.secret, secret
    endpoint.previous_secret_until = timezone.now() + ROTATION_OVERLAP
    endpoint.save()
    _record(endpoint, actor, "rekeyed", "Secret: changed.", reason)
    return secret


@transaction.atomic
def retire_secret(endpoint: Endpoint, *, actor: Actor, reason: str) -> None:
    Endpoint.objects.filter(pk=endpoint.pk).update(previous_secret=None, previous_secret_until=None)
    _record(endpoint, actor, "rekeyed", "Old secret: removed.", reason)


def send_test_event(endpoint: Endpoint) -> tuple[bool, str]:
    """At once and only once, signed like any other. It is not in the feed. Returns what `deliveries.post` does."""
    event = {"id": new_id("evt"), "type": TEST, "created_at": timestamp(timezone.now()), "data": {"payment": None}}
    delivered, outcome = deliveries.post(endpoint, event)
    health.note(endpoint.health_subject, "" if delivered else outcome)
    return delivered, outcome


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


def _settings(endpoint: Endpoint | None) -> differences.Settings:
    if endpoint is None:
        return {}
    query = endpoint.url.partition("?")[2]
    address = {"URL": str(endpoint), "The URL's query": Secret(query) if query else None}
    return address | differences.settings_of(endpoint, "event_types", "active")


def _record(endpoint: Endpoint, actor: Actor, verb: str, changes: str, reason: str = "") -> None:
    summary = f"{verb.capitalize()} the event endpoint {endpoint}. {changes}"
    audit.record(
        actor, f"endpoint.{verb}", endpoint.pk, merchant_id=endpoint.merchant_id, summary=summary, reason=reason
    )
