"""Calls to Adyen's Checkout API, and what each kind of error says about whether the call took effect."""

import hashlib
import json
from collections.abc import Callable, Iterable
from typing import Any
from urllib.parse import urlencode

from core import http
from providers import bodies
from providers.adapter import Reply, Result
from providers.adyen.constants import API_VERSION
from providers.evidence import Evidence
from providers.models import ProviderAccount

Json = dict[str, Any]

KEY_IN_USE = "704"
KEY_STORE_DOWN = "703"
# Adyen has turned such a request down without starting on it, even where it answers 500.
NOT_STARTED = ("validation", "configuration", "security")
SAFE_TO_REPEAT = ("/sessions", "/payments/details", "/paymentMethods")


def call(
    account: ProviderAccount, path: str, key: str, body: Json, read: Callable[[Json], Iterable[Evidence]]
) -> Reply:
    headers = {"X-API-Key": account.api_key.reveal() if account.api_key else "", "Content-Type": "application/json"}
    request = json.dumps({name: value for name, value in body.items() if value not in (None, "")}).encode()
    try:
        response = http.send("POST", base_url(account) + path, headers=headers | {"Idempotency-Key": key}, body=request)
    except http.NotSent as error:
        return Reply(Result.NOT_EXECUTED, note=f"Nothing was sent: {error}.")
    except http.NoAnswer as error:
        return Reply(Result.UNKNOWN, note=f"The request may have arrived, but {error}.")
    digest, answer = hashlib.sha256(response.body).hexdigest(), _parsed(response.body)
    if response.status in (200, 201) and answer:
        try:
            return Reply(Result.ANSWERED, tuple(read(answer)), digest=digest)
        except (KeyError, TypeError, ValueError, AttributeError):
            return Reply(Result.UNKNOWN, note="Adyen's answer could not be read.", digest=digest)
    code = str(answer.get("errorCode", ""))
    result, note = _classify_error(response.status, code, answer.get("errorType"))
    # Adyen may not have kept the key of a request that ended in its own error, so a repeat could move money twice.
    is_final_error = response.status >= 500 and code and response.headers.get("transient-error") != "true"
    if result is Result.UNKNOWN and is_final_error and path not in SAFE_TO_REPEAT:
        result = Result.STUCK
    if message := str(answer.get("message") or ""):
        note = message if result is Result.REFUSED else f"{note} It said: “{message}” ({code})."
        if token := body.get("paymentMethod", {}).get("storedPaymentMethodId"):
            note = note.replace(token, "[hidden]")
    return Reply(result, note=note, code=f"adyen_{code}", digest=digest)


def delete(account: ProviderAccount, path: str, query: Json) -> Reply:
    """It is safe to repeat, so only a success and a refusal need telling from the rest."""
    headers = {"X-API-Key": account.api_key.reveal() if account.api_key else ""}
    try:
        response = http.send("DELETE", f"{base_url(account)}{path}?{urlencode(query)}", headers=headers)
    except (http.NotSent, http.NoAnswer) as error:
        return Reply(Result.UNKNOWN, note=f"Adyen cannot be reached: {error}.")
    if response.status == 204:
        return Reply(Result.ANSWERED)
    answer = _parsed(response.body)
    result, note = _classify_error(response.status, str(answer.get("errorCode", "")), answer.get("errorType"))
    return Reply(result, note=note)


def base_url(account: ProviderAccount) -> str:
    if account.api_url:
        return f"{account.api_url}/checkout/{API_VERSION}"
    if account.livemode:
        return f"https://{account.options['live_prefix']}-checkout-live.adyenpayments.com/checkout/{API_VERSION}"
    return f"https://checkout-test.adyen.com/{API_VERSION}"


def _classify_error(status: int, code: str, error_type: object) -> tuple[Result, str]:
    if code == KEY_IN_USE:
        return Result.UNKNOWN, "Adyen is still working on a request with this key, or has finished it."
    if status in (401, 403):
        return Result.UNAUTHORIZED, "Adyen does not know this key, or it may not use this merchant account."
    if status == 429 or (status == 503 and code == KEY_STORE_DOWN):
        return Result.NOT_EXECUTED, "Adyen asked us to come back later."
    if code and (status in (400, 422) or (status == 500 and error_type in NOT_STARTED)):
        return Result.REFUSED, "Adyen refused the request."
    return Result.UNKNOWN, f"Adyen answered {status}, with no result."


def _parsed(body: bytes) -> Json:
    try:
        answer = bodies.decode(body)
    except ValueError:
        return {}
    return answer if isinstance(answer, dict) else {}
