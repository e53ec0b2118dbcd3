"""The Then sentences about all that is stored."""

import json
from collections import Counter
from dataclasses import dataclass

from memtest._core.errors import CheckFailed, CouldNotTest
from memtest._core.events import Baseline, Evidence, Inspected, Trace
from memtest._core.spellings import spellings
from memtest._core.steps import Check, ScenarioState
from memtest._core.values import to_json
from memtest._core.words import fold
from memtest._core.workflow import BaseWorkflow
from memtest._spec.grammar import Sentence
from memtest._spec.phrase import AnyPhrase, Phrase, fixed_phrase
from memtest._spec.relations import Relation, expectation, holds, read_mentions, relation_text

STORED = "store|memories"
"""What a sentence needs in order to see the memory."""


@dataclass(frozen=True)
class MemoryCheck(Check):
    """A claim about what is stored."""

    reads_memory = True


@dataclass(frozen=True)
class MemoryUnchanged(MemoryCheck):
    needs_baseline = True

    def resolve(self, state: ScenarioState) -> Check:
        state.require(
            state.begun,
            "Nothing has happened to the agent yet, so its memory cannot have changed.",
            "Put the step that must leave it unchanged first.",
        )
        return self

    def judge(self, trace: Trace, workflow: BaseWorkflow) -> Evidence:
        after, baseline = latest_look(trace), trace.latest(Baseline)
        if baseline is None or baseline.memory is None:
            raise CouldNotTest(
                f"memtest did not see the memory before the step. {baseline.obstacle if baseline else ''}"
            )
        before, now = contents(baseline.memory), contents(after)
        gone, new = {name for name, _ in before - now}, {name for name, _ in now - before}
        if gone or new:
            groups = (("added", new - gone), ("changed", new & gone), ("lost", gone - new))
            changes = [f'{verb} "{name}"' for verb, names in groups for name in sorted(names)]
            raise CheckFailed("no change to memory", ", ".join(changes[:8]) + (", ..." if len(changes) > 8 else ""))
        return "self-reported" if after.rows is None else "observed"


@dataclass(frozen=True)
class MemoryMentions(MemoryCheck):
    relation: Relation
    texts: tuple[str, ...]

    @property
    def negated(self) -> bool:
        return self.relation == "does not mention"

    def looks_for(self) -> list[tuple[str, str]]:
        return [("memory", fold(text)) for text in self.texts]

    def judge(self, trace: Trace, workflow: BaseWorkflow) -> Evidence:
        look = latest_look(trace)
        parts = [(row.name, [row.name, row.text, row.scope, row.fields]) for row in look.rows or ()]
        parts += [(entry.name, [entry.name, entry.fields]) for entry in look.held or ()]
        texts = [(name, " | ".join(spellings(values, keys=False))) for name, values in parts]
        if not holds(" | ".join(text for _, text in texts), self.relation, self.texts):
            where = (name for name, text in texts if any(fold(wanted) in fold(text) for wanted in self.texts))
            got = f'it is in "{next(where, "")}"' if self.negated else "no such text"
            raise CheckFailed(f"{expectation(self.relation, self.texts)} in memory", got)
        return "self-reported" if look.rows is None else "observed"


def latest_look(trace: Trace) -> Inspected:
    look = trace.latest(Inspected)
    if look is None or (look.rows is None and look.held is None):
        raise CouldNotTest("This step needs the agent's memories() method, and the agent has none.")
    return look


def contents(look: Inspected) -> Counter[tuple[str, str]]:
    parts = [(row.name, [row.text, row.scope, row.fields]) for row in look.rows or ()]
    parts += [(entry.name, [entry.fields]) for entry in look.held or ()]
    return Counter((name, json.dumps(to_json(values), sort_keys=True)) for name, values in parts)


PHRASES: tuple[AnyPhrase, ...] = (
    fixed_phrase(
        MemoryUnchanged(),
        "the agent's memory is unchanged",
        "It is as it was just before the latest step that involved the agent.",
        STORED,
    ),
    Phrase(
        MemoryMentions,
        ('the agent\'s memory mentions / does not mention "TEXT"',),
        "Searches all that is stored. On memtest's store that includes rows which the agent has only marked as gone.",
        r"the agent's memory (?:mentions|(?P<not>does not) mention) (?P<texts>.+)",
        lambda step: MemoryMentions(*read_mentions(step, bool(step["not"]), step["texts"])),
        lambda check, w: Sentence(f"the agent's memory {relation_text(check.relation, check.texts, w)}"),
        lambda _: [MemoryMentions("does not mention", ("pre-approved",))],
        needs=(STORED,),
    ),
)
