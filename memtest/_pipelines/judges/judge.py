"""Judging each statement of one text against another: exact checks first, and then a model."""

import hashlib
import json
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Protocol

from memtest._core.errors import CouldNotTest
from memtest._pipelines.judge_settings import Slip
from memtest._pipelines.judges import exact
from memtest._pipelines.judges.passages import passages
from memtest._pipelines.judges.statements import Piece, key, pieces
from memtest._pipelines.statements import Statement

THRESHOLD = 0.7
UNSUPPORTED = "statement"
"""The fault of a statement whose figures and names are all there, and which the model does not find borne out."""

_CERTAIN = 0.995
# A true heading can carry a false statement past the model, and joined to a true one it is seldom a sentence.
_SURE_IN_SETTING, _LEAST_IN_SETTING = 0.98, 0.3
_LEAST_ROOM = 150
_CLAUSE = re.compile(r", (?:which|and|but|so|because|as|since|\w+ing)\b")


class JudgeModel(Protocol):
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
    def __init__(self, model: JudgeModel, cache: Cache, allow: Collection[str] = (), locale: str | None = None) -> None:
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
        found = {one.piece: self._verdict(one, own, other, slip) for one in own.statements}
        self._mind_settings(found, own, other)
        return tuple(found.get(piece) or _statement(piece) for piece in sides[0])

    def _verdict(self, one: exact.Read, own: exact.Text, other: exact.Text, slip: Slip) -> Statement:
        plain = _statement(one.piece)
        if not (faults := self._faults(one, own, other, slip)):
            return plain
        # In "X, which means Y" it is often only Y that is at fault, and that is what a reader wants marked.
        head = _CLAUSE.split(one.piece.body, maxsplit=1)[0]
        divides = head != one.piece.body and len(head.split()) > 3 and head in plain.wording
        divides &= head.count("(") == head.count(")")
        holds = divides and not self._faults(exact.read(replace(one.piece, body=head), self._locale), own, other, slip)
        return replace(
            plain,
            fault=faults[0][0],
            terms=tuple(dict.fromkeys(term for _, term in faults if term)),
            sound=plain.wording[: plain.wording.index(head) + len(head)] if holds else "",
        )

    def _faults(self, one: exact.Read, own: exact.Text, other: exact.Text, slip: Slip) -> list[tuple[str, str]]:
        if key(one.claim) in other.keys:
            return []
        if lacks := list(exact.lacking(one, own, other, slip)):
            return lacks
        if slip == "dropped" and exact.is_bare_fact(one, own, other):
            return []
        wordings = exact.wordings(one, other, slip) if other.claims else []
        return [] if any(self._borne_out(wording, other.claims) for wording in wordings) else [(UNSUPPORTED, "")]

    def _mind_settings(self, found: dict[Piece, Statement], own: exact.Text, other: exact.Text) -> None:
        """Alone, "Identity" says too little to be borne out, and too little to be wrong under "Not verified"."""

        def holds(one: exact.Read, least: float) -> bool:
            wordings = () if exact.is_misplaced(one, other) else exact.in_setting(one)
            return any(self._anywhere(wording, other.claims, self.model.room, least) for wording in wordings)

        for one in own.statements if other.claims else ():
            if found[one.piece].fault != UNSUPPORTED:
                continue
            heading = key(one.piece.body)
            below = [item for item in own.statements if heading in map(key, item.piece.under)]
            if all(holds(item, _SURE_IN_SETTING) for item in below or [one]):
                found[one.piece] = _statement(one.piece)
        faulty = {key(piece.body) for piece, verdict in found.items() if verdict.fault}
        for one in own.statements:
            # Where the heading itself is at fault, that is the one thing to mark.
            sound = faulty.isdisjoint(map(key, (one.piece.body, *one.piece.under, one.piece.after)))
            if sound and not exact.is_in_place(one, other) and not holds(one, _LEAST_IN_SETTING):
                found[one.piece] = replace(found[one.piece], fault=UNSUPPORTED)

    def _borne_out(self, statement: str, text: Sequence[str]) -> bool:
        room = self.model.room
        if not self._anywhere(statement, text, room, THRESHOLD):
            return False
        # A true main clause can carry an invented aside past the model, though with less than its usual certainty.
        aside = statement.partition(", which ")[2]
        return (
            not aside
            or self._anywhere(statement, text, room, _CERTAIN)
            or self._anywhere(f"This {aside}", text, room, THRESHOLD)
        )

    def _anywhere(self, statement: str, text: Sequence[str], room: int, least: float) -> bool:
        for passage in passages(text, statement, room):
            score = self._score(passage, statement)
            if score is None:
                if room < _LEAST_ROOM:
                    raise CouldNotTest(
                        f"A sentence of {len(statement):,} characters is too long for the judge {self.model.name} "
                        "to read whole. Use a judge that takes longer texts."
                    )
                return self._anywhere(statement, text, min(room, len(passage)) // 2, least)
            if score >= least:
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


def _statement(piece: Piece) -> Statement:
    return Statement(piece.wording, piece.section, piece.starts_line)
