"""Telling what a line was meant to be, when Gherkin takes it for free text or cannot place it at all."""

import re
from collections.abc import Callable, Sequence

from gherkin.dialect import Dialect
from gherkin.errors import NoSuchLanguageException, ParserException, UnexpectedEOFException

from memtest._model.errors import SpecError
from memtest._model.words import fold, nearest

_IGNORED = "so this line would be read as a description and ignored"


class Strays:
    """`is_sentence` says whether a text is a known sentence, or a slip away from one."""

    def __init__(self, is_sentence: Callable[[str], bool]) -> None:
        self._is_sentence = is_sentence
        self.speak("en")

    def speak(self, language: str) -> None:
        dialect = Dialect.for_name(language)
        assert dialect is not None
        self._outlines = set(dialect.scenario_outline_keywords) - set(dialect.scenario_keywords)
        self._headings = [
            *dialect.scenario_outline_keywords,
            *dialect.scenario_keywords,
            *dialect.examples_keywords,
            *dialect.background_keywords,
            *dialect.rule_keywords,
            *dialect.feature_keywords,
        ]
        self._leading = _words([*dialect.given_keywords, *dialect.when_keywords, *dialect.then_keywords])
        self._keywords = self._leading + _words([*dialect.and_keywords, *dialect.but_keywords])

    def is_outline(self, keyword: str) -> bool:
        return keyword in self._outlines

    def mistaken(self, text: str, prose: bool) -> SpecError | None:
        """The error for a description's line that was meant to run. Under a Feature or Rule, `prose` is expected."""
        if text.startswith("|"):
            return SpecError("This table belongs to no step, so it would be ignored.", "Put it below its step.")
        return self._step(text, prose) or self._heading(text)

    def _heading(self, text: str) -> SpecError | None:
        label, colon, rest = text.replace("：", ":").partition(":")
        if colon and len(label) < 25:
            if meant := nearest(re.sub(r"[\s\d]+$", "", label), self._headings, cutoff=0.8):
                return SpecError(
                    f'"{label}:" is not spelt as Gherkin needs it, {_IGNORED}.',
                    f'Did you mean "{meant}:{rest}"?',
                    at=label,
                )
            return None
        for heading in self._headings:
            # "Scenario One" lacks its colon; "Rule of thumb" and "Examples of this" are only prose.
            found = re.match(rf"(?i){re.escape(heading)}\b[\s;.-]*", text)
            if found and (heading in ("Scenario", "Scenario Outline") or not text[found.end() :][:1].islower()):
                return SpecError(
                    f'"{heading}" needs a colon after it, {_IGNORED}.',
                    f'Did you mean "{f"{heading}: {text[found.end() :]}".strip()}"?',
                    at=found[0].strip(),
                )
        return None

    def _step(self, text: str, prose: bool) -> SpecError | None:
        bare = re.sub(r"^(?:[-•·–*]|\d+[.)])\s*", "", text)
        first, _, rest = bare.partition(" ")
        keyword = nearest(first.rstrip(":,"), self._keywords, cutoff=0.5)
        if keyword and (
            self._is_sentence(rest) or (not prose and fold(first).rstrip(":,") in map(fold, self._leading))
        ):
            if prose and first == keyword:
                return SpecError(
                    f"This step is in no scenario, {_IGNORED}.", 'Put "Scenario:" or "Background:" above it.'
                )
            return SpecError(
                f"A step's keyword must come first and be spelt exactly, with its capital letter, {_IGNORED}.",
                f"Did you mean: {keyword} {rest}",
                at=first,
            )
        glued = next((word for word in self._keywords if fold(bare).startswith(fold(word))), "")
        if self._is_sentence(bare) or self._is_sentence(rest) or (glued and self._is_sentence(bare[len(glued) :])):
            return SpecError(
                f"This step has no keyword, {_IGNORED}.", "Start it with Given, When, Then or And, and a space."
            )
        return None

    def explained(self, error: ParserException, lines: Sequence[str]) -> SpecError:
        """One of the parser's errors, in plain words."""
        message, line = str(error), error.location["line"]
        text = lines[line - 1].strip() if 0 < line <= len(lines) else ""
        if isinstance(error, NoSuchLanguageException):
            return SpecError("Gherkin has no such language.", "Use a code such as fr or de, or remove the line.")
        if isinstance(error, UnexpectedEOFException):
            if "#DocStringSeparator" in message and "#StepLine" not in message:
                return SpecError('The file ends inside a block of text that starts with """.', 'Close it with """.')
            return SpecError("The file ends where more was expected.", "Finish or remove what its last lines start.")
        if "inconsistent cell count" in message:
            return SpecError(
                "This row has more or fewer cells than the first row of its table.",
                r"Start and end each row with |, and write a | inside a cell as \|.",
            )
        if "tag may not contain whitespace" in message:
            return SpecError("A tag cannot hold a space.", "Start each tag with @, and join words with -.")
        meant = None if text.startswith("|") else self._step(text, prose=False) or self._heading(text)
        if meant:
            (problem,) = meant.problems
            return SpecError(problem.cause.replace(f", {_IGNORED}", ""), problem.fix, at=problem.at)
        if "#FeatureLine" in message:
            return SpecError(
                "A feature file must start with its Feature line.", 'Put "Feature:" and a name above this.'
            )
        return SpecError(
            "This line does not fit here.",
            "Start a step with Given, When, Then or And, a table's row with |, and a remark with #. "
            "Keep each step on one line, and the Background above every scenario.",
        )


def _words(keywords: Sequence[str]) -> list[str]:
    return [keyword.strip() for keyword in keywords if keyword.strip() != "*"]
