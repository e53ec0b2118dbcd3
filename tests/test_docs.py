"""The manual's examples run, and its links lead somewhere."""

import re
import shlex

import pytest
from harness import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", ["tutorial", "writing-specs", "own-steps"])
def test_following_a_page_gives_what_it_shows(project, monkeypatch, page):
    """A block with a file's name is saved. In a console block each command is run, and must print the lines below."""
    monkeypatch.setattr("tempfile.tempdir", str(project.folder))
    text = (ROOT / f"docs/{page}.md").read_text(encoding="utf-8")
    commands = 0
    for language, name, body in re.findall(r"(?ms)^```(\w+) ?(\S*)\n(.*?)^```", text):
        if name:
            project.write(name, body)
        for command, shown in re.findall(r"(?m)^\$ memtest (.*)\n((?:[^$].*\n)*)", body * (language == "console")):
            project.memtest(*shlex.split(command)).expect(int("FAILED" in shown), *shown.splitlines())
            commands += 1
    assert commands


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
