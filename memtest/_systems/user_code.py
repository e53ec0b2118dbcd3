"""The user's tools and control layer, and calling them so that no crash or hang goes unnoticed."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from memtest._core.errors import CouldNotTest, Refused, SpecError, Unavailable
from memtest._systems.table_tracker import TableTracker

Foreseen = tuple[type[Exception], ...]


@dataclass(frozen=True)
class UserCode:
    """What a workflow names, loaded."""

    functions: Mapping[str, Callable[..., Any]]
    layer: Any
    """The control layer's class, or None."""
    run: Callable[[str, Callable[[], Any]], Any]
    """Does a job under the time-out, and turns a crash into CouldNotTest. The text says whose job it is."""


class UserCodeCaller:
    """One trial's calls to the user's code."""

    def __init__(self, user_code: UserCode, tracker: TableTracker) -> None:
        self._user_code, self._tracker = user_code, tracker
        self._runner: asyncio.Runner | None = None
        self.failure: CouldNotTest | None = None
        """Kept, because an agent that swallows it would seem to have handled an outage with care."""

    def call(self, what: str, job: Callable[[], Any], foreseen: Foreseen) -> Any:
        """An error of a `foreseen` kind is raised as it is. Any other ends the trial."""
        if self.failure is not None:
            raise self.failure
        try:
            result, error = self._user_code.run(what, lambda: self._run_and_commit(job, foreseen))
        except CouldNotTest as failure:
            redact = self._tracker.database.redact
            raise self.fail(redact(str(failure)), redact(failure.traceback)) from None
        except (Refused, SpecError) as failure:
            raise self.fail(f"{what} raised {type(failure).__name__} ({failure}), which means nothing there.") from None
        if error is not None:
            raise error
        return result

    def fail(self, reason: str, traceback: str = "") -> CouldNotTest:
        self.failure = self.failure or CouldNotTest(reason, traceback=traceback)
        return self.failure

    def close(self) -> None:
        if self._runner is not None and not self._runner.get_loop().is_running():
            self._user_code.run("Closing the tools' event loop", self._runner.close)

    def _run_and_commit(self, job: Callable[[], Any], foreseen: Foreseen) -> tuple[Any, Exception | None]:
        connection = self._tracker.connection
        try:
            result = job()
            if inspect.isawaitable(result):
                self._runner = self._runner or asyncio.Runner()
                result = self._runner.run(_as_coroutine(result))
            result = list(result) if isinstance(result, Iterator) else result
        except (Refused, Unavailable) as error:
            connection.rollback()
            if not isinstance(error, foreseen):
                raise
            return None, error
        connection.commit()
        return result, None


async def _as_coroutine(result: Awaitable[Any]) -> Any:
    return await result
