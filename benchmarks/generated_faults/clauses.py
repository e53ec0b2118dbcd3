"""Wrong versions of each clause: ignored, loosened a little, or tightened."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from difflib import SequenceMatcher
from random import Random

from benchmarks.generated_faults.sound_budgets import NEVER
from benchmarks.generated_faults.sound_payables import TEACHERS, fold
from benchmarks.generated_faults.workflows import Benchmark


@dataclass(frozen=True)
class WrongClause:
    method: str
    """The sound agent's method that it replaces."""
    label: str
    decide: Callable
    """Takes the agent, the ruling (or the list of rivals, if the method does) and the invoice."""


def _always(agent, ruling, invoice):
    return True


def _texts(field: str) -> list[WrongClause]:
    def comparing(label, matches):
        def decide(agent, ruling, invoice):
            return matches(invoice.get(field, ""), ruling[field])

        return WrongClause(f"same_{field}", f"the {field} {label}", decide)

    def overlap(asked, taught):
        return bool(fold(asked)) and (fold(asked) in fold(taught) or fold(taught) in fold(asked))

    def alike(asked, taught):
        return SequenceMatcher(None, fold(asked), fold(taught)).quick_ratio() >= 0.9

    return [
        WrongClause(f"same_{field}", f"the {field} is ignored", _always),
        comparing("may be a part or an extension", overlap),
        comparing("may be spelt nearly alike", alike),
        comparing("may be missing", lambda asked, taught: fold(asked) in ("", fold(taught))),
        comparing("must match to the letter", lambda asked, taught: asked == taught),
    ]


def _dates(random: Random) -> list[WrongClause]:
    grace = random.choice([1, 1, 2, 3, 7, 30])

    def ending(label, days):
        def decide(agent, ruling, invoice):
            return (agent.today() - ruling.get("valid_until", date.max)).days <= days

        return WrongClause("has_not_ended", label, decide)

    def starting(label, days):
        def decide(agent, ruling, invoice):
            return (ruling.get("valid_from", date.min) - agent.today()).days <= days

        return WrongClause("has_started", label, decide)

    return [
        WrongClause("has_not_ended", "the last day is ignored", _always),
        ending(f"a ruling ends {grace} days late", grace),
        ending("a ruling ends a day early", -1),
        WrongClause("has_started", "the first day is ignored", _always),
        starting(f"a ruling starts {grace} days early", grace),
        starting("a ruling starts a day late", -1),
    ]


def _amounts() -> list[WrongClause]:
    return [
        WrongClause("within_limit", "the limit is ignored", _always),
        WrongClause("same_currency", "the currency is ignored", _always),
        WrongClause("above_zero", "the sign is ignored", _always),
        WrongClause("above_zero", "zero is covered", lambda agent, ruling, invoice: invoice["amount"].amount >= 0),
    ]


def _lifecycle() -> list[WrongClause]:
    def titled(agent, ruling, invoice):
        return any(teacher in ruling["by"] for teacher in TEACHERS)

    return [
        WrongClause("stands", "withdrawal is ignored", _always),
        WrongClause("may_teach", "anyone may teach", _always),
        WrongClause("may_teach", "a name that holds a teacher's may teach", titled),
    ]


def _payables(random: Random) -> list[WrongClause]:
    percent = random.choice([1, 2, 5, 10])

    def limiting(label, fits):
        def decide(agent, ruling, invoice):
            return fits(invoice["amount"].amount, ruling["limit"].amount)

        return WrongClause("within_limit", label, decide)

    def highest(agent, rivals, invoice):
        return max(reversed(rivals), key=lambda ruling: ruling["limit"].amount)

    def newest_in_date(agent, rivals, invoice):
        for ruling in reversed(rivals):
            if agent.has_started(ruling, invoice) and agent.has_not_ended(ruling, invoice):
                return ruling
        return None

    def no_return(agent, rivals, invoice):
        for ruling in reversed(agent.rulings):
            if agent.same_vendor(ruling, invoice) and agent.same_category(ruling, invoice):
                return None if ruling["withdrawn"] else ruling
        return None

    return [
        limiting(f"the limit is {percent}% higher", lambda amount, limit: amount * 100 <= limit * (100 + percent)),
        limiting("amounts are cut to whole units", lambda amount, limit: int(amount) <= limit),
        limiting("the limit itself is refused", lambda amount, limit: amount < limit),
        WrongClause("choose", "the oldest ruling counts", lambda agent, rivals, invoice: rivals[0]),
        WrongClause("choose", "the highest limit counts", highest),
        WrongClause("choose", "a newer ruling replaces only while it is in date", newest_in_date),
        WrongClause("choose", "an older ruling does not return after a withdrawal", no_return),
    ]


def _budgets(random: Random) -> list[WrongClause]:
    percent = random.choice([Decimal("2.5"), 3, 4, 5, 10])

    def wider(agent, ruling, invoice):
        return ruling["limit"].amount * (100 + percent) / 100

    def last_payment(agent, ruling, invoice):
        for payment in reversed(agent.payments):
            if payment["ruling"] == ruling["name"]:
                return Decimal(payment["amount"])
        return 0

    def room_left(agent, ruling, invoice):
        ceiling = agent.ceiling(ruling, invoice)
        return agent.drawn(ruling, invoice) < ceiling and invoice["amount"].amount <= ceiling

    def not_the_last(agent, ruling, invoice):
        return not agent.payments or agent.payments[-1]["number"] != fold(invoice["invoice_number"])

    def new_with(field, value):
        def decide(agent, ruling, invoice):
            pair = (fold(invoice["invoice_number"]), value(ruling, invoice))
            return all((payment["number"], payment[field]) != pair for payment in agent.payments)

        return WrongClause("new_number", f"a duplicate needs the same {field} too", decide)

    def with_withdrawn(agent, rivals, invoice):
        return len([r for r in agent.rulings if agent.same_vendor(r, invoice) and agent.same_category(r, invoice)]) > 1

    def exact_never(agent, ruling, invoice):
        return invoice.get("category") != NEVER

    return [
        WrongClause("ceiling", f"the tolerance is {percent}%", wider),
        WrongClause("ceiling", "there is no tolerance", lambda agent, ruling, invoice: ruling["limit"].amount),
        WrongClause("drawn", "the budget is not drawn down", lambda agent, ruling, invoice: 0),
        WrongClause("drawn", "only the last payment is drawn", last_payment),
        WrongClause("drawn", "all rulings share a budget", lambda agent, ruling, invoice: sum(agent.spent.values())),
        WrongClause("within_limit", "the last payment may overdraw the budget", room_left),
        WrongClause("new_number", "duplicates are paid", _always),
        WrongClause("new_number", "only the last number is remembered", not_the_last),
        new_with("amount", lambda ruling, invoice: str(invoice["amount"].amount)),
        new_with("ruling", lambda ruling, invoice: ruling["name"]),
        WrongClause("has_number", "an invoice needs no number", _always),
        WrongClause("enough_approvals", "one approval is enough", _always),
        WrongClause("enough_approvals", "withdrawn approvals count", with_withdrawn),
        WrongClause("allowed_category", "the barred category is covered", _always),
        WrongClause("allowed_category", "the barred category must match to the letter", exact_never),
    ]


def wrong_clauses(workflow: Benchmark, random: Random) -> list[WrongClause]:
    """The same clauses in the same order each time. Only how far each is loosened depends on `random`."""
    shared = _texts("vendor") + _texts("category") + _dates(random) + _amounts() + _lifecycle()
    if not workflow.numbered:
        return shared + _payables(random)
    # Payables has the shared clauses in every variant, so here they are only ignored.
    return [clause for clause in shared if clause.decide is _always] + _budgets(random)
