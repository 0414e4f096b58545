"""Calls to Stripe's API, and what each kind of error says about whether the call took effect.

Stripe's SDK would add a third to a call's CPU time. The tests check that it would send the same bytes.
"""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from core import http
from providers import bodies
from providers.adapter import Reply, Result
from providers.evidence import Evidence
from providers.models import ProviderAccount
from providers.stripe import forms
from providers.stripe.constants import API_URL, API_VERSION

Json = dict[str, Any]

# Stripe's error messages quote the tokens and keys that they are about.
SECRETS = re.compile(r"\b(?:pm|tok|ctoken|sk|rk)_\S*\w|\w+_secret_\w+")

# Answers are not checked against a schema, so this is how one in another shape shows itself.
MALFORMED_ANSWER_ERRORS = (KeyError, IndexError, TypeError, ValueError, AttributeError, RecursionError)
UNREADABLE = "Stripe's answer could not be read."


class StripeError(Exception):
    """An answer that is no success. Its status counts only if the body is Stripe's own, and not a gateway's."""

    def __init__(self, response: http.Response) -> None:
        super().__init__(f"Stripe answered with an error {response.status}.")
        self._status, self._is_replay = response.status, _is_replay(response.headers)
        self._error = _error_in(response.body)
        self.digest = hashlib.sha256(response.body).hexdigest()
        self.code = str(self._error.get("code") or "")
        self.message = without_secrets(str(self._error.get("message") or ""))

    @property
    def declined_intent(self) -> Json | None:
        return self._error.get("payment_intent") if self._status == 402 else None

    @property
    def is_invalid_request(self) -> bool:
        return self._status != 402 and self.classify()[0] is Result.REFUSED

    def classify(self) -> tuple[Result, str]:
        status = self._status if self._error else None
        if status == 401:
            return Result.UNAUTHORIZED, "Stripe does not know this key."
        if status == 403:
            return Result.UNAUTHORIZED, "The key lacks a permission that this call needs."
        if status == 429 or (status == 400 and self.code == "rate_limit"):
            return Result.NOT_EXECUTED, "Stripe asked us to slow down."
        if status in (400, 404) and self._error.get("type") == "idempotency_error":
            return Result.STUCK, "Stripe has seen this key with another request."
        if status in (400, 402, 404):
            return Result.REFUSED, self.message or "Stripe refused the request."
        if self._is_replay:
            return Result.STUCK, f"Stripe repeats its first answer, an error {self._status}."
        return Result.UNKNOWN, str(self)


class Client:
    """It never retries: every send has to be an attempt on record."""

    def __init__(self, account: ProviderAccount) -> None:
        self._account = account
        self._bodies = hashlib.sha256()
        self.replayed = False

    def get(self, path: str, **params: Any) -> Json:
        return self._request("GET", f"{path}?{query}" if (query := forms.encode(params)) else path, {})

    def post(self, path: str, key: str, **params: Any) -> Json:
        headers = {"Idempotency-Key": key, "Content-Type": "application/x-www-form-urlencoded"}
        return self._request("POST", path, headers, forms.encode(params).encode())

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
        except StripeError as error:
            result, note = error.classify()
            return Reply(result, note=note, code=error.code or "refused", digest=error.digest)
        except MALFORMED_ANSWER_ERRORS:
            return Reply(Result.UNKNOWN, note=UNREADABLE, digest=self._bodies.hexdigest())
        return Reply(Result.ANSWERED, evidence, digest=self._bodies.hexdigest())

    def _request(self, method: str, path: str, headers: dict[str, str], body: bytes | None = None) -> Json:
        account = self._account
        key = account.api_key.reveal() if account.api_key else ""
        headers = headers | {"Authorization": f"Bearer {key}", "Stripe-Version": API_VERSION, "User-Agent": "Tillbook"}
        response = http.send(method, (account.api_url or API_URL) + path, headers=headers, body=body)
        if not 200 <= response.status < 300:
            raise StripeError(response)
        self._bodies.update(response.body)
        self.replayed = _is_replay(response.headers)
        data: Json = bodies.decode(response.body)
        return data


def without_secrets(message: str) -> str:
    return SECRETS.sub("[hidden]", message)


def _error_in(body: bytes) -> Json:
    try:
        error = bodies.decode(body)["error"]
    except MALFORMED_ANSWER_ERRORS:
        return {}
    return error if isinstance(error, dict) else {}


def _is_replay(headers: Mapping[str, str]) -> bool:
    return headers.get("Idempotent-Replayed") == "true"
