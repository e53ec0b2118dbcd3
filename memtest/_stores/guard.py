"""Whatever a store does wrong, by raising or by never answering, is "could not test" and never the agent's fault."""

import math
import os
from collections.abc import Callable
from contextlib import closing, suppress
from typing import ParamSpec, TypeVar

from memtest._core.errors import CouldNotTest, SpecError
from memtest._core.timeouts import Hung, Worker
from memtest._core.words import one_line, truncate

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


def store_token() -> str:
    return os.environ.get("MEMTEST_STORE_TOKEN", "").strip()


def without_token(text: str) -> str:
    """A server may repeat the token in an error."""
    return one_line(text.replace(store_token(), "***") if store_token() else text)


class StoreGuard:
    """Makes the calls to one store. With `seconds`, each runs on a thread of its own, which can be left behind."""

    def __init__(self, store: str, seconds: float | None) -> None:
        self.store = store
        self.is_in_process = seconds is None
        self._seconds = seconds
        self._hung = False

    def __call__(self, work: Callable[_P, _T], /, *args: _P.args, **kwargs: _P.kwargs) -> _T:
        def call() -> _T:
            try:
                return work(*args, **kwargs)
            except (CouldNotTest, SpecError, KeyboardInterrupt):
                raise
            # A panic in Rust code arrives as a BaseException.
            except BaseException as error:
                cause = truncate(without_token(f"{type(error).__name__}: {error}"), 500)
                raise CouldNotTest(f"The store {self.store} failed: {cause}") from error

        if self._seconds is None:
            return call()
        # Once it has hung the store is not asked again, or every later scenario would wait as long.
        if not self._hung:
            # A worker for each call, so that calls from several threads overlap.
            with closing(Worker()) as worker, suppress(Hung):
                return worker.run(f"The store {self.store}", call, self._seconds)
        self._hung = True
        raise CouldNotTest(
            f"The store {self.store} did not answer within {self._seconds:g} s. "
            "If it is only slow, set MEMTEST_STORE_TIMEOUT to more seconds."
        )
