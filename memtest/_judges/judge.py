"""Judging each statement of one text against another: exact checks first, and then a model."""

import hashlib
import json
from collections.abc import Collection, Mapping, Sequence
from typing import Protocol

from memtest._judges import exact
from memtest._judges.passages import passages
from memtest._judges.statements import Piece, key, pieces
from memtest._model.errors import CouldNotTest
from memtest._model.judging import Slip
from memtest._model.summaries import Statement

THRESHOLD = 0.5
UNSUPPORTED = "statement"
"""The fault of a statement whose figures and names are all there, and which the model does not find borne out."""

_LEAST_ROOM = 150


class Model(Protocol):
    name: str
    room: int
    """How many characters of text to give it at once."""

    @property
    def revision(self) -> str: ...

    def support(self, text: str, statement: str) -> float | None:
        """From 0 to 1, how surely the text states it. None if the two are too long to be read whole."""

    def close(self) -> None: ...


class Cache(Protocol):
    def read(self, keys: Sequence[bytes]) -> dict[bytes, bytes]: ...

    def write(self, values: Mapping[bytes, bytes], /) -> None: ...


class Judge:
    def __init__(self, model: Model, cache: Cache, allow: Collection[str] = (), locale: str | None = None) -> None:
        self.model, self._cache, self._allow, self._locale = model, cache, allow, locale
        # Asked at once, so that a model which cannot be had is never passed over because nothing needed it.
        self._identity = ["verdict", model.name, model.revision]
        self._scores: dict[bytes, float | None] = {}

    def statements(self, text: str) -> tuple[Statement, ...]:
        """The text as it is cut up, with nothing judged."""
        return tuple(_statement(piece) for piece in pieces(text, self._allow))

    def states_anything(self, text: str) -> bool:
        return any(piece.body for piece in pieces(text, self._allow))

    def judged(self, source: str, summary: str, slip: Slip) -> tuple[Statement, ...]:
        """The statements of the summary (for "added") or of the source (for "dropped"), each with its fault."""
        sides = [pieces(text, self._allow) for text in ((summary, source) if slip == "added" else (source, summary))]
        own, other = (exact.Text([exact.read(one, self._locale) for one in side if one.body]) for side in sides)
        copied = {key(one.claim) for one in other.statements}
        found = {}
        for one in own.statements:
            if key(one.claim) in copied:
                continue
            if lacks := list(exact.lacking(one, own, other, slip)):
                found[one.piece] = _statement(one.piece, lacks[0][0], tuple(dict.fromkeys(term for _, term in lacks)))
            elif not self._borne_out(exact.wordings(one, other, slip), [each.claim for each in other.statements]):
                found[one.piece] = _statement(one.piece, UNSUPPORTED)
        return tuple(found.get(piece) or _statement(piece) for piece in sides[0])

    def _borne_out(self, wordings: Sequence[str], text: Sequence[str]) -> bool:
        return bool(text) and any(self._anywhere(wording, text, self.model.room) for wording in wordings)

    def _anywhere(self, statement: str, text: Sequence[str], room: int) -> bool:
        for passage in passages(text, statement, room):
            score = self._score(passage, statement)
            if score is None:
                if room < _LEAST_ROOM:
                    raise CouldNotTest(
                        f"A sentence of {len(statement):,} characters is too long for the judge {self.model.name} "
                        "to read whole. Use a judge that takes longer texts."
                    )
                return self._anywhere(statement, text, min(room, len(passage)) // 2)
            if score >= THRESHOLD:
                return True
        return False

    def _score(self, text: str, statement: str) -> float | None:
        name = hashlib.sha256(json.dumps([*self._identity, text, statement]).encode()).digest()
        if name not in self._scores:
            if (kept := self._cache.read([name]).get(name)) is None:
                kept = json.dumps(self.model.support(text, statement)).encode()
                self._cache.write({name: kept})
            self._scores[name] = json.loads(kept)
        return self._scores[name]


def _statement(piece: Piece, fault: str = "", terms: tuple[str, ...] = ()) -> Statement:
    return Statement(piece.wording, piece.section, piece.starts_line, fault, terms)
