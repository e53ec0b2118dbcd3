"""The phrases in one workflow's words: reading a sentence, and suggesting one for what cannot be read."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path
from typing import Generic

from memtest._core.errors import SpecError
from memtest._core.scenario import Table
from memtest._core.steps import ParsedStep
from memtest._core.words import field_label, fold, nearest, suggestion
from memtest._core.workflow import W
from memtest._spec.grammar import CLOSE_QUOTES, QUOTED, MatchedStep, Sentence, field_pattern, trim_sentence
from memtest._spec.phrase import AnyPhrase
from memtest._spec.wordings import means_the_same, plain_wording

_WORD = re.compile(rf"{QUOTED}|([^\W\d]+(?:'s)?)")
# What is probably meant, and so is suggested. What is certainly meant is accepted, by `plain_wording`.
_REWORDINGS = [
    (re.compile(rf"{QUOTED}|(?P<said>{said})", re.IGNORECASE), meant)
    for said, meant in (
        (r"^[-–—:] ?|(?: ?[,;!…]| ?\.\.+)$|,(?= with )", ""),
        (r"(?<!^)(?<!but )\b(?:but )?without\b", "but with no"),
        (r'(?<=\w) says(?= ")', " states"),
        (r'\b(?:does|should|must) not say(?= ")', "does not state"),
    )
]
_UNQUOTED_NAME = re.compile(r'(?i)(the agent (?:does not )?(?:rel(?:y|ies) on|recalls?|remembers?) )([^"]+)')
_ABOUT_A_FIELD = re.compile(
    r"(?i)the (?!agent|usual)(\w+(?: \w+)??) (?:is|mentions|states|does not (?:mention|state)) .+"
)
_MOST_SUGGESTIONS = 200


class Phrasebook(Generic[W]):
    def __init__(self, workflow: W, phrases: Sequence[AnyPhrase]) -> None:
        self.workflow, self.phrases = workflow, phrases
        parts = {"q": QUOTED, "case": field_pattern({workflow.case: "text"}), "answer": field_pattern(workflow.answer)}

        def compiled(pattern: str) -> re.Pattern[str]:
            filled = re.sub(r"(?<!\?P)<(q|case|answer)>", lambda found: f"(?:{parts[found[1]]})", pattern)
            return re.compile(filled, re.IGNORECASE | re.DOTALL)

        self._patterns = [(phrase, compiled(phrase.pattern)) for phrase in self.phrases]
        self._read: dict[tuple[str, Table | None, Path, str | None], ParsedStep | None] = {}
        self._secrets: defaultdict[tuple[str, Table | None], set[str]] = defaultdict(set)
        self._unknown: set[str] = set()
        self._slip_for = lru_cache(maxsize=4096)(lambda word: nearest(word, self._vocabulary))

    def matches(self, text: str) -> list[tuple[AnyPhrase, re.Match[str]]]:
        return self.exact_matches(text) or self.exact_matches(plain_wording(trim_sentence(text)))

    def exact_matches(self, text: str) -> list[tuple[AnyPhrase, re.Match[str]]]:
        """Without the other wordings, any of which a step of the user's may take for itself."""
        sentence = trim_sentence(text).removesuffix(":").rstrip()
        if "ı" in sentence or "İ" in sentence:
            sentence = _WORD.sub(self._dotted, sentence)
        return [(phrase, found) for phrase, pattern in self._patterns if (found := pattern.fullmatch(sentence))]

    def _dotted(self, found: re.Match[str]) -> str:
        """Turkish has two letters i, both of which match an English one."""
        word = found[0].replace("ı", "i").replace("İ", "i")
        return word if word.isascii() and {word.lower(), f"{word.lower()}s"} & self._vocabulary else found[0]

    def read(self, text: str, table: Table | None, folder: Path, docstring: str | None = None) -> ParsedStep | None:
        """What a step means, or None if it is no sentence of memtest's. `folder` is that of its feature file."""
        key = (text, table, folder, docstring)
        if key not in self._read:
            self._read[key] = self._read_anew(text, table, folder, docstring)
        return self._read[key]

    def _read_anew(self, text: str, table: Table | None, folder: Path, docstring: str | None) -> ParsedStep | None:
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
        if phrase.takes_docstring and not (docstring or "").strip():
            raise SpecError(
                "This step needs its text.", 'Put it in quotes, or below the step between two lines of """.'
            )
        if docstring is not None and not phrase.takes_docstring:
            raise SpecError('This step takes no block of text, so the one between """ would be ignored.', "Remove it.")
        if lacking := phrase.lacking(self.workflow):
            raise SpecError(f"This step needs {lacking}.", "Add that to memtest.toml.")
        secrets = self._secrets[text, table] if self.workflow.redact else set()
        step = MatchedStep(found, table or (), self.workflow, folder, secrets, docstring or "")
        parsed: ParsedStep = phrase.read(step)
        return parsed

    def secrets(self, text: str, table: Table | None) -> set[str]:
        """How a step that has been read spells the values of redacted fields."""
        return self._secrets.get((text, table), set())

    def examples(self, phrase: AnyPhrase) -> list[Sentence]:
        return [phrase.write(parsed, self.workflow) for parsed in phrase.examples(self.workflow)]

    def unknown(self, text: str, own: Iterable[str] = ()) -> SpecError:
        """The error for a sentence that nothing matches. `own` are the sentences of the user's steps."""
        if re.sub(QUOTED, "", text).count('"'):
            return SpecError("A quote is opened and never closed.", CLOSE_QUOTES, at=text[text.rindex('"') :])
        listed = "`memtest steps` lists the sentences that it knows."
        # Suggestions take time, and nobody reads thousands of them.
        if text not in self._unknown and len(self._unknown) >= _MOST_SUGGESTIONS:
            return SpecError("memtest does not know this sentence.", listed)
        self._unknown.add(text)
        own = list(own)
        corrected, slip = self.corrected(text)
        alike = (corrected, nearest(text, own, cutoff=0.8), self._nearest_example(text, own, 0.55))
        close = next((one for one in alike if one and means_the_same(text, one)), None) or self._reworded(text)
        about = _ABOUT_A_FIELD.fullmatch(plain_wording(text))
        if not close and about and not re.match(rf"(?i)(?:{field_pattern(self.workflow.answer)})\b", about[1]):
            fix = suggestion(about[1], map(field_label, self.workflow.answer))
            cause = f'memtest does not know this sentence: "{about[1]}" is not a field of the answer.'
            return SpecError(cause, f"{fix} {listed}".strip(), at=about[1])
        if not close:
            return SpecError("memtest does not know this sentence.", listed)
        return SpecError("memtest does not know this sentence.", f"Did you mean: {close}", at=slip)

    def resembles(self, text: str, least: float) -> bool:
        """Whether a line of a description is so like a sentence. "The decision is hard" only has the shape of one."""
        corrected = self.corrected(text)[0]
        # Prose is full of "should" and "contains", and ends in a full stop.
        if corrected and (self.exact_matches(corrected) or not text.endswith(".")):
            specific = re.search(r'"|\b\d|<\w|\busual\b', corrected) and not corrected.endswith(".")
            if specific or self.matches(corrected)[0][0].forms[0].endswith(":"):
                return True
            with suppress(SpecError):
                return self.read(corrected, None, self.workflow.folder) is not None
        return least < 1 and self._nearest_example(text, (), least) is not None

    def _nearest_example(self, text: str, own: Iterable[str], cutoff: float) -> str | None:
        """With the writer's own names in the place of the example's."""
        shapes = {re.sub(QUOTED, '""', example): example for example in self._example_texts}
        close = nearest(re.sub(QUOTED, '""', text), [*shapes, *own], cutoff=cutoff)
        if close not in shapes:
            return close
        names = iter(re.findall(QUOTED, text))
        personal = re.sub(QUOTED, lambda found: next(names, found[0]), shapes[close])
        return personal if self.matches(personal) else shapes[close]

    def _reworded(self, text: str) -> str | None:
        text = re.sub(r'^(?!The )([A-Z][^"]*?) (?:says|asks) "', r'"\1" says "', text)
        for said, meant in _REWORDINGS:
            text = said.sub(lambda found, meant=meant: found[0] if found["said"] is None else meant, text)  # type: ignore[misc]
        attempts = [text, re.sub(r"(?i)(?<!but) (?:but|with) (?!with)", " but with ", text, count=1)]
        if found := _UNQUOTED_NAME.fullmatch(trim_sentence(text)):
            attempts.append(f'{found[1]}"{found[2]}"')
        for attempt in attempts:
            corrected = self.corrected(attempt)[0]
            if corrected and means_the_same(attempt, corrected):
                return corrected
        return None

    def corrected(self, text: str) -> tuple[str | None, str]:
        """The sentence with its slips put right, if that makes it a known one, and the first slip."""
        text = re.sub(r"(?<!\w)'([^']*)'(?!\w)", r'"\1"', text[:500]) if '"' not in text else text[:500]
        unknown = (found for found in _WORD.finditer(text) if found[1] and fold(found[1]) not in self._vocabulary)
        slips = [(found, close) for found in islice(unknown, 6) if (close := self._slip_for(found[1]))]
        # A word that is only unknown may be a value, so try the fewest changes first.
        for count in range(len(slips[:4]) + 1):
            corrected = text
            for found, close in reversed(slips[:count]):
                corrected = corrected[: found.start()] + close + corrected[found.end() :]
            if self.matches(corrected):
                return corrected, slips[0][0][0] if count else ""
        return None, ""

    @cached_property
    def _example_texts(self) -> list[str]:
        return [sentence.text for phrase in self.phrases for sentence in self.examples(phrase)]

    @cached_property
    def _vocabulary(self) -> set[str]:
        workflow = self.workflow
        texts = [form for phrase in self.phrases for form in phrase.forms]
        texts += map(fold, map(field_label, [workflow.case, *workflow.fields, *workflow.precedent, *workflow.answer]))
        return {found[1] for text in texts for found in _WORD.finditer(text) if found[1] and found[1].islower()}
