"""Check an account's key and webhook endpoint."""

import re
from collections.abc import Iterator

from django.core.exceptions import ValidationError

from core import http
from core.ids import new_id
from providers.adapter import Result, SetupCheck
from providers.evidence import Evidence
from providers.models import ProviderAccount
from providers.stripe.client import MALFORMED_ANSWER_ERRORS, UNREADABLE, Client, Json, StripeError
from providers.stripe.constants import API_VERSION, CAPABILITIES, DEBIT_EVENTS, NEEDED_EVENTS

OLDEST_READABLE_VERSION = "2025-03-31"


def check_credentials(account: ProviderAccount) -> None:
    mode = "live" if account.livemode else "test"
    key = account.api_key.reveal() if account.api_key else ""
    if not key.startswith((f"sk_{mode}_", f"rk_{mode}_")) or not key.isascii() or not key.isidentifier():
        raise ValidationError(f"A {mode} merchant needs a Stripe key that starts with sk_{mode}_ or rk_{mode}_.")
    if account.webhook_secret and not account.webhook_secret.reveal().startswith("whsec_"):
        raise ValidationError("Stripe's webhook secrets start with whsec_.")


def check_setup(account: ProviderAccount, webhook_url: str) -> Iterator[SetupCheck]:
    client = Client(account)
    try:
        client.get("/v1/balance")["available"]
        yield SetupCheck(True, "Stripe accepts the key.")
        endpoints = [found for found in client.each("/v1/webhook_endpoints") if found["url"] == webhook_url]
    except (http.NotSent, http.NoAnswer) as error:
        yield SetupCheck(False, f"Stripe cannot be reached: {error}.")
    except StripeError as error:
        yield SetupCheck(False, f"Stripe refused: {error.message}" if error.message else str(error))
    except MALFORMED_ANSWER_ERRORS:
        yield SetupCheck(False, UNREADABLE)
    else:
        yield (
            _check_endpoint(endpoints[0], account)
            if endpoints
            else SetupCheck(False, f"Add the webhook endpoint {webhook_url}.")
        )
    if not account.webhook_secret:
        yield SetupCheck(False, "The account has no webhook secret, so every webhook is refused.")


def fetch_identity(account: ProviderAccount) -> str:
    """A restricted key may not read its account, but the refusal names it."""
    try:
        return str(Client(account).get("/v1/account")["id"])
    except StripeError as error:
        named = re.search(r"\bacct_\w+", error.message)
        return named[0] if named else ""
    except (http.NotSent, http.NoAnswer, *MALFORMED_ANSWER_ERRORS):
        return ""


def may_write(account: ProviderAccount) -> bool:
    """Stripe has no call that lists a key's permissions. It checks them before it refuses a refund of nothing."""
    if not account.api_key or not account.api_key.reveal().startswith("rk_"):
        return True
    client = Client(account)

    def refund_nothing() -> list[Evidence]:
        client.post("/v1/refunds", new_id("chk"))
        return []

    return client.reply(refund_nothing).result is not Result.UNAUTHORIZED


def _check_endpoint(endpoint: Json, account: ProviderAccount) -> SetupCheck:
    takes_debits = any(CAPABILITIES.method(name=name).result_takes for name in account.methods)
    events, needed = endpoint["enabled_events"], NEEDED_EVENTS + (DEBIT_EVENTS if takes_debits else ())
    if endpoint["status"] != "enabled":
        return SetupCheck(False, "The webhook endpoint is disabled at Stripe.")
    if missing := [event for event in needed if event not in events and "*" not in events]:
        return SetupCheck(False, f"The webhook endpoint must also receive: {', '.join(missing)}.")
    if not endpoint["api_version"]:
        default = "The webhook endpoint follows the account's default API version, which may be old and can change."
        return SetupCheck(False, f"{default} Make a new endpoint with the version {API_VERSION}.")
    if endpoint["api_version"] < OLDEST_READABLE_VERSION:
        return SetupCheck(False, f"The webhook endpoint uses API version {endpoint['api_version']}. Use {API_VERSION}.")
    return SetupCheck(True, "The webhook endpoint is enabled for every event that Tillbook needs.")
