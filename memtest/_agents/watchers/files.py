"""Reading the files that `watch_files` names, so that they can be searched."""

import bz2
import glob
import gzip
import io
import json
import lzma
import os
import pickletools
import re
import shutil
import sqlite3
import tarfile
import tempfile
import time
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from memtest._agents.watchers.namespaces import Namespaces
from memtest._core.observer import Place
from memtest._core.workflow import CONFIG_NAME

_MOST_BYTES = 200_000_000
_MOST_NESTING = 4
_SQLITE = b"SQLite format 3\0"
_SQLITE_JOURNALS = ("-wal", "-shm", "-journal")
_COMPRESSED: dict[bytes, Callable[[io.BytesIO], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_CHROMA_VECTORS = ("data_level0.bin", "header.bin", "length.bin", "link_lists.bin")
_NUMPY_NUMBERS = re.compile(rb"\x93NUMPY.{4,6}\{'descr': '[<>|][fiub]", re.DOTALL)
_CONTROL = re.compile("[\x00-\x06\x0e-\x1a\x1c-\x1f]")


class WatchedFiles:
    """One trial's view. Patterns count from the workflow's folder and from the working directory, as `agent` does."""

    def __init__(self, patterns: Sequence[str], folder: Path, namespaces: Namespaces) -> None:
        self._patterns, self._namespaces = patterns, namespaces
        self._roots = list(dict.fromkeys([folder, Path.cwd()]))
        self._began = time.time_ns()
        self._known: dict[Path, tuple[object, list[Place]]] = {}

    def places(self) -> list[Place]:
        places: list[Place] = []
        left_out: set[Path] = set()
        read: set[Path] = set()
        for pattern in self._patterns:
            if pattern.startswith("!"):
                left_out.update(self._matches(pattern[1:], []))
        for pattern in (pattern for pattern in self._patterns if not pattern.startswith("!")):
            paths = [
                path for path in self._matches(pattern, places) if path not in left_out and self._is_the_agents(path)
            ]
            if not paths:
                places.append(Place(f"{pattern} (no file)"))
            for path in paths:
                if path not in read:
                    read.add(path)
                    places += self._read(path)
        return places

    def _matches(self, pattern: str, unreadable: list[Place]) -> list[Path]:
        def refuse(error: OSError) -> None:
            unreadable.append(Place(self._name(Path(error.filename)), obstacle=str(error.strerror)))

        # A last `**` is walked here, since glob passes over a folder that it cannot read.
        pattern = str(Path(pattern).expanduser()).removesuffix("**").rstrip("/\\") or "."
        found: set[Path] = set()
        for root in self._roots:
            for match in glob.glob(pattern, root_dir=root, recursive=True, include_hidden=True):  # noqa: PTH207
                path, walked = Path(os.path.normpath(root / match)), set()
                if not path.is_dir():
                    found.add(path)
                for folder, folders, files in os.walk(path, onerror=refuse, followlinks=True) if path.is_dir() else ():
                    if (real := os.path.realpath(folder)) in walked:
                        folders.clear()
                        continue
                    walked.add(real)
                    found.update(Path(folder, file) for file in files)
        return sorted(found)

    def _is_the_agents(self, path: Path) -> bool:
        if path.name == CONFIG_NAME or path.suffix == ".feature":
            return False
        if path.name.endswith(_SQLITE_JOURNALS) and Path(str(path).rpartition("-")[0]).is_file():
            return False
        if not self._namespaces.is_foreign(self._name(path)):
            return True
        # An agent may go on writing to a log that it opened in an earlier trial.
        with suppress(OSError):
            return self._namespaces.is_finished(self._name(path)) and path.stat().st_mtime_ns > self._began
        return False

    def _name(self, path: Path) -> str:
        return next((path.relative_to(root) for root in self._roots if path.is_relative_to(root)), path).as_posix()

    def _read(self, path: Path) -> list[Place]:
        stamps = []
        for file in (path, Path(f"{path}-wal")):
            with suppress(OSError):
                status = file.stat()
                stamps.append((status.st_mtime_ns, status.st_ctime_ns, status.st_size))
        # A file's time is coarse, so one that has only just changed may change again unnoticed.
        settled = all(time.time_ns() - stamp[0] > 50_000_000 for stamp in stamps)
        if path in self._known and self._known[path][0] == stamps:
            return self._known[path][1]
        places = read_file(path, self._name(path), self._namespaces)
        self._known[path] = stamps if settled else None, places
        return places


def read_file(path: Path, name: str, namespaces: Namespaces) -> list[Place]:
    try:
        if not path.is_file():
            return [Place(name, obstacle="it is not a regular file")]
        if path.stat().st_size > _MOST_BYTES:
            return [Place(name, obstacle=f"it is larger than {_MOST_BYTES // 1_000_000} MB")]
        content = path.read_bytes()
        if content.startswith(_SQLITE):
            journals = {end: Path(f"{path}{end}") for end in ("-wal", "-journal")}
            return _tables(name, content, {end: file for end, file in journals.items() if file.is_file()}, namespaces)
    except OSError as error:
        return [Place(name, obstacle=str(error.strerror or error))]
    if path.name in _CHROMA_VECTORS and (path.parent.parent / "chroma.sqlite3").is_file():
        return [Place(name)]
    return _contents(name, content, namespaces, 0)


def _tables(name: str, content: bytes, journals: dict[str, Path], namespaces: Namespaces) -> list[Place]:
    """From a copy, so that the agent's own connection meets no lock and no checkpoint."""
    places = []
    with tempfile.TemporaryDirectory(prefix="memtest-trace-") as folder:
        copy = Path(folder, "copy")
        copy.write_bytes(content)
        for end, journal in journals.items():
            shutil.copyfile(journal, f"{copy}{end}")
        with closing(sqlite3.connect(copy)) as database:
            database.text_factory = lambda text: text.decode(errors="replace")
            try:
                # A virtual table has no root page. Its rows are in ordinary tables beside it.
                tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage").fetchall()
                for (table,) in tables:
                    rows = database.execute('SELECT * FROM "{}"'.format(table.replace('"', '""')))
                    texts = namespaces.own_texts([tuple(map(_cell, row)) for row in rows])
                    places.append(Place(f'the table "{table}" in {name}', texts))
            except sqlite3.Error as error:
                places.append(Place(name, [_loose_text(content)], f"SQLite cannot read it ({error})"))
    return places or [Place(name)]


def _cell(value: object) -> object:
    """A blob is a vector, or a packed record in which texts stand as they are."""
    if not isinstance(value, bytes):
        return value
    with suppress(zlib.error):
        # With 32 added, zlib takes its own format and gzip's.
        value = zlib.decompressobj(zlib.MAX_WBITS + 32).decompress(value, _MOST_BYTES) or value
    return _loose_text(value)


def _loose_text(content: bytes) -> str:
    """Whatever stands in the bytes as UTF-8 or, for Latin letters, as UTF-16."""
    return content.replace(b"\0", b"").decode(errors="replace")


def _contents(name: str, content: bytes, namespaces: Namespaces, depth: int) -> list[Place]:
    if content.startswith(_SQLITE):
        return _tables(name, content, {}, namespaces)
    try:
        inner = list(_unpacked(name, content))
    except Exception as error:
        return [Place(name, [_loose_text(content)], f"it cannot be unpacked ({error})")]
    if inner and depth >= _MOST_NESTING:
        return [Place(name, obstacle="it is packed too deeply")]
    if inner:
        return [place for part, packed in inner for place in _contents(part, packed, namespaces, depth + 1)]
    if (text := _decoded(content)) is not None:
        return [Place(name, _text_parts(text, namespaces))]
    if _NUMPY_NUMBERS.match(content):
        return [Place(name)]
    if content.startswith(b"\x80"):
        with suppress(ValueError):
            # This only lists a pickle's values, and runs nothing. A file may hold several pickles.
            stream, values = io.BytesIO(content), list[str]()
            while stream.tell() < len(content):
                values += [str(_cell(value)) for _, value, _ in pickletools.genops(stream) if value is not None]
            return [Place(name, values)]
    return [Place(name, [_loose_text(content)], "it is in a binary format that memtest cannot search")]


def _unpacked(name: str, content: bytes) -> Iterator[tuple[str, bytes]]:
    """The files within an archive or a compressed file. Nothing, for any other."""
    room = _MOST_BYTES

    def take(stream: Any) -> bytes:
        nonlocal room
        data: bytes = stream.read(room + 1)
        if (room := room - len(data)) < 0:
            raise ValueError(f"it holds more than {_MOST_BYTES // 1_000_000} MB")
        return data

    for start, opener in _COMPRESSED.items():
        if content.startswith(start):
            yield name, take(opener(io.BytesIO(content)))
    if content.startswith(b"PK\x03\x04"):
        archive = zipfile.ZipFile(io.BytesIO(content))
        for member in archive.namelist():
            yield f"{member} in {name}", take(archive.open(member))
    if content[257:262] == b"ustar":
        with tarfile.open(fileobj=io.BytesIO(content)) as tar:
            for entry in filter(tarfile.TarInfo.isfile, tar):
                yield f"{entry.name} in {name}", take(tar.extractfile(entry))


def _decoded(content: bytes) -> str | None:
    """None unless it is text."""
    encodings = ["utf-8-sig", "cp1252"]
    if content.startswith((b"\xff\xfe", b"\xfe\xff")):
        encodings = ["utf-32", "utf-16"]
    for encoding in () if content.startswith(b"%PDF") else encodings:
        with suppress(UnicodeError):
            if not _CONTROL.search(text := content.decode(encoding)):
                return text
    return None


def _text_parts(text: str, namespaces: Namespaces) -> list[str]:
    if text.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return namespaces.own_texts(json.loads(text, parse_float=str, parse_int=str))
    return ["\n".join(line for line in text.splitlines() if not namespaces.is_foreign(line))]
