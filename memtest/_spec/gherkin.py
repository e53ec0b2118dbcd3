"""From a feature file to its scenarios, refusing each shape that Gherkin would accept while dropping something."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from gherkin.errors import CompositeParserException, ParserException
from gherkin.parser import Parser

from memtest._core import limits
from memtest._core.errors import SpecError
from memtest._core.scenario import Role, Scenario, Step
from memtest._core.words import field_label, fold, suggestion
from memtest._core.workflow import BaseWorkflow
from memtest._spec.file_problems import FileProblems
from memtest._spec.placeholders import (
    PLACEHOLDER,
    doubled_placeholder,
    fill_placeholders,
    fill_step,
    miswritten_placeholder,
    texts,
    unknown_placeholders,
)
from memtest._spec.syntax_hints import SyntaxHints
from memtest._spec.tags import Level, read_labels

Node = Mapping[str, Any]

_ROLES: dict[str, Role] = {"Context": "given", "Action": "when", "Outcome": "then"}
_LANGUAGE = re.compile(r"\s*#\s*language\s*:\s*([\w-]+)\s*")
_WEIGHTY_TAG = re.compile(r"(?i)(?:^|(?<=\s))@(?:critical|major|minor|held-out|trials:\d+)(?=\s*$|\s+@)|^@critical\b")
_ON_THE_HEADING = "This step is on the heading's line, so it would be read as a name and ignored."
_RULED = re.compile(r":?[-–—]{3,}:?")
_MOST_FILLED = 10 * limits.FEATURE_BYTES
_PARSINGS = 5
_OPEN_ROW = re.compile(r"\s*\|(?:(?:[^|\\]|\\.)*\|)*+(.+)")


def read_scenarios(
    findings: FileProblems, workflow: BaseWorkflow, hints: SyntaxHints, is_own: Callable[[str], bool]
) -> list[Scenario]:
    """Each scenario of the file that `findings` is about. What is wrong goes to `findings`."""
    feature = _parse_feature(findings, hints)
    scenarios: list[Scenario] = []
    try:
        if feature:
            hints.speak(feature["language"])
            scenarios += _Feature(findings, workflow, hints, is_own, feature["name"]).group(feature, (), ())
    except SpecError as past_limit:
        findings.add(past_limit, 1)
        return []
    if not scenarios and not findings.problems:
        fix = 'Add "Scenario:" and its steps under a "Feature:" line, or remove the file.'
        findings.add(SpecError("This file has no scenario, so it tests nothing.", fix), 1)
    return scenarios


def _parse_feature(findings: FileProblems, hints: SyntaxHints) -> Node | None:
    """Where each fault has a sure correction, the file is read again with it, so that all else is found in one go."""
    hints.speak(next((found[1] for line in findings.lines[:50] if (found := _LANGUAGE.fullmatch(line))), "en"))
    lines = list(map(hints.restored, findings.lines))
    for _ in range(_PARSINGS):
        try:
            feature: Node | None = Parser().parse("\n".join(lines)).get("feature")
        except (CompositeParserException, ParserException) as failure:
            errors = failure.errors if isinstance(failure, CompositeParserException) else [failure]
        else:
            return feature
        faults: dict[int, str] = {}
        for error in errors:
            stray, line = hints.explained(error, lines)
            if line not in faults:
                faults[line] = stray.meant
                findings.add(stray.refused(ignored=False), line)
            # Once the parser has lost a heading, it finds fault with each sound line below it.
            if stray.derails:
                break
        if not all(faults.values()):
            break
        lines = [faults.get(number, text) for number, text in enumerate(lines, 1)]
    return None


class _Feature:
    def __init__(
        self,
        findings: FileProblems,
        workflow: BaseWorkflow,
        hints: SyntaxHints,
        is_own: Callable[[str], bool],
        name: str,
    ) -> None:
        self._is_own = is_own
        self._findings, self._workflow, self._hints, self._name = findings, workflow, hints, name
        self._path: Path = findings.path
        self._lines_by_name: dict[str, int] = {}
        self._scenarios = self._steps = self._filled = 0

    def group(self, node: Node, levels: tuple[Level, ...], background: tuple[Step, ...]) -> Iterator[Scenario]:
        """The scenarios of a Feature or a Rule."""
        levels = (*levels, _tags(node))
        self._description(node, prose=True)
        for child in node["children"]:
            if "background" in child:
                self._description(child["background"])
                if self._hints.is_step(name := child["background"]["name"]) and name.split()[0] in self._hints.keywords:
                    self._refuse(child["background"], _ON_THE_HEADING, "Move it to the next line.", name)
                own = self._steps_of(child["background"], background)
                self._placeholders(own, None, "a Background")
                background += own
            elif "rule" in child:
                if not any("scenario" in grandchild for grandchild in child["rule"]["children"]):
                    self._refuse(child["rule"], "This Rule has no scenario.", "Add one, or remove the Rule.")
                yield from self.group(child["rule"], levels, background)
            else:
                yield from self._scenario(child["scenario"], levels, background)

    def _scenario(self, node: Node, levels: tuple[Level, ...], background: tuple[Step, ...]) -> Iterator[Scenario]:
        misread = self._description(node)
        self._claim_name(node)
        own, levels = self._steps_of(node, background), (*levels, _tags(node))
        if not own:
            if not misread:
                self._refuse(node, "This scenario has no steps, so it would always pass.", "Add a When and a Then.")
            return
        if misread:
            self._findings.unsure.add(node["name"])
        if node["examples"]:
            for examples in node["examples"]:
                yield from self._examples(node, examples, (*levels, _tags(examples)), background, own)
        elif self._hints.is_outline(node["keyword"]):
            self._refuse(node, "This outline has no Examples.", 'Add "Examples:" and a table, or write "Scenario:".')
        elif self._placeholders(own, None, "a Scenario with no Examples"):
            yield self._made(node, _line(node), node["name"], (), levels, background, own)

    def _examples(
        self, node: Node, examples: Node, levels: tuple[Level, ...], background: tuple[Step, ...], own: tuple[Step, ...]
    ) -> Iterator[Scenario]:
        self._description(examples)
        if not examples.get("tableBody"):
            self._refuse(
                examples,
                "These Examples have no rows, so nothing would run.",
                "Add a row of values below the headings.",
            )
            return
        columns, *rows = self._table([examples["tableHeader"], *examples["tableBody"]], limits.SCENARIOS_PER_FILE)
        named = (Step("", None, node["name"], _line(node), None, (), None), *own)
        if not self._placeholders(named, columns, "") or not self._columns(examples, columns, node, own):
            return
        uses = Counter(fold(name) for _, text in texts(named) for name in PLACEHOLDER.findall(text))
        for row_node, row in zip(examples["tableBody"], rows, strict=True):
            values = dict(zip(map(fold, columns), row, strict=True))
            self._filled += sum(uses[name] * len(value) for name, value in values.items())
            if self._filled > _MOST_FILLED:
                cause = f"With its Examples filled in, this file is past the limit of {_MOST_FILLED // 10**6} MB."
                raise SpecError(cause, "Split it into several files.", line=_line(row_node))
            first = row_node is examples["tableBody"][0]
            if len(rows) > 1 and (row == columns or (first and all(map(_RULED.fullmatch, row)))):
                what = "repeats the headings" if row == columns else "only rules a line"
                self._refuse(row_node, f"This row {what}, and would be run as an example.", "Remove it.")
                continue
            title = fill_placeholders(node["name"], values)
            if title == node["name"]:
                title = f"{title}: {row[0]}"
            steps = tuple(fill_step(step, values, self._is_own) for step in own)
            yield self._made(node, _line(row_node), title, row, levels, background, steps)

    def _made(
        self,
        node: Node,
        line: int,
        title: str,
        example: tuple[str, ...],
        levels: tuple[Level, ...],
        background: tuple[Step, ...],
        own: tuple[Step, ...],
    ) -> Scenario:
        self._scenarios += 1
        self._steps += len(background) + len(own)
        if self._scenarios > limits.SCENARIOS_PER_FILE or self._steps > limits.STEPS_PER_FILE:
            raise SpecError(
                f"This file is past the limit of {limits.SCENARIOS_PER_FILE:,} scenarios or "
                f"{limits.STEPS_PER_FILE:,} steps, with each row of Examples counted.",
                "Split it into several files.",
                line=line,
            )
        labels, errors = read_labels(levels, self._workflow.tags)
        for error in errors:
            self._findings.add(error, line)
        self._findings.headings[line] = _line(node)
        steps = background + own
        return Scenario(self._path, line, self._name, node["name"], title, example, labels, steps, len(background))

    def _claim_name(self, node: Node) -> None:
        if step := self._hints.step_within(node["name"]):
            self._refuse(node, _ON_THE_HEADING, "Move it to the next line.", step)
        if not node["name"]:
            self._refuse(node, "This scenario has no name.", "Say after the colon what it shows.")
        elif (first := self._lines_by_name.setdefault(fold(node["name"]), _line(node))) != _line(node):
            self._refuse(node, f"The scenario on line {first} has the same name.", "Give each a name of its own.")

    def _steps_of(self, node: Node, before: Sequence[Step]) -> tuple[Step, ...]:
        steps: list[Step] = []
        role = before[-1].role if before else None
        for step in node["steps"]:
            if step["keywordType"] != "Conjunction":
                role = _ROLES.get(step["keywordType"])
            rows = step["dataTable"]["rows"] if "dataTable" in step else []
            table = tuple(self._table(rows, limits.TABLE_ROWS)) or None
            docstring = step["docString"]["content"] if "docString" in step else None
            keyword = step["keyword"].strip()
            steps.append(Step(keyword, role, step["text"], _line(step), table, tuple(map(_line, rows)), docstring))
        return tuple(steps)

    def _table(self, rows: Sequence[Node], most: int) -> list[tuple[str, ...]]:
        if len(rows) > most + 1:
            raise SpecError(
                f"This table has {len(rows):,} rows, and the limit is {most:,}.",
                "Split it, or teach precedents from a CSV or XLSX file.",
                line=_line(rows[0]),
            )
        for row in rows:
            source = self._findings.lines[_line(row) - 1].rstrip()
            if (found := _OPEN_ROW.fullmatch(source)) and not found[1].lstrip().startswith("# "):
                self._refuse(
                    row, "The text after the last | would be dropped.", "End the row with |.", found[1].strip()
                )
        return [tuple(cell["value"] for cell in row["cells"]) for row in rows]

    def _placeholders(self, steps: Sequence[Step], columns: Sequence[str] | None, place: str) -> bool:
        """Whether each <placeholder> will be filled in."""
        sound = True
        for line, text in texts(steps):
            if twice := doubled_placeholder(text, columns or ()):
                cause = f"{twice} would leave a pair of brackets around its value."
                self._findings.add(SpecError(cause, f"Did you mean {twice[1:-1]}?", at=twice), line)
                sound = False
            for name in islice(unknown_placeholders(text, columns or ()), 20):
                if columns is None:
                    cause, fix = f"<{name}> is never filled in within {place}.", "Write the value, or use an outline."
                else:
                    cause, fix = f"<{name}> is not a column of the Examples.", suggestion(name, columns)
                self._findings.add(SpecError(cause, fix, at=f"<{name}>"), line)
                sound = False
        return sound

    def _columns(self, examples: Node, columns: Sequence[str], node: Node, steps: Sequence[Step]) -> bool:
        """Whether no column's values would be dropped. One that only labels its row is let be."""
        header = examples["tableHeader"]
        used = {fold(name) for _, text in texts(steps) for name in PLACEHOLDER.findall(text)}
        in_title = set(map(fold, PLACEHOLDER.findall(node["name"])))
        workflow = self._workflow
        fields = {fold(field_label(name)) for name in (*workflow.fields, *workflow.precedent, *workflow.answer)}
        if len(set(map(fold, columns))) < len(columns):
            self._refuse(header, "Two columns have the same heading, so one would be dropped.", "Rename one.")
            return False
        outcomes = {fold(word) for kind in workflow.answer.values() if isinstance(kind, tuple) for word in kind}
        for position, column in enumerate(columns):
            if fold(column) in used:
                continue
            wrong = ((line, at) for line, text in texts(steps) if (at := miswritten_placeholder(column, text)))
            if fold(column) not in in_title and (slip := next(wrong, None)):
                cause = f'No step uses the column "{column}": this would be read as it stands.'
                self._findings.add(SpecError(cause, f"Did you mean <{column}>?", at=slip[1]), slip[0])
                continue
            expects = all(fold(row["cells"][position]["value"]) in outcomes for row in examples["tableBody"])
            unused = SpecError(
                f'No step uses the column "{column}", so its values would not be tested.',
                f"Write <{column}> in a step, or remove the column.",
                at=column,
            )
            if not used or (expects and fold(column) not in in_title) or fold(field_label(column)) in fields:
                self._findings.add(unused, _line(header))
            elif fold(column) not in in_title:
                self._findings.advise(unused, _line(header))
        return bool(used)

    def _description(self, node: Node, prose: bool = False) -> bool:
        """Refuse what was meant as a step or a heading, and would be read as free text. True if there is any."""
        if tag := _WEIGHTY_TAG.search(node["name"]):
            self._refuse(node, "A tag in a name would be ignored.", "Move it to the line above.", tag[0])
        said = [text.strip() for text in node.get("description", "").split("\n") if text.strip()]
        found, line, lines = False, _line(node), self._findings.lines
        for position, error in self._hints.mistaken(said, prose):
            line = next((at + 1 for at in range(line, len(lines)) if lines[at].strip() == said[position]), line)
            self._findings.add(error, line)
            found = True
        return found

    def _refuse(self, node: Node, cause: str, fix: str, at: str = "") -> None:
        self._findings.add(SpecError(cause, fix, at=at), _line(node))


def _line(node: Node) -> int:
    return int(node["location"]["line"])


def _tags(node: Node) -> Level:
    return tuple((tag["name"].removeprefix("@"), _line(tag)) for tag in node["tags"])
