"""Judging each statement of one text (`own`) against another (`other`).

1. A statement that the other text has word for word passes.
2. One with a figure, name or acronym that the other text lacks fails, whatever a model would say.
3. For the rest, the model must find some wording of the statement supported by some passage of the other text.
4. Then each is judged with its headings or antecedent, which can rescue a fragment or fail a misplaced statement.
"""

import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

from memtest._core.errors import CouldNotTest
from memtest._pipelines.judge_settings import Slip
from memtest._pipelines.judges import exact
from memtest._pipelines.judges.exact import ParsedStatement, ParsedText
from memtest._pipelines.judges.passages import passages
from memtest._pipelines.judges.statements import Segment, normalize, split_text
from memtest._pipelines.statements import Statement
from memtest._stores.embedders.disk import DiskCache

THRESHOLD = 0.7
UNSUPPORTED = "statement"  # The fault when only the model objects.

# Version 0.1.0 wrote under "verdict", and could give the revision of other weights than those that ran.
_CACHE_PREFIX = "verdict-2"
_CERTAIN = 0.995
# A true heading can carry a false statement past the model, and joined to a true one it is seldom a sentence.
_SURE_IN_CONTEXT, _LEAST_IN_CONTEXT = 0.98, 0.3
_LEAST_ROOM = 150
_PARTIES = re.compile(r"(?i)\b(?:assistant|agent|customer|user)\b")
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


class Judge:
    def __init__(
        self, model: JudgeModel, cache: DiskCache | None, allow: Sequence[str] = (), locale: str | None = None
    ) -> None:
        """`cache` keeps scores between runs. Give one only if the model's revision identifies its weights."""
        self.model, self._cache, self._allow, self._locale = model, cache, allow, locale
        self._scores: dict[tuple[str, str], float | None] = {}

    def statements(self, text: str) -> tuple[Statement, ...]:
        """The text as it is cut up, with nothing judged."""
        return tuple(_unjudged(segment) for segment in split_text(text, self._allow))

    def states_anything(self, text: str) -> bool:
        return any(segment.body for segment in split_text(text, self._allow))

    def judged(self, source: str, summary: str, slip: Slip) -> tuple[Statement, ...]:
        """The statements of the summary (for "added") or of the source (for "dropped"), each with its fault."""
        text, against = (summary, source) if slip == "added" else (source, summary)
        segments = split_text(text, self._allow)
        own, other = ParsedText(segments, self._locale), ParsedText(split_text(against, self._allow), self._locale)
        verdicts = {statement.segment: self._verdict(statement, own, other, slip) for statement in own.statements}
        if other.claims:
            self._judge_in_context(verdicts, own, other)
        return tuple(verdicts.get(segment) or _unjudged(segment) for segment in segments)

    def stated(self, text: str, claim: str) -> tuple[bool, ...]:
        """For each sentence of the claim, whether the text states it."""
        own = ParsedText(split_text(claim, ()), self._locale)
        other = ParsedText(split_text(text, ()), self._locale)
        # A reply says "I" and "you" where a claim about it may say "the assistant" and "the customer".
        as_speech = [f"The assistant says to the customer: {sentence}" for sentence in other.claims]
        verdicts = []
        for statement in own.statements:
            faults = self._faults(statement, own, other, "added")
            if faults == [(UNSUPPORTED, "")] and as_speech and _PARTIES.search(statement.claim):
                verdicts.append(self._is_supported(statement.claim, as_speech))
            else:
                verdicts.append(not faults)
        return tuple(verdicts)

    def _verdict(self, statement: ParsedStatement, own: ParsedText, other: ParsedText, slip: Slip) -> Statement:
        segment, faults = statement.segment, self._faults(statement, own, other, slip)
        if not faults:
            return _unjudged(segment)
        # In "X, which means Y" it is often only Y that is at fault, and that is what a reader wants marked.
        head, sound = _CLAUSE.split(segment.body, maxsplit=1)[0], ""
        is_clause = head != segment.body and len(head.split()) > 3 and head.count("(") == head.count(")")
        if is_clause and head in segment.wording:
            clause = ParsedStatement(replace(segment, body=head), self._locale)
            if not self._faults(clause, own, other, slip):
                sound = segment.wording[: segment.wording.index(head) + len(head)]
        terms = tuple(dict.fromkeys(term for _, term in faults if term))
        return replace(_unjudged(segment), fault=faults[0][0], terms=terms, sound=sound)

    def _faults(self, item: ParsedStatement, own: ParsedText, other: ParsedText, slip: Slip) -> list[tuple[str, str]]:
        if normalize(item.claim) in other.verbatim:
            return []
        if missing := list(exact.missing_terms(item, own, other, slip)):
            return missing
        if slip == "dropped" and exact.is_bare_fact(item, own, other):
            return []
        wordings = exact.wordings(item, other, slip) if other.claims else []
        return [] if any(self._is_supported(wording, other.claims) for wording in wordings) else [(UNSUPPORTED, "")]

    def _judge_in_context(self, verdicts: dict[Segment, Statement], own: ParsedText, other: ParsedText) -> None:
        """Alone, "Identity" says too little to be supported, and too little to be wrong under "Not verified"."""

        def holds(statement: ParsedStatement, least: float) -> bool:
            wordings = exact.wordings_in_context(statement, other)
            return any(self._in_a_passage(wording, other.claims, self.model.room, least) for wording in wordings)

        for statement in own.statements:
            if verdicts[statement.segment].fault == UNSUPPORTED:
                heading = normalize(statement.segment.body)
                below = [item for item in own.statements if heading in map(normalize, item.segment.headings)]
                if all(holds(item, _SURE_IN_CONTEXT) for item in below or [statement]):
                    verdicts[statement.segment] = _unjudged(statement.segment)
        faulty = {normalize(segment.body) for segment, verdict in verdicts.items() if verdict.fault}
        for statement in own.statements:
            segment = statement.segment
            # Where the heading itself is at fault, that is the one thing to mark.
            sound = faulty.isdisjoint(map(normalize, (segment.body, *segment.headings, segment.antecedent)))
            if sound and not exact.has_same_context(statement, other) and not holds(statement, _LEAST_IN_CONTEXT):
                verdicts[segment] = replace(verdicts[segment], fault=UNSUPPORTED)

    def _is_supported(self, statement: str, text: Sequence[str]) -> bool:
        room = self.model.room
        if not self._in_a_passage(statement, text, room, THRESHOLD):
            return False
        # A true main clause can carry an invented aside past the model, though with less than its usual certainty.
        aside = statement.partition(", which ")[2]
        if not aside or self._in_a_passage(statement, text, room, _CERTAIN):
            return True
        return self._in_a_passage(f"This {aside}", text, room, THRESHOLD)

    def _in_a_passage(self, statement: str, text: Sequence[str], room: int, least: float) -> bool:
        for passage in passages(text, statement, room):
            score = self._score(passage, statement)
            if score is None:
                if room < _LEAST_ROOM:
                    raise CouldNotTest(
                        f"A sentence of {len(statement):,} characters is too long for the judge {self.model.name} "
                        "to read whole. Use a judge that takes longer texts."
                    )
                return self._in_a_passage(statement, text, min(room, len(passage)) // 2, least)
            if score >= least:
                return True
        return False

    def _score(self, text: str, statement: str) -> float | None:
        if (text, statement) not in self._scores:
            self._scores[text, statement] = self._stored_or_new_score(text, statement)
        return self._scores[text, statement]

    def _stored_or_new_score(self, text: str, statement: str) -> float | None:
        if self._cache is None:
            return self.model.support(text, statement)
        question = [_CACHE_PREFIX, self.model.name, self.model.revision, text, statement]
        key = hashlib.sha256(json.dumps(question).encode()).digest()
        if (stored := self._cache.read([key]).get(key)) is None:
            stored = json.dumps(self.model.support(text, statement)).encode()
            self._cache.write({key: stored})
        score: float | None = json.loads(stored)
        return score


def _unjudged(segment: Segment) -> Statement:
    return Statement(segment.wording, segment.section, segment.starts_line)
