"""Finding steps, tables, tags and headings that Gherkin would take for a description, and so never run.

Gherkin accepts any text below a heading, up to the first step that is spelt exactly. A slip there is no syntax error:
the line is dropped, and the scenario passes without it. Real prose must stay free, so a line is refused only if it
starts with a keyword where prose is unusual, or if the rest of it resembles a known sentence.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from gherkin.dialect import Dialect

from memtest._core.errors import SpecError
from memtest._core.words import fold, nearest
from memtest._spec.text import tidy

# Bullets and numbering as Word pastes them, where "o" is the bullet of a second level.
_BULLET = re.compile(r'(?:[^\w"]++|\(?(?:\d[\d.]{0,7}|[a-z]|[ivx]{2,4})[.)]\s*+|o\s++)*+')
_TAGS_ONLY = re.compile(r"(?i)(?=.*@(?:critical|major|minor|held-out|trials))(?:\w+:)?(?:\s*+@[^\s@]++)+")
_ENGLISH = ("given", "when", "then", "and", "but")
_WRAPPED_AT = 40
_LONGEST = 1_000
_SAME, _CLOSE, _ALIKE = 1.0, 0.85, 0.7


class SyntaxHints:
    """`resembles(text, least)` says whether a text is that similar to a known sentence. 1 allows only a typo."""

    def __init__(self, resembles: Callable[[str, float], bool]) -> None:
        self._resembles = resembles
        self.use_language("en")

    def use_language(self, language: str) -> None:
        dialect = Dialect.for_name(language) or Dialect.for_name("en")
        assert dialect is not None
        spec = {kind: words for kind, words in dialect.spec.items() if isinstance(words, list)}
        steps = {kind: [word.strip() for word in spec[kind] if word.strip() != "*"] for kind in _ENGLISH}
        self.outline_keywords = set(spec["scenarioOutline"]) - set(spec["scenario"])
        self.keywords = [word for words in steps.values() for word in words]
        self._given, self._thens = steps["given"][0], steps["then"]
        self._leading = steps["given"] + steps["when"] + steps["then"]
        self._by_fold = {kind: words[0] for kind, words in steps.items()} | {fold(word): word for word in self.keywords}
        # Of the words for a scenario only the last, because "Example" is also everyday prose.
        self._scenarios = [*spec["scenarioOutline"], spec["scenario"][-1]]
        self._containers = spec["scenario"] + spec["background"] + spec["rule"] + spec["feature"]
        self._headings = self._scenarios + self._containers + spec["examples"]
        self._untidy = {tidy(word): word for words in spec.values() for word in words if tidy(word) != word}
        longest_first = sorted([*self.keywords, *_ENGLISH], key=len, reverse=True)
        self._keyword = re.compile(rf"({'|'.join(map(re.escape, longest_first))})([\s:,;*_–—-]*)", re.IGNORECASE)

    def restore_keyword(self, line: str) -> str:
        """A few languages spell a keyword with the very spaces and quotes that `tidy` has made plain."""
        for tidied, word in self._untidy.items():
            if line.lstrip().startswith(tidied):
                return line.replace(tidied, word, 1)
        return line

    def step_in_name(self, name: str) -> str | None:
        """A step on its heading's line. With only one space before it, "When" may be part of the name."""
        for found in re.finditer(rf"(\s+)({'|'.join(map(re.escape, self.keywords))}) ", name[:_LONGEST]):
            if (found[1] != " " or found[2] == self._given) and self._resembles(name[found.end() :], _SAME):
                return name[found.start(2) :]
        return None

    def in_description(self, lines: Sequence[str], prose: bool) -> Iterator[tuple[int, SpecError]]:
        """Each line that was meant to run, by position. `prose` says that free text is usual, as under a Feature."""
        lines = [line[:_LONGEST] for line in lines]
        errors: list[SpecError | None] = []
        for position, (line, below) in enumerate(zip(lines, [*lines[1:], ""], strict=False)):
            continues = position > 0 and not errors[-1] and self._continues(lines[position - 1], line)
            above_then = _first_word(line) in self.keywords and _first_word(below) in self._thens
            errors.append(_table_or_tags(line) or self.as_step(line, prose or continues, above_then))
        for position, (line, below) in enumerate(zip(lines, [*lines[1:], ""], strict=False)):
            above_given = line.isalpha() and fold(_first_word(below)) == fold(self._given)
            above_steps = above_given or any(errors[position + 1 : position + 3])
            if error := errors[position] or self.as_heading(line, above_steps):
                yield position, error

    def _continues(self, above: str, line: str) -> bool:
        """Whether the line only carries on the sentence above it."""
        starts_step = fold(_first_word(line)) in map(fold, self._leading)
        return line[0].islower() and above[-1] not in ".:!?" and (len(above) >= _WRAPPED_AT or not starts_step)

    def as_heading(self, line: str, above_steps: bool) -> SpecError | None:
        """The error for a misspelt heading. With no steps below, "Rules:" and "Rule 7 says" drop nothing."""
        label, colon, rest = line.replace("：", ":").partition(":")
        heading = nearest(re.sub(r"^\W+|[\s\d.#]+$", "", label), self._headings, cutoff=0.8) if colon else None
        if heading:
            wrong_case = heading in self._containers and fold(label) == fold(heading)
            refused = label != heading and (above_steps or wrong_case or heading in self._scenarios)
        else:
            label, rest = re.split(r"[\s;.–—-]+|$", line, maxsplit=1)
            heading = nearest(label, self._headings, cutoff=0.85)
            is_title = fold(label) in map(fold, self._scenarios) and not re.search(r"^\d+ [a-z]|[.,]$|:", rest)
            refused = is_title or (above_steps and (heading in self._scenarios or not rest[:1].islower()))
        if not (heading and refused):
            return None
        meant = f"{heading}: {rest.strip()}".strip()
        return _not_run("A heading must be spelt exactly, with a colon", f'Did you mean "{meant}"?', label)

    def as_step(self, line: str, prose: bool, above_then: bool = False) -> SpecError | None:
        """The error for a line that looks like a step, or None if it does not."""
        line = line[:_LONGEST]
        bare = _BULLET.sub("", line, count=1)
        if bare.startswith('"') and self._keyword.match(bare, 1):
            bare = bare.strip('"')
        written, keyword, rest, certain = self._split_keyword(bare)
        has_full_stop = line.endswith(".")
        # Prose starts with "When" and "But" too, so there the rest must look like a step as well.
        opens_step = not prose and (keyword in self._leading or written.islower() or ":" in bare[:5])
        least = _ALIKE if certain or (not has_full_stop and len(written) > 3) else _SAME
        is_step = (certain and (above_then or opens_step)) or self._resembles(rest, _CLOSE if prose else least)
        if keyword and is_step and not self._resembles(bare, _SAME):
            if line.startswith(f"{keyword} "):
                return _not_run("This step is in no scenario", 'Put "Scenario:" or "Background:" above it.')
            cause = "A step's keyword must come first and be spelt exactly, with its capital letter"
            return _not_run(cause, f"Did you mean: {keyword} {rest}", written)
        # A label of up to three words, as in "Step 1: Given ...".
        for space in islice(re.finditer(r"\s+", line), 3):
            first, _, rest = line[space.end() :].partition(" ")
            if first in self.keywords and self._resembles(rest, _SAME):
                return _not_run("A step's keyword must come first", f"Did you mean: {first} {rest}")
        glued = self._keyword.match(bare)
        sentences = (bare, bare.partition(" ")[2], bare[glued.end() :] if glued else "")
        is_known = any(self._resembles(sentence, _SAME) for sentence in sentences)
        if is_known or (not has_full_stop and not prose and self._resembles(bare, _CLOSE)):
            return _not_run("This step has no keyword", "Start it with Given, When, Then or And, and a space.")
        return None

    def _split_keyword(self, line: str) -> tuple[str, str | None, str, bool]:
        """The first word or words, the keyword that they may stand for, the rest, and whether they certainly do."""
        found = self._keyword.match(line)
        if found and (found[2] or not line[found.end() :][:1].isalpha()):
            return found[1], self._by_fold.get(fold(found[1])), line[found.end() :], True
        first, _, rest = line.partition(" ")
        for keyword in self._leading:
            if len(keyword) > 3 and sorted(fold(keyword)) == sorted(fold(first)):
                return first, keyword, rest, True
        return first, nearest(first.rstrip(":,"), self.keywords, cutoff=0.5), rest, False


def _table_or_tags(line: str) -> SpecError | None:
    if line.startswith("|") or line.endswith("|"):
        return _not_run("This table belongs to no step", "Put it below its step, and start each row with |.")
    if _TAGS_ONLY.fullmatch(line):
        return _not_run("Tags cannot stand here", 'Put them alone on the line above "Scenario:" or "Feature:".')
    return None


def _not_run(cause: str, fix: str, at: str = "") -> SpecError:
    return SpecError(f"{cause}, so this line would not be run.", fix, at=at)


def _first_word(line: str) -> str:
    return line.partition(" ")[0]
