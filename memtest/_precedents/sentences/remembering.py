"""The Then sentences about which precedents are stored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from memtest._core.errors import CheckFailed, CouldNotTest, SpecError
from memtest._core.events import Evidence, Held, Inspected, Trace
from memtest._core.steps import Check, ScenarioState
from memtest._core.values import Fields, Value, format_fields, format_value, same
from memtest._core.words import field_label, fold, join_words, pluralize
from memtest._core.workflow import BaseWorkflow
from memtest._precedents.config import with_precedents
from memtest._spec.grammar import COUNT, MatchedStep, Sentence, count_of, pairs_text, quote, read_name
from memtest._spec.phrase import AnyPhrase, Phrase
from memtest._spec.samples import SAMPLE_NAME, samples
from memtest._spec.sentences.memory import STORED, MemoryCheck, latest_look


@dataclass(frozen=True)
class Remembers(MemoryCheck):
    name: str
    negated: bool = False
    fields: Fields = field(default_factory=dict)

    def resolve(self, state: ScenarioState) -> Check:
        return replace(self, name=state.known(self.name))

    def looks_for(self) -> list[tuple[str, str]]:
        return [("precedent", fold(self.name))]

    def judge(self, trace: Trace, workflow: BaseWorkflow) -> Evidence:
        look = latest_look(trace)
        held, evidence = held_precedents(look)
        copies = [entry for entry in held if same(entry.name, self.name)]
        if self.negated:
            if copies:
                raise CheckFailed(f'no "{self.name}" in memory', "it is still there")
            return evidence
        expected = f'"{self.name}"' + (f" with {format_fields(self.fields)}" if self.fields else " in memory")
        if not copies:
            raise CheckFailed(expected, f"it is not among {pluralize(len(held), 'precedent')}")
        for copy in copies:
            unseen = [name for name in self.fields if name not in copy.fields and (look.held is None or name == "by")]
            if wrong := mismatches(
                {name: self.fields[name] for name in self.fields if name not in unseen}, copy.fields
            ):
                raise CheckFailed(expected, wrong)
            if unseen:
                raise CouldNotTest(
                    f'memtest cannot see the {join_words(map(field_label, unseen), "or")} of "{self.name}". '
                    "The agent's memories() method must list it."
                )
        return evidence


@dataclass(frozen=True)
class RemembersExactly(MemoryCheck):
    count: int

    def judge(self, trace: Trace, workflow: BaseWorkflow) -> Evidence:
        held, evidence = held_precedents(latest_look(trace))
        if len(held) != self.count:
            names = ", ".join(f'"{entry.name}"' for entry in held[:8]) + (", ..." if len(held) > 8 else "")
            raise CheckFailed(pluralize(self.count, "precedent"), f"{len(held):,}" + (f": {names}" if held else ""))
        return evidence


def held_precedents(look: Inspected) -> tuple[Sequence[Held], Evidence]:
    """The agent's own list comes first: only it knows its schema, and which rows are marked as withdrawn."""
    if look.held is not None:
        return look.held, "self-reported"
    return [Held(row.name, {**row.scope, **row.fields}) for row in look.rows or ()], "observed"


def mismatches(wanted: Fields, fields: Mapping[str, Any]) -> str:
    """The fields that are not as wanted, in words."""
    wrong = [name for name, value in wanted.items() if not same(fields.get(name), value)]
    return ", ".join(
        f"{field_label(name)} {format_value(fields[name])}" if name in fields else f"no {field_label(name)}"
        for name in wrong
    )


def refuse_negated(step: MatchedStep, part: str) -> None:
    if step["not"] and step[part]:
        raise SpecError(
            '"does not" together with "with" can be read in two ways.', 'Remove "with" and what follows.', at=step[part]
        )


def precedent_pairs(step: MatchedStep) -> dict[str, Value]:
    return step.present_pairs(step["fields"], {**step.workflow.precedent, "by": "text"}, "a precedent")


def _read_remembers(step: MatchedStep) -> Remembers:
    refuse_negated(step, "fields")
    return Remembers(read_name(step["name"]), bool(step["not"]), precedent_pairs(step))


def _write_remembers(check: Remembers, workflow: BaseWorkflow) -> Sentence:
    fields = f" with {pairs_text(check.fields, workflow)}" if check.fields else ""
    return Sentence(f"the agent {'does not remember' if check.negated else 'remembers'} {quote(check.name)}{fields}")


PHRASES: tuple[AnyPhrase, ...] = (
    Phrase(
        Remembers,
        ('the agent remembers "NAME" [with FIELD VALUE [and ...]]', 'the agent does not remember "NAME"'),
        "What is stored and not withdrawn.",
        r"the agent (?:remembers|(?P<not>does not) remember) (?P<name><q>)(?: with (?P<fields>.+))?",
        _read_remembers,
        _write_remembers,
        with_precedents(
            lambda w: [Remembers(SAMPLE_NAME, fields=samples(w.precedent, w, 1)), Remembers(SAMPLE_NAME, negated=True)]
        ),
        needs=(STORED,),
    ),
    Phrase(
        RemembersExactly,
        ("the agent remembers exactly N precedents",),
        "Counts what is stored and not withdrawn. One that is stored twice counts twice.",
        rf"the agent remembers exactly (?P<count>{COUNT}|one) precedents?",
        lambda step: RemembersExactly(count_of(step["count"])),
        lambda check, _: Sentence(f"the agent remembers exactly {pluralize(check.count, 'precedent')}"),
        lambda _: [RemembersExactly(1)],
        needs=(STORED,),
    ),
)
