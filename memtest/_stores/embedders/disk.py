"""Vectors kept between runs, in one SQLite file that parallel workers share. Losing it only costs time."""

import os
import sqlite3
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from platformdirs import user_cache_path

from memtest._stores.embedders.warning import warn_once

# The format's version is in the name, so that releases can share a folder.
_FILE = "embeddings-1.sqlite3"
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


class DiskCache:
    """Bytes by key. Nothing here raises: any error is a miss."""

    def __init__(self) -> None:
        folder = os.environ.get("MEMTEST_CACHE_DIR") or user_cache_path("memtest", appauthor=False)
        self._path = Path(folder).expanduser().absolute() / _FILE

    def read(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        found = {}
        query = f"SELECT key, vector, checksum FROM vectors WHERE key IN ({','.join('?' * len(keys))})"
        with suppress(OSError, sqlite3.Error), self._database() as database:
            for key, vector, checksum in database.execute(query, keys):
                # SQLite does not notice a changed byte in a value.
                if isinstance(vector, bytes) and zlib.crc32(key + vector) == checksum:
                    found[key] = vector
        return found

    def write(self, vectors: Mapping[bytes, bytes]) -> None:
        rows = [(key, vector, zlib.crc32(key + vector)) for key, vector in vectors.items()]
        try:
            with self._database() as database, database:
                database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", rows)
        except (OSError, sqlite3.Error) as error:
            code = getattr(error, "sqlite_errorcode", None)
            if code in _DAMAGED:
                # The next write starts a new file.
                with suppress(OSError):
                    self._path.unlink()
            elif code != sqlite3.SQLITE_BUSY:
                warn_once(
                    f"memtest cannot write its cache of embeddings in {self._path.parent}: "
                    f"{getattr(error, 'strerror', None) or error}. The run goes on without it. "
                    "Set MEMTEST_CACHE_DIR to a folder that can be written."
                )

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self._path, timeout=2)) as database:
            database.execute("PRAGMA synchronous = OFF")
            database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB, checksum INTEGER)")
            yield database
