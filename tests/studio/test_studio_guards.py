"""Who gets into the studio, where it writes, and that it loses nothing."""

import json
import os

import pytest
from harness import BACKGROUND

from memtest._commands.authoring.drafts import DraftStore

TEXT = f"""{BACKGROUND}\
  Scenario: One
    When the agent receives the usual invoice
    Then the decision is "approved"
"""
HELD_OUT = """
  @held-out
  Scenario: Unseen
    When the agent receives the usual invoice but with category "secret"
    Then the decision is "flagged"
"""


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def save(studio, file, text, status=200):
    version = studio("saved_file", file=file)["version"]
    return studio("save_file", status, file=file, tab="a", text=text, version=version)


@pytest.mark.parametrize(
    ("token", "headers"),
    [
        ("", {}),
        ("toke", {}),
        ("tokén", {}),
        ("token", {"Host": "example.test:8000"}),
        ("token", {"Host": "127.0.0.1:8001"}),
        ("token", {"Origin": "http://127.0.0.1:8001"}),
        ("token", {"Origin": "null"}),
    ],
)
def test_no_route_answers_without_the_token_or_to_another_host_or_origin(studio, project, token, headers):
    body = {"file": "new.feature", "tab": "a", "text": TEXT, "version": ""}
    rules = list(studio.client.application.url_map.iter_rules())
    assert len(rules) > 30
    for rule in rules:
        path = rule.rule.replace("token", token, 1).replace("<path:name>", "app.js").replace("//", "/")
        method = "POST" if "POST" in rule.methods else "GET"
        assert studio.client.open(f"{path}?workflow=.", method=method, headers=headers, json=body).status_code == 403
    assert not (project.folder / "new.feature").exists()


def test_the_page_serves_only_its_own_files(studio):
    with studio.client.get("/token/") as page:
        assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    assert studio.client.get("/token/static/../server.py").status_code == 404


@pytest.mark.parametrize("body", [[], {}, {"file": 1}, {"file": "one.feature", "more": 1}, {"space": 1}])
def test_a_malformed_request_is_refused(studio, body):
    assert studio.client.post("/token/api/saved_file?workflow=.", json=body).status_code == 400


@pytest.mark.parametrize(
    ("action", "body"),
    [
        ("undo_step", {}),
        ("confirm_answer", {}),
        ("remove_checks", {}),
        ("stretch_answer", {}),
        ("expect_answer", {"typed": {"is:decision": "approved"}}),
        ("ask_neighbour", {"row": 0}),
    ],
)
def test_a_step_that_is_not_there_is_refused(studio, action, body):
    assert "Reload" in studio(action, 422, revision=0, step=3, **body)["messages"][0]


def test_it_writes_nothing_but_feature_files_of_its_own_workflow(studio, project, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    (outside / "theirs.feature").write_text("Feature: Theirs\n")
    (project.folder / "away").symlink_to(outside)
    (project.folder / "link.feature").symlink_to(outside / "theirs.feature")
    (project.folder / "dangling.feature").symlink_to(outside / "absent.feature")
    (project.folder / "config.feature").symlink_to(project.folder / "memtest.toml")
    (project.folder / "memtest-sign-off.json").symlink_to(outside / "signed.json")
    project.write("inner/memtest.toml", (project.folder / "memtest.toml").read_bytes())
    before = snapshot(project.folder), snapshot(outside)
    for file in (
        *(f"../{outside.name}/x.feature", f"sub/../../{outside.name}/x.feature", str(outside / "x.feature")),
        *("away/x.feature", "link.feature", "dangling.feature", "config.feature", "inner/x.feature"),
        *("conftest.py", "memtest.toml", ".git/x.feature", "..\\x.feature", "x\0.feature", "x" * 300 + ".feature", ""),
    ):
        studio("saved_file", 422, file=file)
        studio("save_file", 422, file=file, tab="a", text=TEXT, version="")
        studio("keep_draft", 422, file=file, tab="a", text=TEXT, base="", version="")
    assert "is a link" in studio("sign", 422, name="Asha", files={})["messages"][0]
    assert (snapshot(project.folder), snapshot(outside)) == before


def test_it_loads_only_the_agents_that_it_offers(studio):
    assert "not part of this project" in studio("start_job", 422, command="run", agent="os:getcwd")["messages"][0]


def test_saving_keeps_the_mark_the_line_ends_the_layout_and_the_mode(studio, project):
    data = f"\ufeff#  “Odd”\u00a0remark \n\n\n{TEXT}\t\n".replace("\n", "\r\n").encode()
    path = project.write("one.feature", data)
    path.chmod(0o640)
    save(studio, "one.feature", studio("saved_file", file="one.feature")["text"] + "# More\n")
    assert path.read_bytes() == data + b"# More\r\n"
    assert path.stat().st_mode & 0o777 == 0o640


def test_a_save_that_fails_leaves_the_file_and_the_draft(studio, project, monkeypatch):
    project.write("one.feature", TEXT)
    before, saved = snapshot(project.folder), studio("saved_file", file="one.feature")
    studio("keep_draft", file="one.feature", tab="a", text="Mine", base=TEXT, version=saved["version"])

    def full(*_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        assert "No space left" in save(studio, "one.feature", "Mine", 422)["messages"][0]
    assert snapshot(project.folder) == before
    assert studio("open_file", file="one.feature", tab="a")["draft"]["text"] == "Mine"


def test_a_file_that_was_changed_made_or_removed_meanwhile_is_not_overwritten(studio, project):
    path = project.write("one.feature", TEXT)
    version = studio("saved_file", file="one.feature")["version"]
    project.write("one.feature", TEXT.replace("One", "Two"))
    for stale in (version, ""):
        assert studio("save_file", 409, file="one.feature", tab="a", text="Mine", version=stale)["conflict"]
    assert "Two" in path.read_text(encoding="utf-8")
    path.unlink()
    studio("save_file", 409, file="one.feature", tab="a", text="Mine", version=version)


@pytest.mark.parametrize("damage", [lambda text: text[:40], lambda text: json.dumps(json.loads(text) | {"version": 2})])
def test_a_damaged_or_newer_draft_is_set_aside(studio, project, damage):
    studio("keep_draft", file="one.feature", tab="a", text="Mine", base="", version="")
    folder = DraftStore(project.folder).signed_copy("any").parent
    (path,) = folder.glob("*.json")
    path.write_text(damaged := damage(path.read_text()))
    assert studio("open_file", file="one.feature", tab="a")["draft"] is None
    assert path.with_suffix(".unreadable").read_text() == damaged


def test_a_held_out_scenario_cannot_be_deleted_unseen(studio, project):
    path = project.write("one.feature", TEXT + HELD_OUT)
    shown = studio("saved_file", file="one.feature")["text"]
    assert "secret" not in shown
    assert "would be lost" in save(studio, "one.feature", TEXT, 422)["messages"][0]
    assert "has been changed" in save(studio, "one.feature", shown.replace("# (held", "(held"), 422)["messages"][0]
    save(studio, "one.feature", shown.replace("One", "Two"))
    assert path.read_text(encoding="utf-8") == TEXT.replace("One", "Two") + HELD_OUT
