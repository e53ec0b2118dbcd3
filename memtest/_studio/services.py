"""What runs in each of the studio's other processes. Only here is the project's own code loaded."""

import io
import tempfile
from collections.abc import Callable
from contextlib import closing, redirect_stderr
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from memtest._commands.authoring.completions import vocabulary
from memtest._commands.authoring.draft_check import check_draft
from memtest._commands.authoring.live_trial import LiveTrial
from memtest._commands.console import mute_agent, mute_output
from memtest._commands.mutate.command import measure_suite
from memtest._commands.probe.command import probe_agent
from memtest._commands.sign import sign_off
from memtest._core.errors import CouldNotTest
from memtest._core.shell import quote_target
from memtest._pytest.driver import PytestSuite
from memtest._pytest.launch import run_scenarios
from memtest._pytest.open_project import OpenProject, with_project
from memtest._pytest.progress import RunProgress
from memtest._results.outputs import write_outputs
from memtest._results.record import read_record
from memtest._spec.problems import near_path
from memtest._studio.processes import Channel
from memtest._studio.result_view import ResultView, findings_view, run_view
from memtest._workflows.config import load_workflow
from memtest._workflows.files import configs_below


def check_drafts(config: Path, channel: Channel) -> None:
    """A question is a file's path and its text. Without text, it asks what can be written there."""

    def answer(project: OpenProject, question: tuple[Path, str | None]) -> object:
        path, text = question
        own = project.own_steps(path)
        if text is None:
            return vocabulary(load_workflow(config), [(step.type, step.parser.name) for step in own.contexts])
        return check_draft(path, text, own, project.root)

    with_project(config.parent, lambda project: channel.serve(partial(answer, project)))


def play_steps(config: Path, agent: str, channel: Channel) -> None:
    """A question is the text of each step so far. None only has the agent loaded."""
    workflow = load_workflow(config).overridden(agent, None)

    def play(project: OpenProject) -> None:
        with closing(LiveTrial(workflow, project.root)) as trial:
            channel.serve(lambda texts: None if texts is None else trial.play(texts))

    with mute_agent(workflow):
        with_project(config.parent, play)


def sign_specs(config: Path, channel: Channel) -> None:
    """A question is the name of who signs."""
    channel.serve(lambda name: list(sign_off(PytestSuite(), config, [name], {}, release=False)))


@dataclass(frozen=True)
class JobOrder:
    command: Literal["run", "mutate", "probe"]
    path: Path
    scenario: str | None
    agent: str
    budget: int


@dataclass(frozen=True)
class JobProgress:
    text: str
    done: int | None = None
    total: int | None = None


def do_jobs(config: Path, report: Path, channel: Channel) -> None:
    """A question is a `JobOrder`. The command's own page is written to `report`."""

    def answer(order: JobOrder) -> ResultView:
        work = _run if order.command == "run" else _search
        return work(config, order, report, channel.progress)

    channel.serve(answer)


def _run(config: Path, order: JobOrder, report: Path, tell: Callable[[JobProgress], None]) -> ResultView:
    target = quote_target(f"{order.path}::{order.scenario}")[1:-1] if order.scenario else str(order.path)
    arguments = [f"--ignore={inner.parent}" for inner in configs_below(config.parent) if inner != config]
    arguments += [f"--memtest-agent={order.agent}"] if order.agent else []
    progress = RunProgress(lambda done, total: tell(JobProgress(f"{done:,} of {total:,} done", done, total)))
    with tempfile.TemporaryDirectory() as folder:
        outputs = {"record": Path(folder, "record.json"), "html": report}
        arguments += [f"--memtest-{name}={path}" for name, path in outputs.items()]
        arguments += ["-n0", "--junitxml=", "-o", f"cache_dir={folder}", target]
        with mute_output():
            code = run_scenarios(arguments, outputs, [progress])
        record = read_record(outputs["record"])
    if code and not record.verdict.exit_code:
        raise CouldNotTest("The scenarios passed, but pytest did not end well. `memtest run` shows why.")
    return run_view(record)


def _search(config: Path, order: JobOrder, report: Path, tell: Callable[[JobProgress], None]) -> ResultView:
    suite = PytestSuite(order.agent or None)
    with redirect_stderr(_ProgressLine(tell)):
        if order.command == "mutate":
            results = list(measure_suite(suite, order.path, []))
        else:
            results = list(probe_agent(suite, order.path, None, order.budget, 0, False))
    # With both [scope] and [facts], a workflow has two.
    own = [result for result in results if result.subject == near_path(config.parent)] or results
    write_outputs(own, {"html": report})
    return findings_view(own)


class _ProgressLine(io.TextIOBase):
    """Stands in for the terminal on which a command redraws its line of progress."""

    def __init__(self, tell: Callable[[JobProgress], None]) -> None:
        self._tell = tell

    def isatty(self) -> bool:
        return True

    def write(self, text: str) -> int:
        if text.startswith("\r") and text.strip():
            self._tell(JobProgress(text.strip()))
        return len(text)
