"""A Chroma server (`chroma run`), over its HTTP API, since Chroma's own client has no time-out."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memtest._stores.chroma_table import INDEX, ChromaTable, Page
from memtest._stores.server import Server

_COLLECTIONS = "/api/v2/tenants/default_tenant/databases/default_database/collections"
_PAGE = 100


class ChromaServer:
    """A run has one collection: after some hundreds have come and gone, a server can answer queries with nothing."""

    def __init__(self, url: str, seconds: float) -> None:
        self._server = Server("Chroma", url, seconds)
        self.version = f"chroma server, API {self._server.call('GET', '/api/v2/version')}"
        self._collection: _Collection | None = None

    def create(self, name: str) -> ChromaTable:
        self._collection = self._collection or _Collection(self._server, name)
        return ChromaTable(self._collection, name.rpartition("-")[2])

    def names(self) -> Sequence[str]:
        pages = (
            self._server.call("GET", _COLLECTIONS, query={"limit": _PAGE, "offset": offset})
            for offset in itertools.count(0, _PAGE)
        )
        return [collection["name"] for page in itertools.takewhile(bool, pages) for collection in page]

    def remove(self, name: str) -> None:
        self._server.call("DELETE", f"{_COLLECTIONS}/{name}")

    def close(self) -> None:
        collection, self._collection = self._collection, None
        try:
            if collection:
                self.remove(collection.name)
        finally:
            self._server.close()


class _Collection:
    def __init__(self, server: Server, name: str) -> None:
        self.name = name
        self._server = server
        self._path = f"{_COLLECTIONS}/{server.call('POST', _COLLECTIONS, {'name': name, 'metadata': INDEX})['id']}"

    def add(self, ids: list[str], vectors: NDArray[np.float32], metadata: list[dict[str, Any]]) -> None:
        body = {"ids": ids, "embeddings": vectors.tolist(), "metadatas": metadata}
        self._server.call("POST", f"{self._path}/add", body)

    def delete(self, ids: list[str]) -> None:
        self._server.call("POST", f"{self._path}/delete", {"ids": ids})

    def get(
        self, ids: list[str] | None, where: dict[str, Any] | None, include: list[str], limit: int, offset: int
    ) -> Page:
        body = {"ids": ids, "where": where, "include": include, "limit": limit, "offset": offset}
        found = self._server.call("POST", f"{self._path}/get", body)
        return found["metadatas"], found["embeddings"]

    def release(self, where: dict[str, Any]) -> None:
        self._server.call("POST", f"{self._path}/delete", {"where": where})
