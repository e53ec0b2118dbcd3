"""Whatever a store does wrong, by raising or by never answering, is "could not test" and never the agent's fault."""

import math
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import ParamSpec, TypeVar

from memtest._core.errors import CouldNotTest, SpecError
from memtest._core.words import one_line

_P = ParamSpec("_P")
_T = TypeVar("_T")
# Under the agent's default of 60, so that a store that hangs is named before the agent is blamed.
_SECONDS = 30


def allowed_seconds() -> float:
    """How long one call to a store may take."""
    given = os.environ.get("MEMTEST_STORE_TIMEOUT") or _SECONDS
    try:
        seconds = float(given)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds <= 86_400:
        raise SpecError(f'MEMTEST_STORE_TIMEOUT is "{given}".', f"Give a number of seconds, such as {_SECONDS}.")
    return seconds


class StoreGuard:
    """Makes the calls to one store. With `seconds`, each runs on a thread of its own, which can be left behind."""

    def __init__(self, store: str, seconds: float | None) -> None:
        self.store = store
        self._seconds = seconds
        self._hung = False

    def __call__(self, work: Callable[_P, _T], /, *args: _P.args, **kwargs: _P.kwargs) -> _T:
        try:
            if self._seconds is None:
                return work(*args, **kwargs)
            return self._timed(lambda: work(*args, **kwargs))
        except (CouldNotTest, SpecError, KeyboardInterrupt):
            raise
        # A panic in Rust code arrives as a BaseException.
        except BaseException as error:
            cause = one_line(f"{type(error).__name__}: {error}")[:500]
            raise CouldNotTest(f"The store {self.store} failed: {cause}") from error

    def _timed(self, work: Callable[[], _T]) -> _T:
        outcome: Future[_T] = Future()

        def run() -> None:
            try:
                outcome.set_result(work())
            except BaseException as error:
                outcome.set_exception(error)

        # Once it has hung the store is not asked again, or every later scenario would wait as long.
        if not self._hung:
            threading.Thread(target=run, name="memtest-store", daemon=True).start()
            if wait([outcome], self._seconds).done:
                return outcome.result()
        self._hung = True
        raise CouldNotTest(
            f"The store {self.store} did not answer within {self._seconds:g} s. "
            "If it is only slow, set MEMTEST_STORE_TIMEOUT to more seconds."
        )
