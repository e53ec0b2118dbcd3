"""`memtest mutate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memtest._cli.parameters import Agent, Memory, OnePath, Tags, Words, selection, workflows_at, worst
from memtest._cli.progress import Progress
from memtest._model.errors import SpecError
from memtest._model.words import printable, suggestion

if TYPE_CHECKING:
    from memtest._model.workflow import Workflow
    from memtest._mutate.campaign import Campaign
    from memtest._trial.played import Played, Variant


def mutate(
    path: OnePath,
    agent: Agent = None,
    memory: Memory = None,
    tags: Tags = None,
    words: Words = None,
    skip: Annotated[
        list[str] | None, typer.Option(metavar="FAULT", help="Leave out a fault that this agent cannot have.")
    ] = None,
) -> None:
    """Inject memory faults between the suite and the agent, and name those that the suite misses.

    Exits 0 if it caught all, 1 if it missed any or fails with no fault, 2 if a spec is wrong, and 3 if memtest could
    not test.
    """
    from memtest._mutate.telling import lines
    from memtest._plugin.driver import play

    campaigns = _campaigns([workflow.overridden(agent, memory) for workflow in workflows_at(path)], skip or [])
    progress, selected = Progress(), set()

    def take(played: "Played") -> None:
        progress.show(f"Running with {played.variant.name}")
        selected.add(folder := played.workflow.folder.resolve())
        campaigns[folder].take(played)

    def run(variants: "dict[Path, list[Variant]]") -> None:
        def of(workflow: "Workflow") -> "list[Variant]":
            return variants.get(workflow.folder.resolve(), [])

        if any(variants.values()):
            play([path], take, agent=agent, memory=memory, variants=of, arguments=selection(tags, words))

    try:
        run({folder: [campaign.clean] for folder, campaign in campaigns.items()})
        run({folder: campaign.faulty() for folder, campaign in campaigns.items()})
    finally:
        progress.clear()
    measured = [campaign for folder, campaign in campaigns.items() if folder in selected]
    print(printable("\n\n".join("\n".join(lines(campaign)) for campaign in measured)))
    raise typer.Exit(worst([campaign.code for campaign in measured]))


def _campaigns(workflows: "list[Workflow]", skip: list[str]) -> "dict[Path, Campaign]":
    from memtest._faults import faults_for
    from memtest._mutate.campaign import Campaign

    campaigns, known = {}, []
    for workflow in workflows:
        faults = faults_for(workflow)
        known += [fault.name for fault in faults]
        if not (kept := [fault for fault in faults if fault.name not in skip]):
            raise SpecError("--skip leaves no fault to try.", "Skip fewer.")
        left_out = [fault.name for fault in faults if fault.name in skip]
        campaigns[workflow.folder.resolve()] = Campaign(workflow, kept, left_out)
    for name in skip:
        if name not in known:
            raise SpecError(f'--skip: there is no fault "{name}" here.', suggestion(name, dict.fromkeys(known)))
    return campaigns
