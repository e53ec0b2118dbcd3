"""A feature file as an editor may show it: with a marker in place of each held-out scenario and redacted value.

A marker has a random number, and stands for the same text wherever it is moved or copied. Before a draft is checked or
saved, each marker is replaced by its text.
"""

import re
import secrets
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from memtest._commands.authoring.layout import DEPTHS, LineKind, block_end, block_start, language_of, line_kinds
from memtest._commands.run.options import RunOptions
from memtest._commands.run.spec_index import SpecIndex
from memtest._core.errors import SpecError
from memtest._core.redaction import MASK, Redactor
from memtest._core.steps import Action, Check
from memtest._core.words import fold
from memtest._spec.text import tidy
from memtest._workflows.config import Workflow

_MARKER = re.compile(r"\((?:redacted|held out) [0-9a-f]{6}\)")
_HELD_OUT_LINE = re.compile(r"\s*# (\(held out [0-9a-f]{6}\))\s*")


@dataclass(frozen=True)
class RestoredText:
    text: str
    shown_lines: list[int]
    """For each of its lines, the number of the line that the person sees."""

    def shown_line(self, line: int) -> int:
        return self.shown_lines[min(max(line, 1), len(self.shown_lines)) - 1]


class HiddenParts:
    def __init__(self) -> None:
        self._texts: dict[str, str] = {}
        self._markers: dict[str, str] = {}
        self._lock = threading.Lock()

    def hide(self, text: str, path: Path, workflow: Workflow) -> str:
        lines = text.split("\n")
        shown = self._without_secrets(lines, path, workflow) if workflow.redact else list(lines)
        for start, end in reversed(list(held_out_spans(lines))):
            indent = lines[start][: len(lines[start]) - len(lines[start].lstrip())]
            marker = self._marker("held out", "\n".join(lines[start:end]))
            shown[start:end] = [f"{indent}# {marker}"]
        return "\n".join(shown)

    def restore(self, shown: str, path: Path) -> RestoredText:
        lines, numbers = [], []
        for number, line in enumerate(shown.split("\n"), 1):
            whole = _HELD_OUT_LINE.fullmatch(line)
            for marker in _MARKER.findall(line):
                if marker not in self._texts or (marker.startswith("(held out") and not whole):
                    cause = "This marker stands for something hidden, and has been changed."
                    raise SpecError(cause, "Undo that change.", path=path, line=number, at=marker)
            restored = self._texts[whole[1]] if whole else _MARKER.sub(lambda found: self._texts[found[0]], line)
            lines.append(restored)
            numbers += [number] * (restored.count("\n") + 1)
        return RestoredText("\n".join(lines), numbers)

    def behind(self, shown: str) -> dict[str, str]:
        """What its markers stand for, to be kept with a draft."""
        return {marker: self._texts[marker] for marker in _MARKER.findall(shown) if marker in self._texts}

    def adopt(self, texts: Mapping[str, str]) -> None:
        with self._lock:
            self._texts.update(texts)
            self._markers.update({text: marker for marker, text in texts.items()})

    def _marker(self, kind: str, text: str) -> str:
        with self._lock:
            while text not in self._markers:
                if (marker := f"({kind} {secrets.token_hex(3)})") not in self._texts:
                    self._texts[marker], self._markers[text] = text, marker
            return self._markers[text]

    def _without_secrets(self, lines: Sequence[str], path: Path, workflow: Workflow) -> list[str]:
        """In a line that memtest cannot read, nothing says which value is whose, so all of it is hidden."""
        parsed_file = SpecIndex(RunOptions(reveal=True), workflow.folder).parsed_file(path, draft="\n".join(lines))
        understood, unread, known = set[int](), set[int](), set[str]()
        for entry in parsed_file.entries:
            scenario = entry.compiled.scenario
            known |= entry.redactor.secrets
            understood.add(scenario.line)
            for step, parsed in zip(scenario.steps, entry.compiled.parsed_steps, strict=True):
                (understood if isinstance(parsed, Action | Check) else unread).update((step.line, *step.row_lines))
        # A mistake in a line that is no step may be a step that was taken for a description.
        unread |= {problem.line for problem in parsed_file.problems if problem.path == path} - understood
        redactor, shown = Redactor(workflow.redact, known), []
        previous: LineKind = "blank"
        readable = True
        for number, (line, kind) in enumerate(zip(lines, line_kinds(lines), strict=True), 1):
            if kind in ("step", "row"):
                readable = previous == "examples" or (number in understood and number not in unread)
            elif kind != "quoted":
                readable = kind != "text" or (number not in unread and bool(parsed_file.entries))
            shown.append(self._mask_values(line, redactor) if readable else self._mask_line(line, kind))
            previous = previous if kind in ("blank", "comment", "text") else kind
        return shown

    def _mask_line(self, line: str, kind: LineKind) -> str:
        found = re.fullmatch(r"(\s*\S+\s+)(\S.*)" if kind == "step" else r"(\s*)(\S.*)", line)
        return found[1] + self._marker("redacted", found[2]) if found else line

    def _mask_values(self, line: str, redactor: Redactor) -> str:
        masked = redactor.text(line)
        if redactor.text(tidied := tidy(masked)) != tidied:
            # The value is spelt with characters that reading the file would drop or change.
            return self._mask_line(line, "text")
        if masked == line:
            return line
        pieces = masked.split(MASK)
        found = re.fullmatch("(.+?)".join(map(re.escape, pieces)), line)
        assert found is not None
        shown = pieces[0]
        for value, piece in zip(found.groups(), pieces[1:], strict=True):
            shown += self._marker("redacted", value) + piece
        return shown


def is_held_out_marker(line: str) -> bool:
    return _HELD_OUT_LINE.fullmatch(line) is not None


def held_out_spans(lines: Sequence[str]) -> Iterator[tuple[int, int]]:
    """From the first line to just past the last of each Feature, Rule or scenario that holds anything out."""
    tagged = [at for at, line in enumerate(lines) if "@" in line and _holds_out(line)]
    kinds = line_kinds(lines) if tagged else []
    end = 0
    for tag in tagged:
        if tag < end:
            continue
        if kinds[tag] == "quoted":
            # A block of text above was never closed, and must not uncover what follows it.
            kinds[tag:] = line_kinds(lines[tag:], language_of(lines))
        heading = next((at for at in range(tag, len(kinds)) if kinds[at] not in ("tags", "comment", "blank")), tag)
        if kinds[heading] == "feature":
            yield 0, block_end(kinds, heading, -1)
            return
        if kinds[heading] == "examples":
            heading = next((at for at in range(heading, end - 1, -1) if kinds[at] == "scenario"), heading)
        start = max(min(block_start(kinds, heading), tag), end)
        end = max(block_end(kinds, heading, min(DEPTHS.get(kinds[heading], 2), 2)), tag + 1)
        yield start, end


def _holds_out(line: str) -> bool:
    text = fold(tidy(line)).partition(" #")[0]
    return text.startswith("@") and "held-out" in (tag.strip() for tag in re.split(r"[@\s]", text))


def require_held_out_kept(before: str, after: str) -> None:
    """Nobody can see what deleting a marker would lose."""
    lines = before.split("\n")
    if any("\n".join(lines[start:end]) not in after for start, end in held_out_spans(lines)):
        raise SpecError("A held-out scenario would be lost.", 'Undo the deletion of the line that says "held out".')
