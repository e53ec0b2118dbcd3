"""The workflows and scenarios that a run knows of, under the names by which every process knows them."""

import bisect
import re
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from memtest._commands.run.hidden_problems import hide_in_problems
from memtest._commands.run.options import RunOptions
from memtest._core.compiled import CompiledScenario
from memtest._core.errors import Problem, SpecError
from memtest._core.redaction import MASK, Redactor, secrets_in, without_credentials
from memtest._core.scenario import Labels, Scenario, Severity, Step
from memtest._core.steps import Action, Check
from memtest._core.words import one_line
from memtest._results.record import ScenarioRecord, StepRecord, TrialRecord
from memtest._spec.compile import NoOwnSteps, OwnSteps, compile_file
from memtest._spec.phrasebook import Phrasebook
from memtest._workflows.config import Workflow, load_workflow
from memtest._workflows.files import configs_at, find_config, is_excluded, python_test_files
from memtest._workflows.phrases import PHRASES

_NO_SECRETS = Redactor()


@dataclass(frozen=True, slots=True)
class ScenarioEntry:
    """One scenario of a run."""

    compiled: CompiledScenario
    phrasebook: Phrasebook[Workflow]
    folder: str
    file: str
    name: str
    row: str
    """An outline's values, which go in brackets after the name."""
    trials: int
    hidden: bool
    in_shard: bool
    redactor: Redactor
    alias: str
    """What a held-out scenario is called, even with --reveal. Empty for any other."""

    digest: int
    """Of its feature file and its workflow, to tell a worker that has another copy of them."""

    @property
    def label(self) -> str:
        """Names the scenario within its workflow, alike on every run."""
        return (f"{self.file}::{self.alias}" if self.alias else self.id).removeprefix(f"{self.folder}/")

    @property
    def id(self) -> str:
        return f"{self.file}::{self.item_name()}"

    @property
    def tags(self) -> Sequence[str]:
        labels = self.compiled.scenario.labels
        return ("held-out", labels.severity) if self.hidden else labels.tags

    def item_name(self, *parameters: str) -> str:
        inside = "-".join(filter(None, (self.row, *parameters)))
        return f"{self.name}[{inside}]" if inside else self.name

    def trial_name(self, number: int) -> str:
        return self.item_name(f"trial {number}" if self.trials > 1 else "")

    def record(self, trials: Sequence[TrialRecord], selected: bool = True) -> ScenarioRecord:
        scenario, hide = self.compiled.scenario, self.redactor.text
        steps = [
            self._step(step, parsed) for step, parsed in zip(scenario.steps, self.compiled.parsed_steps, strict=True)
        ]
        return ScenarioRecord.model_construct(
            id=self.id,
            workflow=self.folder,
            file=self.file,
            line=0 if self.hidden else scenario.line,
            feature="" if self.hidden else hide(scenario.feature),
            title=self.name if self.hidden else hide(scenario.title),
            tags=list(self.tags),
            severity=scenario.labels.severity,
            hidden=self.hidden,
            selected=selected,
            planned=self.trials,
            steps=[] if self.hidden else steps,
            trials=sorted(trials, key=lambda trial: trial.number),
        )

    def _step(self, step: Step, parsed: object) -> StepRecord:
        if self.redactor.fields and not isinstance(parsed, Action | Check):
            # Nothing says which of its words belong to which field.
            step = replace(step, text=f"{MASK}, a step of your own", table=None, docstring=None)
        hide = self.redactor.text
        table = [list(map(hide, row)) for row in step.table] if step.table else None
        docstring = step.docstring and hide(step.docstring)
        return StepRecord(keyword=step.keyword, text=hide(step.text), line=step.line, table=table, docstring=docstring)


@dataclass(frozen=True)
class PythonTest:
    """One trial of a test that asks for the `memtest` fixture, in a form that can travel from an xdist worker."""

    nodeid: str
    file: str
    name: str
    row: str
    """The ids of its own parameters."""
    line: int
    title: str
    tags: Sequence[str]
    severity: Severity
    number: int
    trials: int


@dataclass(frozen=True)
class ParsedFile:
    """One feature file, as read, or the tests of one Python file."""

    entries: list[ScenarioEntry]
    problems: Sequence[Problem]
    advice: Sequence[Problem] = ()


class SpecIndex:
    def __init__(self, options: RunOptions, root: Path) -> None:
        self.options, self.root = options, root
        self.files: dict[Path, ParsedFile] = {}
        self.problems: list[Problem] = []
        """Found while the specs were read for another command."""
        self.own_sentences: dict[Path, list[tuple[str | None, str]]] = {}
        """For each feature file, the user's steps that it can use, each with its role."""
        self.python_tests: dict[str, tuple[ScenarioEntry, int]] = {}
        """By node id, each with the number of its trial."""
        self.partly_read = False
        """Whether pytest was told to collect only some tests of a Python file."""
        self._python_entries: dict[tuple[str, str, str], ScenarioEntry] = {}
        self._python_files: dict[Path, list[Path]] = {}
        self._phrasebooks: dict[Path, Phrasebook[Workflow] | SpecError] = {}

    @property
    def flags(self) -> list[str]:
        """What a rerun needs."""
        given = (("--agent", self.options.agent), ("--memory", self.options.memory))
        flags = [word for flag, value in given if value for word in (flag, without_credentials(value))]
        return [*flags, "--reveal"] if self.options.reveal else flags

    def meet(self, paths: Sequence[Path]) -> None:
        """Every workflow at these paths, also one that was deselected or ignored, or that only a worker has seen."""
        for config in (config for path in paths for config in configs_at(path)):
            with suppress(SpecError):
                self.phrasebook(config)

    @property
    def has_unread(self) -> bool:
        if self.partly_read or any(isinstance(found, SpecError) for found in self._phrasebooks.values()):
            return True
        return any(path not in self.files for workflow in self.workflows() for path in self.python_files(workflow))

    def python_files(self, workflow: Workflow) -> list[Path]:
        if workflow.folder not in self._python_files:
            self._python_files[workflow.folder] = python_test_files(workflow)
        return self._python_files[workflow.folder]

    def add_python_test(self, test: PythonTest) -> ScenarioEntry:
        """It stands in the run as a scenario with no steps."""
        if (key := (test.file, test.name, test.row)) not in self._python_entries:
            path = self.root / test.file
            phrasebook = self.phrasebook(path)
            labels = Labels(tuple(test.tags), test.severity, test.trials)
            shard, shards = self.options.shard or (1, 1)
            entry = self._python_entries[key] = ScenarioEntry(
                CompiledScenario(Scenario(path, test.line, path.name, test.name, test.title, (), labels, ()), ()),
                phrasebook,
                self.relative(phrasebook.workflow.folder),
                *key,
                trials=test.trials,
                hidden=False,
                in_shard=zlib.crc32(ascii(key).encode()) % shards == shard - 1,
                redactor=Redactor(phrasebook.workflow.redact),
                alias="",
                digest=0,
            )
            entries = self.files.setdefault(path, ParsedFile([], ())).entries
            bisect.insort(entries, entry, key=lambda other: (other.compiled.scenario.line, other.id))
        self.python_tests[test.nodeid] = self._python_entries[key], test.number
        return self._python_entries[key]

    def workflows(self) -> list[Workflow]:
        """Those met so far."""
        return [found.workflow for found in self._phrasebooks.values() if isinstance(found, Phrasebook)]

    def entries(self, workflow: Workflow) -> list[ScenarioEntry]:
        """Those of the files read so far."""
        return [
            entry
            for parsed_file in self.files.values()
            for entry in parsed_file.entries
            if entry.phrasebook.workflow is workflow
        ]

    def claims(self, path: Path) -> bool:
        """Whether a file belongs to a workflow, which has not excluded it."""
        try:
            return find_config(path) is not None and not is_excluded(path, self.phrasebook(path).workflow)
        except SpecError:
            return True

    def relative(self, path: Path) -> str:
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()

    def phrasebook(self, path: Path) -> Phrasebook[Workflow]:
        """That of the workflow to which a file belongs. Raises SpecError if its memtest.toml is wrong."""
        config = find_config(path)
        assert config is not None
        if config not in self._phrasebooks:
            try:
                workflow = load_workflow(config).overridden(self.options.agent, self.options.memory)
                self._phrasebooks[config] = Phrasebook(workflow, PHRASES)
            except SpecError as error:
                self._phrasebooks[config] = error
        if isinstance(found := self._phrasebooks[config], SpecError):
            raise found
        return found

    def parsed_file(self, path: Path, own: OwnSteps | None = None, draft: str | None = None) -> ParsedFile:
        """Without the user's steps, the entries are still right but the problems are not."""
        if own is not None or draft is not None or path not in self.files:
            try:
                phrasebook = self.phrasebook(path)
            except SpecError as error:
                return ParsedFile([], error.problems)
            suite, findings = compile_file(path, phrasebook, own or NoOwnSteps(), draft)
            problems = hide_in_problems(findings.problems, findings, suite, phrasebook.workflow, self.options.reveal)
            advice = hide_in_problems(findings.advice, findings, suite, phrasebook.workflow, self.options.reveal)
            digest = zlib.crc32(ascii([findings.lines, phrasebook.workflow.model_dump()]).encode())
            self.files[path] = ParsedFile(list(self._entries(path, suite, phrasebook, digest)), problems, advice)
        return self.files[path]

    def _entries(
        self, path: Path, suite: Sequence[CompiledScenario], phrasebook: Phrasebook[Workflow], digest: int
    ) -> Iterator[ScenarioEntry]:
        file, folder = self.relative(path), self.relative(phrasebook.workflow.folder)
        shard, shards = self.options.shard or (1, 1)
        taken: set[tuple[str, str]] = set()
        held_out = 0
        for position, compiled in enumerate(suite, zlib.crc32(file.encode(errors="replace"))):
            scenario, redactor = compiled.scenario, _redactor(compiled, phrasebook)
            name = _id_part(redactor.text(scenario.name))
            row = "-".join(_id_part(redactor.text(cell))[:60] for cell in scenario.example)
            held_out += scenario.labels.held_out
            alias = f"Held-out scenario {held_out}" if scenario.labels.held_out else ""
            if hidden := bool(alias) and not self.options.reveal:
                name, row = alias, ""
            if (name, row) in taken:
                row = f"{row}-line {scenario.line}".lstrip("-")
            taken.add((name, row))
            trials = max(scenario.labels.trials, self.options.trials or 1)
            in_shard = position % shards == shard - 1
            yield ScenarioEntry(
                compiled, phrasebook, folder, file, name, row, trials, hidden, in_shard, redactor, alias, digest
            )


def _id_part(text: str) -> str:
    """pytest gives brackets and double colons a meaning in an id, and puts the id in an environment variable."""
    text = text.encode(encoding := sys.getfilesystemencoding(), "backslashreplace").decode(encoding)
    return re.sub("::+", ":", one_line(text).replace("[", "(").replace("]", ")")).strip(":")


def _redactor(compiled: CompiledScenario, phrasebook: Phrasebook[Workflow]) -> Redactor:
    if not (fields := phrasebook.workflow.redact):
        return _NO_SECRETS
    known = [parsed for parsed in compiled.parsed_steps if isinstance(parsed, Action | Check)]
    secrets = [secret for step in compiled.scenario.steps for secret in phrasebook.secrets(step.text, step.table)]
    secrets += secrets_in(known, fields)
    if len(known) < len(compiled.parsed_steps):
        secrets += compiled.scenario.example
    return Redactor(fields, secrets)
