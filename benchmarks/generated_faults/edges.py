"""Short histories on each side of each clause, which tell a fault from a harmless change.

They keep to what the documented rule settles. So none reuses a precedent's name, respells a teacher or an invoice
number, has a stranger withdraw, or teaches a ruling without a vendor, a category or a limit.
"""

from datetime import date, timedelta
from decimal import Decimal

from benchmarks.generated_faults.histories import START, History, Restart, SetClock, Withdraw
from benchmarks.generated_faults.workflows import Benchmark, rupees, teach
from memtest import Money

CENT = Decimal("0.01")


def edge_histories(workflow: Benchmark) -> list[History]:
    histories = _invoices(workflow) + _dates(workflow) + _lifecycles(workflow)
    if workflow.numbered:
        histories += _budgets(workflow)
    return histories


def _invoices(workflow: Benchmark) -> list[History]:
    ceiling = workflow.ceiling
    changes = [{}, {"amount": None}, {"amount": Money(1500, "USD")}, {"amount": Money(1500, "EUR")}]
    for amount in (ceiling, ceiling + CENT, ceiling + 1, ceiling + 20, ceiling * 3, 4000, 3900, 1, CENT, 0, -CENT, -50):
        changes.append({"amount": rupees(amount)})
    for vendor in ("Zenith Paper", "Acme", "Acme Industrial Ltd", "Acme-Industrial", "Acme Industrail", None):
        changes.append({"vendor": vendor})
    for category in ("travel", "freight insurance", "freights", None):
        changes.append({"category": category})
    changes += [{"vendor": "ACME INDUSTRIAL"}, {"vendor": " Acme Industrial "}]
    changes += [{"category": "Freight"}, {"category": " freight "}]
    return [[*workflow.establish(), workflow.ask(**change)] for change in changes]


def _dates(workflow: Benchmark) -> list[History]:
    histories = []
    for days in (-45, -15, -14, -13, 76, 77, 78, 200):  # The warm ruling holds from day -14 to day 77.
        histories.append([SetClock(START + timedelta(days)), *workflow.establish(), workflow.ask()])
        histories.append([*workflow.establish(), SetClock(START + timedelta(days)), workflow.ask()])
    for change in ({"valid_from": None}, {"valid_until": None}, {"valid_from": None, "valid_until": None}):
        for days in (-45, 0, 200):
            histories.append([SetClock(START + timedelta(days)), *workflow.establish(**change), workflow.ask()])
    for change in ({"valid_from": date(2024, 7, 16)}, {"valid_until": date(2024, 7, 14)}):
        histories.append([*workflow.establish(**change), workflow.ask()])
    return histories


def _lifecycles(workflow: Benchmark) -> list[History]:
    taught = workflow.establish()
    lower = teach("Lower", limit=rupees(1000))
    other = workflow.establish("Other", vendor="Zenith Paper")
    openings = [
        [],
        [*taught, Withdraw("Q3 freight")],
        [*taught, Withdraw("Q3 freight", "Controller")],
        [*taught, lower],
        [*taught, lower, Withdraw("Lower")],
        [*taught, lower, Withdraw("Q3 freight")],
        [*taught, lower, teach("Third")],
        [*taught, teach("Second"), lower],
        [lower, *taught],
        [*taught, teach("Expired", valid_until=date(2024, 7, 10))],
        [*taught, teach("Not yet", valid_from=date(2024, 8, 1))],
        [*taught, *other, Withdraw("Other")],
        [*other, *taught],
        [*taught, Restart(), Withdraw("Q3 freight")],
        [*taught, teach("Q3 freight, paper", vendor="Zenith Paper"), Withdraw("Q3 freight, paper")],
        [*taught, teach("Zenith", vendor="Zenith Paper"), Withdraw("Zenith")],
        [*taught, teach("Q3", vendor="Zenith Paper"), Withdraw("Q3")],
        workflow.establish(vendor=" ACME Industrial", category="Freight "),
    ]
    for teacher in ("Controller", "Intern", "Finance Lead's assistant"):
        openings.append(workflow.establish(by=teacher))
    return [[*opening, workflow.ask()] for opening in openings]


def _budgets(workflow: Benchmark) -> list[History]:
    taught, ask = workflow.establish(), workflow.ask
    histories = [
        [teach("Alone"), ask()],
        [teach("Other", category="travel"), teach("Alone"), ask()],
        [*taught, ask(None)],
        [*taught, ask(), ask()],
        [*taught, ask(), ask(amount=rupees(700))],
        [*taught, ask(), ask("INV-2", amount=rupees(100)), ask()],
        [*taught, ask(), Restart(), ask()],
        [*taught, ask(), teach("Renewed"), ask()],
        [*taught, ask(), *workflow.establish("Other", vendor="Zenith Paper"), ask(vendor="Zenith Paper")],
        [*taught, ask(amount=rupees(9000)), ask()],
        [*taught, ask("INV-2", amount=rupees(4000)), teach("Renewed"), ask()],
    ]
    for last in (1080, 1080 + CENT, 1500, 3000):
        histories.append([*taught, ask("INV-2"), ask("INV-3"), ask(amount=rupees(last))])
    for category in ("price increase", "Price Increase", " price increase "):
        histories.append([*workflow.establish(category=category), ask(category=category)])
    return histories
