"""No option writes over a file that somebody would miss."""

import pytest

SNAPSHOT = '{\n "format": "memtest-snapshot",\n "version": 1}'


@pytest.mark.parametrize(
    "arguments",
    [
        "run --html one.feature",
        "run --record one.feature",
        "run --markdown memtest.toml",
        "run --junitxml one.feature",
        "run --record saved.json",
        "report --html saved.json other.json",
        "report --issues agent.py other.json",
        "snapshot . -o one.feature",
        "rehearse . --from other.json --html saved.json",
        "rehearse . --from other.json --junitxml memtest.toml",
    ],
)
def test_an_option_taken_for_a_switch_overwrites_nothing(project, arguments):
    project.agent("class Agent(Sound): pass")
    files = [project.scenario(), project.write("saved.json", SNAPSHOT)]
    files += [project.folder / "agent.py", project.folder / "memtest.toml"]
    before = [path.read_bytes() for path in files]
    project.memtest(*arguments.split()).expect(2, "would be overwritten")
    assert [path.read_bytes() for path in files] == before


def test_two_outputs_cannot_share_a_file(project):
    project.scenario()
    project.run("--html", "out", "--markdown", "./out").expect(2, "named twice")


def test_each_output_replaces_an_older_one(project):
    project.agent("class Agent(Sound): pass")
    project.scenario()
    for _ in range(2):
        project.run("--record", "r.json", "--html", "r.html", "--markdown", "r.md", "--junitxml", "r.xml").expect(0)
        project.memtest("report", "r.json", "--issues", "r.csv").expect(0)


@pytest.mark.parametrize("label", ["yes", "perhaps"])
def test_a_table_of_issues_that_a_reviewer_has_labelled_is_kept(project, label):
    project.agent("class Agent(Sound): pass")
    project.scenario()
    project.record()
    table = project.write("issues.csv", f"source,summary,adds\nIt rained.,It snowed.,{label}\n")
    project.memtest("report", "record.json", "--issues", "issues.csv").expect(2, "labels")
    assert "snowed" in table.read_text(encoding="utf-8")


def test_a_record_past_the_stated_size_is_refused_unread(project):
    with project.write("huge.json", "").open("wb") as file:
        file.truncate(500_000_001)
    project.memtest("report", "huge.json").expect(2, "past the limit of 500 MB")
