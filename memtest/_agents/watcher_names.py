"""The names that `watch` may hold. They are known without importing any watcher."""

from importlib.metadata import entry_points

BUILT_IN = {
    "chromadb": "chroma",
    "mem0": "mem0",
    "langgraph": "langgraph",
    "model": "http_clients",
    "opentelemetry": "spans",
}
"""Each one's module in `watchers`."""

ENTRY_POINTS = "memtest.watchers"


def watcher_names() -> list[str]:
    return [*BUILT_IN, *sorted(entry_points(group=ENTRY_POINTS).names)]
