"""The examples on the pages about outside systems and controls."""

import re

import pytest
from harness import ROOT


def written(project, page):
    """Writes each block of the page that starts with a file's name, and returns the page."""
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    for name, body in re.findall(r"(?s)```\w+\n# (\w+\.\w+)\n(.*?)```", text):
        project.write(name, body)
    return text


@pytest.mark.parametrize("page", ["outside-systems.md", "controls.md"])
def test_the_example_passes(project, page):
    written(project, page)
    project.run().expect(0, "1 of 1")


def test_a_failure_reads_as_the_page_shows_it(project):
    shown = re.search(r"(?s)```\n(  Then .*?)```", written(project, "outside-systems.md"))[1]
    project.write("books.py", (project.folder / "books.py").read_text(encoding="utf-8").replace("980", "1000"))
    project.run().expect(1, shown)
