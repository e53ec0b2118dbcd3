"""Telling what a line was meant to be, when Gherkin takes it for free text or cannot place it at all."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from gherkin.dialect import Dialect
from gherkin.errors import NoSuchLanguageException, ParserException, UnexpectedEOFException

from memtest._core.errors import SpecError
from memtest._core.words import fold, nearest
from memtest._spec.text import tidy

# Bullets and numbering as Word pastes them, where "o" is the bullet of a second level.
_BULLET = re.compile(r'(?:[^\w"]++|\(?(?:\d[\d.]{0,7}|[a-z]|[ivx]{2,4})[.)]\s*+|o\s++)*+')
_TAGS_ONLY = re.compile(r"(?i)(?=.*@(?:critical|major|minor|held-out|trials))(?:\w+:)?(?:\s*+@[^\s@]++)+")
_WRAPPED_AT = 40
_LONGEST = 1_000
_LABEL_WORDS = 3
"""As in "Step 1: Given ...", or "TC-01 Given ..."."""
_SURE, _CLOSE, _ALIKE = 1.0, 0.85, 0.7


@dataclass(frozen=True)
class Stray:
    cause: str
    fix: str
    at: str = ""
    meant: str = ""
    """The line as it was meant, if that is known."""
    derails: bool = False
    """Past this line the parser finds fault with sound ones."""

    def refused(self, ignored: bool) -> SpecError:
        ending = ", so this line would be read as a description and ignored." if ignored else "."
        return SpecError(self.cause + ending, self.fix, at=self.at)


class SyntaxHints:
    """`resembles` says whether a text is at least so like a known sentence. 1 asks for one, or a slip away from one."""

    def __init__(self, resembles: Callable[[str, float], bool]) -> None:
        self._resembles = resembles
        self.speak("en")

    def speak(self, language: str) -> None:
        dialect = Dialect.for_name(language) or Dialect.for_name("en")
        assert dialect is not None
        self._outlines = set(dialect.scenario_outline_keywords) - set(dialect.scenario_keywords)
        self._examples, self._backgrounds = dialect.examples_keywords, dialect.background_keywords
        self._features = dialect.feature_keywords
        # "Example" is a word of everyday prose as well.
        self._scenarios = [*dialect.scenario_outline_keywords, dialect.scenario_keywords[-1]]
        self._headings = [
            *dialect.scenario_outline_keywords,
            *dialect.scenario_keywords,
            *dialect.examples_keywords,
            *dialect.background_keywords,
            *dialect.rule_keywords,
            *dialect.feature_keywords,
        ]
        spellings = (word for words in dialect.spec.values() if isinstance(words, list) for word in words)
        self._untidy = {tidy(word): word for word in spellings if tidy(word) != word}
        self._thens = _words(dialect.then_keywords)
        self._leading = _words([*dialect.given_keywords, *dialect.when_keywords]) + self._thens
        self.keywords = self._leading + _words([*dialect.and_keywords, *dialect.but_keywords])
        self._in_english = dict(
            zip(
                ("given", "when", "then", "and", "but"),
                (self._leading[0], *(_words(one)[0] for one in _later_keywords(dialect))),
                strict=True,
            )
        )
        longest_first = sorted([*self.keywords, *self._in_english], key=len, reverse=True)
        self._keyword = re.compile(rf"({'|'.join(map(re.escape, longest_first))})([\s:,;*_–—-]*)", re.IGNORECASE)

    def restored(self, line: str) -> str:
        """A few languages spell a keyword with the very spaces and quotes that tidying has made plain."""
        word = next((word for word in self._untidy if line.lstrip().startswith(word)), None)
        return line.replace(word, self._untidy[word], 1) if word else line

    def is_outline(self, keyword: str) -> bool:
        return keyword in self._outlines

    def is_step(self, text: str) -> bool:
        return self._step(text[:_LONGEST], prose=True) is not None

    def step_within(self, name: str) -> str | None:
        """The step that has slipped up beside a name. One space before "When" may be just the name's own."""
        for found in re.finditer(rf"(\s+)({'|'.join(map(re.escape, self.keywords))}) ", name[:_LONGEST]):
            if (found[1] != " " or found[2] == self._leading[0]) and self._resembles(name[found.end() :], _SURE):
                return name[found.start(2) :]
        return None

    def mistaken(self, texts: Sequence[str], prose: bool) -> Iterator[tuple[int, SpecError]]:
        """The lines of a description that were meant to run, by position. Under a Feature or Rule, `prose` is usual."""
        texts = [text[:_LONGEST] for text in texts]
        hints: list[Stray | None] = []
        for position, text in enumerate(texts):
            runs_on = bool(position) and not hints[-1] and self._runs_on(texts[position - 1], text)
            paired = self._asks_then_checks(texts[position : position + 2])
            hints.append(_not_prose(text) or self._step(text, prose or runs_on, sure=paired))
        for position, text in enumerate(texts):
            below = fold("".join(texts[position + 1 : position + 2]).partition(" ")[0])
            leads = any(hints[position + 1 : position + 3]) or (text.isalpha() and below == fold(self._leading[0]))
            if stray := hints[position] or self._heading(text, sure=leads):
                yield position, stray.refused(ignored=True)

    def _runs_on(self, above: str, text: str) -> bool:
        """Whether a line only carries on the sentence above it."""
        leads = fold(text.partition(" ")[0]) in map(fold, self._leading)
        return text[0].islower() and above[-1] not in ".:!?" and (len(above) >= _WRAPPED_AT or not leads)

    def _asks_then_checks(self, texts: Sequence[str]) -> bool:
        firsts = [text.partition(" ")[0] for text in texts]
        return len(firsts) == 2 and firsts[0] in self.keywords and firsts[1] in self._thens

    def _heading(self, text: str, sure: bool) -> Stray | None:
        """Unless it is `sure` not to be prose, "Rules:" and "Rule 7 says" are let be: they drop nothing."""
        label, colon, rest = text.replace("：", ":").partition(":")
        if colon and len(label) < 25:
            word = re.sub(r"^\W+|[\s\d.#]+$", "", label)
            heading = nearest(word, self._headings, cutoff=0.8)
            if heading and label == heading:
                return self._misplaced(heading) if sure else None
            exact = heading and fold(label) == fold(heading)
            if heading and (sure or heading in self._scenarios or (exact and heading not in self._examples)):
                meant = f"{heading}:{rest}"
                return Stray(
                    f'"{label}:" is not spelt as Gherkin needs it', f'Did you mean "{meant}"?', label, meant, True
                )
        for heading in self._headings:
            if found := re.match(rf"(?i){re.escape(heading)}\b(?!')[\s;.–—-]*", text):
                rest = text[found.end() :]
                titled = heading in self._scenarios and not (colon or re.search(r"^\d+ [a-z]|[.,]$", rest))
                if titled or (sure and (heading in self._scenarios or not rest[:1].islower())):
                    meant = f"{heading}: {rest}".strip()
                    return Stray(
                        f'"{heading}" needs a colon after it', f'Did you mean "{meant}"?', found[0].strip(), meant, True
                    )
        first, _, rest = text.partition(" ")
        if sure and (heading := nearest(first, [*self._scenarios, *self._backgrounds, *self._examples], cutoff=0.85)):
            meant = f"{heading}: {rest}".strip()
            return Stray(f'"{first}" is not spelt as Gherkin needs it', f'Did you mean "{meant}"?', first, meant, True)
        return None

    def _misplaced(self, heading: str) -> Stray:
        if heading in self._features:
            return Stray(f'A file has only one "{heading}:"', "Move this one to a file of its own.")
        if heading in self._backgrounds:
            fix = "Keep one Background, with no tags, above the first scenario of its Feature or Rule."
            return Stray(f'"{heading}:" cannot stand here', fix)
        return Stray(f'"{heading}:" cannot stand here', "Put Examples below the steps of an outline.")

    def _step(self, text: str, prose: bool, sure: bool = False) -> Stray | None:
        bare = _BULLET.sub("", text, count=1)
        bare = bare.strip('"') if self._keyword.match(bare, 1) and bare[0] == '"' else bare
        written, keyword, rest, exact = self._opening(bare)
        # Prose starts with "When" and "But" too, so there the rest must look like a step as well.
        plain = exact and (sure or (not prose and (keyword in self._leading or written.islower() or ":" in bare[:5])))
        unstopped = not text.endswith(".")
        least = _CLOSE if prose else _ALIKE if exact or (unstopped and len(written) > 3) else _SURE
        if keyword and (plain or self._resembles(rest, least)) and not self._resembles(bare, _SURE):
            if text.startswith(f"{keyword} "):
                return Stray("This step is in no scenario", 'Put "Scenario:" or "Background:" above it.')
            return Stray(
                "A step's keyword must come first and be spelt exactly, with its capital letter",
                f"Did you mean: {keyword} {rest}",
                written,
                f"{keyword} {rest}",
            )
        for label in islice(re.finditer(r"\s+", text), _LABEL_WORDS):
            first, _, rest = text[label.end() :].partition(" ")
            if first in self.keywords and self._resembles(rest, _SURE):
                meant = f"{first} {rest}"
                return Stray("A step's keyword must come first", f"Did you mean: {meant}", text[: label.start()], meant)
        glued = self._keyword.match(bare)
        unkeyed = (bare, bare.partition(" ")[2], bare[glued.end() :] if glued else "")
        if any(self._resembles(one, _SURE) for one in unkeyed) or (
            unstopped and not prose and self._resembles(bare, _CLOSE)
        ):
            return Stray("This step has no keyword", "Start it with Given, When, Then or And, and a space.")
        return None

    def _opening(self, text: str) -> tuple[str, str | None, str, bool]:
        """The first word or words, the keyword that they may stand for, the rest, and whether they surely do."""
        found = self._keyword.match(text)
        if found and (found[2] or not text[found.end() :][:1].isalpha()):
            keyword = nearest(found[1], self.keywords, cutoff=1) or self._in_english.get(fold(found[1]))
            return found[1], keyword, text[found.end() :], True
        first, _, rest = text.partition(" ")
        letters = sorted(fold(first))
        jumbled = next((word for word in self._leading if len(word) > 3 and sorted(fold(word)) == letters), None)
        return first, jumbled or nearest(first.rstrip(":,"), self.keywords, cutoff=0.5), rest, bool(jumbled)

    def explained(self, error: ParserException, lines: Sequence[str]) -> tuple[Stray, int]:
        """One of the parser's errors in plain words, and the line that is at fault."""
        message, line = str(error), error.location["line"]
        text = lines[line - 1].strip()[:_LONGEST] if 0 < line <= len(lines) else ""
        expected = message.partition(", got '")[0]
        if isinstance(error, NoSuchLanguageException):
            return Stray("Gherkin has no such language", "Use a code such as fr or de, or remove the line."), line
        if isinstance(error, UnexpectedEOFException):
            if "#DocStringSeparator" in message and "#StepLine" not in message:
                opened = _last(lines, line, lambda one: one.startswith(('"""', "```")))
                cause = f"The file ends inside the block of text that starts on line {opened}"
                return Stray(cause, 'Close it with """ on a line of its own.'), line
            return Stray("The file ends where more was expected", "Finish or remove what its last lines start."), line
        if "inconsistent cell count" in expected:
            fix = r"Start and end each row with |, and write a | inside a cell as \|."
            return Stray("This row has more or fewer cells than the first row of its table", fix), line
        if "tag may not contain whitespace" in expected:
            fix = "Start each tag with @, join its words with -, and give the tags a line of their own."
            return Stray("A tag cannot hold a space", fix), line
        if "#FeatureLine" in expected:
            stray = self._heading(text, sure=True)
            if stray and stray.meant.startswith(tuple(self._features)):
                return stray, line
            fix = 'Put "Feature:" and a name above this. For another language, the first line is like "# language: fr".'
            return Stray(
                "A feature file must start with its Feature line", fix, derails=bool(stray or self.is_step(text))
            ), line
        if "#StepLine" not in expected and "#EOF" not in expected:
            stray = self._heading(text, sure=True)
            if stray and stray.meant:
                return stray, line
            tagged = _last(lines, line, lambda one: one.startswith("@"))
            fix = 'Put them on the line above "Scenario:", "Examples:", "Rule:" or "Feature:".'
            return Stray("Tags cannot stand here", fix, derails=True), tagged
        return self._unplaced(text), line

    def _unplaced(self, text: str) -> Stray:
        if "|" in text[-1:] and not text.startswith("|"):
            return Stray("A table's row must start with |", "Put | before its first cell.")
        if not text.startswith("|") and (stray := self._step(text, prose=False) or self._heading(text, sure=True)):
            return stray
        return Stray(
            "This line does not fit here",
            "Start a step with Given, When, Then or And, a table's row with |, and a remark with #. "
            "Keep each step on one line, and the Background above every scenario.",
        )


def _not_prose(text: str) -> Stray | None:
    if text.startswith("|") or text.endswith("|"):
        return Stray("This table belongs to no step", "Put it below its step, and start each row with |.")
    if _TAGS_ONLY.fullmatch(text):
        return Stray("Tags cannot stand here", 'Put them alone on the line above "Scenario:" or "Feature:".')
    return None


def _last(lines: Sequence[str], before: int, holds: Callable[[str], bool]) -> int:
    return next((line for line in range(min(before - 1, len(lines)), 0, -1) if holds(lines[line - 1].strip())), before)


def _later_keywords(dialect: Dialect) -> tuple[Sequence[str], ...]:
    return dialect.when_keywords, dialect.then_keywords, dialect.and_keywords, dialect.but_keywords


def _words(keywords: Sequence[str]) -> list[str]:
    return [keyword.strip() for keyword in keywords if keyword.strip() != "*"]
