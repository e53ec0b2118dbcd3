"""Holding what a person expects against an answer that was already given, and against `[scope]`."""

from typing import Literal

from memtest._commands.authoring.forms import decisive_fields
from memtest._commands.authoring.live_trial import StepOutcome
from memtest._core.errors import CheckFailed, CouldNotTest
from memtest._core.fields import to_field_type
from memtest._core.values import Value
from memtest._core.words import field_label
from memtest._precedents.scope import Expected
from memtest._spec.relations import holds
from memtest._spec.sentences.answers import Compare, compare_in
from memtest._workflows.config import Workflow


def answer_of(outcome: StepOutcome, workflow: Workflow) -> dict[str, Value]:
    """Without the fields that memtest.toml has dropped or changed since."""
    answer = {}
    for name, value in (outcome.answer or {}).items():
        try:
            answer[name] = to_field_type(value, workflow.answer[name])
        except (KeyError, ValueError):
            continue
    return answer


def checks_of_answer(outcome: StepOutcome, workflow: Workflow) -> list[Compare]:
    """The checks that say "this is right". None if the answer is only wording."""
    decisive = decisive_fields(workflow)
    return [Compare(name, "is", (value,)) for name, value in answer_of(outcome, workflow).items() if name in decisive]


def verdict(check: Compare, outcome: StepOutcome, workflow: Workflow) -> Literal["passed", "failed", "could-not-test"]:
    try:
        compare_in(check, answer_of(outcome, workflow), "agent's answer")
    except CheckFailed:
        return "failed"
    except CouldNotTest:
        return "could-not-test"
    return "passed"


def disagreement(check: Compare, outcome: StepOutcome, workflow: Workflow) -> str:
    """What to tell a person if no answer could satisfy both their check and `[scope]`."""
    rule = outcome.rule
    if rule is None or check.field not in rule.values:
        return ""
    values = tuple(to_field_type(value, workflow.answer[check.field]) for value in rule.values[check.field])
    if rule.negated:
        # With several fields, another of them may still show the refusal.
        demands_grant = check.relation == "is" and holds(check.values[0], "is", values)
        conflict = demands_grant and len(rule.values) == 1
    else:
        conflict = not any(holds(value, check.relation, check.values) for value in values)
    if not conflict:
        return ""
    demanded = Expected(rule.covered, {check.field: values}, rule.negated).describe()
    return (
        f"You and the written rule disagree: by [scope] in memtest.toml, the {field_label(check.field)} here is "
        f"{demanded}. So the procedure is unclear, and that is not the agent's fault. Settle it with its owner."
    )
