"""Calls to PayPal's API, and what each kind of error says about whether the call took effect."""

import base64
import hashlib
import json
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any
from urllib.parse import urlencode

from core import http
from core.money import EXPONENTS, to_major
from core.secrets import Secret, fingerprint
from providers import bodies
from providers.adapter import Reply, Result
from providers.evidence import Evidence
from providers.models import ProviderAccount

Json = dict[str, Any]

# Answers are not checked against a schema, so this is how one in another shape shows itself.
MALFORMED = (KeyError, IndexError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError)
UNREADABLE = "PayPal's answer could not be read."
WITHOUT_DECIMALS = ("HUF", "JPY", "TWD")
TOKEN_MARGIN_SECONDS = 60


@dataclass(frozen=True)
class Token:
    value: Secret
    scopes: list[str]
    expires_at: float


# PayPal throttles a client that asks for a new token for each call.
_tokens: dict[tuple[str, str, str], Token] = {}


class PayPalError(Exception):
    """An answer that is no success. Its status counts only if the body is PayPal's own, and not a gateway's."""

    def __init__(self, response: http.Response) -> None:
        try:
            body = bodies.decode(response.body)
            self.name = str(body.get("name") or body["error"])
            detail = (body.get("details") or [{}])[0]
            self.issue = str(detail.get("issue") or self.name)
            text = detail.get("description") or body.get("message") or body.get("error_description") or self.issue
        except MALFORMED:
            self.name = self.issue = text = ""
        self.status = response.status if self.name else None
        self.digest = hashlib.sha256(response.body).hexdigest()
        super().__init__(f"PayPal answered: {text}" if text else f"PayPal answered with an error {response.status}.")

    @property
    def result(self) -> Result:
        if self.status in (401, 403):
            return Result.UNAUTHORIZED
        if self.status == 429 or self.issue == "PENDING_CAPTURE":
            return Result.NOT_EXECUTED
        if self.issue == "DUPLICATE_INVOICE_ID":  # Only our own request has this operation's id.
            return Result.STUCK
        return Result.REFUSED if self.status in (400, 404, 422) else Result.UNKNOWN


class Client:
    def __init__(self, account: ProviderAccount) -> None:
        self._account, self._digest = account, ""
        self.url = account.api_url or f"https://api-m.{'' if account.livemode else 'sandbox.'}paypal.com"

    def get(self, path: str, **query: object) -> Json:
        return self._call("GET", f"{path}?{urlencode(query)}" if query else path, {}, None)

    def post(self, path: str, key: str, body: Json) -> Json:
        headers = {"PayPal-Request-Id": key, "Content-Type": "application/json", "Prefer": "return=representation"}
        return self._call("POST", path, headers, json.dumps(body).encode())

    def token(self, *, fresh: bool = False) -> Token:
        """A failure here is `NotSent` or PayPal's refusal, as the call that needed the token has not been made."""
        client_id, secret = self._account.options.get("client_id", ""), self._account.api_key
        name = (self.url, client_id, fingerprint(secret))
        if not fresh and (known := _tokens.get(name)) and known.expires_at > time.time():
            return known
        login = base64.b64encode(f"{client_id}:{secret.reveal() if secret else ''}".encode()).decode()
        headers = {"Authorization": f"Basic {login}", "Content-Type": "application/x-www-form-urlencoded"}
        try:
            answer = self._send("POST", "/v1/oauth2/token", headers, b"grant_type=client_credentials")
            expires_at = time.time() + int(answer["expires_in"]) - TOKEN_MARGIN_SECONDS
            _tokens[name] = token = Token(Secret(answer["access_token"]), answer["scope"].split(), expires_at)
        except (PayPalError, http.NoAnswer, *MALFORMED) as error:
            if isinstance(error, PayPalError) and error.result in (Result.UNAUTHORIZED, Result.NOT_EXECUTED):
                raise
            raise http.NotSent("PayPal gave no access token") from error
        return token

    def reply(self, call: Callable[[], Iterable[Evidence]]) -> Reply:
        if not self._account.api_key:
            return Reply(Result.REFUSED, note="The account has no credentials.", code="refused")
        try:
            return Reply(Result.ANSWERED, tuple(call()), digest=self._digest)
        except http.NotSent as error:
            return Reply(Result.NOT_EXECUTED, note=f"Nothing was sent: {error}.")
        except http.NoAnswer as error:
            return Reply(Result.UNKNOWN, note=f"The request may have arrived, but {error}.")
        except PayPalError as error:
            return Reply(error.result, note=str(error), code=error.issue.lower(), digest=error.digest)
        except MALFORMED:
            return Reply(Result.UNKNOWN, note=UNREADABLE, digest=self._digest)

    def _call(self, method: str, path: str, headers: dict[str, str], body: bytes | None) -> Json:
        """A token can end early. A request that was refused for that has done nothing, and is sent once more."""

        def send(token: Token) -> Json:
            return self._send(method, path, headers | {"Authorization": f"Bearer {token.value.reveal()}"}, body)

        token = self.token()
        try:
            return send(token)
        except PayPalError as error:
            if error.status != 401:
                raise
        return send(self.token(fresh=True))

    def _send(self, method: str, path: str, headers: dict[str, str], body: bytes | None) -> Json:
        response = http.send(method, self.url + path, headers=headers | {"User-Agent": "Tillbook"}, body=body)
        if not 200 <= response.status < 300:
            raise PayPalError(response)
        self._digest = hashlib.sha256(response.body).hexdigest()
        return dict(bodies.decode(response.body))


def to_money(amount: int, currency: str) -> Json:
    major = to_major(amount, currency)
    return {"currency_code": currency, "value": f"{major:.0f}" if currency in WITHOUT_DECIMALS else f"{major:f}"}


def minor_units(money: Json) -> int:
    """Never rounds."""
    amount = Decimal(money["value"]).scaleb(EXPONENTS[money["currency_code"]])
    if amount != int(amount):
        raise ValueError(money["value"])
    return int(amount)
