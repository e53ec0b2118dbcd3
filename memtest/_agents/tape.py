"""One trial's calls to a model: what makes two requests the same, and what is kept of a reply."""

import base64
import json
import re
import threading
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from memtest._agents.credentials import KEY_IN_BODY, KEY_IN_QUERY, SignIns, issued_tokens, sent_keys, sign_in_action
from memtest._agents.headers import Secrets
from memtest._agents.recording import RECORD_AGAIN, RecordedCall, Request, Response, digest
from memtest._agents.service import is_loopback
from memtest._agents.streams import aws_stream_texts, gather_secrets
from memtest._core.agents import Precedent
from memtest._core.errors import CouldNotTest
from memtest._core.redaction import Replacer, numbered_spellings
from memtest._core.words import join_words

_ADVICE = "Record it with MEMTEST_CALLS=record, or let it through with MEMTEST_CALLS=live."
_NAMESPACE = "{{memtest:namespace}}"
_KEPT_HEADERS = ("content-type", "content-encoding", "location")
_TEMPORARY_FAILURES = (401, 403, 408, 429)


class Tape:
    def __init__(
        self, path: Path, calls: Sequence[RecordedCall], namespace: str, redacted: Collection[str], sign_ins: SignIns
    ) -> None:
        self.calls = list(calls)
        self.failure: CouldNotTest | None = None
        """The first call that could not be replayed or recorded. It is kept, since the agent may swallow the error."""
        self._path, self._namespace, self._redacted = path, namespace, redacted
        self._sign_ins = sign_ins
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
        """Each recorded call answers once, except a sign-in. Raises CouldNotTest."""
        line, digests = self._line(request), self._digests(_without_boundary(request))
        # Older recordings have the digest of a multipart body with its boundary in it.
        accepted = [digests, self._digests(request)]
        with self._lock:
            call = next((call for call in self.calls if call.request == line and call.digests in accepted), None)
            if call is not None:
                self.calls.remove(call)
        if call is None and (action := sign_in_action(request)) is not None:
            call = self._sign_ins.find(action, line)
        if call is None:
            raise self.fail(self._explain_miss(line, digests))
        body = base64.b64decode(call.body) if call.encoding == "base64" else self._restored(call.body).encode()
        return Response(call.status, {name: self._restored(value) for name, value in call.headers.items()}, body)

    def recorded_method(self, request: Request) -> str:
        """The method of the next recorded call to this request's address."""
        address = self._line(request).partition(" ")[2]
        for call in list(self.calls):
            method, _, recorded_address = call.request.partition(" ")
            if recorded_address == address and call.digests == self._digests(request):
                return method
        return request.method

    def record(self, request: Request, response: Response) -> None:
        """Raises CouldNotTest for a reply that cannot be stored without its secrets."""
        if response.status in _TEMPORARY_FAILURES or response.status >= 500:
            return
        line, digests = self._line(request), self._digests(_without_boundary(request))
        tokens = issued_tokens(request, response.body.decode(errors="replace"))
        self._sign_ins.note(tokens)
        keys = Secrets.of(sent_keys(request))
        replacements = {**keys.replacements, **self._sign_ins.stand_ins, **self._placeholders}
        secrets = Replacer(replacements, letter=r"\w")
        headers = {name: value for name, value in response.headers.items() if name in _KEPT_HEADERS}
        if "location" in headers:
            headers["location"] = secrets.text(headers["location"])
        stored = {"request": line, "digests": digests, "status": response.status, "headers": headers}
        if (text := _as_text(response)) is not None:
            stored["body"] = secrets.text(gather_secrets(text, secrets))
        else:
            self._check_binary(request, response, replacements.keys() - {self._namespace})
            stored |= {"body": base64.b64encode(response.body).decode(), "encoding": "base64"}
        call = RecordedCall.model_validate(stored)
        self.calls.append(call)
        if tokens and (action := sign_in_action(request)) is not None:
            self._sign_ins.save(action, call)

    def fail(self, reason: str) -> CouldNotTest:
        """The error to raise in the agent. The trial ends with it even if the agent catches it."""
        self.failure = self.failure or CouldNotTest(reason)
        return CouldNotTest(reason)

    def _check_binary(self, request: Request, response: Response, secrets: Collection[str]) -> None:
        """A placeholder would break a binary format's lengths and checksums."""
        if "content-encoding" in response.headers:
            unsafe = len(self._placeholders) > 1 or sign_in_action(request) is not None
        else:
            unsafe = _binary_holds(response.body, secrets)
        if unsafe:
            raise self.fail(
                f"The reply to {self._line(request)} was not recorded: it is binary, and may hold a key or a "
                "redacted value. Ask for it as text, without streaming, or add its host to `live` under [recordings]."
            )

    def _line(self, request: Request) -> str:
        url = urlsplit(request.url)
        # A local server gets another port on each run.
        host = "localhost" if is_loopback(url.hostname or "") else url.netloc.rpartition("@")[2]
        return f"{request.method} {url.scheme}://{host}{self._sign_ins.hide(self._masked(url.path))}"

    def _digests(self, request: Request) -> dict[str, str]:
        parts: dict[str, bytes] = {}
        pairs = parse_qsl(urlsplit(request.url).query, keep_blank_values=True)
        if query := sorted(pair for pair in pairs if not KEY_IN_QUERY.fullmatch(pair[0])):
            parts["?"] = json.dumps(query).encode()
        if items := request.json_object():
            asked = (key for key in items if not KEY_IN_BODY.fullmatch(key))
            parts |= {key: json.dumps(items[key], sort_keys=True).encode() for key in asked}
        elif request.body:
            parts[""] = request.body
        digests = {}
        for key, part in sorted(parts.items()):
            # As a replay will send it: with another namespace, and with the stand-in for each token.
            text = self._sign_ins.hide(part.decode("latin-1").replace(self._namespace, _NAMESPACE))
            digests[key] = digest(text.encode("latin-1"))
        return digests

    def _masked(self, text: str) -> str:
        return Replacer(self._placeholders, letter=r"\w").text(text)

    def _restored(self, text: str) -> str:
        values = {placeholder: value for value, placeholder in self._placeholders.items()}
        if set(re.findall(r"\{\{memtest:[\w.]+\}\}", text)) - values.keys():
            raise self.fail(f"The recording {self._path} was made with other `redact` fields. {RECORD_AGAIN}")
        return Replacer(values).text(text)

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


def _without_boundary(request: Request) -> Request:
    """A multipart body's boundary is random."""
    boundary = re.search(r'^multipart/.*boundary="?([^";]+)', request.headers.get("content-type", ""), re.IGNORECASE)
    return request._replace(body=request.body.replace(b"--" + boundary[1].encode(), b"--")) if boundary else request


def _binary_holds(body: bytes, secrets: Collection[str]) -> bool:
    finder = Replacer(dict.fromkeys(secrets, ""))
    if any(list(finder.find(text)) for text in aws_stream_texts(body)):
        return True
    # Any long run of bytes holds a very short value by chance.
    finder = Replacer({secret: "" for secret in secrets if len(secret) >= 4})
    return any(list(finder.find(body.decode(encoding, "replace"))) for encoding in ("utf-8", "cp1252", "utf-16"))


def _as_text(response: Response) -> str | None:
    if "amazon.eventstream" in response.headers.get("content-type", ""):
        return None
    try:
        return response.body.decode()
    except UnicodeDecodeError:
        return None
