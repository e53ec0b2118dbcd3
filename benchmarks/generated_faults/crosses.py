"""Crosses: agents that are sound, but for one clause that goes wrong while one context holds."""

from collections.abc import Iterator
from random import Random

from benchmarks.generated_faults import storage
from benchmarks.generated_faults.clauses import WrongClause, wrong_clauses
from benchmarks.generated_faults.contexts import Context, Event, Situation, contexts
from benchmarks.generated_faults.workflows import Benchmark
from memtest import Refused

# The most pairs that a workflow offers for each cross that it keeps. Some pairs have no witness.
PAIRS_PER_CROSS = 3


def pairs(workflow: Benchmark) -> Iterator[tuple[WrongClause, Context]]:
    """Clauses and contexts in a seeded random order, each pair with thresholds of its own."""
    random = Random(f"crosses of {workflow.name}")
    clause_count, context_count = len(wrong_clauses(workflow, random)), len(contexts(workflow, random))
    for index in random.sample(range(clause_count * context_count), workflow.crosses * PAIRS_PER_CROSS):
        clause, context = divmod(index, context_count)
        yield wrong_clauses(workflow, random)[clause], contexts(workflow, random)[context]


def cross(sound: type, clause: WrongClause, context: Context) -> type:
    class Crossed(sound):
        def __init__(self, env):
            super().__init__(env)
            self.events = storage.table(env.namespace, "events")
            self.record("start", {})

        def record(self, kind, fields):
            self.events.append(Event(kind, self.env.now(), fields))

        def reset(self):
            super().reset()
            self.events.clear()
            self.record("start", {})

        def teach(self, precedent):
            try:
                super().teach(precedent)
            except Refused:
                self.record("refuse", {})
                raise
            self.record("teach", self.rulings[-1])

        def withdraw(self, name, by):
            super().withdraw(name, by)
            self.record("withdraw", {})

        def ask(self, invoice):
            answer = super().ask(invoice)
            self.record("grant" if answer["decision"] == "approved" else "flag", dict(invoice))
            return answer

    right = getattr(sound, clause.method)

    def decide(agent, subject, *asked):
        # `subject` is a ruling or a list of rivals. `may_teach` alone is called without an invoice.
        ruling = subject[-1] if isinstance(subject, list) else subject
        invoice = asked[0] if asked else {}
        if clause.method == "may_teach" and not {"vendor", "category", "limit"} <= ruling.keys():
            return right(agent, subject)
        if context.holds(Situation(agent.env.now(), ruling, invoice, agent.rulings, agent.events)):
            return clause.decide(agent, subject, invoice)
        return right(agent, subject, *asked)

    setattr(Crossed, clause.method, decide)
    return Crossed
