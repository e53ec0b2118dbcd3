"""What a wrong answer shows of an agent that learns from feedback, in the words of reviews and not of precedents."""

from collections.abc import Iterator
from datetime import date

from memtest._core.values import Fields
from memtest._core.words import pluralize
from memtest._precedents.in_force import ReferenceMemory
from memtest._precedents.scope import Scope
from memtest._precedents.sentences.feedback import Review
from memtest._search.budget import History
from memtest._spec.sentences.cases import Ask


def review_claim(history: History, memory: ReferenceMemory, case: Fields, today: date, granted: bool) -> str:
    """The rule that the answer broke. Empty if it is nothing particular to reviews."""
    scope, rivals = memory.scope, memory.rivals(case)
    if not scope.learns_from or scope.reference:
        return ""
    noes = [(scope.key(about) == scope.key(case), scope.may_teach(by)) for about, by in _noes(history, scope)]
    if not rivals:
        if not granted or (True, True) not in noes:
            return ""
        had_yes = any(scope.key(known.precedent.fields) == scope.key(case) for known in memory.known)
        return "A no retires what its scope had learnt" if had_yes else "A no never becomes a yes"
    breaches = [breach.kind for breach in memory.breaches(rivals[-1], case, today)]
    if breaches == ["approvals"]:
        return f"{pluralize(len(rivals), 'approval')} {'are' if rivals[1:] else 'is'} not {scope.approvals}"
    if breaches == ["approvers"]:
        return f"It takes {scope.approvers} different reviewers to approve"
    if breaches == ["over"]:
        older = any(scope.covers(known.precedent.fields, case, today) for known in rivals[:-1])
        return "The newest approval sets the ceiling" if older else "An approval has a ceiling"
    if breaches:
        return ""
    if granted:
        return "The newest correction wins" if len(rivals) > 1 else ""
    if (True, False) in noes:
        return "A no without authority retires nothing"
    if (True, True) in noes:
        return "A scope can be approved again after a no"
    return "A no leaves other scopes alone" if noes else ""


def _noes(history: History, scope: Scope) -> Iterator[tuple[Fields, str]]:
    """The case and the reviewer of each."""
    case: Fields = {}
    for action in history:
        if isinstance(action, Ask):
            case = action.case
        elif isinstance(action, Review) and action.changes and not scope.is_grant(action.changes):
            yield case, action.by
