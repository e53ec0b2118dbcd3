import pytest
from harness import Project


@pytest.fixture
def fresh(tmp_path):
    return Project(tmp_path.resolve())


def test_init_writes_a_project_that_checks_and_runs_on_its_own_files(fresh):
    fresh.memtest("init").expect(0, "memtest run")
    fresh.memtest("init").expect(0)
    fresh.apart("run", "-m", "warm and not busy").expect(0, "PASSED")
    stub = ["--agent", "agents.my_agent:MyAgent", "--memory", "own"]
    fresh.memtest("doctor", "features/payables", *stub).expect(3, "does not call your agent yet")


def test_init_overwrites_nothing_and_writes_nothing_by_halves(fresh):
    mine = fresh.write("agents/payables.py", "# mine")
    fresh.memtest("init").expect(2, "agents/payables.py", "memtest init DIR")
    assert [path for path in fresh.folder.rglob("*") if path.is_file()] == [mine]
    assert mine.read_text() == "# mine"
