"""`memtest doctor`."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path

from memtest._commands.console import mute_agent
from memtest._commands.doctor.lesson import Lesson, by_promise, lessons
from memtest._commands.doctor.unserved import unsupported_sentences
from memtest._commands.doctor.wiring import WiringExperiments
from memtest._commands.run.spec_index import ScenarioEntry
from memtest._commands.suite import Suite
from memtest._core.compiled import CompiledScenario
from memtest._core.errors import SpecError
from memtest._core.steps import ScenarioState
from memtest._core.words import one_line
from memtest._precedents.examples import StepAction, planned_actions
from memtest._results.result import Result, worst_code
from memtest._spec.problems import near_path
from memtest._workflows.config import Workflow
from memtest._workflows.runtime import WorkflowRuntime
from memtest._workflows.variants import TrialResult, Variant

_LESSONS_TO_TRY = 3


_VERDICTS = {0: "The wiring is sound.", 1: "The wiring is not sound.", 3: "The wiring could not be proved."}


def prove_wiring(suite: Suite, path: Path) -> Iterator[Result]:
    index = suite.checked([path])
    for workflow in index.workflows():
        if entries := index.entries(workflow):
            yield _examine(suite, workflow, entries, index.root)


def _examine(suite: Suite, workflow: Workflow, entries: Sequence[ScenarioEntry], root: Path) -> Result:
    scenarios = [entry.compiled for entry in entries]
    if not (candidates := list(islice(_lessons(suite, scenarios, workflow), _LESSONS_TO_TRY))):
        raise SpecError(
            f"{near_path(workflow.folder)} has no warm scenario to borrow.",
            "Add one that teaches the agent, asks it, and checks that the answer shows the teaching.",
        )
    with mute_agent(workflow), closing(WorkflowRuntime(workflow, [root])) as runtime:
        tried = []
        for lesson in candidates:
            experiments = WiringExperiments(runtime, lesson, scenarios)
            teaching = experiments.teaching()
            tried.append((lesson, experiments, teaching))
            if teaching.state != "wrong":
                break
        if teaching.state != "ok":
            lesson, experiments, teaching = tried[0]
        checks = [teaching, *(experiments.rest() if teaching.state == "ok" else ())]
        lacking = list(unsupported_sentences(runtime, lesson, experiments.taught_answer))

    scenario = lesson.compiled.scenario
    hide = next(entry for entry in entries if entry.compiled.scenario == scenario).redactor.also(lesson.history).text
    lines = [one_line(hide(f'With "{scenario.title}" ({near_path(scenario.path)}:{scenario.line}):'))]
    lines += [hide(f"  {check.subject:<9}  {check.state:<14}  {check.text}") for check in checks]
    if teaching.state != "ok":
        lines.append("  The reset, isolation and the clock cannot be tested until teaching works.")
    if lacking:
        lines += ["", "This agent cannot serve:", *(f"  {sentence}\n      needs {need}" for sentence, need in lacking)]
    code = worst_code([{"wrong": 1, "could not test": 3}.get(check.state, 0) for check in checks])
    return Result("doctor", code, "\n".join([*lines, "", _VERDICTS[code]]), _VERDICTS[code], near_path(workflow.folder))


def _lessons(suite: Suite, scenarios: Sequence[CompiledScenario], workflow: Workflow) -> Iterator[Lesson]:
    """What a step of the user's does is known only by running it, so that is the last resort."""
    hopeful, found = by_promise(scenarios, workflow), False
    for compiled in hopeful:
        if not compiled.has_own_steps:
            for lesson in lessons(compiled, planned_actions(compiled, ScenarioState(workflow)), workflow):
                found = True
                yield lesson
    for compiled in hopeful:
        if compiled.has_own_steps and not found:
            yield from lessons(compiled, _actions_when_run(suite, compiled), workflow)


def _actions_when_run(suite: Suite, compiled: CompiledScenario) -> Sequence[StepAction]:
    results: list[TrialResult] = []
    variant = Variant(wanted=lambda other: other.scenario == compiled.scenario)
    suite.run([compiled.scenario.path], results.append, lambda _: [variant])
    return results[0].done if results else ()
