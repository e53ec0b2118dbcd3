"""Reaching the agent that a workflow names."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

from memtest._core.agents import Adapter, Surroundings
from memtest._core.values import Json
from memtest._core.workflow import BaseWorkflow


class Connector(Protocol):
    """The way to one agent, for a whole run."""

    @property
    def methods(self) -> frozenset[str] | None:
        """The methods that the agent has, or None if only calling them can tell."""

    def claim_imports(self) -> bool:
        """Give this workflow's modules their names back, if another's have taken them. True if anything changed."""

    def open(
        self, env: Surroundings, label: str, also: Mapping[str, Json] | None = None
    ) -> AbstractContextManager[Adapter]:
        """The agent of one trial. `label` names the trial, and is the same on every run.

        `also` has further keys for the body of each request, for an agent that is a service.
        """

    def close(self) -> None: ...


def connect(workflow: BaseWorkflow, places: Sequence[Path] = ()) -> Connector:
    """Load and check the agent. `places` are folders to look in after the workflow's and the working directory."""
    if workflow.over_http:
        from memtest._agents.http import HttpAgent

        return HttpAgent(workflow)
    if workflow.recordings is not None:
        from memtest._agents.replay import RecordedAgent, chosen_mode

        if (mode := chosen_mode()) != "live":
            return RecordedAgent(workflow, places, workflow.recordings, mode == "record")
    from memtest._agents.python import PythonAgent

    return PythonAgent(workflow, places)
