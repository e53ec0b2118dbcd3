"""The private names of other libraries that the watchers use. tests/agents/test_watchers*.py exercise each."""

from typing import Any


def chroma_settings(collection: Any) -> Any:
    """The settings of the client that a collection came from."""
    return collection._client.get_settings()


def mem0_entity_store(memory: Any) -> Any:
    """None until mem0 has used it. The public property would create it."""
    return memory._entity_store
