"""A plain test that asks for the `memtest` fixture is a trial, as a scenario is."""

import json

import pytest

TAUGHT = """
import asyncio, datetime, unittest
import pytest

CASE = {"vendor": "Acme", "category": "freight", "amount": "₹3,500"}

@pytest.fixture
def taught(memtest):
    memtest.teach("Q3", "Controller", {"vendor": "Acme", "category": "freight", "limit": "₹4,000"})
    return memtest
"""
WARM = """
def test_warm(taught):
    '''A covered invoice is approved.'''
    assert taught.ask(CASE)["decision"] == "approved"
"""
COLD = """
def test_cold(memtest):
    assert memtest.ask(CASE)["decision"] == "flagged"
"""


@pytest.fixture
def write(project):
    project.agent("Agent = Sound")
    return lambda tests, name="test_agent.py": project.write(name, TAUGHT + tests)


def by_name(record):
    return {scenario["id"].partition("::")[2]: scenario for scenario in record["scenarios"]}


def test_each_test_gets_an_empty_memory_and_is_in_the_record(project, write):
    write(WARM + COLD + "def test_unrelated(): assert False")
    result, record = project.record("--html", "r.html")
    result.expect(0, "2 of 2")
    warm = by_name(record)["test_warm"]
    assert (warm["title"], warm["severity"], record["partial"]) == ("A covered invoice is approved.", "major", False)
    assert {"taught", "asked"} <= {event["kind"] for event in warm["trials"][0]["trace"]}
    assert "test_agent.py" in record["workflows"][0]["files"]
    assert "A covered invoice is approved." in (project.folder / "r.html").read_text(encoding="utf-8")
    project.pytest().expect(1, "2 of 2", "1 failed, 2 passed")


def test_the_clock_is_the_trials_and_async_tests_run(project, write):
    write("""
async def test_async(taught):
    taught.step("today is 1 March 2031")
    await asyncio.sleep(0.01)
    assert datetime.date.today() == datetime.date(2031, 3, 1)
    assert taught.ask(CASE)["decision"] == "flagged"

def test_real_time(): assert datetime.date.today().year != 2031
""")
    project.pytest().expect(1, "assert 'approved' == 'flagged'", "1 failed, 1 passed")


def test_a_failure_names_its_line_and_can_be_rerun(project, write):
    write(WARM.replace('== "approved"', '== "flagged"') + COLD)
    project.run().expect(1, "1 of 2", 'taught.ask(CASE)["decision"] == "flagged"', '"test_agent.py::test_warm"')
    project.run("test_agent.py::test_cold").expect(0, "1 of 1", "partial")


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("assert memtest.now()", "never reached the agent"),
        ("memtest.ask(CASE)['nothing']", "KeyError"),
        ("with pytest.raises(Exception): memtest.step('the agent\\'s memory is upgraded')", "upgrade()"),
    ],
)
def test_could_not_test(project, write, body, said):
    write(f"def test_it(memtest):\n    {body}")
    project.run().expect(3, said)
    project.pytest().expect(3, said)


def test_marks_set_severity_and_trials_and_the_gate_applies(project, write):
    project.agent("Agent = Sound", "[gate]\nminor = 0.5")
    wrong = "\n@pytest.mark.minor\n@pytest.mark.trials(3)\n@pytest.mark.parametrize('want', ['flagged', 'approved'])\n"
    wrong += "def test_it(memtest, want): assert memtest.ask(CASE)['decision'] == want\n"
    write(wrong)
    result, record = project.record("--strict-markers")
    result.expect(0, "1 of 2")
    assert [len(found["trials"]) for found in by_name(record).values()] == [3, 3]
    assert set(by_name(record)) == {"test_it[flagged]", "test_it[approved]"}
    write(wrong.replace("minor", "critical"))
    project.run().expect(1, "1 critical scenario failed")
    write(wrong.replace("minor", "critcal"))
    project.run().expect(2, "Did you mean @critical")


def test_a_skipped_critical_test_closes_the_gate(project, write):
    write(COLD + "\n@pytest.mark.critical\n@pytest.mark.skip" + WARM)
    project.run().expect(1, "1 critical scenario skipped")


@pytest.mark.parametrize(
    "test",
    [
        "def test_it(memtest, subtests):\n    for want in ('approved', 'flagged'):\n"
        "        with subtests.test(): assert memtest.ask(CASE)['decision'] == want",
        "class TestIt(unittest.TestCase):\n    @pytest.fixture(autouse=True)\n"
        "    def keep(self, memtest): self.memtest = memtest\n"
        "    def test_it(self): self.assertEqual(self.memtest.ask(CASE)['decision'], 'approved')",
        "@pytest.fixture\ndef refused(memtest):\n"
        "    memtest.teach('X', 'Clerk', {'vendor': 'A', 'category': 'B', 'limit': '₹1'})\n"
        "def test_it(refused): ...",
    ],
)
def test_a_failure_counts_once_wherever_it_happens(project, write, test):
    if "subtests" in test and pytest.version_tuple < (9,):
        pytest.skip("needs pytest 9")
    write(test)
    result, record = project.record()
    result.expect(1, "0 of 1")
    assert [trial["outcome"] for trial in record["scenarios"][0]["trials"]] == ["failed"]


def test_run_finds_a_test_that_never_names_the_fixture(project, write):
    write("", "conftest.py")
    project.scenario()
    project.write("deep/test_it.py", "def test_it(taught): assert taught.ask({'vendor': 'B'})['decision'] == 'no'")
    project.write("test_other.py", "raise ImportError")
    project.run().expect(1, "1 of 2")
    project.run("one.feature").expect(0, "partial")


def test_a_changed_test_makes_the_sign_off_stale(project, write):
    write(WARM + COLD)
    project.scenario()
    terms = [f"--{name}=x" for name in ("workflow-owner", "security-owner", "deployment-owner", "scope", "withdraw-if")]
    project.memtest("sign", ".", "--release", *terms).expect(0)
    project.run("--release").expect(0, "3 of 3")
    write(WARM)
    project.run("--release").expect(1, "test_agent.py was edited")


def test_say_and_redaction(project):
    project.write("memtest.toml", 'agent = "agent:Echo"\nmemory = "own"\n[answer]\nreply = "text"')
    project.write("agent.py", "class Echo:\n def reset(self): ...\n def ask(self, c): return {'reply': c['message']}")
    project.write("test_it.py", "def test_it(memtest): assert memtest.say('Ann', 'zeb' + 'ra')['reply'] == 'horse'")
    project.run().expect(1, "zebra")
    project.write(
        "memtest.toml", 'agent = "agent:Echo"\nmemory = "own"\nredact = ["message"]\n[answer]\nreply = "text"'
    )
    assert "zebra" not in project.pytest().expect(1).out


def test_shards_share_the_tests_out_and_merge(project, write):
    write("@pytest.mark.parametrize('n', range(6))\ndef test_it(memtest, n): memtest.ask(CASE)")
    for shard in (1, 2):
        project.run("--shard", f"{shard}/2", "--record", f"{shard}.json").expect(0)
    project.memtest("report", "1.json", "2.json").expect(0, "6 of 6")


@pytest.mark.slow
def test_workers_report_them_and_a_crash_is_no_pass(project, write):
    write(WARM + COLD)
    project.apart("run", "-n", "2", "-k", "warm", "--trials", "2", "--record", "r.json").expect(0, "1 of 1", "partial")
    record = json.loads((project.folder / "r.json").read_bytes())
    assert [len(found["trials"]) for found in by_name(record).values()] == [2, 0]
    write(WARM + "def test_crash(memtest):\n    import os\n    os._exit(0)")
    project.apart("run", "-n", "1").expect(3, "incomplete")


def test_a_failed_assertion_keeps_its_lines(project, write):
    write("""
def test_wrong(taught):
    taught.ask(CASE)
    taught.step('Then the decision is "approved"')
    assert "approved" not in taught.answer["decision"]
""")
    result = project.run().expect(1, "An assertion in a Python test fails.", "|   'approved' is contained here:")
    assert "\\n" not in result.out


def test_asking_with_a_text_points_to_say(project, write):
    write("def test_text(memtest): memtest.ask('Hello')")
    project.run().expect(2, "memtest.say(who, text)")
