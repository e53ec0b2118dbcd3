"""`memtest doctor`."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path

from memtest._agents.watcher_names import watch_advice
from memtest._commands.console import mute_agent
from memtest._commands.doctor.clock import ClockExperiment
from memtest._commands.doctor.experiment import WiringCheck, verdict_of
from memtest._commands.doctor.lesson import Lesson, by_promise, fact_lessons, lessons
from memtest._commands.doctor.unserved import unserved_lines, unsupported_sentences
from memtest._commands.doctor.wiring import WiringExperiments
from memtest._commands.rule_doubt import doubt_about_rule
from memtest._commands.scenarios import WorkflowSpecs, specs_at
from memtest._commands.suite import Suite
from memtest._core.compiled import CompiledScenario
from memtest._core.errors import SpecError
from memtest._core.redaction import Redactor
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
    for specs in specs_at(suite, path):
        yield _examine(suite, specs)


def _examine(suite: Suite, specs: WorkflowSpecs) -> Result:
    workflow, scenarios = specs.workflow, [entry.compiled for entry in specs.entries]
    facts = fact_lessons(workflow)
    candidates = (facts if workflow.scope is None else []) or list(_lessons(suite, scenarios, workflow))
    if not candidates:
        raise SpecError(
            f"{near_path(workflow.folder)} has no warm scenario to borrow.",
            "Add one that teaches the agent, asks it, and checks that the answer shows the teaching.",
        )
    modules = set(sys.modules)
    with mute_agent(workflow), closing(WorkflowRuntime(workflow, [specs.root])) as runtime:
        experiments, teaching = _first_that_works(runtime, candidates[:_LESSONS_TO_TRY])
        lesson, checks = experiments.lesson, [teaching]
        if teaching.state == "ok":
            checks.append(verdict_of("Reset", experiments.reset))
            checks.append(verdict_of("Isolation", experiments.isolation))
            checks.append(verdict_of("Clock", ClockExperiment(runtime, lesson, candidates, scenarios).run))
            if others := [fact for fact in facts if fact is not lesson]:
                checks.append(verdict_of("Facts", partial(experiments.other_facts, others)))
        lacking = list(unsupported_sentences(runtime, lesson, experiments.taught_answer))
        if doubt := doubt_about_rule(specs, runtime):
            checks = [_in_doubt(check) for check in checks]

    redactors = [entry.redactor for entry in specs.entries if entry.compiled is lesson.compiled]
    hide = next(iter(redactors), Redactor(workflow.redact)).also(lesson.history).text
    lines = [one_line(hide(f"With {lesson.source}:"))]
    lines += [hide(f"  {check.subject:<9}  {check.state:<14}  {check.text}") for check in checks]
    if teaching.state != "ok":
        lines.append("  The reset, isolation and the clock cannot be tested until teaching works.")
    if doubt:
        lines += ["", one_line(doubt)]
    if lacking:
        lines += ["", "This agent cannot serve:", *unserved_lines(lacking)]
    if advice := watch_advice(workflow, sys.modules.keys() - modules):
        lines += ["", advice]
    code = worst_code([{"wrong": 1, "could not test": 3}.get(check.state, 0) for check in checks])
    return Result("doctor", code, "\n".join([*lines, "", _VERDICTS[code]]), _VERDICTS[code], near_path(workflow.folder))


def _in_doubt(check: WiringCheck) -> WiringCheck:
    """Only teaching and the clock are judged by the rule."""
    if check.state != "wrong" or check.subject not in ("Teaching", "Clock"):
        return check
    return replace(check, state="could not test", text=f"[scope] may be at fault, and not the agent. {check.text}")


def _first_that_works(runtime: WorkflowRuntime, candidates: Sequence[Lesson]) -> tuple[WiringExperiments, WiringCheck]:
    """The first lesson that the agent learns. If there is none, the first that shows the wiring to be wrong."""
    failures = []
    for lesson in candidates:
        experiments = WiringExperiments(runtime, lesson)
        teaching = verdict_of("Teaching", experiments.teaching)
        if teaching.state == "ok":
            return experiments, teaching
        failures.append((experiments, teaching))
    return min(failures, key=lambda failure: failure[1].state != "wrong")


def _lessons(suite: Suite, scenarios: Sequence[CompiledScenario], workflow: Workflow) -> Iterator[Lesson]:
    """What a step of the user's does is known only by running it, so that is the last resort."""
    hopeful, found = by_promise(scenarios, workflow), False
    for compiled in hopeful:
        if not compiled.has_own_steps:
            for lesson in lessons(compiled, planned_actions(compiled, ScenarioState(workflow)), workflow):
                found = True
                yield lesson
    if not found:
        own = (compiled for compiled in hopeful if compiled.has_own_steps)
        runs = (lessons(compiled, _actions_when_run(suite, compiled), workflow) for compiled in own)
        yield from islice(chain.from_iterable(runs), _LESSONS_TO_TRY)


def _actions_when_run(suite: Suite, compiled: CompiledScenario) -> Sequence[StepAction]:
    results: list[TrialResult] = []
    variant = Variant(wanted=lambda other: other.scenario == compiled.scenario)
    suite.run([compiled.scenario.path], results.append, lambda _: [variant])
    return results[0].done if results else ()
