"""probe, rehearse and mutate, where the limit is a number and the scope has words that are listed."""

import re

import pytest
from drone_tower import CONFIG, FEATURE


@pytest.fixture
def drones(project):
    project.write("memtest.toml", CONFIG)
    project.write("waiver.feature", FEATURE)
    return project


def variant(project, body, base="Tower"):
    head = "import math\nimport memtest\nfrom drone_tower import *\n\n"
    project.write("variant.py", f"{head}class Agent({base}):\n    {body}\n")
    return "--agent", "variant:Agent"


def snapshot(project, agent="Tower"):
    return project.memtest("snapshot", ".", "-o", "old.json", "--invent", 1, "--agent", f"drone_tower:{agent}")


def rehearse(project, migration, base="Tower"):
    agent = variant(project, f"def upgrade(self):\n        for row in self.held: {migration}", base)
    return project.memtest("rehearse", ".", "--from", "old.json", *agent)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("ceiling", "round(old, 2)"),
        ("ceiling", "min(old, Decimal(2**31))"),
        ("wind", "Decimal(int(old))"),
        ("craft", "'fixed wing' if old == 'balloon' else old"),
        ("night", "False"),
        ("urgent", "False"),
        ("fee", "memtest.Money(round(old.amount, 2), old.currency)"),
    ],
)
def test_rehearse_fails_a_migration_that_damages_values_which_no_scenario_has(drones, field, value):
    snapshot(drones).expect(0)
    migration = f"old = row.get({field!r}); old is None or row.update({field}={value})"
    rehearse(drones, migration).expect(1, f"{field} changed")


def test_rehearse_sees_odd_values_where_precedents_can_only_replace_each_other(drones):
    drones.write("memtest.toml", CONFIG.replace('same = ["site", ', "same = ["))
    snapshot(drones, "OneSite").expect(0)
    rehearse(drones, "row['ceiling'] = round(row['ceiling'], 2)", "OneSite").expect(1, "ceiling changed")


def test_an_old_release_that_refuses_fractions_is_no_alarm_and_the_gap_is_named(drones):
    snapshot(drones, "WholeNumbers").expect(0)
    result = rehearse(drones, "row['ceiling'] = Decimal(int(row['ceiling']))", "WholeNumbers")
    result.expect(0, "No saved precedent has a fraction in ceiling")


def test_an_old_release_that_crashes_on_an_odd_case_still_gets_a_snapshot(drones):
    snapshot(drones, "CrashesOnFractions").expect(0)
    rehearse(drones, "pass", "CrashesOnFractions").expect(0)


def test_a_word_that_could_not_be_stored_is_named(drones):
    assert snapshot(drones, "NoBalloons").expect(0, 'craft set to "balloon"').out.count("No saved precedent") == 1


def test_invented_yen_have_no_decimals(drones):
    drones.write("waiver.feature", FEATURE.replace("KWD 40", "JPY 4000"))
    snapshot(drones).expect(0)
    whole = "row['fee'] = memtest.Money(int(row['fee'].amount), 'JPY')"
    rehearse(drones, f"\n            if 'fee' in row and row['fee'].currency == 'JPY': {whole}").expect(0)


def test_snapshot_says_why_it_left_out_every_question(drones):
    drones.write("waiver.feature", FEATURE.replace("  Scenario", "  @held-out\n  Scenario"))
    snapshot(drones).expect(2, "can be saved", "1 scenario, tagged @held-out")


WITHIN = "def within(self, altitude, ceiling): return "
ASK = "def ask(self, case): return "


@pytest.mark.parametrize(
    ("body", "title"),
    [
        (WITHIN + "altitude > 0 and int(altitude) <= ceiling", "an altitude over its limit"),
        (WITHIN + "0 < round(altitude, 2) <= ceiling", "an altitude over its limit"),
        (WITHIN + "0 < altitude <= math.ceil(ceiling)", "an altitude over its limit"),
        (ASK + "super().ask(case | {'craft': 'fixed wing'} if case.get('craft') == 'balloon' else case)", "craft"),
        (ASK + "super().ask({'night': True} | case)", "a flight with no night"),
        (ASK + "{'verdict': 'cleared'} if case['urgent'] else super().ask(case)", "With no precedent"),
    ],
)
def test_probe_finds_a_fault_in_fractions_or_in_words_other_than_the_starting_one(drones, body, title):
    agent = variant(drones, body)
    result = drones.memtest("probe", ".", *agent, "--budget", 800, "-o", "found.feature").expect(1)
    assert re.search(rf"(?m)^1\. .*{title}.*\[granted though not covered\]", result.out)
    drones.run("found.feature", *agent).expect(1)
    drones.run("found.feature").expect(0)


def test_probe_does_not_report_an_agent_that_takes_only_whole_numbers(drones):
    result = drones.memtest("probe", ".", "--agent", "drone_tower:WholeNumbers", "--budget", 800)
    result.expect(0, "whole metres only): fractions (in part)")


def test_probe_names_fractions_as_not_reached_if_the_agent_raises_an_error_on_them(drones):
    result = drones.memtest("probe", ".", "--agent", "drone_tower:CrashesOnFractions", "--budget", 800)
    result.expect(0, "raised an error on a fraction: fractions (in part)")


def test_probe_says_that_it_did_not_try_every_pair_of_a_long_list(drones):
    words = ", ".join(f'"type {number}"' for number in range(20))
    drones.write("memtest.toml", CONFIG.replace('"balloon"', words))
    drones.memtest("probe", ".", "--budget", 100).expect(
        0, "the list is long: some words, or pairs of words, for craft"
    )


def test_mutate_names_fractions_and_pairs_of_words_and_its_suggestions_catch_them(drones):
    faults = ("rounds-altitude", "rounds-ceiling", "takes-craft-balloon-for-fixed-wing", "takes-night-no-for-yes")
    result = drones.memtest("mutate", ".").expect(1, *(f"({name})" for name in faults))
    suggested = [line for line in result.out.splitlines() if line.startswith("  ")]
    drones.write("more.feature", "\n".join(["Feature: More", *suggested, ""]))
    drones.memtest("mutate", ".").expect(0)
