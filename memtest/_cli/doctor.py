"""`memtest doctor`."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from memtest._cli.muting import mute_agent
from memtest._cli.parameters import Agent, Memory, PathOrHere
from memtest._core.errors import SpecError
from memtest._core.words import one_line, printable

if TYPE_CHECKING:
    from memtest._commands.doctor.lesson import Lesson
    from memtest._core.steps import Action
    from memtest._core.workflow import Workflow
    from memtest._pytest.spec_index import ScenarioEntry
    from memtest._spec.compile import CompiledScenario

_LESSONS_TO_TRY = 3


def doctor(path: PathOrHere = Path(), agent: Agent = None, memory: Memory = None) -> None:
    """Prove the wiring: that teaching, reset, isolation and the clock all reach the agent.

    It borrows a warm scenario: one that teaches, asks, and checks that the answer shows the teaching.
    """
    from memtest._pytest.driver import read_specs

    index, observer = read_specs([path])
    if observer.problems:
        raise SpecError.of(observer.problems)
    states: set[str] = set()
    for workflow in index.workflows():
        if entries := index.entries(workflow):
            states |= _examine(workflow.overridden(agent, memory), entries, index.root)
    code = 1 if "wrong" in states else 3 if "could not test" in states else 0
    print({0: "The wiring is sound.", 1: "The wiring is not sound.", 3: "The wiring could not be proved."}[code])
    raise typer.Exit(code)


def _examine(workflow: "Workflow", entries: "Sequence[ScenarioEntry]", root: Path) -> set[str]:
    from memtest._commands.doctor.unserved import unsupported_sentences
    from memtest._commands.doctor.wiring import WiringExperiments
    from memtest._spec.problems import near_path
    from memtest._workflows.runtime import WorkflowRuntime

    suite = [entry.compiled for entry in entries]
    if not (lessons := list(islice(_lessons(suite, workflow), _LESSONS_TO_TRY))):
        raise SpecError(
            f"{near_path(workflow.folder)} has no warm scenario to borrow.",
            "Add one that teaches the agent, asks it, and checks that the answer shows the teaching.",
        )
    with mute_agent(workflow), closing(WorkflowRuntime(workflow, [root])) as runtime:
        tried = []
        for lesson in lessons:
            examination = WiringExperiments(runtime, lesson, suite)
            tried.append((lesson, examination, examination.teaching()))
            if tried[-1][2].state != "wrong":
                break
        lesson, examination, teaching = tried[-1] if tried[-1][2].state == "ok" else tried[0]
        findings = [teaching, *(examination.rest() if teaching.state == "ok" else ())]
        lacking = list(unsupported_sentences(runtime, lesson, examination.taught_answer))
    scenario = lesson.compiled.scenario
    hide = next(one for one in entries if one.compiled.scenario == scenario).redactor.also(lesson.history).text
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


def _lessons(suite: "Sequence[CompiledScenario]", workflow: "Workflow") -> "Iterator[Lesson]":
    """What a step of the user's does is known only by running it, so that is the last resort."""
    from memtest._commands.doctor.lesson import by_promise, has_own_steps, lessons, written_actions

    hopeful = by_promise(suite, workflow)
    written = (compiled for compiled in hopeful if not has_own_steps(compiled))
    found = False
    for lesson in (
        lesson for compiled in written for lesson in lessons(compiled, written_actions(compiled, workflow), workflow)
    ):
        found = True
        yield lesson
    for compiled in filter(has_own_steps, () if found else hopeful):
        yield from lessons(compiled, _played_actions(compiled, workflow), workflow)


def _played_actions(compiled: "CompiledScenario", workflow: "Workflow") -> "list[tuple[int, Action]]":
    from memtest._pytest.driver import run_suite
    from memtest._workflows.variants import Variant

    heard: list[tuple[int, Action]] = []
    variant = Variant(
        listener=lambda trial, action: heard.append((trial.step or 0, action)),
        wanted=lambda other: other.scenario == compiled.scenario,
    )
    run_suite(
        [compiled.scenario.path],
        lambda _: None,
        agent=workflow.agent,
        memory=workflow.memory,
        variants=lambda _: [variant],
    )
    return heard
