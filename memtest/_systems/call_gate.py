"""Letting calls through one at a time, and holding the agent still at a point that no timing decides."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue

from memtest._core.errors import Unavailable
from memtest._systems.gateway import CallResult


class CallGate:
    """To hold the agent, its question runs on a second thread. The call that reaches the limit is carried out, but
    its reply is withheld, and later calls wait too. The scenario's own steps run meanwhile, until `finish` or `close`.
    """

    def __init__(self) -> None:
        self.turn = threading.Condition()
        """Held by whoever uses the gateway or the tables."""
        self.actions = 0
        """How many calls have changed something since `start`."""
        self._limit: int | None = None
        self._held = self._closed = False
        self._run: Future[None] | None = None

    def admit(self, call: Callable[[], CallResult]) -> CallResult:
        """A call of the agent's, from any thread. The one that reaches the limit waits here for its reply.

        It is made on a thread of its own. An agent that runs out of time has an exception thrown into its thread, at
        any point, and that could leave the turn taken for ever.
        """
        replies: SimpleQueue[CallResult | BaseException] = SimpleQueue()

        def serve() -> None:
            try:
                replies.put(self._call_in_turn(call))
            except BaseException as error:
                replies.put(error)

        threading.Thread(target=serve, name="memtest-call", daemon=True).start()
        if isinstance(reply := replies.get(), BaseException):
            raise reply
        return reply

    def _call_in_turn(self, call: Callable[[], CallResult]) -> CallResult:
        with self.turn:
            self.turn.wait_for(lambda: not self._held)
            if self._closed:
                raise Unavailable("This trial is over, and its tools are gone.")
            result = call()
            if result.acted:
                self.actions += 1
            if self.actions == self._limit:
                self._held, self._limit = True, None
                self.turn.notify_all()
                self.turn.wait_for(lambda: not self._held)
            return result

    def start(self, work: Callable[[], None], limit: int) -> bool:
        """Begin the work on a thread of its own, and wait until it is held (True) or has ended."""
        run = self._run = Future[None]()

        def run_and_notify() -> None:
            try:
                work()
                run.set_result(None)
            except BaseException as error:
                run.set_exception(error)
            with self.turn:
                self.turn.notify_all()

        with self.turn:
            self.actions, self._limit = 0, limit
            threading.Thread(target=run_and_notify, name="memtest-held", daemon=True).start()
            self.turn.wait_for(lambda: self._held or run.done())
            return self._held

    def finish(self) -> None:
        """Let the work run to its end, which the agent's time-out bounds, and raise what it raised."""
        with self.turn:
            self._held, self._limit = False, None
            self.turn.notify_all()
        run, self._run = self._run, None
        if run is not None:
            run.result()

    @property
    def busy(self) -> bool:
        return self._run is not None

    def close(self) -> None:
        """Cut off whatever the agent has left running."""
        with self.turn:
            self._closed, self._held, self._limit = True, False, None
            self.turn.notify_all()
