"""Watching an agent through the libraries that it already uses. This package is imported only if something is watched.

`library` hooks a library's methods, for good. Each hooked call goes to the `session` of the trial whose agent is
running, which keeps a `mirror` of that trial's rows and a log of its model calls.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from importlib import import_module
from importlib.metadata import entry_points
from typing import Any

from memtest._agents.watcher_names import BUILT_IN, ENTRY_POINTS
from memtest._agents.watchers.library import Library
from memtest._agents.watchers.session import SESSIONS, SharedWatching, WatchSession
from memtest._core.agents import Adapter
from memtest._core.events import Loaded
from memtest._core.trial import TrialRun
from memtest._core.watched_store import WatchedStore
from memtest._core.workflow import BaseWorkflow

_INSTALLED: dict[str, Library] = {}


def _installed(name: str) -> Library:
    if name not in _INSTALLED:
        library = _INSTALLED[name] = Library(name)
        with library.patching():
            watch: Callable[[Library], None]
            if name in BUILT_IN:
                watch = import_module(f"{__name__}.{BUILT_IN[name]}").watch
            else:
                watch = entry_points(group=ENTRY_POINTS)[name].load()
            watch(library)
    return _INSTALLED[name]


class Watchers:
    """Those of one workflow, for a whole run. Make them before the agent is imported."""

    def __init__(self, workflow: BaseWorkflow) -> None:
        self._libraries = [_installed(name) for name in workflow.watch]
        self._shared = SharedWatching(workflow, self._problem)

    @contextmanager
    def importing(self) -> Iterator[None]:
        """What the agent's module opens as it is imported is there in every trial."""
        session = WatchSession(self._shared, WatchedStore(None), "memtest-import", lambda _: None, tuple)
        try:
            with SESSIONS.calling(session):
                yield
        finally:
            SESSIONS.leave(session)
        self._shared.memory.imported += [seen.container for seen in session.mirror.containers.values()]

    def open(self, trial: TrialRun[Any], opening: AbstractContextManager[Adapter]) -> AbstractContextManager[Adapter]:
        def precedents() -> list[str]:
            return [*trial.trace.taught(), *(name for loaded in trial.trace.of(Loaded) for name in loaded.names)]

        session = WatchSession(self._shared, trial.store, trial.namespace, trial.add, precedents)
        trial.store.observer = session
        return session.around(opening)

    def close(self) -> None:
        self._shared.close()

    def _problem(self) -> str:
        for library in self._libraries:
            if library.problem:
                return f'The watcher "{library.name}" cannot watch this version of its library: {library.problem}.'
        return ""
