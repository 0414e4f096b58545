import socket

import pytest

from tests.sandbox.clients import API_KEY, PATIENCE_SECONDS


def send(sandbox, header, body=""):
    """Returns all that the sandbox says before it closes the connection."""
    request = f"POST /v1/payment_intents HTTP/1.1\r\nAuthorization: Bearer {API_KEY}\r\n{header}\r\n\r\n{body}"
    with socket.create_connection(("127.0.0.1", sandbox.port), PATIENCE_SECONDS) as connection:
        connection.sendall(request.encode())
        connection.shutdown(socket.SHUT_WR)
        with connection.makefile() as reply:
            return reply.read()


def test_request_cut_short_is_not_taken_for_a_smaller_amount(sandbox_server, sdk):
    body = "currency=usd&amount=10000"

    assert send(sandbox_server, f"Content-Length: {len(body)}", body[:-1]) == ""
    assert sdk.payment_intents.list().data == []


@pytest.mark.parametrize(
    ("header", "status"),
    [("Content-Length: 2000000", 413), ("Content-Length: -1", 411), ("Transfer-Encoding: chunked", 411)],
)
def test_body_of_unknown_or_excessive_size_is_refused(sandbox_server, header, status):
    assert send(sandbox_server, header).startswith(f"HTTP/1.1 {status} ")
