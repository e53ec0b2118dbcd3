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


def test_the_assistant_runs_on_its_own_files(fresh):
    fresh.memtest("init", "--template", "assistant").expect(0, "assistant_flawed")
    fresh.apart("run", "-m", "warm").expect(0, "PASSED")


def test_blank_is_three_files_that_say_what_to_fill_in_and_never_pass_unfilled(fresh):
    fresh.memtest("init", "--template", "blank").expect(0, "3 files", "Fill in agent.py")
    fresh.memtest("check").expect(0, "2 scenarios")
    fresh.run().expect(3, "Fill in reset() in agent.py")
    fresh.memtest("init", "--template", "other").expect(2, "payables, assistant or blank")


def test_help_lists_every_command_under_its_job(fresh):
    fresh.memtest("--help").expect(0, "Write specs:", "Test the agent:", *(f"  {name} " for name in ("run", "serve")))
