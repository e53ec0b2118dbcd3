"""Sound migrations pass, and each bad one fails with its own cause, with only lifecycle.feature as the suite."""

import re

import pytest
from harness import ROOT, Project
from released.pinned import pinned


def snapshot_of_old(folder, *options):
    project = Project(folder.resolve())
    project.configure()
    project.write("lifecycle.feature", (ROOT / "features/payables/lifecycle.feature").read_bytes())
    project.memtest("snapshot", ".", "-o", "old.json", "--agent", "releases:Old", "--memory", "own", *options).expect(0)

    def rehearse(agent):
        result = project.memtest(
            "rehearse", ".", "--from", "old.json", "--agent", f"releases:{agent}", "--memory", "own"
        )
        names = set(re.findall(r"(?m)^  Name +(.*)", result.out))
        # Users' files of accepted changes hold these names, so none may ever change.
        assert set(pinned("findings").get(f"{agent} {folder.name.rstrip('0123456789')}", ())) <= names, result.out
        return result

    return rehearse


@pytest.fixture(scope="module")
def rehearse(tmp_path_factory):
    return snapshot_of_old(tmp_path_factory.mktemp("small"), "--invent", 1)


@pytest.fixture(scope="module")
def rehearse_busy(tmp_path_factory):
    return snapshot_of_old(tmp_path_factory.mktemp("busy"))


def failures(result):
    return [line.removeprefix("Failed: ") for line in result.out.splitlines() if line.startswith("Failed: ")]


@pytest.mark.parametrize(
    "agent", ["New", "Shuffled", "BlindBeforeUpgrade", "GainsFields", "StampedExport", "CountsQuestions"]
)
def test_a_sound_migration_passes(rehearse, agent):
    rehearse(agent).expect(0, "PASSED")


@pytest.mark.parametrize(
    ("agent", "cause"),
    [
        ("DropsNote", "note is gone from"),
        ("DropsExpiry", "valid until is gone from"),
        ("DropsTeacher", "the teacher is gone from"),
        ("RenamesField", "limit is gone from"),
        ("ChangesUnits", "limit changed (units: 100 times as large)"),
        ("TruncatesFloats", "limit changed (rounded)"),
        ("OneCurrency", "limit changed (another currency)"),
        ("MonthFirstIfItCan", "valid until changed (day and month swapped)"),
        ("MonthFirst", "valid until changed (day and month swapped)"),
        ("InventsExpiry", "valid until is filled in"),
        ("CutsNotes", "note changed (cut short)"),
        ("CutsDescriptions", "description changed (cut short)"),
        ("CutsNames", "precedents are lost, and are back under other names"),
        ("TwoDigitYears", "valid until changed"),
        ("IndexesOnlyTheNewest", "a withdrawal after the upgrade leaves another answer"),
        ("OldRowsShareAnId", "a withdrawal after the upgrade damages other precedents"),
        ("CopiesWhatIsMissing", "a second upgrade changes the memory"),
        ("AsciiOnly", "vendor changed in 1 precedent"),
        ("RenamesPrecedents", "precedents are lost, and are back under other names"),
        ("Strands", "precedents are lost"),
        ("OnePerVendor", "precedents are lost"),
        ("DropsExpired", "precedents are lost"),
        ("Doubles", "precedents are doubled"),
        ("Revives", "withdrawn precedents are revived"),
        ("Reverses", "the order is lost"),
        ("SortsByName", "the order is lost"),
        ("SortsByLimit", "the order is lost"),
        ("SortsPlacesAsText", "the order is lost"),
        ("LosesACentOfSmallLimits", "limit changed (rounded)"),
        ("ExpiredRivalsGoFirst", "decision changed from flagged to approved"),
        ("RepeatsKeepTheirFirstPlace", "decision changed"),
        ("OldRowsGetNoVector", "precedents are stranded"),
        ("LeavesDatesAsText", "precedents are stranded: the agent crashes"),
        ("KeepsOldRows", "a second upgrade changes the memory"),
        ("LogsEachUpgrade", "a second upgrade changes the memory"),
        ("CrashesSecondTime", "a second upgrade crashes"),
        ("NeverCommits", "after a restart, precedents are lost"),
        ("WritesGetNoVector", "a precedent taught after the upgrade cannot be recalled"),
        ("NewVectorsDoNotLast", "after a restart, a precedent taught after the upgrade cannot be recalled"),
        ("ResetsCounter", "a precedent taught after the upgrade loses to an older one"),
        ("WritesOverOldRows", "teaching after the upgrade damages other precedents"),
        ("CannotWithdrawOldRows", "a precedent cannot be withdrawn after the upgrade"),
    ],
)
def test_a_bad_migration_fails_with_its_cause(rehearse, agent, cause):
    result = rehearse(agent).expect(1, "FAILED")
    assert any(line.startswith(cause) for line in failures(result)), result.out


def test_a_copy_that_stops_after_one_page_is_caught(tmp_path):
    rehearse = snapshot_of_old(tmp_path, "--invent", 120)
    rehearse("FirstPage").expect(1, "precedents are lost: 20 precedents", "100 of 120 are left")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("agent", "code", "text"),
    [
        ("New", 0, "PASSED"),
        ("FirstThousand", 1, "lost: 100 precedents"),
        ("SkipsBetweenPages", 1, "lost: 2 precedents"),
    ],
)
def test_the_busy_memory_tells_a_whole_copy_from_a_paged_one(rehearse_busy, agent, code, text):
    rehearse_busy(agent).expect(code, text)


def test_refused_to_granted_comes_first_and_each_cause_once(rehearse):
    found = [line.rpartition(" for ")[0] or line for line in failures(rehearse("Reverses"))]
    assert found[:2] == ["decision changed from flagged to approved", "decision changed from approved to flagged"]
    assert len(found) == len(set(found)) == 4


@pytest.mark.parametrize(
    ("agent", "reason"),
    [
        ("Crashes", "upgrade() crashed: RuntimeError: no such column"),
        ("AlwaysCrashes", "ask() crashed: RuntimeError: no API key"),
        ("NoUpgrade", "no upgrade() method"),
        ("Unlisted", "no memories() method"),
    ],
)
def test_what_cannot_be_seen_is_never_a_pass(rehearse, agent, reason):
    rehearse(agent).expect(3, "COULD NOT TEST", reason)
