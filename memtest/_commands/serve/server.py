"""The server, in the agent's own Python."""

import json
import pickle
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from memtest._commands.serve.served_agent import ServedAgent, ServerSettings
from memtest._commands.serve.served_env import ServedEnv, ServedTracer
from memtest._core.errors import MissingMethod, Refused, SpecError
from memtest._core.values import CURRENCY_SYMBOLS, Json


@contextmanager
def _in_trace(traceparent: str | None) -> Iterator[None]:
    """If the agent uses OpenTelemetry, its spans join memtest's trace, and are sent before the reply."""
    if traceparent is None or "opentelemetry.trace" not in sys.modules:
        yield
        return
    from opentelemetry import trace
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

    caller = TraceContextTextMapPropagator().extract({"traceparent": traceparent})
    try:
        with trace.get_tracer("memtest").start_as_current_span("memtest serve", caller, trace.SpanKind.SERVER):
            yield
    finally:
        if flush := getattr(trace.get_tracer_provider(), "force_flush", None):
            flush()


class _Handler(BaseHTTPRequestHandler):
    agent: ServedAgent

    def do_POST(self) -> None:
        status, reply = self._answer()
        body = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def _answer(self) -> tuple[int, Json]:
        try:
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])), parse_float=Decimal)
        except (TypeError, ValueError):
            return 400, {"error": "The body must be JSON."}
        if "Origin" in self.headers:
            return 403, {"error": "A web page may not call this agent."}
        try:
            with _in_trace(self.headers.get("traceparent")):
                return 200, self.agent.call(self.path.removeprefix("/"), body)
        except MissingMethod:
            return 501, {"error": "The agent has no such method."}
        except Refused as refusal:
            return 200, {"refused": str(refusal) or True}
        except (Exception, SystemExit) as error:
            traceback.print_exc()
            return 500, {"error": f"{type(error).__name__}: {error}"}

    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        pass


def main() -> None:
    settings: ServerSettings = pickle.load(sys.stdin.buffer)
    CURRENCY_SYMBOLS.update(settings.symbols)
    # An agent's annotations may name these, and the real ones need memtest's dependencies.
    vars(sys.modules["memtest"]).update(Env=ServedEnv, Tracer=ServedTracer)
    try:
        _Handler.agent = ServedAgent(settings)
    except SpecError as error:
        sys.exit("\n".join(f"{problem.cause} {problem.fix}" for problem in error.problems))
    try:
        server = ThreadingHTTPServer(("127.0.0.1", settings.port), _Handler)
    except OSError as error:
        sys.exit(f"Port {settings.port} cannot be used: {error.strerror}. Choose another with --port.")
    print(f"Serving {settings.agent}. Test it with --agent http://127.0.0.1:{server.server_port}", flush=True)
    try:
        server.serve_forever()
    except KeyboardInterrupt:
        server.server_close()
