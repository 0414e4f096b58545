"""Calls through Stripe's SDK, and what each kind of error says about whether the call took effect."""

import hashlib
import logging
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

import stripe

from core import http
from core.secrets import Secret
from providers.adapter import Reply, Result
from providers.evidence import Evidence
from providers.models import ProviderAccount
from providers.stripe.constants import API_VERSION

Json = dict[str, Any]

# Stripe's error messages quote the tokens and keys that they are about.
SECRETS = re.compile(r"\b(?:pm|tok|ctoken|sk|rk)_\S*\w|\w+_secret_\w+")

# The SDK passes on any JSON, so this is how an answer in another shape shows itself.
MALFORMED_ANSWER_ERRORS = (KeyError, IndexError, TypeError, ValueError, AttributeError)
UNREADABLE = "Stripe's answer could not be read."

stripe.enable_telemetry = False
logging.getLogger("stripe").setLevel(logging.ERROR)  # It logs URLs and bodies, which hold client secrets.


class Transport(stripe.HTTPClient):
    name = "tillbook"

    def request(
        self, method: str, url: str, headers: Mapping[str, str] | None, post_data: Any = None, *, _usage: Any = None
    ) -> tuple[str, int, Mapping[str, str]]:
        response = http.send(method.upper(), url, headers=headers or {}, body=post_data.encode() if post_data else None)
        return response.body.decode(errors="replace"), response.status, response.headers


@lru_cache(maxsize=256)
def _sdk(api_key: Secret, api_url: str) -> stripe.StripeClient:
    """The SDK does not retry: every send has to be an attempt on record."""
    return stripe.StripeClient(
        api_key.reveal(),
        stripe_version=API_VERSION,
        base_addresses={"api": api_url} if api_url else None,
        max_network_retries=0,
        http_client=Transport(),
    )


class Client:
    def __init__(self, account: ProviderAccount) -> None:
        self._account = account
        self._bodies = hashlib.sha256()
        self.replayed = False

    def get(self, path: str, **params: Any) -> Json:
        return self._request("get", path, params)

    def post(self, path: str, key: str, **params: Any) -> Json:
        return self._request("post", path, params | {"idempotency_key": key})

    def each(self, path: str, **params: Any) -> Iterator[Json]:
        while True:
            page = self.get(path, limit=100, **params)
            yield from page["data"]
            if not page["has_more"]:
                return
            params["starting_after"] = page["data"][-1]["id"]

    def reply(self, call: Callable[[], Iterable[Evidence]]) -> Reply:
        self._bodies = hashlib.sha256()
        try:
            evidence = tuple(call())
        except http.NotSent as error:
            return Reply(Result.NOT_EXECUTED, note=f"Nothing was sent: {error}.")
        except http.NoAnswer as error:
            return Reply(Result.UNKNOWN, note=f"The request may have arrived, but {error}.")
        except stripe.StripeError as error:
            digest = hashlib.sha256(str(error.http_body).encode()).hexdigest()
            result, note = _classify_error(error)
            return Reply(result, note=note, code=error.code or "refused", digest=digest)
        except MALFORMED_ANSWER_ERRORS:
            return Reply(Result.UNKNOWN, note=UNREADABLE, digest=self._bodies.hexdigest())
        return Reply(Result.ANSWERED, evidence, digest=self._bodies.hexdigest())

    def _request(self, method: str, path: str, params: Json) -> Json:
        sdk: Any = _sdk(self._account.api_key or Secret(""), self._account.api_url)
        response = sdk.raw_request(method, path, **params)
        self._bodies.update(response.body.encode())
        self.replayed = _is_replay(response.headers)
        data: Json = response.data
        return data


def without_secrets(message: str) -> str:
    return SECRETS.sub("[hidden]", message)


def intent_in(error: stripe.StripeError) -> Json | None:
    body: Any = error.json_body
    return body["error"].get("payment_intent") if isinstance(body, dict) and "error" in body else None


def _classify_error(error: stripe.StripeError) -> tuple[Result, str]:
    match error:
        case stripe.AuthenticationError():
            return Result.UNAUTHORIZED, "Stripe does not know this key."
        case stripe.PermissionError():
            return Result.UNAUTHORIZED, "The key lacks a permission that this call needs."
        case stripe.RateLimitError():
            return Result.NOT_EXECUTED, "Stripe asked us to slow down."
        case stripe.CardError() | stripe.InvalidRequestError():
            return Result.REFUSED, without_secrets(error.user_message or "Stripe refused the request.")
        case stripe.IdempotencyError():
            return Result.STUCK, "Stripe has seen this key with another request."
    if _is_replay(error.headers or {}):
        return Result.STUCK, f"Stripe repeats its first answer, an error {error.http_status}."
    return Result.UNKNOWN, f"Stripe answered with an error {error.http_status}."


def _is_replay(headers: Mapping[str, str]) -> bool:
    return headers.get("Idempotent-Replayed") == "true"
