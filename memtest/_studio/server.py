"""The web server: who may come in, and the page itself."""

import logging
import secrets
import signal
import socket
import threading
import webbrowser
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from flask import Flask, Response, abort, request, send_from_directory
from pydantic import ValidationError
from waitress.server import create_server
from werkzeug.exceptions import HTTPException

from memtest._core import limits
from memtest._core.errors import CouldNotTest, SpecError
from memtest._spec.problems import near_path
from memtest._studio import edit_routes, review_routes, try_routes  # noqa: F401
from memtest._studio.api import api, trouble_view, workspaces
from memtest._studio.workspace import Workspace
from memtest._workflows.files import configs_at, no_workflow

_STATIC = Path(__file__).with_name("static")
_LARGEST_REQUEST = 4 * limits.FEATURE_BYTES
_HEADERS = {
    # CodeMirror writes its own styles into the page.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
}
# Python would ask the registry on Windows, which may call a script plain text.
_TYPES = {".js": "text/javascript", ".css": "text/css", ".html": "text/html"}


def serve(path: Path, port: int, open_browser: bool) -> None:
    """Until Ctrl-C."""
    if not (configs := configs_at(path)):
        raise SpecError.of([no_workflow(path)])
    with ExitStack() as stack:
        try:
            listener = stack.enter_context(socket.create_server(("127.0.0.1", port)))
        except OSError as error:
            raise SpecError(f"Port {port} cannot be used: {error.strerror}.", "Leave out --port.") from None
        spaces = {near_path(config.parent): stack.enter_context(closing(Workspace(config))) for config in configs}
        address, token = f"127.0.0.1:{listener.getsockname()[1]}", secrets.token_urlsafe(24)
        app = create_app(spaces, address, token)
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        server = create_server(app, sockets=[listener], threads=16, max_request_body_size=_LARGEST_REQUEST)
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        link = f"http://{address}/{token}/"
        print(
            f"The studio is open at {link}\nAnybody on this computer who has the link gets in. Ctrl-C ends it.",
            flush=True,
        )
        if open_browser:
            # A browser that runs in the terminal would not return.
            threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()
        server.run()


def create_app(spaces: dict[str, Workspace], address: str, token: str) -> Flask:
    """The token is the first part of every path. A cookie would also be sent to every other port of this computer."""
    app = Flask(__name__, static_folder=None)
    app.config["WORKSPACES"] = spaces
    app.register_blueprint(api, url_prefix=f"/{token}")

    @app.before_request
    def admit() -> None:
        given = request.path.removeprefix("/").partition("/")[0]
        own_origin = request.headers.get("Origin", f"http://{address}") == f"http://{address}"
        own_host = request.headers.get("Host") == address
        if not (own_host and own_origin and secrets.compare_digest(given.encode(), token.encode())):
            abort(403, "Open the whole link that `memtest studio` printed. It is a new one each time that it starts.")

    @app.after_request
    def protect(response: Response) -> Response:
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        response.headers["Cache-Control"] = "no-store"
        return response

    @app.get(f"/{token}/")
    @app.get(f"/{token}/static/<path:name>")
    def page(name: str = "index.html") -> Response:
        return send_from_directory(_STATIC, name, mimetype=_TYPES.get(Path(name).suffix))

    @app.get(f"/{token}/workflows")
    def workflows() -> list[str]:
        return list(workspaces())

    @app.errorhandler(SpecError)
    @app.errorhandler(CouldNotTest)
    def trouble(error: SpecError | CouldNotTest) -> tuple[dict[str, Any], int]:
        view = trouble_view(error)
        return view, 409 if view.get("conflict") else 422

    @app.errorhandler(ValidationError)
    def malformed(_error: ValidationError) -> tuple[dict[str, Any], int]:
        return {"messages": ["The studio did not understand that. Reload the page."]}, 400

    @app.errorhandler(HTTPException)
    def refusal(error: HTTPException) -> Response:
        return Response(error.description, error.code, mimetype="text/plain")

    return app
