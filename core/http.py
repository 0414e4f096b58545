"""Every outgoing HTTP request.

A transport adapter adds what `requests` lacks and payments need: a total deadline that a trickling peer cannot
outlast, the difference between "never sent" and "no answer", and a guard against private addresses.

Requests go straight to that adapter. A `Session` would share cookies between merchants, take proxies and logins from
the environment, and read a redirect's body without a limit. So nothing is retried, and no redirect is followed.
"""

import http.client
import io
import ipaddress
import socket
import ssl
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import IO, Any

import certifi
import requests
import urllib3
from django.conf import settings
from requests.adapters import HTTPAdapter
from urllib3.connection import HTTPConnection, HTTPSConnection

from core.sql import return_connection

CONNECT_SECONDS = 5
READ_SECONDS = 20
TOTAL_SECONDS = 25
DOWNLOAD_SECONDS = 900
MAX_DOWNLOAD_BYTES = 1024**3
MAX_BODY_BYTES = 16 * 1024 * 1024
# Connections are kept open to this many hosts.
MAX_ORIGINS = 100
NAT64 = ipaddress.ip_network("64:ff9b::/96")

_ends_at: ContextVar[float] = ContextVar("http_ends_at", default=float("inf"))
# It takes 50 ms, which each job of a worker's first batch would spend again.
_loading_authorities = threading.Lock()


class NotSent(Exception):
    """No byte of the request left this machine."""


class NoAnswer(Exception):
    """The request may have arrived, and may have been carried out."""


@dataclass(frozen=True)
class Response:
    status: int
    headers: Mapping[str, str]
    body: bytes


@contextmanager
def deadline(seconds: float) -> Iterator[None]:
    """All requests inside share this much time. An inner deadline can only shorten an outer one."""
    token = _ends_at.set(min(_ends_at.get(), time.monotonic() + seconds))
    try:
        yield
    finally:
        _ends_at.reset(token)


def send(
    method: str,
    url: str,
    *,
    headers: Mapping[str, str],
    body: bytes | None = None,
    public_only: bool = False,
    into: IO[bytes] | None = None,
) -> Response:
    """`public_only` is for addresses that users type. With `into`, the body is a download, and is written there."""
    return_connection()
    with deadline(DOWNLOAD_SECONDS if into else TOTAL_SECONDS):
        response = _transport(public_only).send(_prepare(method, url, headers, body))
        with response, _translate_errors():
            return Response(response.status_code, response.headers, _read_body(response.raw, into))


def _prepare(method: str, url: str, headers: Mapping[str, str], body: bytes | None) -> requests.PreparedRequest:
    """Without the steps for cookies and logins, so that `user:password@` in a URL cannot replace our own header."""
    request = requests.PreparedRequest()
    request.prepare_method(method)
    with _translate_errors():
        request.prepare_url(url, None)
    try:
        request.prepare_headers(headers)
    except requests.exceptions.InvalidHeader:
        raise NotSent("a header is not valid") from None  # The error quotes the header, which may be a key.
    request.prepare_body(body, None)
    return request


def _read_body(raw: urllib3.BaseHTTPResponse, into: IO[bytes] | None) -> bytes:
    """Never decompressed, so that the limit on what is received is also one on memory."""
    while into and into.tell() < MAX_DOWNLOAD_BYTES and (part := raw.read(1 << 20, decode_content=False)):
        into.write(part)
    content = b"" if into else raw.read(MAX_BODY_BYTES, decode_content=False)
    if raw.read(1, decode_content=False):
        raise NoAnswer(f"the answer is over {MAX_DOWNLOAD_BYTES if into else MAX_BODY_BYTES} bytes")
    return content


@contextmanager
def _translate_errors() -> Iterator[None]:
    """A failure to connect is `NotSent` already. Whatever fails after that may have arrived."""
    try:
        yield
    except (requests.exceptions.InvalidURL, requests.exceptions.MissingSchema) as error:
        raise NotSent("the address is not a valid URL") from error
    except (requests.Timeout, urllib3.exceptions.TimeoutError) as error:
        raise NoAnswer("no answer came in time") from error
    except (urllib3.exceptions.HTTPError, OSError) as error:
        raise NoAnswer("the connection broke before the answer came") from error


def is_allowed_address(text: str) -> bool:
    address = ipaddress.ip_address(text)
    if isinstance(address, ipaddress.IPv6Address):
        translated = ipaddress.IPv4Address(address.packed[-4:]) if address in NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    is_site_local = isinstance(address, ipaddress.IPv6Address) and address.is_site_local
    if address.is_global and not (address.is_multicast or address.is_reserved or is_site_local):
        return True
    return any(address in ipaddress.ip_network(network) for network in settings.ALLOWED_PRIVATE_NETWORKS)


def _seconds_left(most: float) -> float:
    left = _ends_at.get() - time.monotonic()
    if left <= 0:
        raise TimeoutError("the deadline has passed")
    return min(left, most)


class _DeadlineReader(socket.SocketIO):
    def __init__(self, sock: socket.socket) -> None:
        super().__init__(sock, "rb")
        self._socket = sock
        sock._io_refs += 1  # type: ignore[attr-defined]  # As `makefile` does, to keep the socket open while read.

    def readinto(self, buffer: Any) -> int | None:
        self._socket.settimeout(_seconds_left(READ_SECONDS))
        return super().readinto(buffer)


class _DeadlineResponse(http.client.HTTPResponse):
    def __init__(self, sock: socket.socket, *args: Any, **kwargs: Any) -> None:
        super().__init__(sock, *args, **kwargs)
        plain, self.fp = self.fp, io.BufferedReader(_DeadlineReader(sock))
        plain.close()


class _Connection(HTTPConnection):
    response_class = _DeadlineResponse
    public_only = False

    def connect(self) -> None:
        try:
            super().connect()
            _seconds_left(CONNECT_SECONDS)
        except (OSError, UnicodeError, urllib3.exceptions.HTTPError) as error:
            raise NotSent(f"could not connect to {self.host}: {error}") from error

    def _new_conn(self) -> socket.socket:
        """Connect to the very addresses that were checked, so that DNS cannot change its answer in between."""
        addresses = [str(found[4][0]) for found in socket.getaddrinfo(self.host, self.port, type=socket.SOCK_STREAM)]
        if self.public_only and not all(map(is_allowed_address, addresses)):
            raise NotSent(f"{self.host} is a private address, and is not in TILLBOOK_ALLOWED_PRIVATE_NETWORKS")
        for address in addresses[:-1]:
            try:
                return self._connect_to(address)
            except OSError:
                continue
        return self._connect_to(addresses[-1])

    def _connect_to(self, address: str) -> socket.socket:
        return urllib3.util.connection.create_connection(
            (address, self.port), _seconds_left(CONNECT_SECONDS), socket_options=self.socket_options
        )


class DeadlineAdapter(HTTPAdapter):
    """Keeps to the current `deadline`, and raises only `NotSent` and `NoAnswer`."""

    def __init__(self, *, public_only: bool) -> None:
        self._public_only = public_only
        super().__init__(pool_connections=MAX_ORIGINS, pool_maxsize=64, max_retries=urllib3.Retry(False))
        self._pool_for = lru_cache(MAX_ORIGINS)(self.poolmanager.connection_from_url)

    def init_poolmanager(self, *args: Any, **kwargs: Any) -> None:
        with _loading_authorities:
            kwargs["ssl_context"] = _tls_context()
        super().init_poolmanager(*args, **kwargs)
        guard = {"public_only": self._public_only}
        self.poolmanager.pool_classes_by_scheme = {
            scheme: type(pool.__name__, (pool,), {"ConnectionCls": type("Connection", bases, guard)})
            for scheme, pool, bases in [
                ("http", urllib3.HTTPConnectionPool, (_Connection,)),
                ("https", urllib3.HTTPSConnectionPool, (_Connection, HTTPSConnection)),
            ]
        }

    def cert_verify(self, *args: Any, **kwargs: Any) -> None:
        """The pools' TLS context verifies. The inherited method would load every authority anew for each connection."""

    # The next three leave out the inherited work for proxies and cookies.

    def get_connection_with_tls_context(self, request: requests.PreparedRequest, *args: Any, **kwargs: Any) -> Any:
        origin = "/".join(str(request.url).split("/", 3)[:3])
        try:
            return self._pool_for(origin)
        except urllib3.exceptions.LocationValueError as error:
            raise requests.exceptions.InvalidURL from error

    def request_url(self, request: requests.PreparedRequest, proxies: Any) -> str:
        return request.path_url

    def build_response(self, req: requests.PreparedRequest, resp: Any) -> requests.Response:
        response = requests.Response()
        response.status_code, response.headers, response.raw = resp.status, resp.headers, resp
        return response

    def send(self, request: requests.PreparedRequest, *args: Any, **kwargs: Any) -> requests.Response:
        if _ends_at.get() <= time.monotonic():
            raise NotSent("no time was left to send it")
        with _translate_errors():
            return super().send(request, stream=True, timeout=CONNECT_SECONDS)


@cache
def _tls_context() -> ssl.SSLContext:
    tls = ssl.create_default_context()
    tls.load_verify_locations(certifi.where())
    return tls


@cache
def _transport(public_only: bool) -> DeadlineAdapter:
    return DeadlineAdapter(public_only=public_only)
