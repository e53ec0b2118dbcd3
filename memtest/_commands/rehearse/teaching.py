"""Teaching and withdrawing in the way that the workflow's agent learns: by precedents, or by feedback."""

from collections.abc import Sequence
from contextlib import suppress

from memtest._core.agents import Precedent
from memtest._core.errors import CheckFailed
from memtest._core.events import Reviewed, Taught
from memtest._core.trial import TrialRun
from memtest._core.values import Fields
from memtest._precedents.lessons import granting_answer, refusing_answer
from memtest._precedents.sentences.feedback import Review
from memtest._precedents.sentences.teaching import Teach, Withdraw
from memtest._spec.sentences.cases import Ask
from memtest._workflows.config import Workflow


def teach(trial: TrialRun[Workflow], precedents: Sequence[Precedent]) -> str | None:
    """Returns what kept the last of them from being learnt, if anything did."""
    scope = trial.workflow.scope
    if scope and scope.learns_from:
        refusals = [_review(trial, precedent, granting_answer(scope, precedent)) for precedent in precedents]
        return refusals[-1]
    trial.do(Teach(tuple(precedents), may_refuse=True))
    taught = trial.trace.latest(Taught)
    if taught and taught.refusal is not None:
        return f"refused: {taught.refusal}"
    return "it is not in memory" if taught and taught.lost else None


def withdraw(trial: TrialRun[Workflow], precedent: Precedent) -> None:
    """By feedback, that is a no, which retires its rivals too. The agent may decline."""
    if not trial.workflow.learns_from_feedback:
        with suppress(CheckFailed):
            trial.do(Withdraw(precedent.name, precedent.by))
    elif no := refusing_answer(trial.workflow):
        _review(trial, precedent, no)


def _review(trial: TrialRun[Workflow], precedent: Precedent, right: Fields) -> str | None:
    trial.do(Ask({name: value for name, value in precedent.fields.items() if name in trial.workflow.fields}))
    trial.do(Review(precedent.by, right, may_refuse=True))
    reviewed = trial.trace.latest(Reviewed)
    return f"refused: {reviewed.refusal}" if reviewed and reviewed.refusal is not None else None
