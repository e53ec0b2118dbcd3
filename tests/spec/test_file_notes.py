"""`check` and `run` name each file that was read as Windows-1252."""

import pytest

FILES = ["memtest.toml", "one.feature", "rulings.csv"]
TEXTS = {
    "rulings.csv": "vendor,category,limit,valid until\nCafé,freight,£5,\n",
    "one.feature": """\
Feature: Café
Scenario: One
Given "Finance Lead" teaches the agent each precedent in "rulings.csv"
Then the agent remembers exactly 1 precedent
""",
}


def save(project, as_windows):
    project.agent("Agent = Sound")
    texts = {**TEXTS, "memtest.toml": "# Café\n" + (project.folder / "memtest.toml").read_text(encoding="utf-8")}
    for name, text in texts.items():
        project.write(name, text.encode("cp1252" if name in as_windows else "utf-8"))


def noted(out):
    return [name for name in FILES if f"{name}: This file is not UTF-8, so it was read as Windows-1252" in out]


@pytest.mark.parametrize("command", ["check", "run"])
@pytest.mark.parametrize("as_windows", [[], FILES], ids=["none", "all"])
def test_each_file_read_as_windows_1252_is_named(project, command, as_windows):
    save(project, as_windows)
    assert noted(project.memtest(command).expect(0).out) == as_windows


def test_the_note_also_comes_with_a_mistake_that_the_misreading_caused(project):
    save(project, [])
    project.write("rulings.csv", "vendor,category,limit\nКафе,freight,5 руб.\n".encode("cp1251"))
    for command in ("check", "run"):
        assert noted(project.memtest(command).expect(2).out) == ["rulings.csv"]


@pytest.mark.slow
def test_workers_do_not_lose_the_notes(project):
    save(project, FILES)
    assert noted(project.apart("run", "-n", "2").expect(0).out) == FILES
