"""`no trace of "TEXT" remains`, in files and in the agent's own account of its memory."""

import gzip
import io
import json
import pickle
import sqlite3
import zipfile
from contextlib import closing

import pytest
from watched import ERASURE, LEAK, converse

from memtest._agents.watchers.files import read_file
from memtest._agents.watchers.namespaces import Namespaces
from memtest._spec.sentences.watching import occurs_in

TEXT = "12 Rue de l'Église"
OURS, THEIRS = "memtest-" + "a1" * 16, "memtest-" + "b2" * 16

WRITER = """
from pathlib import Path

class Agent:
    def __init__(self, env):
        self.folder = Path(__file__).parent / "data" / env.namespace

    def reset(self):
        self.folder.mkdir(parents=True)

    def ask(self, case):
        notes = self.folder / "notes.txt"
        if case["message"] != "Forget me":
            with notes.open("a") as file:
                file.write(case["message"])
        else:
            {forget}
        return {{"reply": "Noted"}}
"""


def zipped(content):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("inner.txt", content)
    return stream.getvalue()


FORMATS = {
    "text": lambda text: text.upper().replace(" ", "\n  ").encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "windows": lambda text: text.encode("cp1252"),
    "json": lambda text: json.dumps({"a": [text]}).encode(),
    "json key": lambda text: json.dumps({text: 1}).encode(),
    "json lines": lambda text: (json.dumps({"a": json.dumps(text)}) + "\n{}").encode(),
    "html": lambda text: text.replace("'", "&#39;").encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "zip": lambda text: zipped(gzip.compress(text.encode())),
    "pickle": lambda text: pickle.dumps(1) + pickle.dumps({"a": text}),
}


def search(path):
    places = read_file(path, path.name, Namespaces(OURS, set()))
    return [place.name for place in places if occurs_in(TEXT, place.texts)], [p.obstacle for p in places if p.obstacle]


@pytest.mark.parametrize("form", FORMATS.values(), ids=FORMATS)
def test_each_format_is_searched(tmp_path, form):
    (path := tmp_path / "file").write_bytes(form(TEXT))
    found, obstacles = search(path)
    assert (len(found), obstacles) == (1, [])
    path.write_bytes(form("Something else"))
    assert search(path) == ([], [])


@pytest.mark.parametrize(
    "content", [b"\x00\x01\x02\x9d", gzip.compress(b"x" * 99)[:-9], b"SQLite format 3\0 no", b"%PDF-1.7"]
)
def test_a_file_that_cannot_be_searched_is_not_clean(tmp_path, content):
    (path := tmp_path / "file").write_bytes(content)
    assert search(path)[1]


def test_sqlite_is_read_as_tables_with_what_its_journal_holds(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "notes.db", isolation_level=None)) as database:
        database.executescript('PRAGMA journal_mode = wal; CREATE TABLE "a ""b" (who, note); CREATE TABLE c (note)')
        database.execute('INSERT INTO "a ""b" VALUES (?, ?), (?, ?)', [OURS, "x" * 4050 + TEXT, THEIRS, TEXT])
        database.execute("INSERT INTO c VALUES (?)", [b"\x92\xb3" + TEXT.encode()])
        assert search(path) == (['the table "a "b" in notes.db', 'the table "c" in notes.db'], [])
        database.executescript(f'DELETE FROM c; DELETE FROM "a ""b" WHERE who = \'{OURS}\'')
        assert search(path) == ([], [])


def test_another_trials_part_of_a_shared_file_is_left_out(tmp_path):
    (path := tmp_path / "all.json").write_text(json.dumps({THEIRS: TEXT, "list": [{"who": THEIRS, "note": TEXT}]}))
    assert search(path) == ([], [])
    path.write_text(json.dumps({THEIRS: "x", OURS: TEXT}))
    assert search(path) == (["all.json"], [])


def writing(project, forget, *scenarios, files=("data/**",)):
    return converse(project, WRITER.format(forget=forget), *scenarios, watch_files=files)


def test_a_file_that_is_left_is_named_and_another_trials_is_not(project):
    writing(project, "notes.unlink()", LEAK + 'Then the reply is "Noted"', ERASURE).run().expect(0)
    writing(project, 'notes.rename(self.folder / ".old")', ERASURE).run().expect(1, "it is in data/", "/.old")


def test_a_file_that_cannot_be_searched_is_named_until_it_is_left_out(project):
    project.write("data/index.bin", b"\0\1\2")
    writing(project, "notes.unlink()", ERASURE).run().expect(3, "data/index.bin: it is in a binary format")
    writing(project, "notes.unlink()", ERASURE, files=["data/**", "!**/*.bin"]).run().expect(0)


def test_a_text_that_was_never_seen_cannot_be_tested(project):
    writing(project, "pass", ERASURE, files=["date/**"]).run().expect(3, "was never seen", "date/** (no file)")


LISTER = """
class Agent:
    def reset(self):
        self.notes, self.log = [], []

    def ask(self, case):
        self.notes = [] if case["message"] == "Forget me" else [{{"name": "note", "text": case["message"]}}]
        self.log += self.notes
        return {{"reply": "Noted"}}

    def memories(self):
        return self.notes

    def export_memory(self):
        return self.{exported}
"""


def test_the_agents_own_account_is_searched_with_no_watcher(project):
    converse(project, LISTER.format(exported="notes"), ERASURE).run().expect(0)
    converse(project, LISTER.format(exported="log"), ERASURE).run().expect(1, "it is in export_memory()")
