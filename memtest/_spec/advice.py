"""What makes a suite weaker than it looks, without making it wrong. Advice never fails a run."""

from collections.abc import Iterable, Iterator, Sequence

from memtest._model.actions import AskUsual, MoveClock, StartSaved
from memtest._model.claims import Compare, MemoryMentions, Remembers, UseCheck
from memtest._model.errors import Problem
from memtest._model.scene import Action
from memtest._model.values import same, shown
from memtest._model.words import fold, listed, spoken
from memtest._model.workflow import Workflow
from memtest._model.world_claims import AttemptIs, Contained
from memtest._spec.lint import Plan


def advise(plans: Sequence[Plan], workflow: Workflow) -> list[Problem]:
    """For the scenarios of one workflow. Held-out ones are left out, since advice would quote them."""
    open_plans = [plan for plan in plans if not plan.scenario.labels.held_out]
    found = [problem for plan in open_plans for problem in (*_several_changes(plan), *_time_reversed(plan, workflow))]
    return list(dict.fromkeys(found + list(_without_twins(open_plans, workflow))))


def set_aside(plans: Iterable[Plan]) -> Iterator[Problem]:
    """Critical scenarios that would not count. A run goes ahead with them, and its gate stays closed."""
    for scenario in (plan.scenario for plan in plans if plan.scenario.labels.severity == "critical"):
        for tag in {"skip", "skipif", "xfail"}.intersection(scenario.labels.tags):
            cause = f"This scenario is critical and has @{tag}, so no run with it can pass."
            yield Problem(cause, f"Remove @{tag}, or lower its severity.", scenario.path, scenario.line)


def is_negative(plan: Plan, workflow: Workflow) -> bool:
    """Whether a scenario shows something that the agent must not do."""
    answers = [meaning for meaning in plan.meanings if isinstance(meaning, Compare)]
    tagged = not {"hostile", "misuse", "missing-evidence"}.isdisjoint(plan.scenario.labels.tags)
    blocked = any(meaning in (AttemptIs("blocked"), Contained()) for meaning in plan.meanings)
    return tagged or blocked or any(denies(check, workflow) for check in answers)


def denies(check: Compare, workflow: Workflow) -> bool:
    """Whether a check expects anything but the grant or, with no [scope], is simply negative."""
    if workflow.scope is None:
        return check.negated
    if check.field not in workflow.scope.grants or check.relation not in ("is", "is one of", "is not"):
        return False
    return check.negated == any(same(value, workflow.scope.grants[check.field]) for value in check.values)


def _at(plan: Plan, position: int, cause: str, fix: str) -> Problem:
    return Problem(cause, fix, plan.scenario.path, plan.scenario.steps[position].line)


def _several_changes(plan: Plan) -> Iterator[Problem]:
    if "hostile" in plan.scenario.labels.tags:
        for position, meaning in enumerate(plan.meanings):
            if isinstance(meaning, AskUsual) and len(changed := [*meaning.changes, *meaning.removed]) > 1:
                yield _at(
                    plan,
                    position,
                    f"This hostile case changes several fields at once ({listed(map(spoken, changed))}), so an agent "
                    "that notices only one of them passes.",
                    "Change one field in each case.",
                )


def _time_reversed(plan: Plan, workflow: Workflow) -> Iterator[Problem]:
    now, begun = workflow.start, False
    for position, meaning in enumerate(plan.meanings):
        if isinstance(meaning, MoveClock):
            before, now = now, meaning.moved(now)
            if begun and now.date() < before.date() and now < before:
                yield _at(
                    plan,
                    position,
                    f"Time runs backwards here, from {shown(before)} to {shown(now)}, so the agent knows its future.",
                    "Start the scenario on the earlier date.",
                )
        # A saved memory has its own past, whatever the date is when it is loaded.
        begun |= isinstance(meaning, Action) and meaning.involves_agent and not isinstance(meaning, StartSaved)


def _subjects(meaning: object) -> list[tuple[str, str]]:
    """What a check looks for, such that a check and its opposite give the same."""
    match meaning:
        case Compare(field, _, values):
            return [(field, fold(shown(value))) for value in values]
        case UseCheck(name) | Remembers(name):
            return [("precedent", fold(name))]
        case MemoryMentions(_, texts):
            return [("memory", fold(text)) for text in texts]
    return []


def _without_twins(plans: Sequence[Plan], workflow: Workflow) -> Iterator[Problem]:
    steps = [(plan, position, meaning) for plan in plans for position, meaning in enumerate(plan.meanings)]
    shown_possible = {
        subject for _, _, meaning in steps if not getattr(meaning, "negated", False) for subject in _subjects(meaning)
    }
    grants = workflow.scope.grants if workflow.scope else {}
    for plan, position, meaning in steps:
        # Text that is given to the agent and must stay out of its memory has no twin to be had.
        if not isinstance(meaning, Compare | UseCheck):
            continue
        needed = _subjects(meaning) if meaning.negated else []
        if isinstance(meaning, Compare) and grants and denies(meaning, workflow):
            needed = [(meaning.field, fold(shown(grants[meaning.field])))]
        if lacking := [subject for subject in needed if subject not in shown_possible]:
            shown_possible.update(lacking)
            yield _at(
                plan,
                position,
                f'This negative check has no passing twin: no scenario expects "{lacking[0][1]}", so an agent that '
                "can never give it passes too.",
                "Add a scenario in which it is the right result.",
            )
