"""The report in headless Chromium."""

import pytest
from staged import FLAWED, NASTY, edit, stage

from memtest._results.gate import with_verdict
from memtest._results.outputs.html import write_report
from memtest._results.record import read_record

pytestmark = pytest.mark.browser


@pytest.fixture
def report(project):
    stage(project, FLAWED).record("--html", "report.html")
    return project.folder / "report.html"


def titles(page):
    return page.locator(".scenario:visible .title").all_inner_texts()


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
    page.select_option("[name=stage]", "hostile")
    page.fill("[name=title]", "AMOUNT")
    assert titles(page) == ["No amount"]
    assert page.inner_text("#showing").startswith("1 of 3 match")


def test_a_failure_leads_to_its_scenario_even_if_that_is_filtered_out(visit, report):
    page = visit(report)
    page.select_option("[name=stage]", "warm")
    page.click("#critical h3 a")
    assert "1 October 2024" in page.inner_text(".scenario[open] .timeline")


def test_the_verdict_and_the_failures_can_be_read_without_scripts(visit, report):
    page = visit(report, java_script_enabled=False)
    assert "2 critical scenarios failed." in page.inner_text("#verdict")
    assert page.inner_text("#critical .got") == "approved"
    assert not page.is_visible(".filters")
    page.click(".scenario summary")
    assert page.is_visible(".scenario[open] .gherkin table")


def test_it_fits_a_phone_and_prints(visit, report):
    page = visit(report, viewport={"width": 320, "height": 800})
    page.click("#expand")
    assert page.locator(".timeline:visible").count() == 3
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    page.emulate_media(media="print")
    assert page.is_visible("#verdict")
    assert not page.is_visible(".filters")
    assert page.pdf().startswith(b"%PDF")


def test_the_policy_stops_a_script_that_is_not_the_pages_own(visit, report):
    report.write_bytes(report.read_bytes().replace(b"<main>", b"<main><script>document.title = 'ran'</script>"))
    assert visit(report).title().startswith("Failed")
    assert "Content Security Policy" in visit.mishaps.pop()


def test_twenty_thousand_scenarios_open_and_filter_and_markup_stays_text(visit, report, project):
    def spoil(record):
        record["scenarios"][1]["steps"][1]["table"][0][1] = NASTY

    edit(project, "record.json", spoil)
    record = read_record(project.folder / "record.json")
    passing, failing = record.scenarios[:2]
    many = [passing.model_copy(update={"title": f"Number {number}"}) for number in range(19_999)]
    write_report(with_verdict(record.model_copy(update={"scenarios": [*many, failing]})), report)
    page = visit(report)
    assert len(titles(page)) == 300
    page.click("#more")
    assert len(titles(page)) == 600
    page.fill("[name=title]", "number 19998")
    assert titles(page) == ["Number 19998"]
    page.fill("[name=title]", "")
    page.select_option("[name=severity]", "critical")
    page.click("#s20000 summary")
    assert NASTY.partition("\x1b")[0] in page.inner_text("#s20000 .gherkin table")
    assert page.locator("img").count() == 0
