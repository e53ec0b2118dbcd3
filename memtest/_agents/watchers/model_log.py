"""One trial's calls to models, from the moment each is sent until its reply has been read."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from memtest._agents.watchers.model_shapes import ServerState, read_call
from memtest._agents.watchers.prices import priced
from memtest._core import spending
from memtest._core.events import Evidence
from memtest._core.model_calls import ModelCall, TokenCount
from memtest._core.workflow import BaseWorkflow


@dataclass
class Exchange:
    """A request, and as much of its reply as the agent has read. The hook of its HTTP client fills it in."""

    path: str
    request: Mapping[str, Any]
    after_answer: bool
    replayed: bool = False
    status: int | None = None
    body: Callable[[], bytes] = bytes
    is_over: Callable[[], bool] = bool
    never_sent: bool = False


class ModelLog:
    def __init__(self, workflow: BaseWorkflow) -> None:
        self._workflow, self._state, self._lock = workflow, ServerState(), threading.RLock()
        self._open: list[Exchange] = []
        self._calls: list[ModelCall] = []
        self.any_seen = False

    def begin(self, exchange: Exchange) -> None:
        with self._lock:
            self._open.append(exchange)

    def require_room(self) -> None:
        """Raises CostLimitReached if no further call may be made."""
        if meter := spending.meter():
            with self._lock:
                self._read(only_finished=True)
            meter.require_room(new_step=False)

    def take(self, only_finished: bool = False) -> list[ModelCall]:
        """The calls since the last time."""
        with self._lock:
            self._read(only_finished)
            calls, self._calls = self._calls, []
        return calls

    def charged(self, call: ModelCall, evidence: Evidence) -> ModelCall:
        """The call with its cost, which counts against `--max-cost`."""
        call = priced(call, self._workflow)
        if call.replayed or (meter := spending.meter()) is None:
            return call
        if call.cost is not None:
            meter.charge(call.cost, evidence)
        elif call.tokens is not None:
            meter.stop(f'--max-cost cannot be kept, because "{call.model}" has no price. Add it under [prices].')
        elif not call.embedding and not call.failed:
            meter.stop(f'--max-cost cannot be kept, because a reply of "{call.model}" did not count its tokens.')
        return call

    def _read(self, only_finished: bool) -> None:
        still_open = []
        for exchange in self._open:
            if only_finished and not exchange.is_over():
                still_open.append(exchange)
            elif call := read_call(exchange.path, exchange.request, exchange.status, exchange.body(), self._state):
                call = replace(call, after_answer=exchange.after_answer, replayed=exchange.replayed)
                call = replace(call, tokens=TokenCount()) if exchange.never_sent else call
                self._calls.append(self.charged(call, "observed"))
                self.any_seen |= not call.embedding
        self._open = still_open
