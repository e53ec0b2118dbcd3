"""Finding, in a clean run, a question that the agent answers from memory."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from memtest._commands.mutate.faults.example import WarmExample
from memtest._core.agents import Precedent
from memtest._core.steps import Action
from memtest._core.values import Fields
from memtest._precedents.examples import as_checks
from memtest._precedents.scope import Scope
from memtest._precedents.sentences.teaching import Teach, sample_precedent
from memtest._spec.relations import Relation
from memtest._spec.sentences.answers import Compare
from memtest._spec.sentences.cases import AskUsual, DefineUsual
from memtest._spec.sentences.clock import SetToday
from memtest._spec.sentences.counterfactuals import Without
from memtest._spec.sentences.lifecycle import MemoryOutage
from memtest._workflows.config import Workflow
from memtest._workflows.variants import TrialResult

_OPPOSITES: dict[Relation, Relation] = {"is": "is not", "is one of": "is not", "mentions": "does not mention"}


def examples(result: TrialResult) -> Iterator[tuple[int, WarmExample]]:
    """Each with a rank: the higher, the surer it is that the answer came from memory."""
    workflow = result.workflow
    if result.compiled.scenario.labels.held_out:
        return
    if workflow.scope is None:
        yield from _checked(result)
    # A value that is derived from a redacted one, such as the limit plus a penny, would give it away.
    elif not set(workflow.redact) & {*workflow.fields, *workflow.precedent}:
        yield from ((1, example) for example in _granted(result, workflow.scope))


def stand_in(workflow: Workflow) -> WarmExample | None:
    """Made-up values, for a suite that offers none."""
    if (scope := workflow.scope) is None:
        return None
    precedent = sample_precedent(workflow)
    limits = {field: precedent.fields[limit] for field, limit in scope.at_most.items()}
    return _scoped(workflow, scope, precedent, limits, workflow.today)


def _scoped(workflow: Workflow, scope: Scope, precedent: Precedent, case: Fields, today: date) -> WarmExample:
    usual = {**case, **{name: precedent.fields[name] for name in scope.same}}
    covered = scope.when_covered(precedent.fields)
    grants, denials = as_checks(covered), as_checks(scope.when_not_covered() or replace(covered, negated=True))
    stage = [SetToday(today), DefineUsual(usual)]
    return WarmExample(workflow, today, stage, precedent, AskUsual(), grants, denials)


def _granted(result: TrialResult, scope: Scope) -> Iterator[WarmExample]:
    for question in result.questions():
        if question.covering and question.answer and result.workflow.is_grant(question.answer.answer):
            yield _scoped(result.workflow, scope, question.covering.precedent, question.case, question.now.date())
            return


def _checked(result: TrialResult) -> Iterator[tuple[int, WarmExample]]:
    """Without [scope], only the scenario's own checks tell what a remembered answer looks like."""
    workflow, steps = result.workflow, result.compiled.parsed_steps
    if result.compiled.has_own_steps or any(isinstance(step, MemoryOutage) for step in steps):
        return
    counterfactual = next((parsed for parsed in steps if isinstance(parsed, Without)), None)
    rank = (2 if counterfactual else 0) + (1 if "warm" in result.compiled.scenario.labels.tags else 0)
    for question in result.questions():
        check = next((c for c in question.checks if isinstance(c, Compare) and c.relation in _OPPOSITES), None)
        if check is None:
            continue
        # As the scenario words them, since a suggestion is written from these.
        *before, asking = [parsed for parsed in steps[: question.step + 1] if isinstance(parsed, Action)]
        outcomes = [check], [replace(check, relation=_OPPOSITES[check.relation])]
        teachings = [step for step in before if isinstance(step, Teach) and not step.may_refuse]
        if taught := [precedent for step in teachings for precedent in step.precedents]:
            used = [*((question.answer and question.answer.relied_on) or ()), counterfactual and counterfactual.name]
            precedent = next((precedent for precedent in taught if precedent.name in used), taught[-1])
            stage = [step for step in before if not step.involves_agent]
            yield rank, WarmExample(workflow, workflow.today, stage, precedent, asking, *outcomes)
        elif not workflow.precedent and any(step.gets_answer for step in before):
            yield rank, WarmExample(workflow, workflow.today, before, None, asking, *outcomes)
