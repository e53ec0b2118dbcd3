"""Hooking a memory library's methods. A watcher is a function that is given a `Library`, and names its methods."""

import asyncio
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import metadata
from types import ModuleType
from typing import Any, Literal
from weakref import WeakValueDictionary

import wrapt
from packaging.specifiers import SpecifierSet

from memtest._agents.watchers.containers import Container, LibraryCall, resolved, run_at_once
from memtest._agents.watchers.mirror import SeenContainer
from memtest._agents.watchers.session import IN_LIBRARY, SESSIONS, WatchSession
from memtest._core.errors import CouldNotTest, Unavailable

Report = Callable[[LibraryCall], None]
Finder = Callable[..., Any]
Role = Literal["reads", "uses", "opens", "drops"]

_INNER_HANDLES: "WeakValueDictionary[int, Any]" = WeakValueDictionary()
"""What one library has opened in another, such as mem0's Chroma collection. It may use those on other threads."""


class Library:
    def __init__(self, name: str) -> None:
        self.name = name
        self.problem = ""
        """Why the installed version cannot be watched."""

    def when_imported(self, module: str, patch: Callable[[ModuleType], None]) -> None:
        """Call `patch` with the module, now or when the agent imports it."""

        def hook(imported: ModuleType) -> None:
            with self.patching():
                patch(imported)

        wrapt.register_post_import_hook(hook, module)

    @contextmanager
    def patching(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.problem = self.problem or f"{type(error).__name__}: {error}"

    def require(self, distribution: str, versions: str) -> None:
        """The versions that the watcher understands, such as ">=1.0,<2"."""
        installed = metadata.version(distribution)
        if not SpecifierSet(versions).contains(installed, prereleases=True):
            self.problem = f"{distribution} {installed} is installed, and it understands {versions}"

    def wrap(
        self, owner: type, method: str, container: Finder, report: Report | None = None, role: Role = "uses"
    ) -> None:
        """Watch a method, sync or async. After each call that returns, `report` says what it did.

        `container(instance)` gives the `Container` that the call uses. The roles:
        - "reads" and "uses" fail during an outage, and a failed read counts as a read of nothing;
        - "opens" is a constructor, after which the container is known;
        - "drops" removes whole containers, so `container(instance, arguments)` gives a test of each one's key.
        """
        original = getattr(owner, method)
        hook = _MethodHook(self.name, inspect.signature(original), container, report, role)
        wrapper = hook.call_async if inspect.iscoroutinefunction(original) else hook.call
        setattr(owner, method, wrapt.FunctionWrapper(inspect.getattr_static(owner, method), wrapper))

    def for_each_subclass(self, base: type, patch: Callable[[type], None]) -> None:
        """Those that there are, and those that are defined later."""

        def visit(parent: type) -> None:
            children: list[type] = parent.__subclasses__()
            for child in children:
                if child not in done:
                    done.add(child)
                    patch(child)
                    visit(child)

        done: set[type] = set()
        visit(base)
        earlier = vars(base).get("__init_subclass__")

        def on_subclass(child: type, /, **keywords: Any) -> None:
            if earlier is None:
                super(base, child).__init_subclass__(**keywords)  # type: ignore[arg-type]
            else:
                earlier.__func__(child, **keywords)
            with self.patching():
                patch(child)

        base.__init_subclass__ = classmethod(on_subclass)  # type: ignore[assignment, method-assign]


class _MethodHook:
    def __init__(
        self, watcher: str, signature: inspect.Signature, container: Finder, report: Report | None, role: Role
    ) -> None:
        self._watcher, self._container = watcher, container
        self._parameters = list(signature.parameters)[1:]
        self._report, self._role = report, role

    def call(self, wrapped: Any, instance: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if (session := self._session(instance)) is None:
            return wrapped(*args, **kwargs)
        with IN_LIBRARY.entered(instance):
            seen = run_at_once(self._before(session, instance, None))
            result = wrapped(*args, **kwargs)
            run_at_once(self._after(session, seen, instance, self._bind(args, kwargs), result))
        return result

    async def call_async(self, wrapped: Any, instance: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if (session := self._session(instance)) is None:
            return await wrapped(*args, **kwargs)
        with IN_LIBRARY.entered(instance):
            seen = await self._before(session, instance, asyncio.get_running_loop())
            result = await wrapped(*args, **kwargs)
            await self._after(session, seen, instance, self._bind(args, kwargs), result)
        return result

    def _session(self, instance: Any) -> WatchSession | None:
        if IN_LIBRARY.inside:
            if self._role == "opens" and IN_LIBRARY.outer is not instance:
                _INNER_HANDLES[id(instance)] = instance
            return None
        session = SESSIONS.current()
        if session is None or self._watcher not in session.workflow.watch or id(instance) in _INNER_HANDLES:
            return None
        return session

    def _bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        return {**dict(zip(self._parameters, args, strict=False)), **kwargs}

    async def _before(
        self, session: WatchSession, instance: Any, loop: asyncio.AbstractEventLoop | None
    ) -> SeenContainer | None:
        if self._role in ("opens", "drops"):
            return None
        seen = None
        with self._guarded(session):
            seen = session.mirror.see(await resolved(self._container(instance)), loop)
        if seen is not None and seen.holds_memories:
            try:
                session.store.admit()
            except Unavailable:
                if self._role == "reads":
                    session.store.note_read([])
                raise
        return seen

    async def _after(
        self,
        session: WatchSession,
        seen: SeenContainer | None,
        instance: Any,
        arguments: dict[str, Any],
        result: Any,
    ) -> None:
        with self._guarded(session):
            if self._role == "opens":
                opened: Container | None = self._container(instance)
                if opened is not None:
                    session.mirror.see(opened, None)
            elif self._role == "drops":
                session.mirror.drop(self._container(instance, arguments))
            elif seen is not None and self._report is not None:
                call = LibraryCall(instance, arguments, result, seen.container)
                self._report(call)
                await session.note(seen, call)

    @contextmanager
    def _guarded(self, session: WatchSession) -> Iterator[None]:
        """The agent's call goes on as it would, whatever becomes of the watching."""
        try:
            yield
        except CouldNotTest as obstacle:
            session.fail(obstacle)
        except Exception as error:
            reason = f"{type(error).__name__}: {error}"
            session.fail(CouldNotTest(f'The watcher "{self._watcher}" did not understand a call ({reason}).'))
