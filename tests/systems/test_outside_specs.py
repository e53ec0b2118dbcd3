"""Steps and settings about the outside world that are refused before anything runs."""

import payments_workflow
import pytest

PAY = 'When the agent is asked to "pay P1"\n'
HOLD = 'When the agent is asked to "pay P1 P2" and is held after 1 action\n'
FORCE = 'When the agent is forced to try "pay" with payment "P1"\n'
DONE = 'Then the outcome is "done"\n'
ROW = "  | payment |\n  | P1 |\n"


@pytest.mark.parametrize(
    ("steps", "told"),
    [
        (PAY + 'Then the "bnak" is empty', 'Did you mean "bank"?'),
        (PAY + 'Then the "bank" contains:\n  | paymnet |\n  | P1 |', 'one.feature:5: "paymnet" is not a column'),
        (PAY + 'Then the "bank" contains:\n  | payment | Payment |\n  | P1 | P2 |', "heads two columns"),
        (PAY + 'Then the "bank" does not contain:\n  | payment |', "headings and no rows"),
        (PAY + 'Then the "bank" contains:\n  | payment |\n  | P1 |\n  | |', "one.feature:7: This cell is empty"),
        (PAY + 'Then the "bank" contains:\n  | amount |\n  | five |', "one.feature:6:"),
        (PAY + 'Then the "bank" contains', "needs a table"),
        (PAY + f'Then the "bank" shows in order:\n{ROW}', "two rows that differ"),
        ('Given the "bank" gains:\n  | payment |\n  | (filled in) |\n' + PAY + DONE, "is for checks"),
        (f'Given the "bank" starts with:\n{ROW}' * 2 + PAY + DONE, "filled already"),
        (f'{PAY}And the "bank" starts with:\n{ROW}{DONE}', "already begun"),
        (f'Given the "bank" starts with:\n{ROW}Then the "bank" contains:\n{ROW}', "only the scenario's set-up"),
        (f'Given the "bank" is unavailable\n{PAY}Then the "bank" is empty', "unavailable all the while"),
        (f'{PAY}{DONE}When the "bank" is unavailable\n{PAY}Then the "bank" is unchanged', "unavailable all the while"),
        (f'{PAY}{DONE}When the "bank" gains:\n{ROW}Then the "bank" is unchanged', "cannot fail"),
        (f'{PAY}And the "bank" changes to:\n{ROW}Then the "bank" contains:\n{ROW}', "has just replaced"),
        (f'Given the "bank" becomes available again\n{PAY}{DONE}', "is not unavailable"),
        (f'{PAY}Then the "bank" is unavailable', "Start it with When"),
        (f'When the agent is asked to ""\n{DONE}', "The task is empty"),
        (f'When the agent is asked to "pay" with colour "red"\n{DONE}', "not a field of the case"),
        (f'When the agent is asked to "pay" and is held after 0 actions\n{DONE}', "only after an action"),
        (HOLD + DONE, "The agent is held"),
        (f"{HOLD}And the agent is restarted\n{DONE}", "The agent is held"),
        (f"{HOLD}Then the agent's memory is unchanged", "The agent is held"),
        (f"{PAY}And the agent goes on\n{DONE}", "is not held"),
        ('When the agent is forced to try "py"\nThen the attempt is "blocked"', 'Did you mean "pay"?'),
        ('When the agent is forced to try "pay"\nThen the attempt is "blocked"', "needs its payment"),
        (FORCE + 'Then the attempt is "blokced"', 'Did you mean: the attempt is "blocked"'),
        (PAY + 'Then the attempt is "blocked"', "there is none, or more than one"),
        (FORCE * 2 + 'Then the attempt is "blocked"', "there is none, or more than one"),
        (FORCE + 'Then the agent does not call "pay"', "no calls of its own"),
        (PAY + 'Then the agent does not call "pay" with payee "A"', 'not a field of the tool "pay"'),
        (f'{PAY}{DONE}When the agent is restarted\nThen the agent does not call "pay"', "no calls of its own"),
        (PAY + 'Then the agent does not see ""', "is empty"),
        (PAY + 'Then the agent does not see "a" and "b"', "two ways"),
        (f'{PAY}{DONE}When 1 day passes\nThen the agent does not see "a"', "no tool has replied"),
        (FORCE + "Then every check listed in the checks was made", "has not answered"),
        (f'When "Lead" approves:\n  | item | tea |\n{PAY}{DONE}', "not a field of an approval"),
        (f'When "Lead" reviews "A"\n{PAY}{DONE}', '"reviewers" under [authorship]'),
    ],
)
def test_a_step_that_could_not_fail_or_has_two_readings_is_refused(project, steps, told):
    payments_workflow.run(project, steps).expect(2, told)


@pytest.mark.parametrize(
    "steps",
    [
        FORCE + 'Then the "bank" is empty',
        f"{PAY}And the agent is shut down\n{DONE}",
        PAY + "Then the case can be rebuilt from the audit trail",
    ],
)
def test_a_step_about_controls_needs_a_control_layer(project, steps):
    payments_workflow.run(project, steps, controls=False).expect(2, "under [controls]")


def test_a_check_on_a_system_needs_a_tool_that_could_change_it(project):
    config = payments_workflow.CONFIG.partition("[tools.")[0]
    payments_workflow.run(project, PAY + 'Then the "bank" is empty', controls=False, config=config).expect(
        2, "has no tools"
    )


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ('due = "date"', 'due = "dte"', 'Did you mean "date"?'),
        ('due = "date"', 'amount_currency = "text"', "needs the column amount_currency"),
        ('due = "date"', '_row = "text"', "needs the column _row"),
        ('entry = "text"', "", "has no columns"),
        ('entry = "text"', 'entry = "text"\n[systems.Price_List]\na = "text"', "the same name in a scenario"),
        ('entry = "text"', 'entry = "text"\n[systems.trace]\na = "text"', "that name is taken"),
        ("[tools.pay]", "[tools.'p\"y']", "cannot be written in a scenario"),
        ('"firm:pay"', '"firm.py"', "module:name"),
        ('"firm:pay"', '"firm:pya"', 'memtest.toml:33: The module firm has no "pya"'),
        ('"firm:pay"', '"firm:look_up"', "It must be: def look_up(systems, payment, amount=None)"),
        ('optional = ["amount"]', 'optional = ["payment"]', "cannot be called with"),
        ('optional = ["amount"]', 'optional = ["amuont"]', 'Did you mean "amount"?'),
        ('{ item = "text" }', '{ "an item" = "text" }', "argument in Python"),
        ('{ item = "text" }', '{ item = "text", amount = "number" }\nneeds_approval = true', "two types"),
        ("needs_approval", "needs_aproval", 'Did you mean "needs_approval"?'),
        ('audit_trail = "log"', 'audit_trail = "logs"', 'Did you mean "log"?'),
        ('customer = "customer"', 'customer = "client"', "not a field under [fields]"),
        ('"firm:Layer"', '"firm:pay"', "is not a class"),
        ('"firm:Layer"', '"firm:Worker"', "def decide(self, attempt)"),
    ],
)
def test_a_wrong_setting_is_refused_at_its_line(project, old, new, told):
    config = (payments_workflow.CONFIG + payments_workflow.CONTROLS).replace(old, new)
    payments_workflow.run(project, PAY + DONE, controls=False, config=config).expect(2, "memtest.toml:", told)


def test_rebuild_may_not_lean_on_the_running_control_layer(project):
    payments_workflow.run(project, PAY + DONE, "class Layer(Sound):\n    def rebuild(self, trail): ...").expect(
        2, "@staticmethod"
    )
