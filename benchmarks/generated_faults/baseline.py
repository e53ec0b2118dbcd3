"""The baseline: plain random histories around the warm scenario, with the sound agent as the oracle."""

from datetime import timedelta
from decimal import Decimal
from random import Random

from benchmarks.generated_faults.histories import START, Example, History, Restart, SetClock, Withdraw, count_calls
from benchmarks.generated_faults.workflows import INVOICE, RULING, Benchmark, teach
from memtest import Money

USUAL = 0.8
"""The chance that a field keeps the warm scenario's value."""
STEPS = {"ask": 10, "teach": 4, "withdraw": 2, "clock": 3, "restart": 1}


def _text(random: Random, usual: str) -> str:
    return random.choice([usual.upper(), f" {usual} ", usual[:-1], f"{usual} two", "other", "another"])


def _money(random: Random, around: Decimal) -> Money:
    cent = Decimal("0.01")
    anywhere = random.randint(1, int(around) * 200) * cent
    amount = random.choice([around, around + cent, around - cent, around * 10, anywhere, anywhere, 0, -around])
    return Money(amount, "INR" if random.random() < USUAL else "USD")


def _changes(workflow: Benchmark, random: Random, usual: dict, required: tuple[str, ...]) -> dict:
    changes = {}
    for field, value in (usual | {"note": "see attached"}).items():
        if random.random() < USUAL:
            continue
        if field not in required and random.random() < 0.15:
            changes[field] = None
        elif isinstance(value, str):
            changes[field] = _text(random, value)
        elif isinstance(value, Money):
            changes[field] = _money(random, Decimal(random.choice([RULING["limit"].amount, workflow.ceiling])))
        else:
            changes[field] = value + timedelta(random.randint(-90, 90))
    if workflow.numbered and random.random() < 0.1:
        changes["category"] = "price increase"
    return changes


def _history(workflow: Benchmark, random: Random) -> History:
    history = workflow.establish()
    names = [step.name for step in history]
    for position, kind in enumerate(random.choices(list(STEPS), list(STEPS.values()), k=random.randint(5, 30))):
        if kind == "ask":
            number = f"INV-{position}" if random.random() < USUAL else random.choice(["INV-A", "INV-A", None])
            history.append(workflow.ask(number, **_changes(workflow, random, INVOICE, ())))
        elif kind == "teach":
            by = random.choice(["Finance Lead", "Finance Lead", "Controller", "A stranger"])
            names.append(f"Ruling {position}")
            history.append(teach(names[-1], by, **_changes(workflow, random, RULING, ("vendor", "category", "limit"))))
        elif kind == "withdraw" and names:
            history.append(Withdraw(names.pop(random.randrange(len(names)))))
        elif kind == "clock":
            # The warm ruling holds from day -14 to day 77.
            days = random.choice([-15, -14, 77, 78, 0, random.randint(-14, 77), random.randint(-60, 400)])
            history.append(SetClock(START + timedelta(days)))
        elif kind == "restart":
            history.append(Restart())
    return history


def random_examples(workflow: Benchmark, budget: int, seed: int) -> list[Example]:
    """Enough histories to use up the budget. Every agent of the workflow meets the same ones."""
    random = Random(f"baseline {seed} of {workflow.name}")
    examples = []
    calls = 0
    while calls < budget:
        examples.append(Example(workflow.sound, _history(workflow, random)))
        calls += count_calls(examples[-1].history)
    return examples


def baseline_calls(examples: list[Example], agent: type, budget: int) -> tuple[int, int] | None:
    """The calls up to the first wrong answer, and up to the end of one more run that confirms it."""
    calls = 0
    for example in examples:
        difference = example.difference(agent)
        if difference is not None and example.difference(agent) == difference:
            run = count_calls(difference.history)
            return (calls + run, calls + 2 * run) if calls + 2 * run <= budget else None
        calls += count_calls(example.history)
    return None
