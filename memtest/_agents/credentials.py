"""The keys and tokens in an agent's HTTP calls, and the sign-ins that fetch them."""

import base64
import json
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from memtest._agents.headers import HIDDEN
from memtest._agents.recording import RecordedCall, Request, path_of, read_calls, write_calls
from memtest._core.redaction import Replacer, escaped_forms

KEY_IN_BODY = re.compile(r"api[-_]?key|(access|auth)[-_]?token|client[-_]?secret", re.IGNORECASE)
KEY_IN_QUERY = re.compile(rf"{KEY_IN_BODY.pattern}|(subscription-)?key", re.IGNORECASE)
"""These two say what a request's digests leave out, which is part of the recordings' format."""

_TOKEN = (
    r"(?:access|auth|bearer|client|id|refresh|security|session|subject|web[-_]?identity)[-_]?token"
    r"|(?:secret[-_]?)?access[-_]?key(?:[-_]?id)?|api[-_]?key|client[-_]?secret|private[-_]?key"
)
_TOKEN_NAME = re.compile(_TOKEN, re.IGNORECASE)
_SIGN_IN_SECRET = re.compile(r"(client_)?assertion|password|secret(_id)?|token|jwt|code(_verifier)?", re.IGNORECASE)
_KEY_IN_HEADER = re.compile(r"auth|key|token|secret|cookie", re.IGNORECASE)
_JSON_STRING = r'"(?:[^"\\]|\\.)*"'
_SIGN_IN_PATH = re.compile(
    r"(?<![a-z])((access)?tokens?|o?auth(2|enticate)?|login|sign-?in|credentials)(?![a-z])|:generate\w*token",
    re.IGNORECASE,
)
_SIGN_IN_ACTION = re.compile(r"AssumeRole\w*|Get(Session|Federation)Token|InitiateAuth|GetCredentialsForIdentity")
_SHORTEST_KEY = 8
"""Anything shorter is a stand-in such as "none", which may well be a word of the reply."""

_JWT = re.compile(r"eyJ[\w-]+\.[\w-]+\.[\w-]*")
_HIDDEN_JWT = ".".join(
    base64.urlsafe_b64encode(part).decode().rstrip("=")
    for part in (b'{"alg":"none"}', b'{"exp":4102444800}', b"hidden")
)
"""Clients read a JWT's expiry, so its stand-in is one too."""


def sent_keys(request: Request) -> Iterator[str]:
    """The credentials in a request's headers, query, and JSON or form body."""
    found = [value for name, value in request.headers.items() if _KEY_IN_HEADER.search(name)]
    found += [value for name, value in parse_qsl(urlsplit(request.url).query) if KEY_IN_QUERY.fullmatch(name)]
    signing_in = sign_in_action(request) is not None
    for name, value in _parameters(request).items():
        if _TOKEN_NAME.fullmatch(name) or (signing_in and _SIGN_IN_SECRET.fullmatch(name)):
            found.append(str(value))
    return (key for key in found if len(key.strip().rpartition(" ")[2]) >= _SHORTEST_KEY)


def issued_tokens(request: Request, reply: str) -> list[str]:
    """The credentials in a reply, which may be JSON, XML or a form."""
    # Outside a sign-in, a "token" is a piece of a model's text or a place in a list.
    names = _TOKEN if sign_in_action(request) is None else f"{_TOKEN}|token|jwt"
    if reply.lstrip().startswith("<"):
        found = [token.strip() for token in re.findall(f"<(?:{names})>([^<]*)", reply, re.IGNORECASE)]
    elif re.match(r"\w+=", reply):
        found = [value for name, value in parse_qsl(reply.strip()) if re.fullmatch(names, name, re.IGNORECASE)]
    else:
        quoted = re.findall(rf'"(?:{names})"\s*:\s*({_JSON_STRING})', reply, re.IGNORECASE)
        found = [_json_or_text(token) for token in quoted]
    return [token for token in found if len(token) >= _SHORTEST_KEY]


def sign_in_action(request: Request) -> str | None:
    """None unless the request looks like a sign-in. AWS has several at one address, so its action is given."""
    parameters = _parameters(request)
    action = _SIGN_IN_ACTION.search(f"{parameters.get('Action')} {request.headers.get('x-amz-target')}")
    if action:
        return action[0]
    return "" if "grant_type" in parameters or _SIGN_IN_PATH.search(urlsplit(request.url).path) else None


class SignIns:
    """The token exchanges of a whole run.

    An agent keeps its token from one trial to the next, so any trial may be the one that signs in. Each exchange
    therefore has a file of its own, which answers any trial, any number of times, whatever credentials are sent.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder / "sign-ins"
        self.stand_ins: dict[str, str] = {}
        """For each spelling of each token that was issued, what is stored in its place."""

    def note(self, tokens: list[str]) -> None:
        for token in tokens:
            stand_in = _HIDDEN_JWT if _JWT.fullmatch(token) else HIDDEN
            self.stand_ins = self.stand_ins | dict.fromkeys(escaped_forms(token), stand_in)

    def hide(self, text: str) -> str:
        return Replacer(self.stand_ins).text(text)

    def save(self, action: str, call: RecordedCall) -> None:
        label = f"{call.request} {action}".strip()
        write_calls(path_of(self._folder, label), label, [call.model_copy(update={"digests": {}})])

    def find(self, action: str, request_line: str) -> RecordedCall | None:
        calls = read_calls(path_of(self._folder, f"{request_line} {action}".strip()))
        return calls[0] if calls else None


def _parameters(request: Request) -> dict[str, object]:
    body = request.json_object() or dict(parse_qsl(request.body.decode(errors="replace")))
    return {**dict(parse_qsl(urlsplit(request.url).query)), **body}


def _json_or_text(quoted: str) -> str:
    try:
        return str(json.loads(quoted))
    except ValueError:
        return quoted[1:-1]
