"""Vectors kept between runs, in one SQLite file that parallel workers share. Losing it only costs time."""

import os
import sqlite3
import sys
import warnings
import weakref
import zlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

_T = TypeVar("_T")
# The format's version is in the name, so that releases can share a folder.
_FILE = "embeddings-1.sqlite3"
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
_BUSY = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)
_warned: set[Path] = set()


def _folder() -> Path:
    if chosen := os.environ.get("MEMTEST_CACHE_DIR"):
        return Path(chosen).expanduser().absolute()
    from platformdirs import user_cache_path

    return user_cache_path("memtest", appauthor=False)


class DiskCache:
    """Bytes by key. Nothing here raises: what cannot be read is a miss. The caller keeps threads apart."""

    def __init__(self) -> None:
        self._path = _folder() / _FILE
        self._database: sqlite3.Connection | None = None
        self._writable = True

    def read(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        def select(database: sqlite3.Connection) -> dict[bytes, bytes]:
            query = f"SELECT key, vector, checksum FROM vectors WHERE key IN ({','.join('?' * len(keys))})"
            return {
                key: vector
                for key, vector, checksum in database.execute(query, keys).fetchall()
                # SQLite does not notice a changed byte in a value.
                if isinstance(vector, bytes) and zlib.crc32(key + vector) == checksum
            }

        return (self._attempt(select) or {}) if self._writable or self._database else {}

    def write(self, vectors: Mapping[bytes, bytes]) -> None:
        def insert(database: sqlite3.Connection) -> None:
            rows = [(key, vector, zlib.crc32(key + vector)) for key, vector in vectors.items()]
            with database:
                database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", rows)

        if self._writable:
            self._attempt(insert)

    def _attempt(self, work: Callable[[sqlite3.Connection], _T]) -> _T | None:
        for last in (False, False, False, True):
            try:
                return work(self._database or self._connect())
            except (OSError, sqlite3.Error) as error:
                code = getattr(error, "sqlite_errorcode", 0)
                if code & 0xFF in _BUSY:
                    break
                # Another worker may have found damage first, and replaced the file or its journal.
                moved = code == sqlite3.SQLITE_READONLY_DBMOVED or code & 0xFF == sqlite3.SQLITE_IOERR
                if last or not (moved or code & 0xFF in _DAMAGED):
                    self._give_up(error)
                    break
                self._disconnect()
                if not moved:
                    with suppress(OSError):
                        self._path.unlink()
        return None

    def _connect(self) -> sqlite3.Connection:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(self._path, timeout=2, check_same_thread=False)
        try:
            database.execute("PRAGMA synchronous = OFF")
            database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB, checksum INTEGER)")
        except sqlite3.Error:
            database.close()
            raise
        weakref.finalize(self, database.close)
        self._database = database
        return database

    def _disconnect(self) -> None:
        if self._database is not None:
            self._database.close()
            self._database = None

    def _give_up(self, error: Exception) -> None:
        self._writable = False
        if self._path in _warned:
            return
        _warned.add(self._path)
        message = (
            f"memtest cannot write its cache of embeddings in {self._path.parent}: "
            f"{getattr(error, 'strerror', None) or error}. The run goes on without it. "
            "Set MEMTEST_CACHE_DIR to a folder that can be written."
        )
        try:
            warnings.warn(message, RuntimeWarning, stacklevel=1)
        except RuntimeWarning:
            # Under `-W error` it would look like a crash of the agent.
            print(message, file=sys.stderr)
