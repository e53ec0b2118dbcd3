"""One trial's calls to a model: what makes two requests the same, and what is kept of a reply."""

import base64
import json
import re
import threading
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from memtest._agents.headers import Secrets
from memtest._agents.recording import RECORD_AGAIN, RecordedCall, digest
from memtest._agents.service import is_loopback
from memtest._core.agents import Precedent
from memtest._core.errors import CouldNotTest
from memtest._core.values import Money, format_value
from memtest._core.words import join_words

_KEY_IN_BODY = re.compile(r"api[-_]?key|(access|auth)[-_]?token|client[-_]?secret", re.IGNORECASE)
_KEY_IN_QUERY = re.compile(rf"{_KEY_IN_BODY.pattern}|(subscription-)?key", re.IGNORECASE)
_KEY_IN_HEADER = re.compile(r"auth|key|token|secret|cookie", re.IGNORECASE)
_SHORTEST_KEY = 8
"""Anything shorter is a stand-in such as "none", which may well be a word of the reply."""

_WAYS_ON = "Record it with MEMTEST_CALLS=record, or let it through with MEMTEST_CALLS=live."
_KEPT_HEADERS = ("content-type", "content-encoding", "location")
_PASSING_TROUBLE = (401, 403, 408, 429)


def _stand_in(name: str) -> str:
    return "{{memtest:" + name + "}}"


_NAMESPACE = _stand_in("namespace")


class Request(NamedTuple):
    method: str
    url: str
    headers: Mapping[str, object]
    body: bytes


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes


class Tape:
    def __init__(self, path: Path, calls: Sequence[RecordedCall], namespace: str, redacted: Collection[str]) -> None:
        self.calls = list(calls)
        self.miss: CouldNotTest | None = None
        """The first request that had no recording. It is kept, since the agent may swallow the error."""
        self._path, self._namespace, self._redacted = path, namespace, redacted
        self._exists = bool(calls)
        self._stand_ins = {namespace: _NAMESPACE}
        self._heard = Counter[str]()
        self._lock = threading.Lock()

    def hear(self, arguments: Sequence[object]) -> None:
        """Note the redacted values that the agent is given, so that a reply that quotes one is stored without it."""
        for argument in arguments:
            fields = argument.fields if isinstance(argument, Precedent) else argument
            for name in sorted(self._redacted):
                if isinstance(fields, Mapping) and name in fields:
                    self._heard[name] += 1
                    place = f"{digest(name.encode())[:8]}.{self._heard[name]}"
                    for form, spelling in enumerate(_spellings(fields[name])):
                        self._stand_ins.setdefault(spelling, _stand_in(f"{place}.{form}"))

    def play(self, request: Request) -> Response:
        """Each recorded call answers once. Raises CouldNotTest."""
        line, digests = self._identity(request)
        with self._lock:
            call = next((one for one in self.calls if (one.request, one.digests) == (line, digests)), None)
            if call is None:
                self.miss = self.miss or CouldNotTest(self._why_not(line, digests))
                raise CouldNotTest(str(self.miss))
            self.calls.remove(call)
        body = base64.b64decode(call.body) if call.encoding == "base64" else self._restored(call.body).encode()
        return Response(call.status, call.headers, body)

    def keep(self, request: Request, response: Response) -> None:
        if response.status in _PASSING_TROUBLE or response.status >= 500:
            return
        line, digests = self._identity(request)
        keys = Secrets.of(key for key in _credentials(request) if len(key.strip().rpartition(" ")[2]) >= _SHORTEST_KEY)
        headers = {name: keys.hidden(value) for name, value in response.headers.items() if name in _KEPT_HEADERS}
        try:
            body = {"body": keys.hidden(self._masked(response.body.decode()))}
        except UnicodeDecodeError:
            body = {"body": base64.b64encode(response.body).decode(), "encoding": "base64"}
        parts = {"request": line, "digests": digests, "status": response.status, "headers": headers}
        self.calls.append(RecordedCall.model_validate(parts | body))

    def _identity(self, request: Request) -> tuple[str, dict[str, str]]:
        url = urlsplit(request.url)
        # A local server gets another port on each run.
        host = "localhost" if is_loopback(url.hostname or "") else url.netloc.rpartition("@")[2]
        parts: dict[str, bytes] = {}
        pairs = parse_qsl(url.query, keep_blank_values=True)
        if query := sorted(pair for pair in pairs if not _KEY_IN_QUERY.fullmatch(pair[0])):
            parts["?"] = json.dumps(query).encode()
        if items := _json_object(request.body):
            asked = (key for key in items if not _KEY_IN_BODY.fullmatch(key))
            parts |= {key: json.dumps(items[key], sort_keys=True).encode() for key in asked}
        elif request.body:
            parts[""] = request.body
        namespace = self._namespace.encode()
        digests = {key: digest(part.replace(namespace, _NAMESPACE.encode())) for key, part in parts.items()}
        return f"{request.method} {url.scheme}://{host}{self._masked(url.path)}", dict(sorted(digests.items()))

    def _masked(self, text: str) -> str:
        # A short value only where it stands alone, or "1" would be cut out of every number.
        patterns = (
            re.escape(one) if len(one) >= 4 else rf"(?<!\w){re.escape(one)}(?!\w)"
            for one in sorted(self._stand_ins, key=len, reverse=True)
        )
        return re.sub("|".join(patterns), lambda found: self._stand_ins[found[0]], text)

    def _restored(self, text: str) -> str:
        values = {stand_in: value for value, stand_in in self._stand_ins.items()}

        def value_of(found: re.Match[str]) -> str:
            if found[0] not in values:
                why = f"The recording {self._path} was made with other `redact` fields. {RECORD_AGAIN}"
                self.miss = self.miss or CouldNotTest(why)
                raise CouldNotTest(why)
            return values[found[0]]

        return re.sub(r"\{\{memtest:[\w.]+\}\}", value_of, text)

    def _why_not(self, line: str, digests: Mapping[str, str]) -> str:
        nearest = next((call.digests for call in self.calls if call.request == line), None)
        if not self._exists:
            why = f"this trial has no recording, {self._path}"
        elif nearest is None:
            why = f"the recording {self._path} has no such call left"
        else:
            changed = sorted(key for key in {*digests, *nearest} if digests.get(key) != nearest.get(key))
            parts = join_words({"?": "its query", "": "its body"}.get(key, f'"{key}"') for key in changed)
            why = f"it differs in {parts} from the one in {self._path}"
        return f"The agent's call {line} was not sent, because {why}. {_WAYS_ON}"


def _json_object(body: bytes) -> dict[str, object]:
    try:
        value = json.loads(body)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def _credentials(request: Request) -> Iterator[str]:
    for name, value in request.headers.items():
        if _KEY_IN_HEADER.search(name):
            yield value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    yield from (value for name, value in parse_qsl(urlsplit(request.url).query) if _KEY_IN_QUERY.fullmatch(name))
    yield from (str(value) for name, value in _json_object(request.body).items() if _KEY_IN_BODY.fullmatch(name))


def _spellings(value: object) -> Iterator[str]:
    """As a reply would quote it: bare, in JSON, or in JSON within JSON, which is how structured output comes."""
    if isinstance(value, Money):
        yield from (*_spellings(str(value)), *_spellings(value.amount))
    elif isinstance(value, Decimal):
        yield from (f"{value.normalize():f}", f"{value.normalize():,f}")
    elif isinstance(value, date):
        yield from (value.isoformat(), format_value(value))
    elif isinstance(value, str) and value.strip():
        for text in (value.strip(), value.strip().lower(), value.strip().upper()):
            once = [text, *_escaped(text)]
            yield from (*once, *(twice for one in once for twice in _escaped(one)))


def _escaped(text: str) -> list[str]:
    return [json.dumps(text, ensure_ascii=only_ascii)[1:-1] for only_ascii in (True, False)]
