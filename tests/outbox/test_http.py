import socket
import ssl
import threading
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from core import http, outbox
from core.models import Job
from core.outbox import runner

HEAD = b"HTTP/1.1 200 OK\r\nContent-Length: 100000\r\n\r\n"


@contextmanager
def peer(opening, *, trickles):
    """Sends the opening. Then it hangs up, or sends a byte at a time, too often for any read timeout."""
    done = threading.Event()

    def serve():
        with suppress(OSError), server.accept()[0] as connection:
            connection.recv(65_536)
            connection.sendall(opening)
            while trickles and not done.wait(0.02):
                connection.sendall(b"x")

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.getsockname()[1]}"
        finally:
            done.set()


@pytest.mark.parametrize("opening", [b"HTTP/1.1 200 OK\r\nX-Slow: ", HEAD], ids=["headers", "body"])
def test_trickling_peer_cannot_outlast_the_deadline(opening):
    with peer(opening, trickles=True) as url, http.deadline(0.5), pytest.raises(http.NoAnswer, match="in time"):
        http.send("GET", url, headers={})


@pytest.mark.parametrize("opening", [b"", HEAD + b"half"], ids=["nothing", "half"])
def test_broken_answer_is_no_answer(opening):
    with peer(opening, trickles=False) as url, pytest.raises(http.NoAnswer):
        http.send("GET", url, headers={})


def test_refused_connection_is_known_to_have_sent_nothing():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(http.NotSent):
            http.send("GET", f"http://127.0.0.1:{deaf.getsockname()[1]}", headers={})


def test_inner_deadline_cannot_extend_an_outer_one():
    with peer(HEAD, trickles=False) as url, http.deadline(0), http.deadline(60), pytest.raises(http.NotSent):
        http.send("GET", url, headers={})


def test_jobs_calls_end_at_its_time_limit(db):
    outbox.enqueue("topic", "a", lane="work")
    http._transport(False)  # Loading the certificates is not to use up the time.

    with peer(HEAD, trickles=True) as url:
        handler = runner.Handler(lambda _: http.send("GET", url, headers={}), True, timedelta(seconds=0.5))
        runner.run_next({"work": runner.Lane("q", 1)}, {"topic": handler})

    assert Job.objects.get().last_error == "NoAnswer: no answer came in time"


@contextmanager
def recording_peer(status=200, headers=(), body=b"", tls=None):
    """Keeps connections open. Gives its URL, and the headers and the client's port of each request."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            seen.append((self.headers, self.client_address[1]))
            self.send_response_only(status)
            for name, value in [*headers, ("Content-Length", len(body))]:
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}", seen
        finally:
            server.shutdown()


def test_redirect_is_returned_and_not_followed():
    with recording_peer(307, [("Location", "/elsewhere")]) as (url, seen):
        response = http.send("GET", url, headers={})

    assert (response.status, response.headers["location"], len(seen)) == (307, "/elsewhere", 1)


def test_connection_is_used_again_without_cookies_or_a_login_from_the_url():
    with recording_peer(headers=[("Set-Cookie", "merchant=first")], body=b"{}") as (url, seen):
        http.send("GET", url, headers={})
        http.send("GET", url.replace("//", "//user:word@"), headers={"Authorization": "Bearer ours"})

    (_, first_port), (headers, second_port) = seen
    assert (headers["Cookie"], headers["Authorization"], second_port) == (None, "Bearer ours", first_port)


def test_proxy_in_the_environment_is_ignored(monkeypatch):
    with recording_peer() as (proxy, proxied), recording_peer() as (url, seen):
        for name, value in {"http_proxy": proxy, "no_proxy": "", "NO_PROXY": ""}.items():
            monkeypatch.setenv(name, value)
        http.send("GET", url, headers={})

    assert (len(proxied), len(seen)) == (0, 1)


@pytest.mark.parametrize("status", [200, 302])
def test_answer_over_the_limit_is_no_answer(monkeypatch, status):
    monkeypatch.setattr(http, "MAX_BODY_BYTES", 10)

    with recording_peer(status, [("Location", "/")], b"x" * 11) as (url, _), pytest.raises(http.NoAnswer, match="over"):
        http.send("GET", url, headers={})


def test_certificate_is_checked_before_anything_is_sent(tmp_path, monkeypatch):
    pem = tmp_path / "server.pem"
    pem.write_bytes(self_signed_certificate())
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem)

    with recording_peer(tls=tls) as (url, seen):
        with pytest.raises(http.NotSent, match="CERTIFICATE_VERIFY_FAILED"):
            http.send("GET", url, headers={})
        assert seen == []

        monkeypatch.setenv("SSL_CERT_FILE", str(pem))
        monkeypatch.setattr(http, "_transport", http._transport.__wrapped__)
        monkeypatch.setattr(http, "_tls_context", http._tls_context.__wrapped__)
        assert http.send("GET", url, headers={}).status == 200
        with pytest.raises(http.NotSent, match="mismatch"):
            http.send("GET", url.replace("127.0.0.1", "localhost"), headers={})


def self_signed_certificate():
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=test")
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(days=1), now + timedelta(days=1))
    address = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
    certificate = builder.add_extension(address, critical=False).sign(key, SHA256())
    return certificate.public_bytes(Encoding.PEM) + key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())


@pytest.mark.parametrize("url", ["", "http://", "http://[", "http://127.0.0.1:99999/", "ftp://127.0.0.1/"])
def test_malformed_address_is_known_to_have_sent_nothing(url):
    with pytest.raises(http.NotSent, match="not a valid URL"):
        http.send("GET", url, headers={})


def test_malformed_header_is_not_sent_or_quoted():
    with recording_peer() as (url, seen), pytest.raises(http.NotSent, match=r"^a header is not valid$"):
        http.send("GET", url, headers={"X-API-Key": "secret\n"})

    assert seen == []
