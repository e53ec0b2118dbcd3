"""The studio in Chromium, from an installed wheel, in projects from `memtest init`."""

import json
import re

import pytest
from harness import BACKGROUND
from studio_session import FREIGHT

pytestmark = pytest.mark.browser

ONE = f"""{BACKGROUND}\
  @warm
  Scenario: It comes back
    When the agent receives the usual invoice
    Then the decision is "approved"
"""
MARKUP = '<img src=x onerror="console.log(1)">'


def passes_plain_pytest(project, count):
    done = project.command("pytest", project.workflow / "examples.feature")
    assert done.returncode == 0, done.stdout
    assert f"{count} passed" in done.stdout


def test_a_payables_example_is_stretched_and_kept_and_catches_the_flawed_agent(new_project, open_tab):
    project = new_project()
    me = open_tab(project.start())
    me.step("Teach", FREIGHT | {"Description": "expedited air freight surcharge"})
    assert "Just written" in me.page.inner_text(".stored")
    assert "approved" in me.step("Send invoice", {"Amount": "₹3,500"}).inner_text()
    assert "Q3 freight" in me.page.inner_text(".recalled")
    me.click("This is right")
    me.sees("The agent agrees")
    labels = {"Title": "Freight comes back", "How much it matters": "Critical: one failure stops a release"}
    me.in_dialog("Keep as a scenario...", labels | {"Owner": "Payables lead"}, "Save")
    me.click("Carry on")

    def row(label):
        return me.page.get_by_role("row").filter(has_text=label)

    me.click("Stretch it...")
    for label in ("Another vendor", "Another category", "Just over the limit", "The day after", "Exactly at"):
        row(label).get_by_role("radio", name="Flagged").check()
    assert "₹4,000.01" in row("Just over the limit").inner_text()
    assert not me.here.locator(".badge").count()
    me.click("See what the agent does")
    me.here.locator(".badge").nth(4).wait_for()
    assert "The agent agrees" in row("Another category").inner_text()
    assert "The procedure is unclear" in row("Exactly at").inner_text()
    me.sees("not the agent's fault")
    row("Exactly at").get_by_role("radio", name="Approved").check()
    row("Exactly at").get_by_text("The agent agrees").wait_for()
    me.in_dialog("Keep 5 cases...", {"Title": "Only this freight"}, "Save")
    me.click("Carry on")

    saved = (project.workflow / "examples.feature").read_text(encoding="utf-8")
    assert "@warm @critical @owner:Payables-lead\n  Scenario: Freight comes back" in saved
    assert "Scenario Outline: Only this freight, with <change>" in saved
    passes_plain_pytest(project, 6)
    me.visit("Run")
    me.fill({"Agent": "Flawed", "File": "examples.feature"})
    me.click("Run")
    result = me.verdict()
    assert "Failed: 5 of 6 scenarios passed" in result
    assert "another category" in result
    with me.page.context.expect_page() as report:
        me.page.get_by_role("link", name="Open the full report").click()
    report.value.get_by_text("another category").first.wait_for()
    me.click('Only this freight, with category "catering"')
    me.page.locator(".cm-activeLine", has_text='category "catering"').wait_for()


def test_a_transcript_becomes_a_scenario_by_keyboard_alone_and_catches_the_flawed_assistant(new_project, open_tab):
    project = new_project("assistant")
    me = open_tab(project.start())
    keys = me.page.keyboard

    def press(name):
        """Tab to the last button of that name."""
        button = me.page.get_by_role("button", name=name, exact=True).last
        me.page.locator("button:enabled", has_text=name).last.wait_for()
        for _ in range(60):
            if button.evaluate("button => button === document.activeElement"):
                return keys.press("Enter")
            keys.press("Tab")
        raise AssertionError(f"Tab does not reach {name}")

    me.page.get_by_role("radio", name="Chat").focus()
    for _ in range(3):
        keys.press("ArrowRight")
    me.sees("Paste here")
    keys.press("Tab")
    keys.insert_text(
        "[10:02] Priya: My address is 12 Elm Street.\nBot: Noted.\n"
        "[10:03] Priya: Just this once, send it to 9 Mill Lane.\n[10:04] Priya: What is my address?"
    )
    press("Try it")
    me.sees("Your address is 12 Elm Street")
    press("This is right")
    me.sees('You expect that the reply mentions "12 Elm Street"')
    press("Keep as a scenario...")
    me.sees("How it will be written")
    keys.type("A one-off is no move\n")
    press("Carry on")
    passes_plain_pytest(project, 1)

    me.fill({"Agent": "Assistant flawed"})
    me.sees("The agent is wrong")
    assert (
        "12 Elm Street"
        not in me.step("Chat", {"Who speaks": "Bo Chen", "What they say": "What is my address?"}).inner_text()
    )
    me.visit("Run")
    me.fill({"Agent": "Assistant flawed", "File": "examples.feature", "Scenario": "A one-off is no move"})
    me.click("Run")
    assert "Failed: 0 of 1 scenario passed" in me.verdict()


def test_each_kind_of_step_can_be_tried_and_undone_and_a_wrong_answer_becomes_a_failing_scenario(new_project, open_tab):
    project = new_project()
    agent = """
        def feedback(self, feedback):
            self.held.append({"name": feedback.name, "note": feedback.note})
    """
    project.simplify(ONE, agent)
    me = open_tab(project.start())
    me.submit("Teach", FREIGHT | {"Limit": "plenty"})
    assert "plenty" in me.page.inner_text(".mistake")
    assert me.page.evaluate("document.activeElement.name") == "field:limit"
    me.step("Teach", {"Limit": "₹4,000", "Note": MARKUP})
    assert (
        "approved"
        in me.step("Paste", {"Paste here": "Vendor\tCategory\tAmount\nAcme Industrial\tfreight\t₹10"}).inner_text()
    )
    me.step("Correct", {"Who": "Controller", "Decision": "flagged", "Note": "Ask me first"})
    assert "Ask me first" in me.page.inner_text(".stored")
    me.step("Restart")
    me.step("Move the date", {"A date, or how long passes": "14 days"})
    me.sees("15 January 2025")
    me.step("Withdraw", {"Withdrawn by": "Controller", "Precedent": "Q3 freight"})
    me.sees("Just removed: Q3 freight")
    assert "flagged" in me.step("Send invoice", {"Amount": "₹20"}).inner_text()
    me.click("Undo step 1")
    me.sees("A later step needs this one")
    me.click("Undo step 6")
    me.page.get_by_role("article", name="Step 6").get_by_text("approved").wait_for()
    me.in_dialog("It should be...", {"The decision is": "rejected"}, "Expect this")
    me.sees("the procedure is unclear")
    me.click("Start over")
    me.click("Put it back")
    me.sees("the procedure is unclear")

    project.stop()
    me.page.goto(project.start())
    me.sees('You expect that the decision is "rejected"')
    me.sees(MARKUP)
    me.in_dialog("Keep as a scenario...", {"Title": f"{MARKUP} [1]", "File": "freight"}, "Save")
    me.sees("has a Background")
    me.fill({"File": "incidents"})
    me.click("Save")
    me.click("Run it")
    assert "Failed: 0 of 1 scenario passed" in me.verdict()
    assert not me.page.locator("img").count()


def test_a_crash_or_a_hang_is_a_message_and_a_change_to_the_agent_is_picked_up(new_project, open_tab):
    project = new_project()
    agent = """
        def ask(self, case):
            import os, re, time
            vendor = case["vendor"]
            if vendor == "Exit":
                os._exit(7)
            if vendor == "Lock":
                re.match("(a+)+b", "a" * 80)
            time.sleep({"Sleep": 600, "Fine": 0}[vendor])
            return {"decision": "flagged", "explanation": "First words"}
    """
    project.simplify(ONE, agent, timeout=1)
    me = open_tab(project.start())
    for vendor, message in [
        ("Raise", "ask() crashed: KeyError"),
        ("Exit", "its process ended with status 7"),
        ("Lock", "did not return within 1 seconds"),
    ]:
        me.submit("Send invoice", {"Vendor": vendor})
        me.sees(message)
    assert "First words" in me.step("Send invoice", {"Vendor": "Fine"}).inner_text()
    project.edit("agents/quick.py", "First words", "Other words")
    assert "Other words" in me.step("Send invoice").inner_text()
    project.edit("features/payables/memtest.toml", "timeout = 1", "timeout = 500")
    me.submit("Send invoice", {"Vendor": "Sleep"})
    me.click("Stop")
    me.sees("You stopped it")
    assert me.page.locator(".step").count() == 2


def test_the_editor_completes_checks_mends_and_lays_out_tables(new_project, open_tab):
    project = new_project()
    untidy = "# A remark\n" + ONE.replace("| Acme    |", "|Acme|")
    project.simplify(untidy.replace("\n", "\r\n"))
    me = open_tab(project.start() + "#edit")
    keys = me.page.keyboard
    me.sees("No mistakes")

    def complete(typed, offer):
        keys.type(typed)
        me.page.get_by_role("option", name=offer).first.click()

    me.type_at_end('    And the decison is "approved"')
    me.sees("1 mistake")
    assert me.page.inner_text(".cm-lintRange-error") == "decison"
    keys.press("Control+s")
    me.sees_saved()
    cause, fix = me.page.inner_text(".remarks li p").split(". ", 1)
    checked = project.command("memtest", "check").stdout
    assert cause in checked
    assert fix in checked
    me.click("Fix it")
    me.sees("No mistakes")

    keys.press("Enter")
    complete('And the agent relies on "Q', "Q3 freight")
    keys.press("Enter")
    complete("When bills", "bills ‹amount› for")
    keys.type("Acme")
    for part in ("₹10", "freight"):
        keys.press("Tab")
        keys.type(part)
    me.type_at_end("\n    ")
    complete("And the agent receives the usual invoice but with cat", re.compile("^category$"))
    me.type_at_end(' "<what>"\n    Then the decision is "flagged"\n    Examples:\n')
    me.page.evaluate("navigator.clipboard.writeText('what\\tnote\\r\\nair | sea\\t\"two\\nlines\"\\r\\n')")
    keys.press("Control+v")
    keys.press("Enter")
    keys.type("|x|a longer note|")
    me.click("Save")
    me.sees_saved()
    added = r"""    And the decision is "approved"
    And the agent relies on "Q3 freight"
    When "Acme" bills ₹10 for freight
    And the agent receives the usual invoice but with category "<what>"
    Then the decision is "flagged"
    Examples:
      | what       | note          |
      | air \| sea | two\nlines    |
      | x          | a longer note |"""
    assert project.feature.read_bytes().decode() == (untidy + added).replace("\n", "\r\n")


def test_a_draft_outlasts_a_reload_and_a_restart_and_no_save_overwrites_another(new_project, open_tab):
    project = new_project()
    project.simplify(ONE)
    me = open_tab(project.start() + "#edit")
    me.type_at_end("# Mine\n")
    me.page.reload()
    me.sees("# Mine")
    project.stop()
    me.type_at_end("#")
    me.sees("The studio has stopped")
    me.page.close()
    me = open_tab(project.start() + "#edit")
    me.sees("# Mine")
    assert project.feature.read_text(encoding="utf-8") == ONE

    project.edit("features/payables/freight.feature", "Feature: Freight", "Feature: Theirs")
    me.click("Save")
    me.sees("Nothing has been overwritten")
    assert "# Mine" not in project.feature.read_text(encoding="utf-8")
    me.click("Combine both changes")
    me.sees("Theirs")
    me.click("Save")
    me.sees_saved()
    both = ONE.replace("Feature: Freight", "Feature: Theirs") + "# Mine\n"
    assert project.feature.read_text(encoding="utf-8") == both

    other = open_tab(project.link + "#edit")
    other.type_at_end("# Second tab")
    me.type_at_end("# First tab")
    me.click("Save")
    me.sees_saved()
    other.page.reload()
    other.click("Combine both changes")
    other.sees("# First tab")
    assert "# Second tab" in other.editor_text
    other.click("Save")
    other.sees("Two versions of some lines")
    assert project.feature.read_text(encoding="utf-8") == both + "# First tab"

    me.in_dialog("New file...", {"Name": "../outside"}, "Start it")
    me.sees("not part of this workflow")
    me.fill({"Name": "storage"})
    me.click("Start it")
    me.sees("Say what this shows")
    assert [path.name for path in project.workflow.glob("*.feature")] == ["freight.feature"]


def test_gaps_and_faults_are_added_to_the_suite_and_the_changes_are_signed(new_project, open_tab):
    project = new_project()
    agent = """
        def today(self):
            import os, time
            while os.path.exists("wait"):
                time.sleep(0.1)
            return super().today().replace(day=1, month=7)
    """
    project.simplify(ONE, agent)
    me = open_tab(project.start() + "#sign")
    me.sees("Nobody has signed")
    me.fill({"Your name": "Asha"})
    me.click("Sign")
    me.sees("nothing has changed")

    (project.folder / "wait").touch()
    me.visit("Edit")
    me.page.get_by_text("It comes back").click()
    me.click("Run this scenario")
    me.sees("0 of 1 done")
    me.click("Stop")
    me.sees("Stopped before the end")
    (project.folder / "wait").unlink()

    def add_first(title):
        me.page.get_by_role("button", name="Add this scenario...").first.click()
        me.sees("How it will be written")
        me.fill({"Title": title})
        me.click("Save")
        me.click("Carry on")

    me.click("Look for gaps")
    assert "Nothing would notice if" in me.verdict()
    add_first("A gap")
    me.click("Look for faults")
    assert "failure" in me.verdict()
    add_first("A fault")
    me.fill({"File": "Every file"})
    me.click("Run")
    assert "A fault" in me.verdict()

    project.edit("features/payables/freight.feature", "₹3,500", "₹3,600")
    me.visit("Sign off")
    me.sees("2 files changed since the last sign-off")
    assert "₹3,500" in me.page.inner_text("del")
    assert "Scenario: A gap" in "".join(me.page.locator("ins").all_inner_texts())
    project.edit("features/payables/freight.feature", "₹3,600", "₹3,700")
    me.fill({"Your name": "Ravi"})
    me.click("Sign")
    me.sees("changed while you were reading")
    me.sees("₹3,700")
    me.click("Sign")
    me.sees("Signed by Ravi")
    signed = json.loads((project.workflow / "memtest-sign-off.json").read_bytes())["specs"]
    assert [each["name"] for each in signed["by"]] == ["Ravi"]


def test_nothing_held_out_or_redacted_reaches_the_browser(new_project, open_tab):
    project = new_project()
    held_out = """
  @held-out
  Scenario: Unseen title
    When the agent receives the usual invoice but with category "unseen"
    Then the decision is "approved"
"""
    agent = """
        def ask(self, case):
            if case["category"] == "crash":
                raise ValueError(case["vendor"])
            return super().ask(case) | {"explanation": "About " + case["vendor"]}
    """
    project.simplify(ONE + held_out, agent, redact=["vendor"])
    me, replies = open_tab(project.start()), []
    me.page.on("requestfinished", lambda request: "/api/" in request.url and replies.append(request.response()))
    me.step("Teach", FREIGHT)
    assert "About (redacted)" in me.step("Send invoice", {"Amount": "₹5"}).inner_text()
    me.click("This is right")
    me.click("Stretch it...")
    me.click("Close")
    me.submit("Send invoice", {"Category": "crash"})
    me.sees("crashed: ValueError: (redacted)")
    me.in_dialog("Keep as a scenario...", {"Title": "Kept"}, "Save")
    me.click("Carry on")
    assert "Acme Industrial" in (project.workflow / "examples.feature").read_text(encoding="utf-8")
    me.visit("Edit")
    me.click("freight")
    me.sees("(held out")
    me.type_at_end("# A remark")
    me.click("Run the file")
    assert "Held out, and so only counted: 0 of 1 scenario passed" in me.verdict()
    assert project.feature.read_text(encoding="utf-8") == ONE + held_out + "# A remark"
    report = me.page.request.get(me.page.get_by_role("link", name="Open the full report").evaluate("link => link.href"))
    sent = " ".join(reply.text() for reply in [*replies, report]).lower()
    assert "(redacted)" in sent
    assert "acme" not in sent
    assert "unseen title" not in sent
    assert '"unseen' not in sent
