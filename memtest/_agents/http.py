"""An agent that is a service: each method is `POST {url}/{method}`."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from copy import copy
from typing import Any

from memtest._agents import wire
from memtest._agents.headers import Secrets, fill_headers
from memtest._agents.overlap import overlap
from memtest._agents.service import ConnectionDropped, NoReply, Reply, Service
from memtest._core.agents import MAY_REFUSE, METHODS, Adapter, Surroundings
from memtest._core.errors import CouldNotTest, MissingMethod, Refused
from memtest._core.timeouts import Worker
from memtest._core.values import Json
from memtest._core.words import truncate
from memtest._core.workflow import BaseWorkflow

_REPLY_BYTES = 10_000_000
_MEMORY_BYTES = 100_000_000

_LISTS_MEMORY = ("memories", "export_memory")
_RETURNS_VALUE = ("ask", *_LISTS_MEMORY, "describe")

_DONE = (200, 201, 204)
_NO_SUCH_METHOD = (404, 501)
_OTHER_ARGUMENTS = (400, 405, 422)
_REFUSING = (400, 403, 409, 422)


class HttpAgent:
    methods = None

    def __init__(self, workflow: BaseWorkflow) -> None:
        self._workflow = workflow
        self._service = Service(workflow.agent, *fill_headers(workflow.headers), workflow.timeout)

    def claim_imports(self) -> bool:
        return False

    @contextmanager
    def open(self, env: Surroundings, label: str, also: Mapping[str, Json] | None = None) -> Iterator[Adapter]:
        adapter = _HttpAdapter(self._service, self._workflow, env, also or {})
        try:
            yield adapter
        except Exception:
            # The first thing that went wrong is the one to report.
            with suppress(CouldNotTest):
                adapter.end()
            raise
        adapter.end()

    def close(self) -> None:
        self._service.close()


class _HttpAdapter:
    """One trial's calls to the service."""

    def __init__(self, service: Service, workflow: BaseWorkflow, env: Surroundings, also: Mapping[str, Json]) -> None:
        self._service, self._workflow, self._env, self._also = service, workflow, env, also
        self._secrets = service.secrets
        self._cookies: dict[str, str] = {}
        self._reachable = False

    def call(self, method: str, *arguments: Any) -> Any:
        if method == "pending":
            return []
        if method == "together":
            return self._together(*arguments)
        if method == "settle" and self._service.has_settle is None:
            self._first_settle()
            return None
        if method == "settle" and not self._service.has_settle:
            raise MissingMethod(method)
        return self._read(method, self._post(method, dict(zip(METHODS.get(method, ()), arguments, strict=True))))

    def _together(self, calls: Sequence[tuple[str, Sequence[Any]]]) -> list[Any]:
        with ExitStack() as stack:
            jobs = []
            for method, arguments in calls:
                caller = copy(self)
                caller._service = self._service.on_worker(stack.enter_context(closing(Worker())))
                jobs.append((caller.call, (method, *arguments)))
            return asyncio.run(overlap(jobs))

    def _first_settle(self) -> None:
        """A service need not know of `settle`, and may answer it with any error.

        To tell that from a `settle` that failed, the error is compared with the reply to a path that no agent has.
        """
        reachable = self._reachable
        status, error = self._attempt("settle")
        if error is None:
            self._service.has_settle = True
            return
        if status not in (*_NO_SUCH_METHOD, *_OTHER_ARGUMENTS):
            other_status, other_error = self._attempt("no_such_method")
            if other_error is None or other_status != status:
                raise error
        self._service.has_settle, self._reachable = False, reachable
        raise MissingMethod("settle")

    def _attempt(self, method: str) -> tuple[int | None, CouldNotTest | None]:
        """The status, if there was a reply, and the error, if there was one."""
        try:
            reply = self._post(method, {})
        except ConnectionDropped as error:
            return None, error
        try:
            self._read(method, reply)
        except CouldNotTest as error:
            return reply.status, error
        return reply.status, None

    def _read(self, method: str, reply: Reply) -> Any:
        if reply.status in _NO_SUCH_METHOD:
            raise self._missing(method, reply.status)
        if reply.status not in _DONE:
            raise self._failure(method, reply)
        value = self._value(method, reply)
        if method == "describe" and value is None:
            raise self._missing(method, reply.status)
        self._raise_if_refused(method, value)
        if method not in _RETURNS_VALUE and _reports_failure(value):
            raise CouldNotTest(
                f"{self._service.request_line(method)} answered with an error{self._excerpt(reply.body)}"
            )
        return value

    def end(self) -> None:
        if self._reachable:
            with suppress(MissingMethod):
                self.call("close")

    def _post(self, method: str, arguments: Mapping[str, object]) -> Reply:
        body = {"namespace": self._env.namespace, "now": self._env.now().isoformat(), **self._also, **arguments}
        if self._secrets.values:
            # An agent must be able to say back what the scenario itself spells out.
            public = wire.dumps([body["now"], *arguments.values()]).casefold()
            self._secrets = Secrets(value for value in self._secrets.values if value.casefold() not in public)
        max_bytes = _MEMORY_BYTES if method in _LISTS_MEMORY else _REPLY_BYTES
        try:
            reply = self._service.post(method, wire.dumps(body), max_bytes, "; ".join(self._cookies.values()))
        except NoReply:
            self._reachable = False
            raise
        self._reachable |= reply.status in _DONE
        # Kept for the trial whatever their expiry, which a cookie jar would judge by the frozen calendar.
        for header in reply.headers.get_list("Set-Cookie"):
            if (pair := header.partition(";")[0].strip()).isascii() and "=" in pair:
                self._cookies[pair.partition("=")[0]] = pair
        return reply

    def _value(self, method: str, reply: Reply) -> Json:
        what, text = self._service.request_line(method), reply.body.strip()
        if not text and method in ("ask", *_LISTS_MEMORY):
            raise CouldNotTest(f"{what} answered {reply.status} with no body. It must return its value as JSON.")
        if not text or (method not in _RETURNS_VALUE and text.upper() == b"OK"):
            return None
        try:
            return self._secrets.data(wire.loads(reply.body))
        except ValueError as error:
            raise CouldNotTest(f"The reply to {what} is not sound JSON ({error}){self._excerpt(text)}") from None

    def _raise_if_refused(self, method: str, value: Json) -> None:
        if not isinstance(value, dict) or (why := value.get("refused")) is None or why is False:
            return
        if method in MAY_REFUSE:
            raise Refused("" if why is True else str(why))
        is_data = "refused" in self._workflow.answer if method == "ask" else method in _RETURNS_VALUE and len(value) > 1
        if not is_data:
            reason = truncate(str(why), 200)
            raise CouldNotTest(
                f"{self._service.request_line(method)} refused ({reason}). "
                "Only teach, withdraw and feedback may refuse."
            )

    def _failure(self, method: str, reply: Reply) -> CouldNotTest:
        if method in MAY_REFUSE and reply.status in _REFUSING:
            with suppress(ValueError):
                self._raise_if_refused(method, self._secrets.data(wire.loads(reply.body)))
        said = f"{self._service.request_line(method)} answered {reply.status}"
        if 300 <= reply.status < 400:
            target = truncate(
                self._service.secrets.text(reply.headers.get("Location", "nowhere")).partition("?")[0], 200
            )
            return CouldNotTest(f"{said}, a redirect to {target}. memtest follows none: give the final address.")
        if reply.status == 202:
            return CouldNotTest(f"{said}, which means that the work is not done yet. Answer 200 once it is.")
        if reply.status in (401, 403):
            said += " (credentials go under [headers] in memtest.toml)"
        elif method in ("describe", "close", "memories") and reply.status in (400, 405):
            said += " (a method that the agent lacks must answer 404 or 501)"
        return CouldNotTest(said + self._excerpt(reply.body))

    def _missing(self, method: str, status: int) -> CouldNotTest:
        said = f"{self._service.request_line(method)} answered {status}"
        if method != "reset":
            missing = MissingMethod(method)
            missing.args = (f"{missing} {said}.",)
            return missing
        # These two change nothing, and tell an agent without `reset` from an address without an agent.
        if all(self._post(other, {}).status in _NO_SUCH_METHOD for other in ("memories", "describe")):
            return CouldNotTest(
                f"{said}, and no other method was found there either, so the address is probably wrong. "
                "It must be the part before /reset. If it is right, add reset, which every HTTP agent needs."
            )
        return CouldNotTest(f"{said}. An HTTP agent needs reset, so that each scenario starts with an empty memory.")

    def _excerpt(self, body: bytes) -> str:
        """The start of a body, to end a sentence with. Secrets go before the cut, which could halve one."""
        text = " ".join(self._service.secrets.text(body[:100_000].decode(errors="replace")).split())
        shown = f"{text[:300]}…" if len(text) > 300 else text
        return f": {shown}" if shown else "."


def _reports_failure(value: Json) -> bool:
    """Some services answer 200 whatever happened, and a restart that failed must not pass for one that was done."""
    if not isinstance(value, dict):
        return False
    return bool(value.get("error") or value.get("errors")) or value.get("ok") is False or value.get("success") is False
