"""The names that `watch` may hold. They are known without importing any watcher."""

import json
import sys
from collections.abc import Collection
from importlib.metadata import entry_points

from memtest._core.workflow import BaseWorkflow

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


_SIGNS = {
    "chromadb": ("chromadb",),
    "mem0": ("mem0",),
    "langgraph": ("langgraph.store.base", "langgraph.checkpoint.base"),
    "model": ("openai", "anthropic", "google.genai", "botocore", "litellm", "ollama", "mistralai", "groq", "cohere"),
    "opentelemetry": ("pydantic_ai", "logfire", "opentelemetry.instrumentation"),
}


def watch_advice(workflow: BaseWorkflow, loaded: Collection[str]) -> str:
    """The `watch` line for the modules that the agent has `loaded`. Empty if it would add nothing."""
    found = {name for name, modules in _SIGNS.items() if any(module in loaded for module in modules)}
    # Several libraries import OpenTelemetry's API, so it counts only once a provider is set.
    tracing = sys.modules.get("opentelemetry.trace")
    if tracing and not isinstance(tracing.get_tracer_provider(), tracing.ProxyTracerProvider):
        found.add("opentelemetry")
    if not workflow.own_memory:
        found &= {"model", "opentelemetry"}
    new = [name for name in BUILT_IN if name in found and name not in workflow.watch]
    if not new or workflow.over_http:
        return ""
    line = f"watch = {json.dumps([*workflow.watch, *new])}"
    return f"The agent has loaded libraries that memtest can watch. Put this at the top of memtest.toml:\n  {line}"
