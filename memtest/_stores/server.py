"""Talking JSON to a store's server."""

from collections.abc import Mapping
from typing import Any

import httpx

from memtest._core.errors import CouldNotTest, SpecError
from memtest._core.values import Json
from memtest._core.words import truncate
from memtest._stores.guard import store_token, without_token


class ServerError(CouldNotTest):
    """The server answered, and not with success."""

    def __init__(self, reason: str, status: int) -> None:
        super().__init__(reason)
        self.status = status


class Server:
    """A call is never repeated, since it may have taken effect."""

    def __init__(self, product: str, url: str, seconds: float) -> None:
        example = f"Write it as {product.lower()}+http://127.0.0.1:8000."
        try:
            base = httpx.URL(url)
        except httpx.InvalidURL:
            base = httpx.URL()
        # The URL is not repeated here, in case it holds a password.
        if base.userinfo or base.query:
            raise SpecError(
                f"The {product} server's URL holds a password or a query, which would be written to every record.",
                "Put a token in the environment variable MEMTEST_STORE_TOKEN instead.",
            )
        if base.scheme not in ("http", "https") or not base.host or (base.port or 0) > 65535:
            raise SpecError(f"The {product} server's URL is not an http or https URL.", example)
        token = store_token()
        if not (token.isascii() and token.isprintable()):
            raise SpecError("MEMTEST_STORE_TOKEN holds a character that no token has.", "Copy the token again.")
        self._name = f"The {product} server at {base}"
        self.url, self.host = str(base), base.host
        self.is_local = base.host in ("localhost", "127.0.0.1", "::1")
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._client = httpx.Client(
            base_url=base,
            headers=self.headers,
            # The guard's clock runs out first. This one only frees the thread that was left behind.
            timeout=seconds + 1,
            # Servers hang up on an idle connection after 5 s, and a call that meets that cannot be repeated.
            limits=httpx.Limits(keepalive_expiry=2),
            trust_env=not self.is_local,
        )

    def call(self, method: str, path: str, body: Json = None, query: Mapping[str, Any] | None = None) -> Json:
        try:
            reply = self._client.request(method, path, json=body, params=query)
        except httpx.HTTPError as error:
            cause = str(error).rstrip(".") or type(error).__name__
            raise CouldNotTest(f"{self._name} did not answer ({cause}). Is it running?") from error
        if not reply.is_success:
            said = truncate(without_token(reply.text), 300)
            hint = " Set MEMTEST_STORE_TOKEN to its token." if reply.status_code in (401, 403) else ""
            raise ServerError(
                f"{self._name} answered {reply.status_code} to {method} {path}: {said or 'nothing'}{hint}",
                reply.status_code,
            )
        try:
            return reply.json()
        except ValueError:
            raise CouldNotTest(f"{self._name} did not answer with JSON. Check the URL.") from None

    def close(self) -> None:
        self._client.close()
