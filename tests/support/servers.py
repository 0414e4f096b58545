"""Loopback HTTP servers in threads of the test process, and a client for them."""

import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import requests
from django.core.servers.basehttp import ThreadedWSGIServer, WSGIRequestHandler

# For the requests that tests make by the thousand, which are spared a new session and its look at the environment.
client = requests.Session()
client.trust_env = False


class _Server(ThreadedWSGIServer):
    request_queue_size = 128


class _QuietHandler(WSGIRequestHandler):
    disable_nagle_algorithm = True  # On a connection that is kept, each body would wait 40 ms behind its headers.

    def log_message(self, *args):
        pass


@contextmanager
def _running(server):
    """`serve_forever` would have to poll, and take turns with the test, in order to stop soon."""
    is_over = threading.Event()

    def accept():
        while not is_over.is_set():
            server.handle_request()

    (acceptor := threading.Thread(target=accept, daemon=True)).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}"
    finally:
        is_over.set()
        socket.create_connection(server.server_address).close()
        acceptor.join()
        server.server_close()


def serving_django(own_application=None):
    from config.wsgi import application

    server = _Server(("127.0.0.1", 0), _QuietHandler)
    server.set_app(own_application or application)
    return _running(server)


def serving(answer):
    """`answer(headers, body)` returns a status, or a status and headers."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            result = answer(dict(self.headers), self.rfile.read(int(self.headers.get("Content-Length", 0))))
            status, headers = result if isinstance(result, tuple) else (result, {})
            self.send_response(status)
            for name, value in {"Content-Length": "0", **headers}.items():
                self.send_header(name, value)
            self.end_headers()

        def log_message(self, *args):
            pass

    return _running(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
