"""A storefront's events endpoint. It ships on every `payment.captured` whose event id is new."""

import threading
from collections import Counter
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from standardwebhooks import Webhook

from bench.rig import Rig


class Receiver:
    def __init__(self, rig: Rig, merchants: list[str], on_new: Callable[[Any], None] = lambda _: None) -> None:
        self.repeats, self._on_new = 0, on_new
        self.events: dict[str, str] = {}
        self.shipped: Counter[str] = Counter()
        self._lock = threading.Lock()
        self._verifiers: dict[str, Webhook] = {}
        receive = self._receive

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"

            def do_POST(self) -> None:
                body = self.rfile.read(int(self.headers["Content-Length"]))
                if len(body) == int(self.headers["Content-Length"]):  # Otherwise the worker was killed midway.
                    receive(self.path, body, dict(self.headers))
                    self.wfile.write(b"HTTP/1.1 204 No Content\r\n\r\n")

        class Server(ThreadingHTTPServer):
            request_queue_size = 128

            def handle_error(self, *_: Any) -> None:
                """A killed worker resets its connections. An event that is lost here is the auditor's to find."""

        server = Server(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for number, merchant in enumerate(merchants):
            url = f"http://127.0.0.1:{server.server_port}/{number}"
            self._verifiers[f"/{number}"] = Webhook(rig.tillbook("create_endpoint", merchant, url).strip())

    def _receive(self, path: str, body: bytes, headers: dict[str, str]) -> None:
        event = self._verifiers[path].verify(body, headers)
        with self._lock:
            if event["id"] in self.events:
                self.repeats += 1
                return
            self._on_new(event)
            if event["type"] == "payment.captured":
                self.shipped[event["data"]["payment"]["id"]] += 1
            self.events[event["id"]] = event["type"]
