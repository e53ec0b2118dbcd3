"""`memtest probe`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memtest._cli.muting import mute_agent
from memtest._cli.parameters import Agent, Memory, OnePath, workflows_at, worst
from memtest._cli.progress import Progress
from memtest._core.errors import SpecError
from memtest._core.words import one_line, pluralize, printable

if TYPE_CHECKING:
    from memtest._commands.probe.session import ProbeReport
    from memtest._core.workflow import Workflow

DEFAULT_BUDGET = 10_000


def probe(
    path: OnePath,
    agent: Agent = None,
    memory: Memory = None,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="FILE", help="Write each failure as a scenario.")
    ] = None,
    budget: Annotated[
        int, typer.Option(metavar="N", min=1, help="The most calls to make to the agent, for each workflow.")
    ] = DEFAULT_BUDGET,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="Chooses the random histories.")] = 0,
    incident: Annotated[
        bool, typer.Option("--incident", help="Vary the failing scenarios in PATH in dates, amounts and evidence.")
    ] = False,
) -> None:
    """Search for cases and histories in which the agent's grants disagree with [scope].

    Exits 0 if it found none, 1 if it found any, 2 if a spec is wrong, and 3 if memtest could not test.
    """
    from memtest._core.workflow import CONFIG_NAME
    from memtest._spec.problems import near_path

    workflows = workflows_at(path)
    scoped = [workflow.overridden(agent, memory) for workflow in workflows if workflow.scope]
    if not scoped:
        fix = "Add a [scope] table that says when a precedent covers a case. `memtest init` writes an example."
        raise SpecError("probe needs [scope], and there is none.", fix, path=workflows[0].folder / CONFIG_NAME, line=1)
    if output is not None:
        _require_free(output, len(scoped))
    codes = []
    for workflow in workflows:
        if len(workflows) > 1:
            print(one_line(f"{near_path(workflow.folder)}{'' if workflow.scope else ': not probed, no [scope]'}"))
        if workflow.scope:
            report = probe_workflow(path, workflow, agent, memory, budget, seed, incident)
            print(printable("\n".join(report.lines())), end="\n\n" if len(workflows) > 1 else "\n")
            if output is not None:
                _write(report, output, "--incident" if incident else f"--seed {seed}")
            codes.append(report.code)
    raise typer.Exit(worst(codes))


def probe_workflow(
    path: Path, workflow: "Workflow", agent: str | None, memory: str | None, calls: int, seed: int, incident: bool
) -> "ProbeReport":
    from memtest._commands.probe import session
    from memtest._commands.probe.seed_collector import SeedCollector
    from memtest._pytest.driver import run_suite
    from memtest._search.budget import Budget

    assert workflow.scope is not None
    seeds = SeedCollector(workflow.overridden(agent, memory), workflow.scope, Budget(calls), incident)
    inside = path.absolute().is_relative_to(workflow.folder)
    progress = Progress()

    def trying(stage: str) -> None:
        progress.show(f"Trying {stage}", f"{seeds.budget.used:,} of {seeds.budget.calls:,} calls used")

    try:
        trying("the scenarios")
        paths = [path if inside else workflow.folder]
        run_suite(paths, seeds.take, agent=agent, memory=memory, variants=lambda one: [seeds.variant(one)])
        with mute_agent(workflow):
            return session.probe(seeds, seed, trying)
    finally:
        progress.clear()


def _require_free(output: Path, workflows: int) -> None:
    """Before any call is paid for."""
    from memtest._commands.probe.report import MARK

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


def _write(report: "ProbeReport", output: Path, command: str) -> None:
    from memtest._core.io.atomic import replacing
    from memtest._spec.problems import near_path

    name, workflow = one_line(near_path(output)), report.reporter.workflow
    if not report.cases:
        print(f"There is nothing to write to {name}.")
    elif report.reporter.secret:
        print(f"{name} was not written: its scenarios would show the values of redacted fields.")
    else:
        heading = "What probe found" if report.starts else "Variations on an incident"
        with replacing(output) as file:
            file.writelines(f"{line}\n" for line in report.reporter.feature(report.cases, heading, command))
        runs = output.resolve().is_relative_to(workflow.folder.resolve()) and output.suffix == ".feature"
        advice = "" if runs else f" To run it, keep it as a .feature file in {one_line(near_path(workflow.folder))}."
        print(f"Wrote {pluralize(len(report.cases), 'scenario')} to {name}.{advice}")
