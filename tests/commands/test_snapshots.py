"""What `memtest snapshot` writes and leaves out, and what `memtest rehearse` makes of its files and options."""

import json
import xml.etree.ElementTree as ElementTree

import pytest
from harness import WARM
from hypothesis import given, settings
from hypothesis import strategies as st

from memtest._commands.rehearse.row_pool import RowPool, fill_outline

TWICE = WARM + 'When the agent receives the usual invoice but with amount ₹9,000\nThen the decision is "flagged"'


@pytest.fixture
def project(project):
    project.configure(agent="releases:New", memory="own")
    project.scenario(TWICE)
    return project


def snapshot(project, *options, agent="releases:Old"):
    return project.memtest("snapshot", ".", "-o", "old.json", "--agent", agent, "--invent", 0, *options)


def rehearse(project, *options, agent="releases:New"):
    return project.memtest("rehearse", ".", "--from", "old.json", "--agent", agent, *options)


def saved(project):
    return (project.folder / "old.json").read_text(encoding="utf-8")


def variant(project, source):
    project.write("variant.py", "import random\nfrom releases import *\n" + source)
    return "variant:Agent"


def test_the_same_release_writes_the_same_bytes_with_each_row_once(project):
    project.scenario(
        'When "Finance Lead" withdraws "Q3 freight"\n' + WARM.replace("approved", "flagged"), name="b.feature"
    )
    project.scenario('When "Controller" teaches the agent 2 unrelated precedents' + WARM, name="c.feature")
    snapshot(project).expect(0, "Saved 4 questions")
    first = saved(project)
    snapshot(project).expect(0)
    assert saved(project) == first
    (workflow,) = json.loads(first)["workflows"]
    assert len(workflow["memories"]) == 3
    assert len(workflow["rows"]) == 4
    assert sum('"max": ' in line for line in first.splitlines()) == 4


def test_an_export_that_names_its_namespace_is_stable_and_loads_under_another(project):
    keyed = """
class Keyed:
    def export_memory(self): return {self.env.namespace: self.disk}
    def import_memory(self, data): super().import_memory(data[self.env.namespace])
class Agent(Keyed, Old): pass
class Later(Keyed, New): pass
"""
    snapshot(project, agent=variant(project, keyed)).expect(0)
    assert "<memtest namespace>" in saved(project)
    rehearse(project, agent="variant:Later").expect(0)


json_values = st.recursive(
    st.none() | st.integers() | st.sampled_from(["list", "a"]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["list", "table", "object", "a"]), inner)
    ),
    max_leaves=12,
)


@settings(derandomize=True, max_examples=80, deadline=None, database=None)
@given(json_values)
def test_an_export_of_any_shape_comes_back_in_its_own_order(export):
    pool = RowPool()
    outline = json.loads(json.dumps(pool.outline(export)))
    assert json.dumps(fill_outline(outline, [json.loads(line) for line in pool.lines])) == json.dumps(export)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], "damaged or is not JSON"),
        (lambda text: "", "damaged or is not JSON"),
        (lambda text: text.replace('"flagged"', '"approved"'), "changed since it was written"),
        (lambda text: text.replace('"version": 1', '"version": 3', 1), "Upgrade memtest"),
        (lambda text: '{"format": "memtest-snapshot", "version": 1}', "'workflows' is missing"),
        (lambda text: "[]", "not a snapshot"),
    ],
)
def test_a_damaged_snapshot_is_an_error(project, damage, message):
    snapshot(project).expect(0)
    project.write("old.json", damage(saved(project)).encode())
    rehearse(project).expect(2, "old.json", message)


def test_a_missing_snapshot_is_an_error(project):
    rehearse(project).expect(2, 'There is no file "old.json"')


def test_other_line_ends_and_a_byte_order_mark_do_no_harm(project):
    snapshot(project).expect(0)
    project.write("old.json", saved(project).replace("\n", "\r\n").encode("utf-8-sig"))
    rehearse(project).expect(0)


def test_a_snapshot_of_another_kind_of_memory_is_refused(project):
    snapshot(project).expect(0)
    rehearse(project, "--memory", "chroma").expect(2, "an agent's own memory")


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("class Agent(Old):\n export_memory = None", "export_memory() method"),
        ("class Agent(Old):\n def export_memory(self): return {1, 2}", "must return JSON values"),
        ("class Agent(Old):\n def ask(self, case): 1 / 0", "ZeroDivisionError"),
        ("class Agent(Old):\n def export_memory(self): return {'old': []}", "does not get its own memory back"),
    ],
)
def test_a_snapshot_that_cannot_be_taken_leaves_the_earlier_one(project, source, reason):
    project.write("old.json", "earlier")
    snapshot(project, agent=variant(project, source)).expect(3, reason)
    assert saved(project) == "earlier"


def test_an_answer_that_needs_more_than_the_memory_is_left_out_and_named(project):
    source = """
class Agent(Old):
    asked = 0
    def teach(self, precedent):
        self.asked = 1
        super().teach(precedent)
    def ask(self, case):
        return {"decision": "rejected"} if self.asked and case["amount"].amount > 5000 else super().ask(case)
"""
    snapshot(project, agent=variant(project, source)).expect(0, "Saved 1 question", "Left out: 1 question")
    rehearse(project).expect(0, "Left out: 1 question")


def test_an_old_listing_in_loose_types_does_not_fail_a_sound_migration(project):
    source = "class Agent(Old):\n def memories(self): return [row | {'limit': row['max']} for row in self.disk['old']]"
    snapshot(project, agent=variant(project, source)).expect(0)
    rehearse(project).expect(0)
    rehearse(project, agent="releases:ChangesUnits").expect(1, "100 times as large")


def test_a_field_that_the_old_release_does_not_list_is_named_as_unseen(project):
    source = "class Agent(Old):\n def memories(self): return [{'name': row['name']} for row in self.disk['old']]"
    snapshot(project, agent=variant(project, source)).expect(0)
    rehearse(project).expect(0, "listed no vendor, category, description, limit")


def test_scenarios_are_chosen_by_tag_and_by_name(project):
    project.scenario(WARM.replace("invoice", "invoice but with amount ₹1"), "@semantic", "other.feature")
    snapshot(project).expect(0, "Saved 3 questions")
    snapshot(project, "-m", "not semantic").expect(0, "Saved 2 questions")
    snapshot(project, "-k", "other").expect(0, "Saved 1 question")
    snapshot(project, "-k", "nothing").expect(2, "No scenario was selected")


def test_held_out_scenarios_are_left_out_and_counted(project):
    project.scenario(WARM.replace("invoice", "invoice but with amount ₹1,234"), "@held-out", "secret.feature")
    snapshot(project).expect(0, "Saved 2 questions", "1 scenario, tagged @held-out")
    assert "1234" not in saved(project)


def test_redacted_values_are_saved_only_on_request_and_never_shown(project):
    project.configure(agent="releases:New", memory="own", redact=["vendor", "limit"])
    snapshot(project).expect(2, "--unredacted")
    assert not (project.folder / "old.json").exists()
    snapshot(project, "--unredacted").expect(0, "real values of vendor and limit")
    result = rehearse(project, "--html", "r.html", "--junitxml", "r.xml", agent="releases:ChangesUnits")
    result.expect(1, "limit changed", "(redacted)")
    for text in (result.out, *((project.folder / name).read_text(encoding="utf-8") for name in ("r.html", "r.xml"))):
        assert not any(secret in text for secret in ("Acme", "4,000", "400,000"))


def accept(project, name, more=""):
    project.write("accepted.toml", f'version = 1\n[[change]]\nname = "{name}"\nwhy = "Agreed"\n{more}')
    return "--accept", "accepted.toml"


def test_a_change_is_accepted_by_its_name_alone(project):
    snapshot(project).expect(0)
    options = accept(project, "the teacher is gone")
    rehearse(project, *options, agent="releases:DropsTeacher").expect(0, "Accepted: the teacher is gone", "Agreed")
    rehearse(project, *options, agent="releases:DropsExpiry").expect(1, '"the teacher is gone" did not happen')


@pytest.mark.slow
def test_an_accepted_change_fails_again_when_it_grows(project):
    snapshot(project, "--invent", 1).expect(0)
    options = accept(project, "the teacher is gone", "at_most = 3")
    rehearse(project, *options, agent="releases:DropsTeacher").expect(1, "only up to 3")


def test_a_crash_cannot_be_accepted(project):
    snapshot(project).expect(0)
    rehearse(project, *accept(project, "a second upgrade crashes"), agent="releases:CrashesSecondTime").expect(1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version = 2", "Upgrade memtest"),
        ("[[change]]\nname = 'a'\nwhy = 'b'", "has no version"),
        ("version = 1\n[[change]]\nname = 'a'", "change 1 why: Field required"),
        ("note is gone", "not valid TOML"),
    ],
)
def test_a_wrong_file_of_accepted_changes_is_refused(project, text, message):
    project.write("accepted.toml", text)
    rehearse(project, "--accept", "accepted.toml").expect(2, message)


def test_drift_warns_above_its_threshold_and_does_not_fail(project):
    source = """
class Agent(Old):
    def ask(self, case): return super().ask(case) | {"confidence": 0.9}
class Later(New):
    def ask(self, case):
        answer = super().ask(case)
        return answer | {"confidence": 0.8, "recalled": ["Another", *answer["recalled"]]}
"""
    snapshot(project, agent=variant(project, source)).expect(0)
    rehearse(project, agent="variant:Later").expect(0, "confidence moved by more than 0.05", "the rank changed")
    assert "confidence moved" not in rehearse(project, "--drift", 0.2, agent="variant:Later").expect(0).out


@pytest.mark.parametrize(
    ("agent", "counts"), [("New", ("0", "0")), ("DropsTeacher", ("1", "0")), ("Crashes", ("0", "1"))]
)
def test_junit_has_a_change_as_a_failure_and_a_crash_as_an_error(project, agent, counts):
    snapshot(project).expect(0)
    rehearse(project, "--junitxml", "r.xml", agent=f"releases:{agent}")
    (suite,) = ElementTree.parse(project.folder / "r.xml").getroot()
    assert (suite.get("failures"), suite.get("errors")) == counts
    assert suite.findall("testcase")


def test_text_from_a_memory_stays_text(project):
    snapshot(project).expect(0)
    agent = variant(project, "Agent = converting(lambda row: row | {'by': '<script>\\x1b[2J\\x00'})")
    assert "\x1b" not in rehearse(project, "--html", "r.html", "--junitxml", "r.xml", agent=agent).expect(1).out
    page = (project.folder / "r.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;" in page
    assert "<script>" not in page
    assert "<script>" in ElementTree.parse(project.folder / "r.xml").findtext(".//failure")


def test_each_workflow_in_a_folder_is_rehearsed_against_its_own_memories(project):
    for name in ("a", "b"):
        for file in ("memtest.toml", "one.feature"):
            project.write(f"all/{name}/{file}", (project.folder / file).read_bytes())
    (project.folder / "memtest.toml").unlink()
    project.memtest("snapshot", "all", "-o", "old.json", "--agent", "releases:Old", "--invent", 0).expect(0)
    assert project.memtest("rehearse", "all", "--from", "old.json").expect(0).out.count("PASSED") == 2
    project.memtest("rehearse", "all/a", "--from", "old.json").expect(2, 'workflow folders "a" and "b"')


ROW = {"name": "Real", "by": "Controller", "vendor": "Acme", "category": "freight", "max": 900.0, "ccy": "INR"}
EXPORT = json.dumps({"old": [ROW | {"valid_until": "05/03/2024"}], "rows": [], "index": {}, "count": 0})
CASES = "Vendor,Category,Amount,Asked on\nAcme,freight,₹800,2024-03-01\nAcme,freight,₹800,2024-04-01\n"
PRODUCTION = ("--from", "export.json", "--cases", "cases.csv")


def test_production_data_is_rehearsed_and_only_read(project):
    files = {project.write("export.json", EXPORT): EXPORT, project.write("cases.csv", CASES): CASES}
    snapshot(project, *PRODUCTION).expect(0, "Saved 2 questions")
    rehearse(project).expect(0)
    rehearse(project, agent="releases:MonthFirst").expect(1, "flagged to approved", "cases.csv row 3", "swapped")
    rehearse(project, agent="releases:WritesGetNoVector").expect(1, "cannot be recalled")
    project.memtest("snapshot", ".", "-o", "export.json", *PRODUCTION).expect(2, "would be overwritten")
    assert all(path.read_text(encoding="utf-8") == text for path, text in files.items())


def test_a_scenario_starts_from_an_agents_own_export(project):
    project.write("export.json", EXPORT)
    project.write(
        "one.feature",
        """
        Feature: Saved
          Scenario: Upgraded
            Given the agent starts with the memory saved in "export.json"
            When the agent's memory is upgraded
            Then the agent remembers "Real" with valid until 5 March 2024
        """,
    )
    project.run().expect(0)
    project.run("--agent", "releases:MonthFirst").expect(1, "3 May 2024")
    project.write("export.json", EXPORT.replace("Real", "Other"))
    project.run().expect(2, 'No precedent named "Real"')


@pytest.mark.slow
def test_a_workflow_without_a_scope_still_has_its_precedents_compared(project):
    config = (project.folder / "memtest.toml").read_text(encoding="utf-8")
    project.write("memtest.toml", config.partition("[scope]")[0])
    snapshot(project, "--invent", 1).expect(0, "There is no [scope]")
    rehearse(project).expect(0)
    rehearse(project, agent="releases:TruncatesFloats").expect(1, "limit changed (rounded)")


REWORDED = """
class Agent(Old):
    def ask(self, case): return {**super().ask(case), "rationale": "Covered", "certainty": 0.9}
class Later(New):
    def ask(self, case): return {**super().ask(case), "rationale": "It is covered", "certainty": 0.5}
"""


@pytest.mark.parametrize(
    ("types", "code", "texts"),
    [
        (("text", "number"), 1, ["rationale changed", "certainty changed"]),
        (("Free text", "score"), 0, ["Warning: recall drift: the certainty moved"]),
    ],
)
def test_free_text_and_scores_are_not_decisions_under_any_name(project, types, code, texts):
    config = project.folder / "memtest.toml"
    declared = '[answer]\nrationale = "{}"\ncertainty = "{}"'.format(*types)
    project.write(config.name, config.read_text(encoding="utf-8").replace("[answer]", declared))
    snapshot(project, agent=variant(project, REWORDED)).expect(0)
    rehearse(project, agent="variant:Later").expect(code, *texts)


def test_a_score_is_refused_outside_the_answer(project):
    config = project.folder / "memtest.toml"
    project.write(config.name, config.read_text(encoding="utf-8").replace("[fields]", '[fields]\nrisk = "score"'))
    project.memtest("check").expect(2, '"score" cannot be used under [fields]')
