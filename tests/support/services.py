"""Loopback services for tests: the agent of examples/http_service.py, with any method replaced."""

import json
import re
import threading
from contextlib import contextmanager, suppress
from http.server import ThreadingHTTPServer
from types import SimpleNamespace

from harness import ROOT


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)


def reply(body=b"", status=200, **headers):
    """A method that always answers so. `body` is bytes or JSON."""

    def send(handler):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        handler.send_response(status)
        for name, value in {"Content_Length": len(content), **headers}.items():
            handler.send_header(name.replace("_", "-"), value)
        handler.end_headers()
        handler.wfile.write(content)

    return send


@contextmanager
def serving(tls=None, protocol="HTTP/1.0", **replaced):
    """Each of `replaced` takes the handler. What is yielded has `url`, and `requests` as they came."""
    documented = {"__name__": "service"}
    exec((ROOT / "examples/http_service.py").read_text(encoding="utf-8"), documented)
    service = SimpleNamespace(requests=[], replaced=replaced, over=threading.Event())

    class Handler(documented["Handler"]):
        protocol_version = protocol

        def do_POST(self):
            stream, self.raw = self.rfile, self.rfile.read(int(self.headers["Content-Length"]))
            self.body, self.method = json.loads(self.raw), self.path.partition("?")[0].rpartition("/")[2]
            self.service = service
            service.requests.append(self)
            with suppress(ConnectionError):
                self.rfile = SimpleNamespace(read=lambda _: self.raw)
                service.replaced.get(self.method, Handler.as_documented)(self)
            self.rfile = stream

        def as_documented(self):
            super().do_POST()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        service.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield service
        finally:
            service.over.set()
            server.shutdown()
