"""`memtest backtest`, and `compare` on its records."""

import csv
import json
from datetime import date, datetime

import learners
import pytest
from harness import ROOT, SHARED, needs_shared
from openpyxl import Workbook
from services import reply, serving

from memtest._results.intervals import wilson_interval

# Out of order on purpose. By date: two escalations, two grants, and then one over the ceiling.
LEDGER = """\
Paid,Vendor,Amount,Decision,Checked by
05/03/2024,Acme,£900,escalated,Controller
01/03/2024,Acme,£500,approved,Controller
02/03/2024,Bolt,£80,approved,Finance Lead
03/03/2024,Acme,£450,approved,Controller
04/03/2024,Bolt,£80,approved,Controller
"""
SPY = """
import learners
HEARD = []

class Agent(learners.Approver):
    def ask(self, case):
        HEARD.append(f"{self.env.now():%d %b} ask {' '.join(map(str, case.values()))} knowing {len(self.kept)}")
        return super().ask(case)

    def feedback(self, feedback):
        HEARD.append(f"{feedback.by}: {feedback.answer['decision']} -> {feedback.right['decision']}")
        super().feedback(feedback)

    def close(self):
        with open("heard.txt", "w", encoding="utf-8") as file:
            file.write("\\n".join(HEARD))
"""


@pytest.fixture
def project(project):
    learners.set_up(project, learners.Approver)
    (project.folder / "warm.feature").unlink()
    project.write("past.csv", LEDGER)
    return project


def backtest(project, *options, agent="learners:Approver", cases="past.csv"):
    return project.memtest("backtest", ".", "--cases", cases, "--date", "Paid", "--agent", agent, *options)


def heard(project, *options, cases="past.csv"):
    project.write("spy.py", SPY)
    backtest(project, *options, agent="spy:Agent", cases=cases).expect(0)
    return (project.folder / "heard.txt").read_text(encoding="utf-8").splitlines()


def own_agent(project, body, base="Approver"):
    project.write("own.py", f"import learners, memtest\nclass Agent(learners.{base}):\n{body}")
    return "own:Agent"


def test_the_agent_hears_each_answer_only_after_its_case_and_in_date_order(project):
    calls = heard(project, "--by", "checked by")
    assert calls[:10] == [
        *("01 Mar ask Acme £500 knowing 0", "Controller: escalated -> approved"),
        *("02 Mar ask Bolt £80 knowing 1", "Finance Lead: escalated -> approved"),
        *("03 Mar ask Acme £450 knowing 2", "Controller: approved -> approved"),
        *("04 Mar ask Bolt £80 knowing 2", "Controller: approved -> approved"),
        *("05 Mar ask Acme £900 knowing 2", "Controller: escalated -> escalated"),
    ]
    assert [call[-9:] for call in calls[10:]] == ["knowing 0"] * 5
    assert (project.folder / "past.csv").read_text(encoding="utf-8") == LEDGER


def test_it_counts_the_outcomes_with_and_without_memory(project):
    out = backtest(project).expect(0, "PASSED: 3 of 5 right", "2  no precedent").out
    figures = {line[:20].strip(): line[20:].split() for line in out.splitlines()}
    assert " ".join(figures["Right answers"]) == "3 of 5 (60.0%; 23.1% to 88.2%) 1 of 5 (20.0%; 3.6% to 62.4%)"
    assert figures["Needless escalations"][::7] == ["2", "4"]


def test_the_interval_is_that_of_newcombes_worked_examples():
    assert wilson_interval(81, 263) == pytest.approx((0.2553, 0.3662), abs=5e-5)
    assert wilson_interval(0, 20) == pytest.approx((0, 0.1611), abs=5e-5)


@pytest.mark.parametrize(("share", "code"), [("60%", 0), ("0.6", 0), ("60.1%", 1), ("60", 2), ("most", 2)])
def test_at_least_includes_its_own_share(project, share, code):
    backtest(project, "--at-least", share).expect(code)


def test_a_wrong_grant_fails_with_its_total_in_each_currency(project):
    project.write("past.csv", f"{LEDGER}06/03/2024,Bolt,£100.50,denied,x\n07/03/2024,Bolt,€7,denied,x\n")
    agent = own_agent(project, "    def ask(self, case): return {'decision': 'approved'}")
    backtest(project, "--at-least", "1%", agent=agent).expect(1, "with 3 wrong grants worth €7 and £1,000.50")


def test_each_distinct_wrong_grant_becomes_a_short_scenario_that_the_sound_agent_passes(project):
    others = "".join(f"02/03/2024,Other {number},£10,approved,x\n" for number in range(30))
    again = "06/03/2024,Acme,£5,approved,x\n07/03/2024,Acme,£70,denied,x\n"
    project.write("past.csv", LEDGER + others + again)
    faulty = "learners:HasNoCeiling"
    backtest(project, "-o", "found.feature", agent=faulty).expect(1, "2 wrong grants", "Wrote 1 scenario")
    text = (project.folder / "found.feature").read_text(encoding="utf-8")
    assert "Scenario: Row 2 is not granted, after row 5 (amount over the limit)" in text
    assert text.count("the agent receives") == 2
    project.run("--agent", faulty).expect(1)
    project.run().expect(0)


def test_a_wrong_grant_that_comes_of_other_scopes_is_shrunk_to_those(project):
    learners.set_up(project, learners.CountsAcrossVendors)
    rows = "".join(f"01/03/2024,Other {number},£10,approved,x\n" for number in range(20))
    project.write("past.csv", f"Paid,Vendor,Amount,Decision,X\n{rows}02/03/2024,Other 3,£10,denied,x\n")
    backtest(project, "-o", "found.feature", agent="learners:CountsAcrossVendors").expect(1, "too few approvals")
    assert (project.folder / "found.feature").read_text(encoding="utf-8").count("corrects the decision") == 3


def test_what_an_agent_stores_by_itself_is_no_part_of_the_baseline(project):
    agent = own_agent(project, "    def ask(self, case):\n        a = super().ask(case); self.note(case); return a")
    backtest(project, "--record", "r.json", agent=agent)
    rows = json.loads((project.folder / "r.json").read_bytes())["rows"]
    assert [row["without_memory"] for row in rows] == ["needless escalation"] * 4 + ["right"]


def test_it_needs_no_scope(project):
    config = (project.folder / "memtest.toml").read_text(encoding="utf-8").partition("[scope]")[0]
    project.write("memtest.toml", config)
    project.write("past.csv", LEDGER.replace("Checked by", "By"))
    backtest(project, "--by", "By").expect(0, "3 of 5 right", "first of its vendor", "Wrong grants are not counted")


def test_a_reviewer_whom_the_agent_refuses_is_reported(project):
    project.write("past.csv", LEDGER.replace("Finance Lead", "Intern"))
    backtest(project, "--by", "Checked by").expect(0, "2 of 5 right", "refused the feedback on 1 row")


def test_an_agent_that_refuses_every_review_does_not_pass_for_granting_nothing(project):
    backtest(project, "--by", "Vendor").expect(3, "refused all the feedback", "COULD NOT TEST: 1 of 5 right")


def test_a_workbook_is_replayed_by_day_and_then_by_time(project):
    book = Workbook()
    book.active.append(["Paid", "Vendor", "Amount", "Decision"])
    for paid, vendor in ((datetime(2024, 3, 1, 15), "C"), (datetime(2024, 3, 1, 9), "B"), (date(2024, 2, 1), "A")):
        book.active.append([paid, vendor, 5, "denied"])
    book.save(project.folder / "past.xlsx")
    assert [call.split()[3] for call in heard(project, cases="past.xlsx")[:6:2]] == ["A", "B", "C"]


def test_an_agent_that_is_taught_starts_from_a_file_of_precedents(project):
    project.agent("class Agent(Sound): ...")
    project.write("rules.csv", "vendor,category,limit,valid until\nAcme,freight,₹4000,2024-03-31\n")
    rows = ["2024-03-31,Acme,freight,₹4000,approved", "2024-04-01,Acme,freight,₹10,approved"]
    project.write("past.csv", "\n".join(["Paid,vendor,category,amount,decision", *rows]))
    backtest(project, agent="agent:Agent").expect(3, "no feedback() method", "--precedents")
    taught = backtest(project, "--precedents", "rules.csv", agent="agent:Agent")
    taught.expect(0, "1 of 2 right", "after its precedent ends", "knew only the precedents")


def test_a_crash_is_neither_right_nor_wrong(project):
    agent = own_agent(project, "    def covers(self, approvals, amount): return 1 / int(amount.amount - 900) < 0")
    backtest(project, "--at-least", "60%", agent=agent).expect(3, "1 row, first row 2", "ZeroDivisionError")
    backtest(project, "--at-least", "61%", agent=agent).expect(1)


def test_a_spent_budget_is_no_pass(project):
    backtest(project, "--budget", "7").expect(3, "The budget ran out", "Calls: 7 of 7", "stopped after 3 of 5 rows")
    backtest(project, "--budget", "16").expect(0, "With no memory, the replay stopped")


def test_over_http_each_row_is_a_question_and_a_post_of_feedback(project):
    with serving(ask=reply({"decision": "escalated"}), feedback=reply({})) as service:
        backtest(project, agent=service.url).expect(0, "1 of 5 right")
    sent = [request.body["feedback"] for request in service.requests if request.method == "feedback"]
    assert [one["name"] for one in sent] == ["Row 3", "Row 4", "Row 5", "Row 6", "Row 2"]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("Paid,", "Payed,", 'Did you mean "Payed"?'),
        ("Decision", "Outcome", "No column holds the right decision"),
        ("03/03/2024", "", "each row needs its date"),
        ("£450,approved", "£450,", "each row needs its right decision"),
        ("£450,approved", "£450,aproved", "Row 5, column D"),
        (LEDGER.partition("\n")[2], "", "no cases below"),
    ],
)
def test_a_mistake_in_the_file_stops_it_before_any_call(project, old, new, said):
    project.write("past.csv", LEDGER.replace(old, new))
    backtest(project, agent="no_such:Agent").expect(2, said)


def test_the_right_answer_cannot_be_made_a_field_of_the_case(project):
    learners.set_up(project, learners.Approver, '[columns]\nvendor = "Decision"\ndecision = "Decision"')
    backtest(project).expect(2, "the agent would see it")


@pytest.mark.parametrize("option", ["-o", "--html", "--record"])
def test_no_output_replaces_the_source(project, option):
    backtest(project, option, "past.csv").expect(2)
    assert (project.folder / "past.csv").read_text(encoding="utf-8") == LEDGER


def test_the_page_has_the_plots_and_no_output_has_a_redacted_value(project):
    learners.set_up(project, learners.HasNoCeiling, 'redact = ["vendor"]')
    files = {"-o": "f.feature", "--html": "r.html", "--markdown": "r.md", "--junitxml": "r.xml", "--record": "r.json"}
    result = backtest(project, *(word for pair in files.items() for word in pair), agent="learners:HasNoCeiling")
    texts = {name: (project.folder / name).read_text(encoding="utf-8") for name in files.values()}
    assert [name for name, text in {**texts, "out": result.out}.items() if "acme" in text.lower()] == []
    assert all(title in texts["r.html"] for title in ("<svg", "Learning curve", "Errors by cause", "Errors by vendor"))
    project.run("f.feature").expect(1)


def test_compare_holds_two_backtests_row_against_row(project):
    def record(name, agent="learners:Approver"):
        backtest(project, "--record", name, agent=agent)

    record("sound.json")
    record("lax.json", "learners:HasNoCeiling")
    record("deaf.json", own_agent(project, "    def feedback(self, feedback): ..."))
    project.memtest("compare", "sound.json", "lax.json").expect(1, "1 new wrong grant")
    project.memtest("compare", "sound.json", "deaf.json").expect(1, "2 rows no longer right", "5, 6")
    project.memtest("compare", "lax.json", "sound.json").expect(0, "1 row newly right")
    project.write("past.csv", LEDGER.replace("05/03/2024,Acme,£900,escalated,Controller\n", ""))
    record("lax.json", "learners:HasNoCeiling")
    project.memtest("compare", "sound.json", "lax.json").expect(3, "1 old row missing")


def by_the_newest_booking(path, day, supplier, category):
    """An independent count of what the worked categoriser should get right, and of the rows."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = sorted(csv.DictReader(file), key=day)
    booked, right = {}, 0
    for row in rows:
        if name := row[supplier].strip().lower():
            right += booked.get(name) == row[category].strip().lower()
            booked[name] = row[category].strip().lower()
    return f"{right:,} of {len(rows):,} right"


def test_the_worked_backtest_agrees_with_a_count_and_with_the_manual(worked):
    path = ROOT / "features/expenses/data/invented-2024.csv"
    count = by_the_newest_booking(path, lambda row: row["Paid"], "Supplier", "Category")
    worked.memtest("backtest", "features/expenses", "--cases", path, "--date", "Paid").expect(0, count)
    assert count in (ROOT / "docs/feedback.md").read_text(encoding="utf-8")


@pytest.mark.slow
@needs_shared
def test_the_backtest_of_real_payments_agrees_with_a_count(worked):
    path = SHARED / "outside/oxford-payments-2017-q4.csv"
    count = by_the_newest_booking(
        path, lambda row: row["Paid Date"].split("/")[::-1], "Supplier Name", "Expenditure Category"
    )
    worked.memtest("backtest", "features/expenses", "--cases", path, "--date", "Paid Date").expect(0, count)
