"""Installed, memtest changes nothing elsewhere, and it works with a project's ordinary settings."""

import os
import shlex

import pytest
from harness import BACKGROUND, WARM, Project


@pytest.fixture
def sound(project):
    project.agent("Agent = Sound")
    project.scenario()
    return project


def test_a_project_with_no_workflow_is_left_alone(tmp_path):
    project = Project(tmp_path)
    project.write(
        "test_own.py",
        """
        import sys
        from datetime import date

        from freezegun import freeze_time
        from pydantic import BaseModel

        class Invoice(BaseModel):
            due: date

        @freeze_time("2024-01-01")
        def test_it():
            assert date.today() == date(2024, 1, 1)
            assert not [finder for finder in sys.meta_path if "memtest" in getattr(finder, "__module__", "")]
            assert "memtest._core.values" not in sys.modules
        """,
    )
    project.apart("-W", "error", module="pytest").expect(0, "1 passed")


def test_exclude_leaves_a_projects_own_feature_files_alone(sound):
    sound.write("web/login.feature", "Feature: Login\n  Scenario: In\n    When I log in")
    sound.write(
        "web/test_login.py",
        "from pytest_bdd import scenarios, when\nscenarios('login.feature')\n@when('I log in')\ndef log_in(): ...",
    )
    assert sound.pytest().code == 2
    sound.agent("Agent = Sound", exclude=["web"])
    sound.pytest().expect(0, "2 passed", "1 of 1")
    sound.memtest("check").expect(0, "1 scenario")


@pytest.mark.parametrize("command", ["run", "check", "doctor"])
def test_brackets_in_a_path(tmp_path, command):
    inner = Project(tmp_path / "Q3 [final]")
    inner.agent("Agent = Sound")
    inner.scenario()
    inner.memtest(command).expect(0)
    Project(tmp_path).memtest(command, "Q3 [final]").expect(0)


@pytest.mark.slow
@pytest.mark.parametrize("options", ["--lf", "--ff -n 2", "-p no:xdist", "-W error"])
@pytest.mark.parametrize("command", ["run", "check"])
def test_ordinary_addopts(sound, command, options):
    sound.write("pytest.ini", f"[pytest]\naddopts = {options}")
    sound.apart(command).expect(0)


@pytest.mark.parametrize(
    "command", [["run"], ["doctor"], ["sign", ".", "--by", "A"], ["snapshot", ".", "-o", "s.json", "--invent", "0"]]
)
def test_pytests_pythonpath_finds_the_agent(project, command):
    source = """
        from sound_agent import Sound
        import pickle
        class Agent(Sound):
            def upgrade(self): ...
            def export_memory(self): return pickle.dumps(self.held).hex()
            def import_memory(self, data): self.held[:] = pickle.loads(bytes.fromhex(data))
    """
    project.write("src/far_away.py", source)
    project.write("pytest.ini", "[pytest]\npythonpath = src")
    project.configure(agent="far_away:Agent", memory="own")
    project.scenario()
    project.memtest(*command).expect(0)
    if "snapshot" in command:
        project.memtest("rehearse", ".", "--from", "s.json").expect(0)


def failing(project, title):
    project.write("one.feature", f"{BACKGROUND}  Scenario: {title}{WARM.replace('approved', 'flagged')}")


def rerun_words(out):
    return shlex.split(next(line for line in out.splitlines() if "Rerun" in line).partition("memtest run ")[2])


@pytest.mark.parametrize("title", ['Say "no" to $5 and 10%!', "A `tick` and a \\ slash", "Q3 [final]"])
def test_a_rerun_line_holds_nothing_that_a_shell_would_change(sound, title):
    failing(sound, title)
    words = rerun_words(sound.run().expect(1).out)
    assert not set('"$`%!') & set(words[0])
    sound.run(*words).expect(1, "0 of 1")


@pytest.mark.slow
def test_a_rerun_line_works_on_a_console_that_lacks_its_characters(sound, monkeypatch):
    failing(sound, "Over ₹4,000")
    monkeypatch.setitem(os.environ, "PYTHONIOENCODING", "cp1252")
    sound.apart("run", *rerun_words(sound.apart("run").expect(1).out)).expect(1, "0 of 1")


@pytest.mark.slow
@pytest.mark.parametrize(("isolated", "code"), [(True, 3), (False, 0)])
def test_workers_take_turns_with_an_agent_that_is_not_isolated(project, isolated, code):
    agent = """
    import time
    from pathlib import Path

    class Agent(Sound):
        def ask(self, case):
            busy = Path(__file__).with_name("busy")
            busy.mkdir()
            time.sleep(1)
            busy.rmdir()
            return super().ask(case)
    """
    project.agent(agent, isolated=isolated)
    project.scenario()
    project.apart("run", "-n", "2", "--trials", "6").expect(code)
