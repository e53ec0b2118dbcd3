"""Judging a claim against a trace. A judge returns what kind of evidence it had, or raises."""

from collections.abc import Callable, Mapping
from typing import Any

from memtest._checks import answers, attempts, audit, authorship, claims, memory, stages, summaries, systems, usage
from memtest._model.events import Evidence, Trace
from memtest._model.scene import Check
from memtest._model.workflow import Workflow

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
