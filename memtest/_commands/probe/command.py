"""`memtest probe`."""

from collections.abc import Iterator
from pathlib import Path

from memtest._commands.console import Progress, mute_agent
from memtest._commands.probe import session
from memtest._commands.probe.report import MARK
from memtest._commands.probe.seed_collector import SeedCollector
from memtest._commands.probe.session import ProbeReport
from memtest._commands.suite import Suite
from memtest._core.errors import SpecError
from memtest._core.io.atomic import replacing
from memtest._core.words import one_line, pluralize
from memtest._core.workflow import CONFIG_NAME
from memtest._results.result import Result
from memtest._search.budget import Budget
from memtest._spec.problems import near_path
from memtest._workflows.config import Workflow


def probe_agent(
    suite: Suite, path: Path, output: Path | None, budget: int, seed: int, incident: bool
) -> Iterator[Result]:
    workflows = suite.workflows(path)
    scoped = [workflow for workflow in workflows if workflow.scope]
    if not scoped:
        fix = "Add a [scope] table that says when a precedent covers a case. `memtest init` writes an example."
        raise SpecError("probe needs [scope], and there is none.", fix, path=workflows[0].folder / CONFIG_NAME, line=1)
    if output is not None:
        _require_free(output, len(scoped))
    for workflow in workflows:
        name = one_line(near_path(workflow.folder))
        if not workflow.scope:
            yield Result("probe", 0, f"{name}: not probed, no [scope]", "Not probed: there is no [scope]", name)
            continue
        report = probe_workflow(suite, path, workflow, budget, seed, incident)
        lines = list(report.lines())
        verdict = lines[-1]
        if output is not None:
            lines.append(_write(report, output, "--incident" if incident else f"--seed {seed}"))
        text = "\n".join([name, *lines] if len(workflows) > 1 else lines)
        yield Result("probe", report.code, text, verdict, name, findings=list(report.findings()))


def probe_workflow(suite: Suite, path: Path, workflow: Workflow, calls: int, seed: int, incident: bool) -> ProbeReport:

    assert workflow.scope is not None
    seeds = SeedCollector(workflow, workflow.scope, Budget(calls), incident)
    inside = path.absolute().is_relative_to(workflow.folder)
    progress = Progress()

    def trying(stage: str) -> None:
        progress.show(f"Trying {stage}", f"{seeds.budget.used:,} of {seeds.budget.calls:,} calls used")

    try:
        trying("the scenarios")
        paths = [path if inside else workflow.folder]
        suite.run(paths, seeds.take, lambda other: [seeds.variant(other)])
        with mute_agent(workflow):
            return session.probe(seeds, seed, trying)
    finally:
        progress.clear()


def _require_free(output: Path, workflows: int) -> None:
    """Before any call is paid for."""

    if workflows > 1:
        raise SpecError("-o writes one workflow's scenarios, and PATH holds several.", "Name one workflow's folder.")
    if not output.exists():
        return
    try:
        with output.open("rb") as file:
            head = file.read(200).removeprefix(b"\xef\xbb\xbf")
    except OSError as error:
        raise SpecError(f"-o cannot write there: {error.strerror}.", "Name a file.", path=output) from None
    if head.strip() and not head.startswith(MARK.encode()):
        raise SpecError("probe did not write this file, so -o will not replace it.", "Name a new file.", path=output)


def _write(report: ProbeReport, output: Path, command: str) -> str:

    name, workflow = one_line(near_path(output)), report.reporter.workflow
    if not report.cases:
        return f"There is nothing to write to {name}."
    if report.reporter.secret:
        return f"{name} was not written: its scenarios would show the values of redacted fields."
    heading = "What probe found" if report.starts else "Variations on an incident"
    with replacing(output) as file:
        file.writelines(f"{line}\n" for line in report.reporter.feature(report.cases, heading, command))
    runs = output.resolve().is_relative_to(workflow.folder.resolve()) and output.suffix == ".feature"
    advice = "" if runs else f" To run it, keep it as a .feature file in {one_line(near_path(workflow.folder))}."
    return f"Wrote {pluralize(len(report.cases), 'scenario')} to {name}.{advice}"
