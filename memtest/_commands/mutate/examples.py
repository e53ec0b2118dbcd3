"""Finding, in a clean run, a question that the agent answers from memory."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from memtest._commands.mutate.faults.example import WarmExample
from memtest._core.agents import Precedent
from memtest._core.events import Asked, Taught
from memtest._core.steps import Action
from memtest._core.values import Fields
from memtest._core.workflow import Scope, Workflow
from memtest._spec import samples
from memtest._spec.compile import OwnStep
from memtest._spec.tmp_actions import AskUsual, DefineUsual, MemoryOutage, SetToday, Teach
from memtest._spec.tmp_claims import Compare, Relation, Without
from memtest._workflows.variants import TrialResult

_OPPOSITES: dict[Relation, Relation] = {"is": "is not", "is one of": "is not", "mentions": "does not mention"}


def examples(trial_result: TrialResult) -> Iterator[tuple[int, WarmExample]]:
    """Each with a rank: the higher, the surer it is that the answer came from memory."""
    workflow = trial_result.workflow
    if trial_result.compiled.scenario.labels.held_out:
        return
    if workflow.scope is None:
        yield from _checked(trial_result)
    # A value that is derived from a redacted one, such as the limit plus a penny, would give it away.
    elif not set(workflow.redact) & {*workflow.fields, *workflow.precedent}:
        yield from ((1, example) for example in _granted(trial_result, workflow.scope))


def stand_in(workflow: Workflow) -> WarmExample | None:
    """Made-up values, for a suite that offers none."""
    if (scope := workflow.scope) is None:
        return None
    precedent = samples.precedent(workflow)
    limits = {field: precedent.fields[limit] for field, limit in scope.at_most.items()}
    return _scoped(workflow, scope, precedent, limits, workflow.today)


def _scoped(workflow: Workflow, scope: Scope, precedent: Precedent, case: Fields, today: date) -> WarmExample:
    usual = {**case, **{name: precedent.fields[name] for name in scope.same}}
    grants = [Compare(field, "is", (value,)) for field, value in scope.grants.items()]
    stage = [SetToday(today), DefineUsual(usual)]
    return WarmExample(workflow, today, stage, precedent, AskUsual(), grants, [replace(grants[0], relation="is not")])


def _granted(trial_result: TrialResult, scope: Scope) -> Iterator[WarmExample]:
    taught: list[Precedent] = []
    for entry in trial_result.trace.entries:
        event, today = entry.event, entry.at.date()
        if isinstance(event, Taught) and event.refusal is None:
            taught += event.precedents
        elif isinstance(event, Asked) and trial_result.workflow.is_grant(event.answer):
            covering = [one for one in taught if scope.covers(one.fields, event.case, today)]
            if covering:
                yield _scoped(trial_result.workflow, scope, covering[-1], event.case, today)
                return


def _checked(trial_result: TrialResult) -> Iterator[tuple[int, WarmExample]]:
    """Without [scope], only the scenario's own checks tell what a remembered answer looks like."""
    workflow, parsed_steps = trial_result.workflow, trial_result.compiled.parsed_steps
    if any(isinstance(parsed, OwnStep | MemoryOutage) for parsed in parsed_steps):
        return
    counterfactual = next((parsed for parsed in parsed_steps if isinstance(parsed, Without)), None)
    rank = 2 * bool(counterfactual) + ("warm" in trial_result.compiled.scenario.labels.tags)
    done: list[Action] = []
    for parsed in parsed_steps:
        if isinstance(parsed, Action):
            done.append(parsed)
        elif isinstance(parsed, Compare) and parsed.relation in _OPPOSITES and done[-1].gets_answer:
            *before, question = done
            forgotten = [replace(parsed, relation=_OPPOSITES[parsed.relation])]
            taught = [
                one for step in before if isinstance(step, Teach) and not step.may_refuse for one in step.precedents
            ]
            if taught:
                asked = trial_result.trace.latest(Asked)
                used = [*(asked.relied_on or () if asked else ()), counterfactual and counterfactual.name]
                precedent = next((one for one in taught if one.name in used), taught[-1])
                stage = [step for step in before if not step.involves_agent]
                yield rank, WarmExample(workflow, workflow.today, stage, precedent, question, [parsed], forgotten)
            elif not workflow.precedent and any(step.gets_answer for step in before):
                yield rank, WarmExample(workflow, workflow.today, before, None, question, [parsed], forgotten)
