"""Where each account's webhooks go."""

import json
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from ipaddress import ip_address
from urllib.parse import urlsplit

from sandbox.store import Store

# A receiver is expected to store the event and answer, not to process it.
TIMEOUT_SECONDS = 10
ALL_EVENTS = "*"

SCHEMA = """
CREATE TABLE IF NOT EXISTS endpoints (
    account TEXT PRIMARY KEY, provider TEXT NOT NULL, url TEXT NOT NULL, secrets TEXT NOT NULL, created INTEGER NOT NULL
);
CREATE TABLE IF NOT EXISTS subscriptions (account TEXT PRIMARY KEY, events TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS logins (account TEXT PRIMARY KEY, login TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS pins (account TEXT PRIMARY KEY, unpinned INTEGER NOT NULL)
"""


@dataclass(frozen=True)
class Endpoint:
    provider: str
    url: str
    secrets: tuple[str, ...]
    created: int
    events: tuple[str, ...] = (ALL_EVENTS,)
    login: str = ""  # For Basic authentication, as user:password.
    unpinned: bool = False  # It has no API version of its own, and follows the account's.

    def wants(self, event_type: str) -> bool:
        return ALL_EVENTS in self.events or event_type in self.events

    def post(self, body: bytes, headers: Mapping[str, str]) -> bool:
        """Use the bare client, which follows neither redirects nor proxy settings and so stays on loopback."""
        url = urlsplit(self.url)
        target = (url.path or "/") + (f"?{url.query}" if url.query else "")
        try:
            with closing(HTTPConnection(url.hostname or "", url.port or 80, timeout=TIMEOUT_SECONDS)) as connection:
                connection.request("POST", target, body, dict(headers))
                with connection.getresponse() as response:
                    response.read(64 * 1024)
                    return 200 <= response.status < 300
        except (OSError, HTTPException):
            return False


def is_loopback_url(url: str) -> bool:
    """Judge by the text alone: any name but localhost could resolve elsewhere by the time of delivery."""
    try:
        parts = urlsplit(url)
        if parts.scheme != "http" or parts.port == 0 or not (url.isascii() and url.isprintable()) or " " in url:
            return False
        return parts.hostname == "localhost" or ip_address(parts.hostname or "").is_loopback
    except ValueError:
        return False


class Endpoints:
    def __init__(self, store: Store) -> None:
        store.define(SCHEMA)
        self._store = store

    def set(self, account: str, endpoint: Endpoint) -> None:
        with self._store.transaction():
            self._store.run(
                "INSERT OR REPLACE INTO endpoints VALUES (?, ?, ?, ?, ?)",
                *(account, endpoint.provider, endpoint.url, json.dumps(endpoint.secrets), endpoint.created),
            )
            self._store.run("INSERT OR REPLACE INTO subscriptions VALUES (?, ?)", account, json.dumps(endpoint.events))
            self._store.run("INSERT OR REPLACE INTO logins VALUES (?, ?)", account, endpoint.login)
            self._store.run("INSERT OR REPLACE INTO pins VALUES (?, ?)", account, endpoint.unpinned)

    def get(self, account: str) -> Endpoint | None:
        rows = self._store.run(
            "SELECT provider, url, secrets, created, coalesce(events, json_array(?)), coalesce(login, ''), unpinned"
            " FROM endpoints LEFT JOIN subscriptions USING (account) LEFT JOIN logins USING (account)"
            " LEFT JOIN pins USING (account) WHERE account = ?",
            *(ALL_EVENTS, account),
        )
        if not rows:
            return None
        provider, url, secrets, created, events, login, unpinned = rows[0]
        return Endpoint(
            provider, url, tuple(json.loads(secrets)), created, tuple(json.loads(events)), login, bool(unpinned)
        )
