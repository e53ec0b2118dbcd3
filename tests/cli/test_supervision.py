"""Exit 0 needs a passing verdict, and no older run's green file outlives a run that ends early."""

import json

import pytest

OUTPUTS = {"--record": "r.json", "--html": "r.html", "--markdown": "r.md", "--junitxml": "r.xml"}
GREEN = {"r.html": "<title>Passed", "r.md": "PASSED"}
FLAGS = [word for pair in OUTPUTS.items() for word in pair]
EXITS = {
    "sys.exit": "import sys\nsys.exit()",
    "pytest.exit": "import pytest\ndef pytest_collection_finish():\n    pytest.exit('bye', returncode=0)",
}


def asking(project, body, **keys):
    project.agent(
        f"import os, re, threading, time\nclass Agent(Sound):\n    def ask(self, case):\n        {body}", **keys
    )
    project.scenario()


def green_outputs(project):
    asking(project, "return super().ask(case)")
    project.run(*FLAGS).expect(0)
    assert all(sign in (project.folder / name).read_text(encoding="utf-8") for name, sign in GREEN.items())


def assert_nothing_is_green(project):
    assert json.loads((project.folder / "r.json").read_bytes())["verdict"]["exit_code"] != 0
    for name, sign in GREEN.items():
        assert sign not in (project.folder / name).read_text(encoding="utf-8")
    assert "<error" in (project.folder / "r.xml").read_text(encoding="utf-8")


@pytest.mark.parametrize("how", EXITS)
@pytest.mark.parametrize("command", ["run", "check", "doctor", "probe", "mutate"])
def test_a_conftest_that_exits_is_no_pass(project, command, how):
    asking(project, "return super().ask(case)")
    project.write("conftest.py", EXITS[how])
    assert project.memtest(command, ".").code in (2, 3)


def test_a_conftest_cannot_turn_a_failure_into_exit_0(project):
    asking(project, "return {'decision': 'flagged'}")
    project.write("conftest.py", "def pytest_sessionfinish(session):\n    session.exitstatus = 0")
    project.run().expect(1, "FAILED")


@pytest.mark.parametrize("flag", ["--fixtures", "--collect-only", "--setup-plan", "--markers"])
def test_a_listing_is_no_release(project, flag):
    asking(project, "return super().ask(case)")
    assert project.run("--release", flag).code != 0
    project.run(flag).expect(0)


@pytest.mark.parametrize(
    ("conftest", "arguments"),
    [(EXITS["sys.exit"], []), ("import nothing_of_that_name", []), ("", ["--trials", "many"]), ("", ["--no-such"])],
)
def test_old_outputs_are_replaced_before_code_or_options_are_read(project, conftest, arguments):
    green_outputs(project)
    project.write("conftest.py", conftest)
    assert project.run(*FLAGS, *arguments).code != 0
    assert_nothing_is_green(project)


def test_plain_pytest_replaces_old_outputs_too(project):
    green_outputs(project)
    project.write("conftest.py", "import nothing_of_that_name")
    flags = [word.replace("--", "--memtest-") if word != "--junitxml" else word for word in FLAGS]
    assert project.pytest(*flags).code != 0
    assert_nothing_is_green(project)


def test_an_agent_that_ends_the_process_is_no_pass(project):
    green_outputs(project)
    asking(project, "os._exit(0)")
    project.apart("run", *FLAGS).expect(3, "COULD NOT TEST", "exited with status 0 before there was a verdict")
    assert_nothing_is_green(project)


@pytest.mark.slow
@pytest.mark.parametrize("command", ["doctor", "probe"])
def test_nor_under_other_commands(project, command):
    asking(project, "os._exit(0)")
    project.apart(command, ".").expect(3, "before there was a verdict")


@pytest.mark.slow
@pytest.mark.parametrize("workers", [[], ["-n", "1"]])
def test_a_call_that_holds_the_global_lock_is_ended(project, workers):
    asking(project, "re.match(r'(a+)+$', 'a' * 80 + 'b')", timeout=1)
    project.apart("run", *FLAGS, *workers).expect(3, "did not return within 1 seconds")
    assert_nothing_is_green(project)


@pytest.mark.slow
def test_a_process_that_will_not_exit_is_ended(project):
    asking(project, "return super().ask(case)")
    project.write("conftest.py", "import threading\nthreading.Thread(target=threading.Event().wait).start()")
    project.apart("run", *FLAGS).expect(3, "would not exit")
    assert_nothing_is_green(project)


@pytest.mark.slow
@pytest.mark.parametrize(("body", "code"), [("return super().ask(case)", 0), ("return {'decision': 'flagged'}", 1)])
def test_a_closed_pipe_leaves_the_verdict_as_it_is(project, body, code):
    asking(project, body)
    with project.spawn("run", "--record", "r.json") as process:
        process.stdout.close()
    assert process.returncode == code
    assert json.loads((project.folder / "r.json").read_bytes())["verdict"]["exit_code"] == code


def test_a_time_out_from_pytest_timeout_is_could_not_test(project):
    asking(project, "threading.Event().wait(20)")
    project.run("-p", "pytest_timeout", "--timeout", "0.5").expect(3, "ran out of time")
