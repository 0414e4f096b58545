"""Loopback HTTP servers in threads of the test process."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import ThreadingMixIn
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer


class _Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True
    request_queue_size = 128


class _QuietHandler(WSGIRequestHandler):
    def log_message(self, *args):
        pass


@contextmanager
def _running(server):
    threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}"
    finally:
        server.shutdown()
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
