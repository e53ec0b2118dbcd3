"""One trial's calls to a model: what makes two requests the same, and what is kept of a reply."""

import base64
import json
import re
import threading
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from memtest._agents.headers import Secrets
from memtest._agents.recording import RECORD_AGAIN, RecordedCall, digest
from memtest._agents.service import is_loopback
from memtest._core.agents import Precedent
from memtest._core.errors import CouldNotTest
from memtest._core.redaction import Replacer, numbered_spellings
from memtest._core.words import join_words

_KEY_IN_BODY = re.compile(r"api[-_]?key|(access|auth)[-_]?token|client[-_]?secret", re.IGNORECASE)
_KEY_IN_QUERY = re.compile(rf"{_KEY_IN_BODY.pattern}|(subscription-)?key", re.IGNORECASE)
_KEY_IN_HEADER = re.compile(r"auth|key|token|secret|cookie", re.IGNORECASE)
_SHORTEST_KEY = 8
"""Anything shorter is a stand-in such as "none", which may well be a word of the reply."""

_ADVICE = "Record it with MEMTEST_CALLS=record, or let it through with MEMTEST_CALLS=live."
_NAMESPACE = "{{memtest:namespace}}"
_KEPT_HEADERS = ("content-type", "content-encoding", "location")
_TEMPORARY_FAILURES = (401, 403, 408, 429)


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
        self._placeholders = {namespace: _NAMESPACE}
        self._occurrences = Counter[str]()
        self._lock = threading.Lock()

    def note_arguments(self, arguments: Sequence[object]) -> None:
        """Note the redacted values that the agent is given, so that a reply that quotes one is stored without it."""
        for argument in arguments:
            fields = argument.fields if isinstance(argument, Precedent) else argument
            for name in sorted(self._redacted):
                if isinstance(fields, Mapping) and name in fields:
                    self._occurrences[name] += 1
                    place = f"{digest(name.encode())[:8]}.{self._occurrences[name]}"
                    for form, spelling in enumerate(numbered_spellings(fields[name])):
                        self._placeholders.setdefault(spelling, "{{memtest:" + f"{place}.{form}" + "}}")

    def play(self, request: Request) -> Response:
        """Each recorded call answers once. Raises CouldNotTest."""
        line, digests = self._identity(request)
        with self._lock:
            call = next((call for call in self.calls if (call.request, call.digests) == (line, digests)), None)
            if call is None:
                raise self._missed(self._explain_miss(line, digests))
            self.calls.remove(call)
        body = base64.b64decode(call.body) if call.encoding == "base64" else self._restored(call.body).encode()
        return Response(call.status, call.headers, body)

    def record(self, request: Request, response: Response) -> None:
        if response.status in _TEMPORARY_FAILURES or response.status >= 500:
            return
        line, digests = self._identity(request)
        keys = Secrets.of(key for key in _credentials(request) if len(key.strip().rpartition(" ")[2]) >= _SHORTEST_KEY)
        headers = {name: keys.text(value) for name, value in response.headers.items() if name in _KEPT_HEADERS}
        try:
            body = {"body": keys.text(self._masked(response.body.decode()))}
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
        return Replacer(self._placeholders, letter=r"\w").text(text)

    def _restored(self, text: str) -> str:
        values = {placeholder: value for value, placeholder in self._placeholders.items()}
        if set(re.findall(r"\{\{memtest:[\w.]+\}\}", text)) - values.keys():
            raise self._missed(f"The recording {self._path} was made with other `redact` fields. {RECORD_AGAIN}")
        return Replacer(values).text(text)

    def _missed(self, reason: str) -> CouldNotTest:
        self.miss = self.miss or CouldNotTest(reason)
        return CouldNotTest(reason)

    def _explain_miss(self, line: str, digests: Mapping[str, str]) -> str:
        nearest = next((call.digests for call in self.calls if call.request == line), None)
        if not self._exists:
            why = f"this trial has no recording, {self._path}"
        elif nearest is None:
            why = f"the recording {self._path} has no such call left"
        else:
            changed = sorted(key for key in {*digests, *nearest} if digests.get(key) != nearest.get(key))
            parts = join_words({"?": "its query", "": "its body"}.get(key, f'"{key}"') for key in changed)
            why = f"it differs in {parts} from the one in {self._path}"
        return f"The agent's call {line} was not sent, because {why}. {_ADVICE}"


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
