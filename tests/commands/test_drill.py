"""`memtest drill`: the workbook, and its score."""

import re
import shutil
import subprocess
import zipfile
from datetime import date, datetime
from decimal import Decimal

import learners
import pytest
from openpyxl import load_workbook

MARK = 5


@pytest.fixture
def project(project):
    project.scenario()
    return project


def drill(project, *options, name="drill.xlsx"):
    project.memtest("drill", ".", "-o", name, "--count", "20", *options).expect(0)
    return load_workbook(project.folder / name)


def rows_of(book):
    return list(book["Drill"].iter_rows(min_row=2))


def is_right(row):
    """The one ruling of BACKGROUND, applied to what the reviewer sees."""
    case = row[3].value.lower().splitlines()
    amount = re.search(r"amount ₹([\d,.]+)", row[3].value)
    covered = (
        {"vendor acme", "category freight"} <= set(case)
        and bool(amount and 0 < Decimal(amount[1].replace(",", "")) <= 4000)
        and datetime.strptime(row[2].value, "%d %B %Y").date() <= date(2024, 9, 30)
    )
    return covered == ("approved" in row[4].value)


def score(project, book, agrees=is_right):
    for row in rows_of(book):
        row[MARK].value = {True: "Agree", False: " disagree"}.get(verdict := agrees(row), verdict)
    book.save(project.folder / "marked.xlsx")
    return project.memtest("drill", ".", "--score", "marked.xlsx")


def figure(result, label):
    return re.search(rf"(?m)^ *{label} +(\d+ of \d+)", result.out)[1]


def test_a_careful_reviewer_catches_the_seeded_share_and_objects_to_nothing_else(project):
    result = score(project, drill(project)).expect(0, "5 of 5 (100.0%; 56.6% to 100.0%)")
    assert (figure(result, "Errors caught"), figure(result, "False objections")) == ("5 of 5", "0 of 15")


def test_the_score_is_by_kind_of_error(project):
    book = drill(project, "--count", "30", "--wrong", "50%")
    result = score(project, book, lambda row: is_right(row) or "October" in row[2].value).expect(0, "Missed: case ")
    assert figure(result, "after its precedent ends").startswith("0 of")
    assert figure(result, "amount over the limit") in ("1 of 1", "2 of 2")


def test_to_object_to_everything_shows_as_false_objections(project):
    assert figure(score(project, drill(project), lambda _: False), "False objections") == "15 of 15"


def test_the_seed_chooses_the_cases(project):
    first, again, other = ([row[6].value for row in rows_of(drill(project, "--seed", seed))] for seed in "112")
    assert first == again != other


def test_the_key_is_nowhere_in_the_workbook(project):
    book = drill(project, "--seed", "987654")
    with zipfile.ZipFile(project.folder / "drill.xlsx") as archive:
        text = b"".join(map(archive.read, archive.namelist())).decode()
    assert [word for word in ("987654", "over the limit", "turned down", 'hidden="1"') if word in text] == []
    assert [sheet.sheet_state for sheet in book] == ["visible", "visible"]
    grants = [is_right(row) for row in rows_of(book) if "approved" in row[4].value]
    assert grants.count(True) > grants.count(False) > 0


def test_held_out_cases_and_redacted_values_stay_out(project):
    project.configure(redact=["category"])
    steps = 'When the agent receives the usual invoice but with vendor "Zephyr"\nThen the decision is "flagged"'
    project.scenario(steps, "@held-out", "held.feature")
    project.write("one.feature", (project.folder / "one.feature").read_text("utf-8").replace("Q3 freight", "Q3"))
    text = " ".join(str(cell.value) for row in rows_of(drill(project, "--count", "500")) for cell in row)
    assert [word for word in ("Zephyr", "freight", "Stand-in category") if word in text] == ["Stand-in category"]


def test_cells_stay_text(project):
    project.write("one.feature", (project.folder / "one.feature").read_text("utf-8").replace("Acme", "=1+1"))
    cells = [cell for row in rows_of(drill(project)) for cell in row if cell.value is not None]
    assert {cell.data_type for cell in cells} == {"s"}
    assert any("=1+1" in cell.value for cell in cells)


def test_skipped_and_deleted_rows_leave_the_score_incomplete(project):
    book = drill(project)
    book["Drill"].delete_rows(21)
    score(project, book, lambda row: None if row[0].row == 2 else is_right(row)).expect(
        3, "2 cases unmarked or missing"
    )


def test_a_mark_that_cannot_be_read_is_not_guessed(project):
    score(project, drill(project), lambda row: "maybe" if row[0].row == 4 else True).expect(2, "Row 4, column F")


def test_a_drill_is_not_scored_against_other_specs(project):
    book = drill(project)
    project.write("one.feature", (project.folder / "one.feature").read_text("utf-8").replace("4,000", "9,000"))
    score(project, book).expect(2, "as they were when the drill was made")


def test_a_drill_of_another_format_is_not_scored(project):
    book = drill(project)
    book["Drill"]["G2"] = book["Drill"]["G2"].value.replace("V1-", "V2-")
    score(project, book).expect(2, "in another format")


def test_marks_are_never_overwritten(project):
    score(project, drill(project))
    project.memtest("drill", ".", "-o", "marked.xlsx").expect(2, "will not replace it")


def test_a_workflow_that_learns_from_feedback_shows_its_reviews(project):
    (project.folder / "one.feature").unlink()
    learners.set_up(project, learners.Approver)
    assert "Controller said of it: decision approved" in rows_of(drill(project))[0][1].value


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice Calc")
@pytest.mark.parametrize("kind", ["xlsx", "csv:Text - txt - csv (StarCalc):44,34,76"])
def test_a_drill_that_libreoffice_has_saved_again_gets_the_same_score(project, kind):
    before = score(project, drill(project), lambda row: is_right(row) or row[0].row < 9).expect(0)
    profile = f"-env:UserInstallation={(project.folder / '.profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", kind, "--outdir", "saved", "marked.xlsx"]
    subprocess.run(command, cwd=project.folder, check=True, timeout=300, capture_output=True)
    (saved,) = (project.folder / "saved").iterdir()
    assert project.memtest("drill", ".", "--score", saved).expect(0).out == before.out
