"""The phrases in one workflow's words: reading a sentence, and suggesting one for what cannot be read."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from memtest._model.errors import SpecError
from memtest._model.scenario import Table
from memtest._model.words import fold, nearest, spoken
from memtest._model.workflow import Workflow
from memtest._spec.phrases import PHRASES
from memtest._spec.phrases.phrase import AnyPhrase, Meaning
from memtest._spec.sentences import QUOTED, Reading, Sentence, field_pattern, trimmed

_WORD = re.compile(rf"{QUOTED}|([^\W\d]+(?:'s)?)")


class Phrasebook:
    def __init__(self, workflow: Workflow) -> None:
        self.workflow = workflow
        parts = {"q": QUOTED, "case": field_pattern({workflow.case: "text"}), "answer": field_pattern(workflow.answer)}

        def compiled(pattern: str) -> re.Pattern[str]:
            filled = re.sub(r"(?<!\?P)<(q|case|answer)>", lambda found: f"(?:{parts[found[1]]})", pattern)
            return re.compile(filled, re.IGNORECASE | re.DOTALL)

        self._patterns = [(phrase, compiled(phrase.pattern)) for phrase in PHRASES]
        self._read: dict[tuple[str, Table | None, Path], Meaning | None] = {}
        self._secrets: defaultdict[tuple[str, Table | None], set[str]] = defaultdict(set)

    def matches(self, text: str) -> list[tuple[AnyPhrase, re.Match[str]]]:
        sentence = trimmed(text).removesuffix(":").rstrip()
        return [(phrase, found) for phrase, pattern in self._patterns if (found := pattern.fullmatch(sentence))]

    def read(self, text: str, table: Table | None, folder: Path) -> Meaning | None:
        """What a step means, or None if it is no sentence of memtest's. `folder` is that of its feature file."""
        key = (text, table, folder)
        if key not in self._read:
            self._read[key] = self._read_anew(text, table, folder)
        return self._read[key]

    def _read_anew(self, text: str, table: Table | None, folder: Path) -> Meaning | None:
        matches = self.matches(text)
        if not matches:
            return None
        if len(matches) > 1:
            forms = " and as ".join(f"`{phrase.forms[0]}`" for phrase, _ in matches)
            raise SpecError(f"This can be read as {forms}.", "Rename the field or the case in memtest.toml.")
        ((phrase, found),) = matches
        if phrase.takes_table and not table:
            raise SpecError("This step needs a table below it.", "Add rows such as | field | value |.")
        if table and not phrase.takes_table:
            raise SpecError(
                "This step takes no table, so the table below it would be ignored.",
                f'Remove the table. To change the usual {self.workflow.case}, write "but with FIELD VALUE".',
            )
        secrets = self._secrets[text, table] if self.workflow.redact else set()
        meaning: Meaning = phrase.read(Reading(found, table or (), self.workflow, folder, secrets))
        return meaning

    def secrets(self, text: str, table: Table | None) -> set[str]:
        """How a step that has been read spells the values of redacted fields."""
        return self._secrets.get((text, table), set())

    def examples(self, phrase: AnyPhrase) -> list[Sentence]:
        return [phrase.write(meaning, self.workflow) for meaning in phrase.samples(self.workflow)]

    def unknown(self, text: str, own: Iterable[str] = ()) -> SpecError:
        """The error for a sentence that nothing matches. `own` are the sentences of the user's steps."""
        if re.sub(QUOTED, "", text).count('"'):
            return SpecError("A quote is opened and never closed.", 'Add the closing ".', at=text[text.rindex('"') :])
        mended, slip = self.mended(text)
        close = mended or nearest(re.sub(QUOTED, '""', text), [*self._example_texts, *own], cutoff=0.45)
        fix = f"Did you mean: {close}" if close else "`memtest steps` lists the sentences that it knows."
        return SpecError("memtest does not know this sentence.", fix, at=slip)

    def mended(self, text: str) -> tuple[str | None, str]:
        """The sentence with its slips put right, if that makes it a known one, and the first slip."""
        text = re.sub(r"(?<!\w)'([^']*)'(?!\w)", r'"\1"', text[:500]) if '"' not in text else text[:500]
        slips = [
            (found, close)
            for found in _WORD.finditer(text)
            if found[1] and fold(found[1]) not in self._vocabulary and (close := nearest(found[1], self._vocabulary))
        ]
        # A word that is only unknown may be a value, so try the fewest changes first.
        for count in range(len(slips[:4]) + 1):
            mended = text
            for found, close in reversed(slips[:count]):
                mended = mended[: found.start()] + close + mended[found.end() :]
            if self.matches(mended):
                return mended, slips[0][0][0] if count else ""
        return None, ""

    @cached_property
    def _example_texts(self) -> list[str]:
        return [sentence.text for phrase in PHRASES for sentence in self.examples(phrase)]

    @cached_property
    def _vocabulary(self) -> set[str]:
        workflow = self.workflow
        texts = [form for phrase in PHRASES for form in phrase.forms]
        texts += map(fold, map(spoken, [workflow.case, *workflow.fields, *workflow.precedent, *workflow.answer]))
        return {found[1] for text in texts for found in _WORD.finditer(text) if found[1] and found[1].islower()}
