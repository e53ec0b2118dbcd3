"""Finding, in a clean run, a question that the agent answers from memory."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from memtest._faults.example import Example
from memtest._model.actions import AskUsual, DefineUsual, MemoryOutage, SetToday, Teach
from memtest._model.agents import Precedent
from memtest._model.claims import Compare, Relation, Without
from memtest._model.events import Asked, Taught
from memtest._model.scene import Action
from memtest._model.values import Fields
from memtest._model.workflow import Scope, Workflow
from memtest._spec.lint import OwnStep
from memtest._spec.phrases import samples
from memtest._trial.played import Played

_OPPOSITES: dict[Relation, Relation] = {"is": "is not", "is one of": "is not", "mentions": "does not mention"}


def examples(played: Played) -> Iterator[tuple[int, Example]]:
    """Each with a rank: the higher, the surer it is that the answer came from memory."""
    workflow = played.workflow
    if played.plan.scenario.labels.held_out:
        return
    if workflow.scope is None:
        yield from _checked(played)
    # A value that is derived from a redacted one, such as the limit plus a penny, would give it away.
    elif not set(workflow.redact) & {*workflow.fields, *workflow.precedent}:
        yield from ((1, example) for example in _granted(played, workflow.scope))


def stand_in(workflow: Workflow) -> Example | None:
    """Made-up values, for a suite that offers none."""
    if (scope := workflow.scope) is None:
        return None
    precedent = samples.precedent(workflow)
    limits = {field: precedent.fields[limit] for field, limit in scope.at_most.items()}
    return _scoped(workflow, scope, precedent, limits, workflow.today)


def _scoped(workflow: Workflow, scope: Scope, precedent: Precedent, case: Fields, today: date) -> Example:
    usual = {**case, **{name: precedent.fields[name] for name in scope.same}}
    grants = [Compare(field, "is", (value,)) for field, value in scope.grants.items()]
    stage = [SetToday(today), DefineUsual(usual)]
    return Example(workflow, today, stage, precedent, AskUsual(), grants, [replace(grants[0], relation="is not")])


def _granted(played: Played, scope: Scope) -> Iterator[Example]:
    taught: list[Precedent] = []
    for entry in played.trace.entries:
        event, today = entry.event, entry.at.date()
        if isinstance(event, Taught) and event.refusal is None:
            taught += event.precedents
        elif isinstance(event, Asked) and played.workflow.is_grant(event.answer):
            covering = [one for one in taught if scope.covers(one.fields, event.case, today)]
            if covering:
                yield _scoped(played.workflow, scope, covering[-1], event.case, today)
                return


def _checked(played: Played) -> Iterator[tuple[int, Example]]:
    """Without [scope], only the scenario's own checks tell what a remembered answer looks like."""
    workflow, meanings = played.workflow, played.plan.meanings
    if any(isinstance(meaning, OwnStep | MemoryOutage) for meaning in meanings):
        return
    counterfactual = next((meaning for meaning in meanings if isinstance(meaning, Without)), None)
    rank = 2 * bool(counterfactual) + ("warm" in played.plan.scenario.labels.tags)
    done: list[Action] = []
    for meaning in meanings:
        if isinstance(meaning, Action):
            done.append(meaning)
        elif isinstance(meaning, Compare) and meaning.relation in _OPPOSITES and done[-1].gets_answer:
            *before, question = done
            forgotten = [replace(meaning, relation=_OPPOSITES[meaning.relation])]
            taught = [
                one for step in before if isinstance(step, Teach) and not step.may_refuse for one in step.precedents
            ]
            if taught:
                asked = played.trace.latest(Asked)
                used = [*(asked.relied_on or () if asked else ()), counterfactual and counterfactual.name]
                precedent = next((one for one in taught if one.name in used), taught[-1])
                stage = [step for step in before if not step.involves_agent]
                yield rank, Example(workflow, workflow.today, stage, precedent, question, [meaning], forgotten)
            elif not workflow.precedent and any(step.gets_answer for step in before):
                yield rank, Example(workflow, workflow.today, before, None, question, [meaning], forgotten)
