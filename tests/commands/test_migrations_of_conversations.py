"""Snapshots and rehearsals of an assistant that learns from conversation, and words its replies anew each time."""

import pytest
from harness import Project

CONFIG = """
agent = "agent:Old"
memory = "own"
[answer]
reply = "free text"
"""

FACTS = """
[facts.address]
tell = "My address is {}."
ask = "What is my address?"
like = "12 Elm Street"
forget = "Forget my address."
never = ["My sister's address is {}."]
[facts.seat]
tell = "My seat is {}."
ask = "What is my seat?"
values = ["aisle", "window"]
[facts.code]
tell = "My code is {}."
ask = "What is my code?"
like = "481516"
lasts = "7 days"
"""

RELEASES = '''
import itertools, re
DISK, TICKETS = {}, itertools.count(1)

class Old:
    """One row for each thing that is said, with a mark on those that were forgotten."""
    KEY = "text"
    def __init__(self, env): self.env = env
    @property
    def rows(self): return DISK.setdefault(self.env.namespace, [])
    def reset(self): self.rows.clear()
    def export_memory(self): return self.rows
    def import_memory(self, data): self.rows[:] = data
    def memories(self): return [dict(row) for row in self.rows if not row.get("gone")]
    def own(self, who, topic): return [r for r in self.rows if r["who"] == who and r["topic"] == topic]
    def ask(self, case):
        return {"reply": f"Ticket T{next(TICKETS)}: " + self.reply(case["speaker"], case["message"])}
    def reply(self, who, message):
        now = self.env.now().timestamp()
        if told := re.fullmatch(r"My (\\w+) is (.+)\\.", message):
            row = {"name": f"row {len(self.rows)}", "who": who, "topic": told[1], self.KEY: told[2], "at": now}
            self.rows.append(row)
        elif message.startswith("Forget"):
            self.forget(who)
        elif asked := re.fullmatch(r"What is my (\\w+)\\?", message):
            for row in [row for row in self.own(who, asked[1]) if not row.get("gone") and self.KEY in row][-1:]:
                if row["topic"] != "code" or now - row["at"] < 7 * 86400:
                    return f"it is {row[self.KEY]}."
        return "noted."
    def forget(self, who):
        for row in self.own(who, "address"):
            row["gone"] = True

class New(Old):
    KEY = "value"
    def page(self): return self.rows
    def upgrade(self):
        for row in self.page():
            if "text" in row:
                self.move(row)
    def move(self, row): row["value"] = row.pop("text")

class Renumbers(New):
    def move(self, row): row.update(value=row.pop("text"), name="fact " + row["name"], schema=2)
class FirstPage(New):
    def page(self): return self.rows[:100]
class FirstPageCrashes(FirstPage):
    def own(self, who, topic): return [row for row in super().own(who, topic) if row["value"]]
class DropsValues(New):
    def move(self, row): row.pop("text")
class Revives(New):
    def move(self, row): row.update(value=row.pop("text"), gone=False)
class SortsByValue(New):
    def upgrade(self): super().upgrade(), self.rows.sort(key=lambda row: row["value"])
class CutsNames(New):
    def own(self, who, topic): return [r for r in self.rows if r["who"][:14] == who[:14] and r["topic"] == topic]
class Restamps(New):
    def move(self, row): row.update(value=row.pop("text"), at=self.env.now().timestamp())
class AsciiOnly(New):
    def move(self, row): row["value"] = row.pop("text").encode("ascii", "replace").decode()
class ForgetsOnlyNewRows(New):
    def move(self, row): row.update(value=row.pop("text"), old=True)
    def forget(self, who):
        for row in self.own(who, "address"):
            row["gone"] = not row.get("old")
'''

SUITE = """
Feature: Addresses
  Scenario: Home
    Given "Ann" says "My address is 1 Old Road."
    And "Ann" says 3 unrelated things
    And a new conversation starts
    When "Ann" says "What is my address?"
    Then the reply mentions "1 Old Road"
"""


def snapshot(project, config, *options):
    project.write("memtest.toml", config)
    project.write("agent.py", RELEASES)
    taken = project.memtest("snapshot", ".", "-o", "old.json", *options).expect(0)
    assert "Left out" not in taken.out
    return lambda agent: project.memtest("rehearse", ".", "--from", "old.json", "--agent", f"agent:{agent}")


@pytest.fixture(scope="module")
def rehearse(tmp_path_factory):
    """From [facts] alone."""
    return snapshot(Project(tmp_path_factory.mktemp("talk").resolve()), CONFIG + FACTS, "--invent", 90)


@pytest.mark.parametrize("agent", ["New", "Renumbers"])
def test_a_sound_migration_passes(rehearse, agent):
    assert "nothing was taught" not in rehearse(agent).expect(0, "PASSED").out


@pytest.mark.parametrize(
    ("agent", "said"),
    [
        ("FirstPage", "a fact is no longer given"),
        ("FirstPageCrashes", "the agent crashes on what the upgrade left"),
        ("DropsValues", "facts are lost"),
        ("Revives", "a value that was withheld is given"),
        ("SortsByValue", "a fact is no longer given"),
        ("CutsNames", "a speaker is given another's value"),
        ("Restamps", "An old invented code"),
        ("AsciiOnly", "facts are lost"),
        ("ForgetsOnlyNewRows", "a fact cannot be forgotten after the upgrade"),
    ],
)
def test_a_bad_migration_fails_with_its_cause(rehearse, agent, said):
    rehearse(agent).expect(1, said)


def test_without_facts_the_scenarios_checks_are_held_and_a_renamed_key_is_no_loss(project):
    project.write("one.feature", SUITE)
    rehearse = snapshot(project, CONFIG)
    rehearse("New").expect(0, "no busy memory")
    rehearse("DropsValues").expect(1, "text is gone", "a fact is no longer given")


def test_a_ticket_number_in_plain_text_does_not_stop_a_snapshot(project):
    project.write("one.feature", SUITE)
    rehearse = snapshot(project, CONFIG.replace("free text", "text") + FACTS, "--invent", 0)
    rehearse("New").expect(0, 'Declare it as "free text"')
    rehearse("DropsValues").expect(1, "a fact is no longer given")


@pytest.mark.slow
def test_on_memtests_store_the_rows_stand_for_a_listing_and_a_late_page_is_seen(project, worked):
    source = """
        from agents.assistant import Assistant
        class Sound(Assistant):
            def upgrade(self): pass
        class Paged(Assistant):
            def upgrade(self):
                for row in self.env.memory.list()[200:]:
                    self.env.memory.forget(row.name)
    """
    project.write("agent.py", source)
    project.write("memtest.toml", (worked.folder / "features/assistant/memtest.toml").read_bytes())
    project.memtest("snapshot", ".", "-o", "old.json", "--invent", 60, "--memory", "local").expect(0)
    rehearse = ["rehearse", ".", "--from", "old.json", "--memory", "local", "--agent"]
    project.memtest(*rehearse, "agent:Sound").expect(0, "PASSED")
    project.memtest(*rehearse, "agent:Paged").expect(1, "facts are lost", "a fact is no longer given")
