"""From a feature file to its scenarios, refusing each shape that Gherkin would accept while dropping something."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from gherkin.errors import CompositeParserException, ParserException
from gherkin.parser import Parser

from memtest._core import limits
from memtest._core.errors import SpecError
from memtest._core.scenario import Role, Scenario, Step
from memtest._core.words import field_label, fold, suggestion
from memtest._core.workflow import BaseWorkflow
from memtest._spec import placeholders
from memtest._spec.backslashes import check_backslashes
from memtest._spec.file_problems import FileProblems
from memtest._spec.syntax_hints import SyntaxHints
from memtest._spec.tags import Level, read_labels

Node = Mapping[str, Any]
Steps = tuple[Step, ...]
Levels = tuple[Level, ...]

_ROLES: dict[str, Role] = {"Context": "given", "Action": "when", "Outcome": "then"}
_LANGUAGE = re.compile(r"(?m)^[ \t]*#[ \t]*language[ \t]*:[ \t]*([\w-]+)[ \t]*$")
_WEIGHTY_TAG = re.compile(r"(?i)(?:^|(?<=\s))@(?:critical|major|minor|held-out|trials:\d+)(?=\s*$|\s+@)|^@critical\b")
_ON_THE_HEADING = "This step is on the heading's line, so it would be read as a name and ignored."
_RULED = re.compile(r":?[-–—]{3,}:?")
_MOST_FILLED = 10 * limits.FEATURE_BYTES
_OPEN_ROW = re.compile(r"\s*\|(?:(?:[^|\\]|\\.)*\|)*+(.+)")
# A part of the parser's message, with the cause and the fix in plain words. The first that fits is used.
_SYNTAX_ERRORS = (
    ("Language not supported", "Gherkin has no such language.", "Use a code such as fr or de, or remove the line."),
    ("end of file", "The file ends where more was expected.", 'Close any """, and remove tags with nothing below.'),
    ("cell count", "This row has more or fewer cells than the first row of its table.", r"Write a | in a cell as \|."),
    ("contain whitespace", "A tag cannot hold a space.", "Start each tag with @, and join its words with -."),
    ("#FeatureLine", 'The file must start with "Feature:".', 'For another language, put "# language: fr" above it.'),
    ("expected: #TagLine", "Tags cannot stand above this line.", 'Put them on the line above "Scenario:" or "Rule:".'),
)
_LAYOUT = (
    "Start a step with Given, When, Then or And, a table's row with |, and a remark with #. "
    "Keep each step on one line, one Feature in a file, and the Background above every scenario."
)


def read_scenarios(
    findings: FileProblems, workflow: BaseWorkflow, hints: SyntaxHints, is_own: Callable[[str], bool]
) -> list[Scenario]:
    """Each scenario of the file that `findings` is about. What is wrong goes to `findings`."""
    scenarios: list[Scenario] = []
    try:
        if feature := _parse_feature(findings, hints):
            reader = _FeatureReader(findings, workflow, hints, is_own, feature["name"])
            scenarios += reader.group(feature, (), ())
            check_backslashes(findings, reader.row_lines)
    except SpecError as past_limit:
        findings.add(past_limit, 1)
        return []
    if not scenarios and not findings.problems:
        fix = 'Add "Scenario:" and its steps under a "Feature:" line, or remove the file.'
        findings.add(SpecError("This file has no scenario, so it tests nothing.", fix), 1)
    return scenarios


def _parse_feature(findings: FileProblems, hints: SyntaxHints) -> Node | None:
    if language := _LANGUAGE.search("\n".join(findings.lines[:50])):
        hints.use_language(language[1])
    try:
        feature: Node | None = Parser().parse("\n".join(map(hints.restore_keyword, findings.lines))).get("feature")
    except (CompositeParserException, ParserException) as failure:
        previous = ""
        for error in failure.errors if isinstance(failure, CompositeParserException) else [failure]:
            message, line = str(error).partition("): ")[2].partition(", got '")[0], error.location["line"]
            # While the parser waits for a heading, it repeats one complaint at each sound line.
            waiting = previous.startswith("expected") and "#StepLine" not in previous
            if not (waiting and message.endswith(previous)):
                findings.add(_syntax_error(message, findings.source(line).strip(), hints), line)
            previous = message
        return None
    hints.use_language(feature["language"] if feature else "en")
    return feature


def _syntax_error(message: str, text: str, hints: SyntaxHints) -> SpecError:
    for part, cause, fix in _SYNTAX_ERRORS:
        if part in message:
            return SpecError(cause, fix)
    slip = None if "|" in text else hints.as_step(text, prose=False) or hints.as_heading(text, above_steps=True)
    return slip or SpecError("This line does not fit here.", _LAYOUT)


@dataclass
class _FeatureReader:
    findings: FileProblems
    workflow: BaseWorkflow
    hints: SyntaxHints
    is_own: Callable[[str], bool]
    name: str
    lines_by_name: dict[str, int] = field(default_factory=dict)
    row_lines: set[int] = field(default_factory=set)
    scenario_count: int = 0
    step_count: int = 0
    filled_size: int = 0

    def group(self, node: Node, levels: Levels, background: Steps) -> Iterator[Scenario]:
        """The scenarios of a Feature or a Rule."""
        levels = (*levels, _tags(node))
        self._check_description(node, prose=True)
        for child in node["children"]:
            if "background" in child:
                self._check_description(child["background"])
                name = child["background"]["name"]
                if name.partition(" ")[0] in self.hints.keywords and self.hints.as_step(name, prose=True):
                    self._refuse(child["background"], _ON_THE_HEADING, "Move it to the next line.", name)
                own = self._steps_of(child["background"], background)
                self._check_placeholders(own, None, "a Background")
                background += own
            elif "rule" in child:
                if not any("scenario" in grandchild for grandchild in child["rule"]["children"]):
                    self._refuse(child["rule"], "This Rule has no scenario.", "Add one, or remove the Rule.")
                yield from self.group(child["rule"], levels, background)
            else:
                yield from self._scenario(child["scenario"], levels, background)

    def _scenario(self, node: Node, levels: Levels, background: Steps) -> Iterator[Scenario]:
        misread = self._check_description(node)
        self._check_name(node)
        own, levels = self._steps_of(node, background), (*levels, _tags(node))
        if not own:
            if not misread:
                self._refuse(node, "This scenario has no steps, so it would always pass.", "Add a When and a Then.")
            return
        if misread:
            self.findings.unsure.add(node["name"])
        if node["examples"]:
            for examples in node["examples"]:
                yield from self._examples(node, examples, (*levels, _tags(examples)), background, own)
        elif node["keyword"] in self.hints.outline_keywords:
            self._refuse(node, "This outline has no Examples.", 'Add "Examples:" and a table, or write "Scenario:".')
        elif self._check_placeholders(own, None, "a Scenario with no Examples"):
            yield self._build(node, _line(node), node["name"], (), levels, background, own)

    def _examples(
        self, node: Node, examples: Node, levels: Levels, background: Steps, own: Steps
    ) -> Iterator[Scenario]:
        self._check_description(examples)
        if not examples.get("tableBody"):
            self._refuse(examples, "These Examples have no rows, so nothing would run.", "Add one below the headings.")
            return
        columns, *rows = self._table([examples["tableHeader"], *examples["tableBody"]], limits.SCENARIOS_PER_FILE)
        named = (Step("", None, node["name"], _line(node), None, (), None), *own)
        if not self._check_placeholders(named, columns, "") or not self._check_columns(examples, columns, node, own):
            return
        uses = placeholders.count(named)
        for row_node, row in zip(examples["tableBody"], rows, strict=True):
            values = dict(zip(map(fold, columns), row, strict=True))
            self.filled_size += sum(uses[name] * len(value) for name, value in values.items())
            if self.filled_size > _MOST_FILLED:
                cause = f"With its Examples filled in, this file is past the limit of {_MOST_FILLED // 10**6} MB."
                raise SpecError(cause, "Split it into several files.", line=_line(row_node))
            first = row_node is examples["tableBody"][0]
            if len(rows) > 1 and (row == columns or (first and all(map(_RULED.fullmatch, row)))):
                what = "repeats the headings" if row == columns else "only rules a line"
                self._refuse(row_node, f"This row {what}, and would be run as an example.", "Remove it.")
                continue
            title = placeholders.fill(node["name"], values)
            if title == node["name"]:
                title = f"{title}: {row[0]}"
            steps = tuple(placeholders.fill_step(step, values, self.is_own) for step in own)
            yield self._build(node, _line(row_node), title, row, levels, background, steps)

    def _build(
        self, node: Node, line: int, title: str, example: tuple[str, ...], levels: Levels, background: Steps, own: Steps
    ) -> Scenario:
        self.scenario_count += 1
        self.step_count += len(background) + len(own)
        if self.scenario_count > limits.SCENARIOS_PER_FILE or self.step_count > limits.STEPS_PER_FILE:
            most = f"{limits.SCENARIOS_PER_FILE:,} scenarios or {limits.STEPS_PER_FILE:,} steps"
            cause = f"This file is past the limit of {most}, with each row of Examples counted."
            raise SpecError(cause, "Split it into several files.", line=line)
        labels, errors = read_labels(levels, self.workflow.tags)
        for error in errors:
            self.findings.add(error, line)
        self.findings.headings[line] = _line(node)
        path, steps = self.findings.path, background + own
        return Scenario(path, line, self.name, node["name"], title, example, labels, steps, len(background))

    def _check_name(self, node: Node) -> None:
        if step := self.hints.step_in_name(node["name"]):
            self._refuse(node, _ON_THE_HEADING, "Move it to the next line.", step)
        if not node["name"]:
            self._refuse(node, "This scenario has no name.", "Say after the colon what it shows.")
        elif (first := self.lines_by_name.setdefault(fold(node["name"]), _line(node))) != _line(node):
            self._refuse(node, f"The scenario on line {first} has the same name.", "Give each a name of its own.")

    def _steps_of(self, node: Node, before: Sequence[Step]) -> Steps:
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
            cause = f"This table has {len(rows):,} rows, and the limit is {most:,}."
            raise SpecError(cause, "Split it, or teach precedents from a CSV or XLSX file.", line=_line(rows[0]))
        for row in rows:
            self.row_lines.add(_line(row))
            source = self.findings.lines[_line(row) - 1].rstrip()
            if (found := _OPEN_ROW.fullmatch(source)) and not found[1].lstrip().startswith("# "):
                self._refuse(row, "The text after the last | would be dropped.", "End the row with |.", found[1])
        return [tuple(cell["value"] for cell in row["cells"]) for row in rows]

    def _check_placeholders(self, steps: Sequence[Step], columns: Sequence[str] | None, place: str) -> bool:
        """Whether each <placeholder> will be filled in."""
        sound = True
        for line, text in placeholders.texts(steps):
            if twice := placeholders.doubled(text, columns or ()):
                cause = f"{twice} would leave a pair of brackets around its value."
                self.findings.add(SpecError(cause, f"Did you mean {twice[1:-1]}?", at=twice), line)
                sound = False
            for name in islice(placeholders.unknown(text, columns or ()), 20):
                if columns is None:
                    cause, fix = f"<{name}> is never filled in within {place}.", "Write the value, or use an outline."
                else:
                    cause, fix = f"<{name}> is not a column of the Examples.", suggestion(name, columns)
                self.findings.add(SpecError(cause, fix, at=f"<{name}>"), line)
                sound = False
        return sound

    def _check_columns(self, examples: Node, columns: Sequence[str], node: Node, steps: Sequence[Step]) -> bool:
        """Whether no column's values would be dropped. One that only labels its row is allowed."""
        header = examples["tableHeader"]
        used = placeholders.count(steps)
        in_title = set(map(fold, placeholders.PLACEHOLDER.findall(node["name"])))
        workflow = self.workflow
        fields = {fold(field_label(name)) for name in (*workflow.fields, *workflow.precedent, *workflow.answer)}
        if len(set(map(fold, columns))) < len(columns):
            self._refuse(header, "Two columns have the same heading, so one would be dropped.", "Rename one.")
            return False
        outcomes = {fold(word) for kind in workflow.answer.values() if isinstance(kind, tuple) for word in kind}
        for position, column in enumerate(columns):
            if fold(column) in used:
                continue
            slip = placeholders.miswritten(column, steps)
            if slip and fold(column) not in in_title:
                line, written = slip
                cause = f'No step uses the column "{column}": this would be read as it stands.'
                self.findings.add(SpecError(cause, f"Did you mean <{column}>?", at=written), line)
                continue
            expects = all(fold(row["cells"][position]["value"]) in outcomes for row in examples["tableBody"])
            cause = f'No step uses the column "{column}", so its values would not be tested.'
            unused = SpecError(cause, f"Write <{column}> in a step, or remove the column.", at=column)
            if not used or (expects and fold(column) not in in_title) or fold(field_label(column)) in fields:
                self.findings.add(unused, _line(header))
            elif fold(column) not in in_title:
                self.findings.advise(unused, _line(header))
        return bool(used)

    def _check_description(self, node: Node, prose: bool = False) -> bool:
        """Refuse what was meant as a step or a heading, and would be read as free text. True if there is any."""
        if tag := _WEIGHTY_TAG.search(node["name"]):
            self._refuse(node, "A tag in a name would be ignored.", "Move it to the line above.", tag[0])
        described = [text.strip() for text in node.get("description", "").split("\n") if text.strip()]
        errors = list(self.hints.in_description(described, prose))
        line, lines = _line(node), self.findings.lines
        for position, error in errors:
            line = next((at + 1 for at in range(line, len(lines)) if lines[at].strip() == described[position]), line)
            self.findings.add(error, line)
        return bool(errors)

    def _refuse(self, node: Node, cause: str, fix: str, at: str = "") -> None:
        self.findings.add(SpecError(cause, fix, at=at), _line(node))


def _line(node: Node) -> int:
    return int(node["location"]["line"])


def _tags(node: Node) -> Level:
    return tuple((tag["name"].removeprefix("@"), _line(tag)) for tag in node["tags"])
