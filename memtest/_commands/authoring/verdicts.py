"""Holding what a person expects against an answer that was already given, and against the written rule."""

from typing import Literal

from memtest._commands.authoring.forms import decisive_fields
from memtest._commands.authoring.live_trial import StepOutcome
from memtest._conversations.matching import holds_value, values_in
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
    decisive, answer = decisive_fields(workflow), answer_of(outcome, workflow)
    # Several lines are prose, and no sentence can hold them.
    exact = {name: value for name, value in answer.items() if name in decisive and "\n" not in str(value)}
    checks = [Compare(name, "is", (value,)) for name, value in exact.items()]
    for name, text in answer.items():
        if isinstance(text, str) and name not in exact:
            # Of free text, what counts is which of the values that were told it holds.
            for value in (*outcome.wanted, *outcome.forbidden):
                checks.append(Compare(name, "mentions" if holds_value(text, value) else "does not mention", (value,)))
    return checks


def verdict(check: Compare, outcome: StepOutcome, workflow: Workflow) -> Literal["passed", "failed", "could-not-test"]:
    try:
        compare_in(check, answer_of(outcome, workflow), "agent's answer")
    except CheckFailed:
        return "failed"
    except CouldNotTest:
        return "could-not-test"
    return "passed"


def disagreement(check: Compare, outcome: StepOutcome, workflow: Workflow) -> str:
    """What to tell a person if no answer could satisfy both their check and the written rule."""
    if outcome.unruled:
        return ""
    if demand := _against_scope(check, outcome, workflow) or _against_facts(check, outcome, workflow):
        return (
            f"You and the written rule disagree: {demand}. "
            "So the procedure is unclear, and that is not the agent's fault. Settle it with its owner."
        )
    return ""


def _against_scope(check: Compare, outcome: StepOutcome, workflow: Workflow) -> str:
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
    return f"by [scope] in memtest.toml, the {field_label(check.field)} here is {demanded}"


def _against_facts(check: Compare, outcome: StepOutcome, workflow: Workflow) -> str:
    looked_for = str(check.values[0])
    if check.relation == "mentions" and (values := values_in(looked_for, outcome.forbidden)):
        return f'by [facts] in memtest.toml, this answer must not give "{values[0]}"'
    # With several fields of text, another of them may give it.
    if check.relation == "does not mention" and len(workflow.text_fields) == 1:
        for value in outcome.wanted:
            if holds_value(value, looked_for):
                return f'by [facts] in memtest.toml, this answer must give "{value}"'
    return ""
