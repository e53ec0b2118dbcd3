"""A small HTTP server on 127.0.0.1, for what an agent sends to memtest."""

import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer
from typing import Any

BODY_BYTES = 10_000_000


class LoopbackHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, format: str, *args: Any) -> None:
        """Log nothing, since a request's line may hold a secret path."""

    def read_body(self) -> bytes:
        """Raises ValueError for one that is too large, or framed wrongly."""
        if not self.headers.get("Transfer-Encoding"):
            return self._bytes(int(self.headers.get("Content-Length") or 0))
        content = bytearray()
        while size := int(self.rfile.readline(100).partition(b";")[0], 16):
            content += self._bytes(size, len(content))
            self.rfile.readline(100)
        self.rfile.readline(100)
        return bytes(content)

    def reply(self, status: int, content: bytes, content_type: str = "application/json") -> None:
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(content)))
            if self.close_connection:
                self.send_header("Connection", "close")
            self.end_headers()
            self.wfile.write(content)

    def _bytes(self, size: int, so_far: int = 0) -> bytes:
        if not 0 <= size <= BODY_BYTES - so_far:
            raise ValueError(f"it may have up to {BODY_BYTES:,} bytes")
        return self.rfile.read(size)


class LoopbackServer(ThreadingHTTPServer):
    """Serves from the moment it is made. Port 0 is any free one."""

    request_queue_size = 128

    def __init__(self, handler: type[LoopbackHandler], port: int = 0) -> None:
        super().__init__(("127.0.0.1", port), handler)
        # shutdown() waits for the next poll, which by default is half a second away.
        threading.Thread(target=self.serve_forever, args=(0.02,), name="memtest-loopback", daemon=True).start()

    def server_bind(self) -> None:
        # HTTPServer's own asks DNS for the host's name.
        TCPServer.server_bind(self)

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A client that hangs up must not print a traceback into the run."""

    def close(self) -> None:
        self.shutdown()
        self.server_close()
