"""`memtest probe`."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from memtest._commands.console import Progress, mute_agent
from memtest._commands.probe import session
from memtest._commands.probe.report import ProbeReport
from memtest._commands.probe.seed_collector import SeedCollector
from memtest._commands.rehearse.accepted import read_accepted
from memtest._commands.suite import Suite
from memtest._core.errors import SpecError
from memtest._core.io.atomic import replacing
from memtest._core.words import one_line, pluralize
from memtest._core.workflow import CONFIG_NAME
from memtest._results.result import Result
from memtest._search.budget import Budget
from memtest._search.engine import MOST_FINDINGS
from memtest._spec.problems import near_path
from memtest._workflows.config import Workflow

MARK = "# Written by memtest probe"


def probe_agent(
    suite: Suite, path: Path, output: Path | None, budget: int, seed: int, incident: bool, accept: Path | None = None
) -> Iterator[Result]:
    workflows = suite.workflows(path)
    ruled = [workflow for workflow in workflows if workflow.scope or (workflow.facts and not incident)]
    if not ruled:
        fix = "Add a [scope] table that says when a precedent covers a case. `memtest init` writes an example."
        fix += "" if incident else " An assistant needs [facts] instead."
        raise SpecError("probe needs [scope], and there is none.", fix, path=workflows[0].folder / CONFIG_NAME, line=1)
    accepted = read_accepted(accept) if accept else ()
    if output is not None:
        _require_free(output, len(ruled))
    for workflow in workflows:
        name = one_line(near_path(workflow.folder))
        if workflow not in ruled:
            yield Result("probe", 0, f"{name}: not probed, no [scope]", "Not probed: there is no [scope]", name)
            continue
        reports = [
            replace(one, accepted=accepted) for one in probe_workflow(suite, path, workflow, budget, seed, incident)
        ]
        for report in reports:
            lines = list(report.lines())
            if output is not None and report is reports[-1]:
                lines.append(_write(reports, output, "--incident" if incident else f"--seed {seed}"))
            text = "\n".join([name, *lines] if len(workflows) > 1 else lines)
            bounds, findings = [("Agent", workflow.agent), *report.search.subject.bounds()], list(report.findings())
            yield Result("probe", report.code, text, report.verdict, name, bounds, findings, list(report.notes()))


def probe_workflow(
    suite: Suite, path: Path, workflow: Workflow, calls: int, seed: int, incident: bool, most: int = MOST_FINDINGS
) -> list[ProbeReport]:
    """One report for `[scope]` and one for `[facts]`, which share the calls if the workflow has both."""
    facts, reports, progress = bool(workflow.facts) and not incident, list[ProbeReport](), Progress()
    budget = Budget(calls - calls // 2 if facts and workflow.scope else calls)

    def trying(stage: str) -> None:
        progress.show(f"Trying {stage}", f"{budget.used:,} of {budget.calls:,} calls used")

    try:
        if workflow.scope:
            seeds = SeedCollector(workflow, workflow.scope, budget, incident)
            trying("the scenarios")
            paths = [path if path.absolute().is_relative_to(workflow.folder) else workflow.folder]
            suite.run(paths, seeds.take, lambda other: [seeds.variant(other)])
            with mute_agent(workflow):
                reports.append(session.probe(seeds, seed, trying, most=most))
        if facts:
            budget = Budget(calls - budget.used)
            with mute_agent(workflow):
                reports.append(session.probe_facts(workflow, budget, seed, trying, most))
        return reports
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


def _write(reports: list[ProbeReport], output: Path, command: str) -> str:
    name, workflow = one_line(near_path(output)), reports[0].workflow
    if not (count := sum(len(report.scenarios) for report in reports)):
        return f"There is nothing to write to {name}."
    if any(report.secret for report in reports):
        return f"{name} was not written: its scenarios would show the values of redacted fields."
    heading = "What probe found" if reports[0].variations is None else "Variations on an incident"
    lines = [one_line(f"{MARK} {command}"), f"Feature: {heading}", *(line for one in reports for line in one.gherkin())]
    with replacing(output) as file:
        file.writelines(f"{line}\n" for line in lines)
    runs = output.resolve().is_relative_to(workflow.folder.resolve()) and output.suffix == ".feature"
    advice = "" if runs else f" To run it, keep it as a .feature file in {one_line(near_path(workflow.folder))}."
    return f"Wrote {pluralize(count, 'scenario')} to {name}.{advice}"
