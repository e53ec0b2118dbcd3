"""The record of a run: one versioned JSON document. Each docstring is a description in the published schema."""

import json
from pathlib import Path
from typing import Any, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, Field
from typing_extensions import TypedDict

from memtest._core.io.atomic import replacing
from memtest._core.scenario import Outcome, Severity
from memtest._pipelines.judge_settings import JudgeRecord
from memtest._results.documents import read_versioned
from memtest._results.sign_off import SignOff

FORMAT: Literal["memtest-record"] = "memtest-record"
VERSION: Literal[1] = 1

Standing: TypeAlias = Outcome | Literal["not-run"]


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)


class EventRecord(TypedDict):
    """One event of a trace: its kind, the frozen time, the position of its step, a sentence, and its facts."""

    kind: str
    at: str
    step: int | None
    text: str
    data: dict[str, Any]


class StepRecord(TypedDict):
    """One step, with its placeholders filled in."""

    keyword: str
    text: str
    line: int
    table: list[list[str]] | None
    docstring: str | None


class Failure(Part):
    """Why a trial did not pass: `expected` and `got` if the agent was wrong, and else `reason`."""

    step: int | None = None
    """The position of the step, from 0. Null if it was before the first, or after the last."""
    expected: str = ""
    got: str = ""
    reason: str = ""
    details: list[tuple[str, str]] = Field(default_factory=list)
    """Further labelled lines, such as the date and what was recalled."""
    traceback: str = ""


class TrialRecord(Part):
    number: int
    outcome: Outcome
    seconds: float = 0
    """On the real clock."""
    reset_verified: bool = True
    failure: Failure | None = None
    trace: list[EventRecord] = Field(default_factory=list)

    @property
    def has_whole_trace(self) -> bool:
        """A long run that writes no file keeps only parts of its later traces. A whole one starts before any step."""
        return bool(self.trace) and self.trace[0]["step"] is None


class ScenarioRecord(Part):
    id: str
    """`FILE::NAME`, and an outline's row in brackets. The same in every run of the same specs."""
    workflow: str
    """The `folder` of its workflow."""
    file: str
    line: int
    feature: str
    title: str
    tags: list[str]
    severity: Severity
    hidden: bool = False
    """Held out and not revealed, so that it has no title, line, steps, failure or trace of its own."""
    selected: bool
    planned: int
    """How many trials it was to have."""
    steps: list[StepRecord]
    trials: list[TrialRecord]

    @property
    def passes(self) -> int:
        return sum(trial.outcome == "passed" for trial in self.trials)

    @property
    def standing(self) -> Standing:
        """Its worst trial. There is no best of N."""
        outcomes = {trial.outcome for trial in self.trials}
        worst_first: tuple[Outcome, ...] = ("failed", "could-not-test", "xfail", "skipped")
        if worst := next((outcome for outcome in worst_first if outcome in outcomes), None):
            return worst
        return "passed" if self.finished else "not-run"

    @property
    def worst_trial(self) -> TrialRecord | None:
        """The first trial with its worst outcome."""
        standing = self.standing
        return next((trial for trial in self.trials if trial.outcome == standing), next(iter(self.trials), None))

    @property
    def finished(self) -> bool:
        return len({trial.number for trial in self.trials}) >= max(self.planned, 1)


class WorkflowRecord(Part):
    """What was tested."""

    folder: str
    agent: str
    memory: str
    store: str | None = None
    """The store's name and version. Null for an agent's own memory."""
    embedder: str | None = None
    clock: str
    case: str
    hashes: dict[str, str]
    """SHA-256 over all of the workflow's `specs`, `data` and `configuration`. Line ends do not count."""
    files: dict[str, str]
    """The SHA-256 of each of those files, by its path from the workflow's folder."""
    declared: dict[str, Any] = Field(default_factory=dict)
    """What the agent's `describe()` says of its model, prompt, tools, permissions and memory schema."""
    judge: JudgeRecord | None = None
    """Null if no check asked one."""
    gate: dict[str, float]
    """The pass rate that each severity needs."""
    grants: dict[str, str | bool] = Field(default_factory=dict)
    other_grants: dict[str, list[str | bool]] = Field(default_factory=dict)
    """Where `grants` under [scope] lists several answers for a field, those after the first."""
    scope: dict[str, Any] | None = None
    """The `[scope]` table, without the keys that were left out. Null if there is none, or in an older record."""
    free_text: list[str] = Field(default_factory=list)
    """The fields of an answer whose wording may change from run to run."""
    sayings: list[str] = Field(default_factory=list)
    """The sentences of `[facts]` that hold a value, with {} in its place."""
    scorecard: dict[str, Any] = Field(default_factory=dict)
    controls: str | None = None
    """The control layer that was tested, if there is one."""
    sign_off: SignOff | None = None
    """The workflow's sign-off file as it was during the run, fresh or not."""


class Verdict(Part):
    status: Literal["passed", "failed", "wrong-spec", "could-not-test"]
    exit_code: Literal[0, 1, 2, 3]
    reasons: list[str]
    """What closes the gate, worst first."""
    notes: list[str]
    """What limits the verdict without changing it."""


class Run(Part):
    """A record without its verdict, which follows from the rest."""

    format: Literal["memtest-record"] = FORMAT
    version: Literal[1] = VERSION
    memtest: str
    started: str
    seconds: float
    commit: str | None = None
    """The git commit, ending in `-dirty` if tracked files had changed."""
    complete: bool
    """False if the run was cut short, or is still going."""
    partial: bool
    """True if only some of the scenarios were selected, other than by `--shard`."""
    shard: tuple[int, int] | None = None
    release: bool = False
    """True if `--release` demanded a complete run and a fresh sign-off."""
    flags: list[str] = Field(default_factory=list)
    """The `--agent` and `--memory` that a rerun needs."""
    problems: list[str] = Field(default_factory=list)
    """What is wrong with the specs or the configuration."""
    objections: list[str] = Field(default_factory=list)
    """What closes the gate besides the scenarios, such as a stale sign-off or a missing shard."""
    workflows: list[WorkflowRecord]
    scenarios: list[ScenarioRecord]


class Record(Run):
    """The record of one memtest run."""

    verdict: Verdict


def write_record(record: Record, path: Path) -> None:
    """One scenario to a line, so that a large record is never held twice."""
    head = record.model_dump(mode="json", exclude={"scenarios"})
    with replacing(path) as stream:
        stream.write(json.dumps(head, indent=2, ensure_ascii=False).removesuffix("\n}") + ',\n  "scenarios": [')
        for position, scenario in enumerate(record.scenarios):
            stream.write(f"{',' if position else ''}\n    {json.dumps(scenario.model_dump(), ensure_ascii=False)}")
        stream.write("\n  ]\n}\n")


def read_record(path: Path) -> Record:
    return read_versioned(path, Record, "record", "Make one with `memtest run --record FILE`.")


def record_schema() -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **Record.model_json_schema()}
