"""One POST to a service: never sent twice, with limits on its time and on the size of its reply."""

import ipaddress
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass
from http.cookiejar import CookieJar, DefaultCookiePolicy

import httpx

from memtest._agents.headers import TRACEPARENT, Secrets
from memtest._core.errors import CouldNotTest, SpecError
from memtest._core.timeouts import Hung, Worker
from memtest._core.words import truncate

_ERROR_BYTES = 64_000
_MAX_TIMEOUTS = 3
"""After this many time-outs in a row the service counts as down, so that the remaining scenarios do not each wait."""

_HEADERS = {
    "Accept": "application/json",
    "Accept-Encoding": "identity",
    "Content-Type": "application/json",
    "User-Agent": "memtest",
    # A kept connection may be closed by the server just as a request leaves, and nothing may be sent twice.
    "Connection": "close",
}


class NoReply(CouldNotTest):
    """The service is down, or may still be busy with the call."""


class ConnectionDropped(NoReply):
    """The service took the request, and closed the connection without a whole reply."""


@dataclass(frozen=True)
class Reply:
    status: int
    headers: httpx.Headers
    body: bytes


class Service:
    def __init__(self, address: str, headers: Mapping[str, str], secrets: Secrets, timeout: float) -> None:
        self._url = _parse_url(address)
        self._headers = httpx.Headers(_HEADERS)
        self._headers.update(headers)
        self.secrets, self._timeout = secrets, timeout
        self._client = _client(self._url, timeout)
        self._worker = Worker()
        self.has_settle: bool | None = None
        """Unknown until the first call to it."""
        self._timeouts = 0

    def request_line(self, method: str) -> str:
        """The request as a message has it, without the query."""
        return f"POST {self._endpoint(method).copy_with(query=None)}"

    def post(self, method: str, body: str, max_bytes: int, cookie: str) -> Reply:
        what = self.request_line(method)
        if self._timeouts >= _MAX_TIMEOUTS:
            raise NoReply(f"{what} was not sent, because the last {_MAX_TIMEOUTS} calls to the agent all timed out.")
        headers = self._headers.copy()
        if traceparent := TRACEPARENT.get():
            headers["traceparent"] = traceparent
        if cookie:
            headers["Cookie"] = "; ".join(filter(None, [headers.get("Cookie"), cookie]))
        request = httpx.Request("POST", self._endpoint(method), headers=headers, content=body)
        try:
            # httpx limits each read, so only a thread can limit the time of a whole reply.
            reply = self._worker.run(what, lambda: self._exchange(what, request, max_bytes), self._timeout)
        except Hung as timeout:
            self._timeouts += 1
            raise NoReply(str(timeout)) from None
        self._timeouts = 0
        return reply

    def on_worker(self, worker: Worker) -> "Service":
        """The same service, for a call that overlaps others."""
        other = copy(self)
        other._worker = worker
        return other

    def close(self) -> None:
        self._worker.close()
        self._client.close()

    def _endpoint(self, method: str) -> httpx.URL:
        path, mark, query = self._url.raw_path.partition(b"?")
        return self._url.copy_with(raw_path=path.rstrip(b"/") + b"/" + method.encode() + mark + query, fragment=None)

    def _exchange(self, what: str, request: httpx.Request, max_bytes: int) -> Reply:
        try:
            response = self._client.send(request, stream=True)
            try:
                return Reply(response.status_code, response.headers, _body(what, response, max_bytes))
            finally:
                response.close()
        except (httpx.HTTPError, httpx.InvalidURL, OSError, UnicodeError) as error:
            reason = truncate(self.secrets.text(str(error) or type(error).__name__).rstrip("."), 300)
            if isinstance(error, httpx.ConnectError):
                advice = "Is the agent running at that address?"
                if "CERTIFICATE_VERIFY_FAILED" in reason:
                    advice = "To trust your firm's own authority, set SSL_CERT_FILE."
                raise NoReply(f"{what} could not connect: {reason}. {advice}") from None
            raise ConnectionDropped(f"{what} got no whole reply: {reason}. It is not sent again.") from None


def _body(what: str, response: httpx.Response, max_bytes: int) -> bytes:
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if not response.is_success and len(body) > _ERROR_BYTES:
            break
        if len(body) > max_bytes:
            raise CouldNotTest(f"The reply to {what} is larger than the limit of {max_bytes // 1_000_000} MB.")
    return bytes(body)


def _parse_url(address: str) -> httpx.URL:
    wrong = SpecError("The agent's address has a wrong host or port.", 'Write it as in "http://localhost:8000".')
    try:
        url = httpx.URL(address.strip())
        if not url.host or b"%" in url.raw_host or not 0 < (80 if url.port is None else url.port) < 65_536:
            raise wrong
    except (httpx.InvalidURL, UnicodeError):
        raise wrong from None
    if url.userinfo:
        raise SpecError(
            "The agent's address holds a user name or password, which would be written into each record.",
            'Send it under [headers] instead, as in Authorization = "Basic ${AGENT_LOGIN}".',
        )
    return url


def _client(url: httpx.URL, timeout: float) -> httpx.Client:
    # Loading the authorities takes a while, and plain HTTP with no redirect never needs them.
    verify = url.scheme == "https"
    try:
        return httpx.Client(
            verify=verify,
            # With a transport of its own, the client takes no proxy from the environment.
            transport=httpx.HTTPTransport(verify=verify) if is_loopback(url.host) else None,
            # Only to end a thread that was given up on.
            timeout=timeout + 1,
            cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
        )
    except (ImportError, OSError, ValueError, httpx.InvalidURL) as error:
        raise CouldNotTest(
            f"The proxy or the certificates that the environment names cannot be used ({type(error).__name__}). "
            "Check HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE."
        ) from None


def is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified
