"""A run of a folder of workflows leaves none of them out in silence."""

import pytest
from harness import BACKGROUND, CONFIG

SIGN = "--release --workflow-owner A --security-owner B --deployment-owner C --scope s --withdraw-if w"


def workflow(project, folder, name, decision):
    config = CONFIG.replace("agents.payables:Payables", "sound_agent:Sound").replace("chroma", "own")
    project.write(f"{folder}/memtest.toml", config)
    steps = f'When the agent receives the usual invoice\nThen the decision is "{decision}"'
    return project.write(f"{folder}/one.feature", f"{BACKGROUND}Scenario: {name}\n{steps}\n")


@pytest.fixture
def two(project):
    """The scenario of `a` passes, and that of `b` fails."""
    (project.folder / "memtest.toml").unlink()
    workflow(project, "a", "Alpha", "approved")
    workflow(project, "b", "Beta", "flagged")
    return project


@pytest.mark.slow
def test_workers_that_run_one_workflow_give_no_release_of_two(two):
    two.memtest("sign", ".", *SIGN.split()).expect(0)
    two.apart("run", "--release", "-k", "Alpha", "-n", 2).expect(1, "A partial run is no release")


@pytest.mark.slow
def test_shards_merge_though_their_workers_met_different_workflows(two):
    workflow(two, "b", "Beta", "approved")
    for shard in (1, 2, 3):
        two.apart("run", "--shard", f"{shard}/3", "-n", 2, "--record", f"{shard}.json").expect(0)
    two.memtest("report", "1.json", "2.json", "3.json").expect(0, "2 of 2")


def test_an_ignored_workflow_makes_the_run_partial(two):
    result, record = two.record("--ignore", "b")
    result.expect(0, "This run is partial")
    assert [one["selected"] for one in record["scenarios"]] == [True, False]


def test_a_workflow_in_a_folder_that_pytest_avoids_is_run_or_missed_aloud(two):
    (two.folder / "b").rename(two.folder / "build")
    two.run().expect(1, "Beta")
    two.pytest().expect(0, "This run is partial")


@pytest.mark.parametrize(("tag", "code"), [("@critical", 1), ("@minor", 0)])
def test_scenarios_that_a_conftest_skips_count_as_skipped(two, tag, code):
    two.write("b/one.feature", f"{tag}\n".encode() + (two.folder / "b/one.feature").read_bytes())
    two.write("b/conftest.py", "import pytest\npytest.importorskip('no_such_module')")
    for result in (two.run(), two.pytest()):
        result.expect(code, f"1 {tag[1:]} scenario skipped")
    two.memtest("check").expect(2, "skips this folder")
    two.run("b").expect(2, "skips everything")


def test_a_path_with_no_workflow_is_refused_beside_one_that_has(two):
    (two.folder / "b/memtest.toml").unlink()
    two.run("a", "b").expect(2, "There is no memtest.toml")


@pytest.mark.parametrize("command", ["run", "pytest"])
def test_a_configuration_that_notepad_renamed_is_refused(two, command):
    (two.folder / "b/memtest.toml").rename(two.folder / "b/memtest.toml.txt")
    getattr(two, command)().expect(2, "b/memtest.toml.txt:1", "Rename it")


def test_a_spec_in_a_linked_folder_is_under_the_sign_off(two):
    (two.folder / "b/memtest.toml").unlink()
    linked = two.write("b/one.feature", (two.folder / "a/one.feature").read_bytes())
    (two.folder / "a/common").symlink_to(two.folder / "b", target_is_directory=True)
    two.memtest("sign", "a", *SIGN.split()).expect(0)
    two.run("a", "--release").expect(0, "2 of 2")
    linked.write_bytes(linked.read_bytes().replace(b"3,500", b"1"))
    two.run("a", "--release").expect(1, "stale")


def test_a_project_that_does_not_load_leaves_no_older_green_record(two):
    two.record("a")[0].expect(0)
    two.write("conftest.py", "import no_such_module")
    result, record = two.record("a")
    assert (result.code, record["verdict"]["exit_code"]) == (2, 2)
