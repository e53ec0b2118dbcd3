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
        commands += run_shown(project, body) if language == "console" else 0
    assert commands


def test_the_readme_shows_what_its_commands_print(worked):
    blocks = re.findall(r"(?ms)^```console\n(.*?)^```", PAGES[0].read_text(encoding="utf-8"))
    assert sum(run_shown(worked, block) for block in blocks) == 3


def run_shown(project, block):
    commands = re.findall(r"(?m)^\$ memtest (.*)\n((?:[^$].*\n)*)", block)
    for command, shown in commands:
        project.memtest(*shlex.split(command)).expect(int("  expected  " in shown), *shown.splitlines())
    return len(commands)


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_and_the_sites_index_list_every_page():
    names = {page.stem for page in PAGES[1:]} - {"index"}
    assert names <= set(re.findall(r"\(docs/([\w-]+)\.md\)", PAGES[0].read_text(encoding="utf-8")))
    assert names <= set((ROOT / "docs/index.md").read_text(encoding="utf-8").splitlines())
