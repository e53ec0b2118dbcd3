"""Living inside pytest: collection, tags, other people's tests, and steps of the user's own."""

import subprocess
import sys

import pytest
from harness import ROOT, SHARED, WARM, needs_shared

STEPS = """
import pytest
from pytest_bdd import given, parsers, then, when

@when(parsers.parse('"{vendor}" bills {amount}'))
def bills(memtest, vendor, amount):
    memtest.ask({**memtest.usual, "vendor": vendor, "amount": amount})
"""


@pytest.fixture
def sound(project):
    project.agent("Agent = Sound")
    return project


def test_the_plugin_imports_nothing_heavy_where_there_is_no_workflow(tmp_path):
    (tmp_path / "other.feature").write_text("Not Gherkin at all")
    (tmp_path / "test_light.py").write_text(
        "import sys\ndef test_light(request):\n"
        "    assert request.config.pluginmanager.has_plugin('memtest')\n"
        "    assert not {'chromadb', 'pydantic', 'freezegun', 'onnxruntime', 'numpy'} & set(sys.modules)"
    )
    command = [sys.executable, "-m", "pytest", "-p", "no:randomly", "-p", "no:langsmith_plugin"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
    assert "== memtest ==" not in result.stdout


def test_other_tests_run_under_pytest_and_keep_their_failure_but_not_under_memtest_run(sound):
    sound.scenario()
    sound.write("test_mine.py", "def test_mine():\n    assert False")
    sound.write("pytest.ini", "[pytest]\ntestpaths = test_mine.py")
    sound.pytest(".").expect(1, "1 failed, 1 passed")
    sound.run().expect(0, "1 passed")


def test_the_nearest_workflow_wins(sound):
    sound.scenario()
    sound.write("inner/memtest.toml", 'agent = "agent:Agent"\ncase = "claim"')
    sound.scenario(name="inner/deep/two.feature")
    assert "one.feature" not in sound.run().expect(2, "inner/deep/two.feature:5").out


@pytest.mark.parametrize(
    ("expression", "count"),
    [
        ("major", 1),
        ("critical", 1),
        ("owner:payables-lead", 2),
        ("trials:3", 3),
        ("held-out", 1),
        ("free and minor", 3),
    ],
)
def test_every_tag_selects_under_strict_markers(sound, expression, count):
    sound.scenario(tags="@owner:payables-lead", name="a.feature")
    sound.scenario(tags="@Critical @held-out @owner:payables-lead", name="b.feature")
    sound.scenario(
        WARM.replace("approved", "<decision>") + "@free @minor @trials:3\nExamples:\n| decision |\n| approved |",
        name="c.feature",
    )
    sound.pytest("--strict-markers", "-m", expression).expect(0, f"{count} passed", "partial")


def test_an_edited_file_is_read_afresh_in_the_same_process(sound):
    sound.scenario()
    sound.run().expect(0)
    sound.scenario(WARM.replace("approved", "flagged"))
    sound.run().expect(1)


def test_a_file_that_also_has_glue_is_refused(sound):
    sound.scenario()
    sound.write("test_glue.py", "from pytest_bdd import scenarios\nscenarios('one.feature')")
    sound.pytest().expect(2, "test_glue.py binds this file")


def test_own_steps_work_through_the_fixture_with_pytest_bdds_hooks_and_fixtures(sound):
    sound.write(
        "conftest.py",
        STEPS
        + """
SEEN = []

def pytest_bdd_after_step(step):
    SEEN.append(step.line_number)

@given("a ruling for:", target_fixture="day")
def ruling(memtest, datatable):
    memtest.teach("Own", "Controller", {"vendor": datatable[0][0], "category": "freight", "Limit": "Rs. 500"})
    return memtest.now().day

@then("all is well")
def well(memtest, day):
    assert (day, memtest.answer["decision"], SEEN) == (15, "approved", [4, 5, 9, 17, 19])
    memtest.step('the agent relies on "Own"')
""",
    )
    sound.scenario(
        """
        Given a ruling for:
          | NovaTech |
        When “NovaTech”  bills ₹500.
        Then All is well
        And the agent's memory is unchanged
        But without "Own" the decision would be "flagged"
        """
    )
    sound.run().expect(0)


@pytest.mark.parametrize(
    ("body", "code", "said"),
    [
        ("assert memtest.answer['decision'] == 'flagged'", 1, "'approved' == 'flagged'"),
        ("return memtest.answer['decision'] == 'flagged'", 1, "it returned False"),
        ("pytest.fail('not so')", 1, "not so"),
        ("memtest.step('the agent relies on nothing')", 1, "reliance on nothing"),
        ("memtest.step('the agent relies on \"Q4\"')", 2, 'No precedent named "Q4"'),
        ("memtest.ask({'ammount': '₹1'})", 2, 'Did you mean "amount"?'),
        ("memtest.ask({'amount': 1})", 2, "must be an amount of money"),
        ("return __import__('asyncio').sleep(0)", 3, "nothing awaits"),
        ("{}['typo']", 3, "The step crashed: KeyError"),
        ('try: memtest.step("the agent\'s memory is upgraded")\n    except Exception: pass', 3, "upgrade() method"),
    ],
)
def test_an_own_check_cannot_pass_by_accident(sound, body, code, said):
    sound.write("conftest.py", f"{STEPS}\n@then('it holds')\ndef holds(memtest):\n    {body}")
    sound.scenario('When "Acme" bills ₹1\nThen it holds')
    sound.run().expect(code, said)


def test_what_an_own_step_hides_from_the_check_is_refused_when_it_runs(sound):
    sound.write("conftest.py", STEPS)
    sound.scenario('When "Acme" bills ₹1\nThen the agent does not rely on "Q3 frieght"')
    sound.run().expect(2, 'Did you mean "Q3 freight"?')


@pytest.mark.parametrize("fixture", ["raise OSError('down')", "yield\n    raise OSError('down')"])
def test_a_fixture_that_fails_is_could_not_test(sound, fixture):
    sound.write("conftest.py", f"import pytest\n@pytest.fixture(autouse=True)\ndef database():\n    {fixture}")
    sound.scenario()
    sound.run().expect(3, "A fixture of this scenario failed", "OSError")


def test_a_conftest_further_down_may_override_a_step(sound):
    sound.write("conftest.py", STEPS)
    sound.write("special/conftest.py", STEPS.replace('"amount": amount', '"amount": None'))
    sound.scenario('When "Acme" bills ₹1\nThen the decision is "approved"')
    sound.scenario('When "Acme" bills ₹1\nThen the decision is "flagged"', name="special/two.feature")
    sound.run().expect(0, "2 of 2")


@needs_shared
def test_the_lifecycle_feature_is_the_one_that_was_agreed():
    name = "payables/lifecycle.feature"
    assert (ROOT / "features" / name).read_bytes() == (SHARED / "workflows" / name).read_bytes()


@pytest.mark.parametrize("arguments", [["-n", "2"], ["-p", "randomly", "-p", "no:cacheprovider"]])
def test_the_lifecycle_passes_in_parallel_and_in_random_order(project, arguments):
    project.write("lifecycle.feature", (ROOT / "features/payables/lifecycle.feature").read_bytes())
    project.apart(*arguments, module="pytest").expect(0, "PASSED: 19 of 19")
