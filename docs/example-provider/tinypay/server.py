"""Stands in for TinyPay itself: `python -m tinypay.server PORT WEBHOOK_URL`. A real provider's package has none."""

import hmac
import json
import sys
from contextlib import suppress
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener
from uuid import uuid4

API_KEY, WEBHOOK_SECRET = "tiny-key", b"tiny-secret"

by_key: dict[str, dict[str, Any]] = {}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.headers["Authorization"] != f"Bearer {API_KEY}":
            self.send_error(401)
            return
        made = [] if self.path == "/ping" else [transact(self.headers["Idempotency-Key"], request)]
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"transactions": made}).encode())


def transact(key: str, request: dict[str, Any]) -> dict[str, Any]:
    if key not in by_key:
        is_declined = request.pop("token", None) != "tiny_approved" and request["type"] == "authorization"
        by_key[key] = request | {
            "id": uuid4().hex,
            "charge": f"charge-{request['payment']}",
            "status": "declined" if is_declined else "approved",
            "created": datetime.now(UTC).isoformat(),
        }
        send_webhook(json.dumps(by_key[key]).encode())
    return by_key[key]


def send_webhook(body: bytes) -> None:
    headers = {"TinyPay-Signature": hmac.new(WEBHOOK_SECRET, body, "sha256").hexdigest()}
    with suppress(OSError):
        build_opener(ProxyHandler({})).open(Request(sys.argv[2], body, headers), timeout=5).close()


if __name__ == "__main__":
    with HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler) as server:
        print("TinyPay is ready.", flush=True)
        server.serve_forever()
