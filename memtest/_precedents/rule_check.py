"""Holding `[scope]` against what the scenarios expect, so that no agent is blamed for a mistake in the rule."""

from collections.abc import Sequence
from contextlib import nullcontext

from memtest._core.values import Fields, Value, as_key
from memtest._core.words import field_label
from memtest._precedents.config import PrecedentWorkflow
from memtest._precedents.dry_run import expected_after
from memtest._precedents.examples import ScenarioQuestion
from memtest._precedents.in_force import ReferenceMemory
from memtest._precedents.rules import BuiltInRule, OpenRule
from memtest._precedents.sentences.teaching import Teach
from memtest._spec.sentences.cases import Ask

TitledQuestion = tuple[str, ScenarioQuestion]


def disagreement(workflow: PrecedentWorkflow, questions: Sequence[TitledQuestion], open_rule: OpenRule) -> str | None:
    """Why the rule cannot be the one that the scenarios describe, with the key that is probably missing."""
    scope = workflow.scope
    assert scope is not None
    questions = [(title, question) for title, question in questions if question.predictable]
    grants = [(title, question) for title, question in questions if question.expects_grant(scope)]
    for title, question in grants:
        if scope.reference:
            expected = expected_after(question.history, workflow, open_rule)
            if expected and scope.answer_fields and not expected.covered:
                return (
                    f'"{title}" expects a grant, and the reference refuses it. Mend {scope.reference}, or the scenario.'
                )
        elif question.covering is None and scope.when_not_covered():
            return f'"{title}" expects a grant that [scope] does not cover. {_key_for_grant(workflow, question)}'
    for title, question in () if scope.reference else questions:
        if question.covering and not question.covering.revived and question.expects_grant(scope) is False:
            for key, stricter in _stricter_rules(workflow, question):
                if not _covers(stricter, question) and all(_covers(stricter, one) for _, one in grants):
                    return f'"{title}" expects a refusal that [scope] does not explain. It probably needs {key}.'
    return None


def _covers(workflow: PrecedentWorkflow, question: ScenarioQuestion) -> bool:
    scope = workflow.scope
    assert scope is not None
    expected = expected_after(question.history, workflow, lambda now: nullcontext(BuiltInRule(scope, now)))
    return expected is not None and expected.covered


def _key_for_grant(workflow: PrecedentWorkflow, question: ScenarioQuestion) -> str:
    scope, case = workflow.scope, question.case
    assert scope is not None
    taught = [one for action in question.history if isinstance(action, Teach) for one in action.precedents]
    memory = ReferenceMemory(scope, taught)
    for known in memory.rivals(case)[-1:]:
        for kind, name in memory.breaches(known, case, question.now.date()):
            dates = [field for field in case if workflow.fields[field] == "date"]
            if kind == "over":
                return f'It probably needs {"a larger " * (name in scope.tolerance)}tolerance = {{ {name} = "..." }}.'
            if kind in ("early", "late") and dates and not scope.dated_by:
                return f'It probably needs dated_by = "{dates[0]}".'
            if kind in ("approvals", "approvers", "never"):
                return f'See whether "{kind}" is right.'
            if kind == "missing":
                return f"The {workflow.case} has no {field_label(name)}, which [scope] demands."
    if any(
        known.standing == "stranger" and scope.key(known.precedent.fields) == scope.key(case) for known in memory.known
    ):
        return 'Its teacher is probably missing from "taught_by".'
    return 'If no key can say the rule, as with a hierarchy, it needs reference = "module:name".'


def _stricter_rules(workflow: PrecedentWorkflow, question: ScenarioQuestion) -> list[tuple[str, PrecedentWorkflow]]:
    """The keys that would refuse a case for the sake of an earlier one.

    A firm may refuse on grounds of its own, so there are none unless an earlier case was alike in all outside the rule.
    """
    scope, case = workflow.scope, question.case
    assert scope is not None

    def wording(fields: Fields) -> dict[str, Value]:
        """Without numbers and dates, which differ from one case to the next."""
        unruled = scope.unruled(fields).items()
        return {name: as_key(one) for name, one in unruled if not any(map(str.isdigit, str(one)))}

    earlier = [action.case for action in question.history[:-1] if isinstance(action, Ask)]
    if not any(scope.key(one) == scope.key(case) and wording(one) == wording(case) for one in earlier):
        return []
    changes = [("unique", name) for name in scope.unruled(case) if name not in wording(case)]
    changes = [change for change in changes if workflow.fields[change[1]] in ("text", "number")]
    changes += [("cumulative", name) for name in scope.at_most]
    found = []
    for key, name in changes:
        stricter = scope.model_copy(update={key: (*getattr(scope, key), name)})
        found.append((f'{key} = ["{name}"]', workflow.model_copy(update={"scope": stricter})))
    return found
