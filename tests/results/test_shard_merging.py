import json
import re
import shlex

import pytest
import yaml
from harness import ROOT, Project
from staged import FLAWED, edit, stage, text_of

NAMES = ["1.json", "2.json", "3.json"]


def shards(project, *arguments, total=3):
    for number in range(1, total + 1):
        project.run("--shard", f"{number}/{total}", "--record", f"{number}.json", *arguments)
    return [f"{number}.json" for number in range(1, total + 1)]


@pytest.fixture(scope="module")
def green(tmp_path_factory):
    project = stage(Project(tmp_path_factory.mktemp("shards").resolve()))
    shards(project)
    return project


def test_the_merged_record_is_that_of_one_whole_run(project):
    names = shards(stage(project, FLAWED), "--trials", 2, total=5)
    project.memtest("report", *reversed(names), "--record", "all.json").expect(1)
    project.record("--trials", 2)
    whole, merged = (
        re.sub(r'"(seconds|started)": [^,]+', "", text_of(project, name)) for name in ("record.json", "all.json")
    )
    assert merged == whole


def test_all_the_shards_pass(green):
    assert "shard" not in green.memtest("report", *NAMES).expect(0, "PASSED: 4 of 4").out


@pytest.mark.parametrize(
    ("names", "told"),
    [
        (["1.json", "3.json"], "Shard 2 of 3 is missing"),
        (["2.json"], "Shards 1 and 3 of 3 are missing"),
        ([*NAMES, "2.json"], "Shard 2 of 3 is given more than once"),
    ],
)
def test_a_missing_or_repeated_shard_closes_the_gate_for_good(green, names, told):
    green.memtest("report", *names, "--record", "all.json").expect(1, told)
    green.memtest("report", "all.json").expect(1, told)


@pytest.mark.parametrize(
    ("change", "told"),
    [
        (lambda record: record.update(commit="abc"), "commit"),
        (lambda record: record.update(shard=[1, 4]), "number of shards"),
        (lambda record: record.update(shard=None), "a whole run"),
        (lambda record: record.update(release=True), "--release"),
        (lambda record: record.update(memtest="9"), "version of memtest"),
        (lambda record: record["scenarios"].pop(), "scenarios"),
        (lambda record: record["scenarios"][0].update(planned=2), "number of trials"),
        (lambda record: record["workflows"][0]["hashes"].update(specs="0"), "specs"),
        (lambda record: record["workflows"][0]["hashes"].update(data="0"), "data"),
        (lambda record: record["workflows"][0].update(agent="b:B"), "agent"),
        (lambda record: record["workflows"][0].update(store="other 1"), "store"),
        (lambda record: record["workflows"][0].update(declared={"model": "b"}), "agent's description"),
    ],
)
def test_a_mismatched_shard_is_named_and_closes_the_gate(green, change, told):
    edit(green, "1.json", change, to="odd.json")
    out = green.memtest("report", "odd.json", *NAMES[1:]).expect(1).out
    assert re.search(f"odd.json is left out: .*{told}", out), out


def test_an_incomplete_shard_closes_the_gate(green):
    edit(green, "1.json", lambda record: record.update(complete=False), to="odd.json")
    green.memtest("report", "odd.json", *NAMES[1:]).expect(3, "incomplete")


def test_two_whole_runs_are_not_merged_into_the_better_one(project):
    stage(project, FLAWED).record()

    def mend(record):
        for scenario in record["scenarios"]:
            scenario["trials"][0].update(outcome="passed", failure=None)

    edit(project, "record.json", mend, to="again.json")
    project.memtest("report", "again.json", "record.json").expect(1, "more than once", "critical scenarios failed")


@pytest.mark.slow
def test_narrowed_shards_merge_into_a_partial_run(project):
    project.memtest("report", *shards(stage(project), "-m", "critical", total=2)).expect(0, "partial", "2 of 2")


@pytest.mark.slow
@pytest.mark.parametrize("example", range(2))
def test_the_examples_for_ci_work(project, example):
    source = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/ci.md").read_text(encoding="utf-8"), re.S)[example]
    commands = re.findall(r'"memtest ((?:run|report) [^"]*)"', json.dumps(yaml.safe_load(source)))
    stage(project)
    for command in commands:
        for number in "1234" if "--shard" in command else "1":
            line = re.sub(r"\$\{\{ matrix.shard }}|\$CI_NODE_INDEX", number, command).replace("$CI_NODE_TOTAL", "4")
            words = shlex.split(line.removesuffix(" || true"))
            arguments = [
                argument for word in words for argument in (project.folder.glob(word) if "*" in word else [word])
            ]
            result = project.memtest(*arguments).expect(0)
    assert "PASSED: 4 of 4" in result.out
