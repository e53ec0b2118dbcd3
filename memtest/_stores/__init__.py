"""From the `memory` key to a connection. A store's SDK is imported here, before any clock is frozen."""

import re
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path

from memtest._core.errors import SpecError
from memtest._core.io.extras import missing_extra
from memtest._core.io.loading import load
from memtest._core.memory import Embedder
from memtest._core.words import nearest, suggestion
from memtest._stores.connection import Connection
from memtest._stores.custom import connect_custom
from memtest._stores.guard import StoreGuard, allowed_seconds
from memtest._stores.local import LocalDriver
from memtest._stores.namespace import Driver, connect_driver

_BUILT_IN = ("chroma", "hindsight", "langgraph", "local", "mem0")
_EXAMPLES = {"chroma": "chroma+http://127.0.0.1:8000", "hindsight": "hindsight+http://127.0.0.1:8888"}


def connect(spec: str, embedder: Embedder, folder: Path) -> Connection:
    """The store that `spec` names: `NAME`, `NAME+URL`, or `module:name` from `folder` or the working directory."""
    seconds = allowed_seconds()
    name, plus, url = spec.partition("+")
    if plus and not url:
        raise SpecError(f'"{spec}" has no URL after the plus sign.', "Is a variable empty?")
    if name in _BUILT_IN:
        # These two have nothing to wait for, and a thread for each call would slow every trial.
        limit = None if spec in ("chroma", "local") else seconds
        driver = StoreGuard(name, seconds if url else None)(_built_in, name, url, embedder, seconds)
        return connect_driver(driver, embedder, limit)
    offered = {"embedder": embedder, "url": url} if url else {"embedder": embedder}
    if re.fullmatch(r"[\w.]+:(?!\d)[\w.]+", spec):
        return connect_custom(_import_store(spec, folder), spec, offered, embedder, seconds)
    installed = entry_points(group="memtest.stores")
    if name in installed.names:
        return connect_custom(StoreGuard(name, None)(installed[name].load), name, offered, embedder, seconds)
    raise _unknown(name, [*_BUILT_IN, "own", *sorted(installed.names)])


def _built_in(name: str, url: str, embedder: Embedder, seconds: float) -> Driver:
    if name == "chroma":
        from memtest._stores.chroma import ChromaServer, EmbeddedChroma

        return ChromaServer(url, seconds) if url else EmbeddedChroma()
    if name == "hindsight":
        from memtest._stores.hindsight import Hindsight

        if not url:
            raise SpecError('The store "hindsight" needs its server\'s URL.', f'Write "{_EXAMPLES[name]}".')
        return Hindsight(url, seconds)
    if url:
        raise SpecError(f'The store "{name}" takes no URL.', f'Write just "{name}".')
    if name == "local":
        return LocalDriver()
    if find_spec(name) is None:
        raise missing_extra(f'The store "{name}"', name)
    if name == "mem0":
        from memtest._stores.mem0 import Mem0

        return Mem0(embedder)
    from memtest._stores.langgraph import LangGraph

    return LangGraph(embedder)


def _import_store(spec: str, folder: Path) -> object:
    try:
        return load(spec, folder)
    except SpecError:
        raise
    except Exception as error:
        raise SpecError(f'The store "{spec}" could not be imported: {type(error).__name__}: {error}') from error


def _unknown(name: str, known: list[str]) -> SpecError:
    scheme, colon, _ = name.partition(":")
    if colon:
        # The rest is not repeated, in case it holds a password.
        close = nearest(scheme, _EXAMPLES)
        forms = [_EXAMPLES[close]] if close else [*_EXAMPLES.values(), "module:name"]
        return SpecError(f'"{scheme}:..." is not a store.', f"Write it as {' or '.join(forms)}.")
    return SpecError(f'"{name}" is not a store.', suggestion(name, known))
