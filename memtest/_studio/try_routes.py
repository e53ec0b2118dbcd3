"""Trying the agent, saying what is right, stretching a case, and keeping any of it as a scenario."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pydantic import NonNegativeInt

from memtest._commands.authoring.drafts import TimelineDraft
from memtest._commands.authoring.feature_folder import FeatureFolder
from memtest._commands.authoring.forms import expectation_inputs, form_steps, forms_for
from memtest._commands.authoring.keeping import scenario_tags, scenario_title, stage_tags
from memtest._commands.authoring.live_trial import StepOutcome
from memtest._commands.authoring.other_agents import agents_beside
from memtest._commands.authoring.timeline import Play, Timeline
from memtest._core.errors import CouldNotTest, SpecError
from memtest._core.values import format_value
from memtest._studio.adding import add_scenarios
from memtest._studio.api import action, trouble_view
from memtest._studio.timeline_view import TimelineView
from memtest._studio.workspace import Workspace
from memtest._workflows.config import Workflow
from memtest._workflows.writer import scenario_lines

Change = Callable[[Timeline, Workflow, Play], Timeline]


@action
def describe(space: Workspace) -> dict[str, Any]:
    workflow = space.workflow()
    return {
        "case": workflow.case,
        "today": format_value(workflow.today),
        "forms": forms_for(workflow),
        "expectation": expectation_inputs(workflow),
        "agent": "The agent's service" if workflow.over_http else workflow.agent,
        "agents": [name for name in agents_beside(workflow) if name != workflow.agent],
        "searchable": bool(workflow.scope or workflow.facts),
    }


@action
def timeline(space: Workspace) -> dict[str, Any]:
    draft, workflow = space.drafts.timeline(), space.workflow()
    view: dict[str, Any] = {"revision": draft.revision, "agent": draft.agent, "restorable": space.cleared is not None}
    try:
        return view | {"steps": TimelineView(draft.timeline, workflow, draft.timeline.redactor(workflow)).steps()}
    except SpecError:
        error = SpecError("The steps that you tried no longer fit memtest.toml, which has changed.", "Start over.")
        return view | {"steps": [], "trouble": trouble_view(error)}


@action
def wake_agent(space: Workspace) -> None:
    # If it cannot be loaded, the first step will say so.
    with suppress(SpecError, CouldNotTest):
        space.play(space.drafts.timeline().agent, None)


@action
def stop_agent(space: Workspace) -> None:
    space.stop_agents()


@action
def add_step(space: Workspace, revision: int, form: str, typed: dict[str, str]) -> dict[str, Any]:
    steps = form_steps(form, typed, space.workflow())
    return _change(space, revision, lambda old, workflow, play: old.adding(steps, workflow, play))


@action
def undo_step(space: Workspace, revision: int, step: NonNegativeInt) -> dict[str, Any]:
    return _change(
        space, revision, lambda old, workflow, play: old.without(step, workflow, play), loses=True, at=(step, None)
    )


@action
def start_over(space: Workspace, revision: int) -> dict[str, Any]:
    return _change(space, revision, lambda *_: Timeline(), loses=True)


@action
def put_back(space: Workspace, revision: int) -> dict[str, Any]:
    return _change(space, revision, lambda old, *_: space.cleared.timeline if space.cleared else old)


@action
def ask_again(space: Workspace, revision: int, agent: str) -> dict[str, Any]:
    """In a new process, which also reads anew whatever files the agent reads."""

    def again(old: Timeline, workflow: Workflow, play: Play) -> Timeline:
        space.stop_agents()
        return old.again(workflow, play)

    return _change(space, revision, again, agent=agent)


@action
def confirm_answer(space: Workspace, revision: int, step: NonNegativeInt) -> dict[str, Any]:
    return _change(space, revision, lambda old, workflow, _: old.confirming(step, workflow), at=(step, None))


@action
def expect_answer(space: Workspace, revision: int, step: NonNegativeInt, typed: dict[str, str]) -> dict[str, Any]:
    return _change(space, revision, lambda old, workflow, _: old.expecting(step, typed, workflow), at=(step, None))


@action
def remove_checks(space: Workspace, revision: int, step: NonNegativeInt) -> dict[str, Any]:
    return _change(space, revision, lambda old, *_: old.unchecking(step), at=(step, None))


@action
def stretch_answer(space: Workspace, revision: int, step: NonNegativeInt) -> dict[str, Any]:
    return _change(space, revision, lambda old, workflow, _: old.stretching(step, workflow), at=(step, None))


@action
def choose_answer(
    space: Workspace, revision: int, step: NonNegativeInt, row: NonNegativeInt, chosen: int | None
) -> dict[str, Any]:
    return _change(space, revision, lambda old, workflow, _: old.choosing(step, row, chosen, workflow), at=(step, row))


@action
def ask_neighbour(space: Workspace, revision: int, step: NonNegativeInt, row: NonNegativeInt) -> dict[str, Any]:
    return _change(space, revision, lambda old, workflow, play: old.asking(step, row, workflow, play), at=(step, row))


@action
def keep_scenario(
    space: Workspace,
    revision: int,
    title: str,
    severity: str,
    owner: str,
    file: str,
    stretched: NonNegativeInt | None = None,
    preview: bool = False,
) -> dict[str, Any]:
    """The timeline as a scenario or, with `stretched`, that step's neighbours as outlines."""
    workflow, tried = space.workflow(), _current(space, revision).timeline
    name, tags = scenario_title(title), scenario_tags(severity, owner)
    if stretched is None:
        steps = tried.scenario(workflow)
        lines = list(scenario_lines(name, [*stage_tags(steps, workflow), *tags], steps, workflow))
    else:
        tried.require(stretched)
        lines = tried.outlines(stretched, name, tags, workflow)
    if preview:
        return {"text": tried.redactor(workflow).text("\n".join(lines))}
    return add_scenarios(space, FeatureFolder(workflow), file, lines)


def _current(space: Workspace, revision: int) -> TimelineDraft:
    if (draft := space.drafts.timeline()).revision != revision:
        raise SpecError("The steps were changed in another tab, and are shown here now.", "Try again.")
    return draft


def _change(
    space: Workspace,
    revision: int,
    change: Change,
    loses: bool = False,
    agent: str | None = None,
    at: tuple[int, int | None] | None = None,
) -> dict[str, Any]:
    """Nothing changes unless all of it can be done. `at` is the step that it is about, and the neighbour."""
    if not space.trying.acquire(blocking=False):
        raise SpecError("The agent is still busy with the last step.", "Wait for it, or stop it.")
    try:
        draft, workflow = _current(space, revision), space.workflow()
        if at:
            draft.timeline.require(*at)
        chosen = draft.agent if agent is None else agent

        def play(texts: Sequence[str]) -> list[StepOutcome]:
            try:
                return space.play(chosen, texts)
            except CouldNotTest as error:
                hide = draft.timeline.redactor(workflow, texts).text
                raise CouldNotTest(hide(str(error)), traceback=hide(error.traceback)) from None
            except SpecError as error:
                hide = draft.timeline.redactor(workflow, texts).text
                masked = SpecError.of(
                    replace(each, cause=hide(each.cause), fix=hide(each.fix)) for each in error.problems
                )
                masked.trace = hide(error.trace)
                raise masked from None

        changed = change(draft.timeline, workflow, play)
        space.drafts.keep_timeline(TimelineDraft(timeline=changed, agent=chosen, revision=revision + 1))
        space.cleared = draft if loses else None
    finally:
        space.trying.release()
    return timeline(space)
