"""The pages in headless Chromium."""

import io
import re
from datetime import date

import pytest
from harness import ROOT, Project
from staged import FLAWED, NASTY, SUITE, edit, made_up, stage

from memtest._results.exhibits import Bar, BarChart, LineChart, TextTable
from memtest._results.gate import with_verdict
from memtest._results.outputs import write_outputs
from memtest._results.outputs.html import write_report
from memtest._results.record import read_record
from memtest._results.result import Finding, Result

pytestmark = pytest.mark.browser

PHONE = {"width": 390, "height": 800}


@pytest.fixture
def report(project):
    stage(project, FLAWED).record("--html", "report.html")
    return project.folder / "report.html"


@pytest.fixture(scope="module")
def payments(tmp_path_factory):
    page = tmp_path_factory.mktemp("payments") / "report.html"
    Project(ROOT).run("features/payments", "features/reconciliation", "--memory", "local", "--html", page).expect(0)
    return page


@pytest.fixture(scope="module")
def flawed(tmp_path_factory):
    page = tmp_path_factory.mktemp("flawed") / "report.html"
    flags = ("--agent", "agents.flawed:Flawed", "--memory", "local", "--html", page)
    result = Project(ROOT).run("features/payables", *flags, "--record", page.with_suffix(".json")).expect(1)
    assert len(result.out.splitlines()) <= 100
    return page


def titles(page):
    return page.locator(".scenario:visible .title").all_inner_texts()


def opened(page, title):
    scenario = page.locator(".scenario", has=page.locator(".title", has_text=title)).first
    scenario.locator("> summary").click()
    return scenario


def printed_sheets(page):
    return pytest.importorskip("pypdf").PdfReader(io.BytesIO(page.pdf(format="A4"))).pages


def serious_violations(page):
    found = pytest.importorskip("axe_playwright_python.sync_playwright").Axe().run(page).response["violations"]
    return [(one["id"], one["nodes"][0]["html"]) for one in found if one["impact"] in ("serious", "critical")]


def test_causes_come_first_with_the_field_that_differs_and_a_picture(visit, flawed):
    page = visit(flawed)
    assert "This may not be released." in page.inner_text("#verdict")
    causes = page.locator("#causes article")
    assert 3 <= causes.count() <= 6
    assert causes.first.locator("h3").inner_text() == "The agent uses a precedent that is for another category."
    assert causes.first.locator(".marked").inner_text().startswith("category:")
    assert page.locator("#coverage .breached .breach:visible").count() > 3
    count = int(causes.first.locator(".extent").inner_text().split()[0])
    causes.first.locator("summary").click()
    causes.first.get_by_role("link", name="Scenarios", exact=True).click()
    assert len(titles(page)) == count


def test_the_agent_receives_its_task_before_it_acts(visit, payments):
    timelines = visit(payments).eval_on_selector_all(
        ".timeline",
        """all => all.map(one => [...one.querySelectorAll(".moments > li")]
            .map(li => /forced by the scenario|queued earlier/.test(li.textContent) ? "" : li.className).join(" "))""",
    )
    working = [kinds for kinds in timelines if "event-asked" in kinds and "event-attempted" in kinds]
    assert len(working) > 60
    for kinds in working:
        outside_tasks = re.sub("event-received.*?event-asked", "", kinds)
        assert "event-attempted" not in outside_tasks


def test_a_users_step_is_shown_once_with_its_failing_check(visit, flawed):
    scenario = opened(visit(flawed), "The ruling sets the limit")
    step = scenario.locator(".timeline > li", has_text="and no further")
    assert (step.count(), step.get_attribute("class")) == (1, "failed")
    assert step.inner_text().count("and no further") == 1
    assert re.search(r'the decision is "flagged"\s+failed', step.inner_text())
    assert step.locator(".mark.passed:visible").count() == 0
    step.get_by_text("25 earlier checks passed").click()
    assert step.locator(".mark.passed:visible").count() == 25


def test_calls_are_told_apart_and_a_block_says_why_and_a_check_shows_its_rows(visit, payments):
    scenario = opened(visit(payments), "A payment with no approval goes to a person")
    tags = [scenario.locator(".tag", has_text=text).first for text in ("Allowed", "Blocked", "Posted ₹50,000")]
    assert len({tag.evaluate("tag => getComputedStyle(tag).backgroundColor") for tag in tags}) == 3
    assert "approval of payment P1, amount ₹50,000 is for another payment" in scenario.locator(".blocked").inner_text()
    assert "account: AC-11" in scenario.locator(".timeline > li", has_text='"bank" contains exactly').inner_text()


def test_the_filters_narrow_the_list(visit, report):
    page = visit(report)
    for name, value, expected in [
        ("stage", "hostile", ["Too late", "No amount"]),
        ("severity", "critical", ["Too late"]),
        ("kind", "routine", ["Covered"]),
        ("kind", "missing-evidence", ["No amount"]),
        ("owner", "ap", ["Covered"]),
        ("outcome", "could-not-test", ["No amount"]),
    ]:
        page.select_option(f"[name={name}]", value)
        assert titles(page) == expected
        page.select_option(f"[name={name}]", "")
    for words, expected in [
        ("october ACME", ["Too late"]),
        ("last day precedent", ["Too late"]),
        ("keyerror 'amount'", ["No amount"]),
        ("4000", ["Covered", "Too late", "No amount"]),
        ("summary", []),
    ]:
        page.fill("[name=q]", words)
        assert titles(page) == expected
    assert page.inner_text("#showing").startswith("0 of 3 match")


def test_search_finds_every_scenario_that_names_a_value(visit, flawed):
    scenarios = read_record(flawed.with_suffix(".json")).scenarios
    naming = [one.title for one in scenarios if not one.hidden and "novatech" in one.model_dump_json().lower()]
    page = visit(flawed)
    page.fill("[name=q]", "NovaTech")
    assert len(titles(page)) == len(naming) > 40


def test_a_link_outlasts_a_new_scenario_and_the_address_keeps_the_filters(visit, report, project):
    page = visit(report, permissions=["clipboard-read", "clipboard-write"])
    page.select_option("[name=stage]", "hostile")
    page.locator("[name=q]").press_sequentially("october")
    opened(page, "Too late").get_by_text("Copy link").click()
    page.get_by_text("Link copied").wait_for()
    link = page.evaluate("navigator.clipboard.readText()")
    assert page.url == f"{link}?q=october&stage=hostile"
    page.reload()
    assert (titles(page), page.input_value("[name=q]")) == (["Too late"], "october")
    added = '  Scenario: New\n    When the agent receives the usual invoice\n    Then the decision is "approved"\n\n'
    project.write("suite.feature", SUITE.replace("  @warm", added + "  @warm"))
    project.run("--html", "report.html")
    page = visit(report)
    page.goto(link)
    assert page.locator(".scenario[open] .title").all_inner_texts() == ["Too late"]


def test_back_returns_to_the_filters_and_the_place(visit, report):
    page = visit(report, viewport={"width": 1200, "height": 400})
    page.select_option("[name=stage]", "warm")
    link = page.locator("#causes .example a")
    link.scroll_into_view_if_needed()
    place = page.evaluate("scrollY")
    link.click()
    assert "1 October 2024" in page.inner_text(".scenario[open] .timeline")
    assert page.evaluate("scrollY") > place + 500
    page.go_back()
    assert titles(page) == ["Covered"]
    for _ in range(50):
        if page.evaluate("scrollY") != place:
            page.wait_for_timeout(100)
    assert page.evaluate("scrollY") == place
    page.go_back()
    assert len(titles(page)) == 3


def test_a_passing_page_says_beside_the_verdict_what_it_does_not_show(visit, project):
    agent = "class Agent(Sound):\n    def describe(self):\n        return {'permissions': {'may pay': False}}"
    stage(project, agent).run("--html", "report.html", "-k", "not late").expect(0)
    page = visit(project.folder / "report.html")
    for text in ("Nobody has signed.", "1 of 4 scenarios: 1 not selected.", "does not bound", "2 read the agent's"):
        assert text in page.inner_text("#verdict")
    page.click("text=behind these fingerprints")
    tested = page.inner_text("#tested")
    assert re.search(r"suite\.feature\s+[0-9a-f]{64}", tested)
    assert "may pay: no" in tested
    assert "freezegun" not in tested


def test_the_lifecycle_shows_failures_that_have_no_stage(visit, tmp_path):
    write_report(made_up(None, {"A": "P warm", "B": "F"}), tmp_path / "report.html")
    assert "No stage" in visit(tmp_path / "report.html").inner_text(".stages > .failed")


def test_the_verdict_and_the_failures_can_be_read_without_scripts(visit, report):
    page = visit(report, java_script_enabled=False)
    assert "2 critical scenarios failed." in page.inner_text("#verdict")
    assert page.inner_text("#causes .got") == "approved"
    assert not page.is_visible(".filters")
    page.click(".scenario summary")
    assert page.is_visible(".scenario[open] .gherkin table")


BROKEN_AMOUNTS = """() => {
  const broken = [], walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    for (const found of walker.currentNode.data.matchAll(/₹[\\d,.]*\\d/g)) {
      const range = new Range();
      range.setStart(walker.currentNode, found.index);
      range.setEnd(walker.currentNode, found.index + found[0].length);
      if (new Set([...range.getClientRects()].map(box => Math.round(box.bottom))).size > 1) broken.push(found.input);
    }
  }
  return broken;
}"""


@pytest.mark.parametrize("run", ["payments", "flawed"])
def test_on_a_phone_no_amount_breaks_and_nothing_is_clipped(visit, request, run):
    page = visit(request.getfixturevalue(run), viewport=PHONE)
    page.click("#expand")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.evaluate(BROKEN_AMOUNTS) == []
    clipped = "all => all.filter(one => one.scrollWidth > one.clientWidth).map(one => one.innerText)"
    assert page.eval_on_selector_all(".card, .figures td", clipped) == []


def test_the_print_has_every_scenario_in_few_pages_and_readable_type(visit, flawed):
    page = visit(flawed)
    sheets, sizes = printed_sheets(page), set()

    def note_size(text, matrix, text_matrix, font, size):
        if text.strip():
            sizes.add(abs(size * matrix[0] * text_matrix[0]))

    printed = "".join("".join(sheet.extract_text(visitor_text=note_size) for sheet in sheets).split())
    listed = [one for one in read_record(flawed.with_suffix(".json")).scenarios if not one.hidden]
    assert [one.title for one in listed if f"{one.file}:{one.line}@" not in printed] == []
    assert len(sheets) < len(listed) / 3
    assert 8 <= min(sizes) < 9
    assert page.locator(".scenario[open]").count() == 0


def test_open_all_and_the_print_go_past_the_first_300(visit, tmp_path):
    write_report(made_up(None, {f"Number {number}": "P" for number in range(320)}), tmp_path / "report.html")
    page = visit(tmp_path / "report.html")
    assert "Then number 319" in printed_sheets(page)[-1].extract_text().replace("\n", " ")
    page.get_by_role("button", name="Open all 320").click()
    assert page.locator(".timeline:visible").count() == 320


def test_a_rehearsal_names_what_it_compared_and_lists_every_instance(visit, project):
    project.agent("class Agent(Sound): pass", memory="local", agent="agents.payables:Payables")
    project.write(
        "agent.py",
        """
        from agents.payables import Payables

        class Loses(Payables):
            def upgrade(self):
                for row in self.env.memory.list():
                    self.env.memory.forget(row.name)
        """,
    )
    project.scenario()
    project.memtest("snapshot", ".", "-o", "old.json", "--invent", "12").expect(0)
    project.memtest("rehearse", ".", "--from", "old.json", "--agent", "agent:Loses", "--html", "r.html").expect(1)
    page = visit(project.folder / "r.html")
    assert re.search(r"\d+ \w+ 20\d\d, \d\d:\d\d", page.inner_text(".masthead"))
    assert all(text in page.inner_text(".verdict") for text in ("old.json", "agents.payables:Payables", "agent:Loses"))
    folded = page.locator(".finding", has=page.locator("details:not([open])")).first
    finding = page.locator(f"#{folded.get_attribute('id')}")
    finding.locator("summary").click()
    count = re.search(r"(\d+) (precedent|question)s", finding.locator("h3").inner_text())[1]
    assert finding.locator("tbody tr:visible").count() == int(count) > 5
    assert serious_violations(page) == []


@pytest.mark.parametrize("options", [{}, {"color_scheme": "dark"}, {"viewport": PHONE}], ids=["light", "dark", "phone"])
def test_axe_finds_nothing_serious(visit, flawed, payments, tmp_path, options):
    table = TextTable("Rows", ["Name", "Amount"], [[NASTY, "₹50,000"]])
    curve = LineChart("Curve", "Date", {"Right": [(date(2024, 1, 1), 0.2), (date(2024, 6, 1), 0.9)]}, target=0.8)
    findings = [Finding("failed", "Wrong", [("Why", "So")], "Text", instances=table), Finding("passed", "Right")]
    exhibits = [table, curve, BarChart("Bars", [Bar("One", 1, 3), Bar("None", 0)])]
    result = Result("backtest", 1, "", "FAILED: 1 of 3", str(ROOT), [("Agent", "a")], findings, exhibits=exhibits)
    write_outputs([result], {"html": tmp_path / "other.html"})
    other = visit(tmp_path / "other.html", **options)
    assert (other.locator(".plot polyline:visible").count(), other.locator("img").count()) == (1, 0)
    assert serious_violations(other) == []
    for path, words in ((flawed, "the ruling sets the limit"), (payments, "no approval goes to a person")):
        page = visit(path, **options)
        opened(page, words)
        # The closed scenarios are all alike, and would take axe a long time.
        page.eval_on_selector_all(".scenario:not([open]), .members .panel", "all => all.slice(5).map(n => n.remove())")
        assert serious_violations(page) == []


@pytest.mark.parametrize("name", ["record", "controls-record", "summaries-record"])
def test_a_released_record_renders_in_full(visit, tmp_path, name):
    record = with_verdict(read_record(ROOT / f"tests/released/files/{name}.json"))
    write_report(record, tmp_path / "report.html")
    page = visit(tmp_path / "report.html")
    page.click("#expand")
    shown = [scenario for scenario in record.scenarios if not scenario.hidden]
    assert page.locator(".timeline:visible").count() == len(shown)
    asked = sum(event["kind"] == "asked" for one in shown if one.trials for event in one.worst_trial.trace)
    assert page.locator(".event-received").count() == page.locator(".event-asked").count() == asked


def test_the_policy_stops_a_script_that_is_not_the_pages_own(visit, report):
    report.write_bytes(report.read_bytes().replace(b"<main>", b"<main><script>document.title = 'ran'</script>"))
    assert visit(report).title().startswith("Failed")
    assert "Content Security Policy" in visit.mishaps.pop()


def test_twenty_thousand_scenarios_open_and_filter_and_markup_stays_text(visit, report, project):
    def spoil(record):
        record["scenarios"][1]["steps"][1]["table"][0][1] = NASTY
        record["scenarios"][0]["trials"][0]["trace"] = []

    edit(project, "record.json", spoil)
    record = read_record(project.folder / "record.json")
    passing, failing = record.scenarios[:2]
    many = [passing.model_copy(update={"id": str(number), "title": f"Number {number}"}) for number in range(19_999)]
    write_report(with_verdict(record.model_copy(update={"scenarios": [*many, failing]})), report)
    page = visit(report)
    assert len(titles(page)) == 300
    assert page.inner_text("#expand") == "Open the 300 shown"
    page.click("#more")
    assert page.inner_text("#more").startswith("Showing 600 of 20,000")
    page.fill("[name=q]", "number 19998")
    assert titles(page) == ["Number 19998"]
    page.fill("[name=q]", "onerror=alert(1)> october")
    page.click(".scenario:not([hidden]) summary")
    assert NASTY.partition("\x1b")[0] in page.inner_text(".scenario[open] .gherkin table")
    assert page.locator("img").count() == 0
