"""`memtest doctor`."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from memtest._cli.muting import muted
from memtest._cli.parameters import Agent, Memory, PathOrHere
from memtest._model.errors import SpecError
from memtest._model.words import one_line, printable

if TYPE_CHECKING:
    from memtest._doctor.lesson import Lesson
    from memtest._model.scene import Action
    from memtest._model.workflow import Workflow
    from memtest._plugin.catalogue import Listing
    from memtest._spec.lint import Plan

_LESSONS_TO_TRY = 3


def doctor(path: PathOrHere = Path(), agent: Agent = None, memory: Memory = None) -> None:
    """Prove the wiring: that teaching, reset, isolation and the clock all reach the agent.

    It borrows a warm scenario: one that teaches, asks, and checks that the answer shows the teaching.
    """
    from memtest._plugin.driver import read_specs

    catalogue, audience = read_specs([path])
    if audience.problems:
        raise SpecError.of(audience.problems)
    states: set[str] = set()
    for workflow in catalogue.workflows():
        if listings := catalogue.listings(workflow):
            states |= _examine(workflow.overridden(agent, memory), listings, catalogue.root)
    code = 1 if "wrong" in states else 3 if "could not test" in states else 0
    print({0: "The wiring is sound.", 1: "The wiring is not sound.", 3: "The wiring could not be proved."}[code])
    raise typer.Exit(code)


def _examine(workflow: "Workflow", listings: "Sequence[Listing]", root: Path) -> set[str]:
    from memtest._doctor.unserved import unserved
    from memtest._doctor.wiring import Examination
    from memtest._spec.problems import near_path
    from memtest._trial.bench import Bench

    plans = [listing.plan for listing in listings]
    if not (lessons := list(islice(_lessons(plans, workflow), _LESSONS_TO_TRY))):
        raise SpecError(
            f"{near_path(workflow.folder)} has no warm scenario to borrow.",
            "Add one that teaches the agent, asks it, and checks that the answer shows the teaching.",
        )
    with muted(workflow), closing(Bench(workflow, [root])) as bench:
        tried = []
        for lesson in lessons:
            examination = Examination(bench, lesson, plans)
            tried.append((lesson, examination, examination.teaching()))
            if tried[-1][2].state != "wrong":
                break
        lesson, examination, teaching = tried[-1] if tried[-1][2].state == "ok" else tried[0]
        findings = [teaching, *(examination.rest() if teaching.state == "ok" else ())]
        lacking = list(unserved(bench, lesson, examination.taught_answer))
    scenario = lesson.plan.scenario
    hide = next(one for one in listings if one.plan.scenario == scenario).redactor.also(lesson.history).text
    print(one_line(hide(f'With "{scenario.title}" ({near_path(scenario.path)}:{scenario.line}):')))
    for finding in findings:
        print(printable(hide(f"  {finding.subject:<9}  {finding.state:<14}  {finding.text}")))
    if teaching.state != "ok":
        print("  The reset, isolation and the clock cannot be tested until teaching works.")
    if lacking:
        print("\nThis agent cannot serve:")
        print("\n".join(f"  {sentence}\n      needs {need}" for sentence, need in lacking))
    print()
    return {finding.state for finding in findings}


def _lessons(plans: "Sequence[Plan]", workflow: "Workflow") -> "Iterator[Lesson]":
    """What a step of the user's does is known only by running it, so that is the last resort."""
    from memtest._doctor.lesson import by_promise, has_own_steps, lessons, written_actions

    hopeful = by_promise(plans, workflow)
    written = (plan for plan in hopeful if not has_own_steps(plan))
    found = False
    for lesson in (lesson for plan in written for lesson in lessons(plan, written_actions(plan, workflow), workflow)):
        found = True
        yield lesson
    for plan in filter(has_own_steps, () if found else hopeful):
        yield from lessons(plan, _played_actions(plan, workflow), workflow)


def _played_actions(plan: "Plan", workflow: "Workflow") -> "list[tuple[int, Action]]":
    from memtest._plugin.driver import play
    from memtest._trial.played import Variant

    heard: list[tuple[int, Action]] = []
    variant = Variant(
        listener=lambda trial, action: heard.append((trial.step or 0, action)),
        wanted=lambda other: other.scenario == plan.scenario,
    )
    play(
        [plan.scenario.path], lambda _: None, agent=workflow.agent, memory=workflow.memory, variants=lambda _: [variant]
    )
    return heard
