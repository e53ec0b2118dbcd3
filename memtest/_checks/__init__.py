"""Judging a claim against a trace. A judge returns what kind of evidence it had, or raises."""

from collections.abc import Callable, Mapping
from typing import Any

from memtest._core.events import Evidence, Trace
from memtest._core.steps import Check
from memtest._core.workflow import Workflow
from memtest._pipelines.sentences import stages, summaries
from memtest._precedents.sentences import recall as usage
from memtest._spec.sentences import answers, memory
from memtest._systems.sentences import audit, authorship
from memtest._systems.sentences import calls as attempts
from memtest._systems.sentences import claimed_checks as claims
from memtest._systems.sentences import rows as systems

_JUDGES: Mapping[type[Check], Callable[[Any, Trace, Workflow], Evidence]] = {
    **answers.JUDGES,
    **usage.JUDGES,
    **memory.JUDGES,
    **stages.JUDGES,
    **summaries.JUDGES,
    **systems.JUDGES,
    **attempts.JUDGES,
    **claims.JUDGES,
    **audit.JUDGES,
    **authorship.JUDGES,
}


def judge(check: Check, trace: Trace, workflow: Workflow) -> Evidence:
    """Raises CheckFailed if the agent was wrong, and CouldNotTest if the trace does not show whether it was."""
    return _JUDGES[type(check)](check, trace, workflow)
