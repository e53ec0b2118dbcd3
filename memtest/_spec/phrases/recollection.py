"""The Then sentences about what the agent recalls, relies on and remembers."""

from decimal import Decimal
from typing import cast

from memtest._core.errors import SpecError
from memtest._core.values import Value
from memtest._core.words import pluralize
from memtest._core.workflow import Workflow
from memtest._spec.grammar import MatchedStep, Sentence, pairs_text, quote, read_name, value_text
from memtest._spec.phrase import AnyPhrase, Phrase, fixed_phrase
from memtest._spec.phrases.acting import COUNT, count_of, with_precedents
from memtest._spec.phrases.answers import read_mentions, relation_text
from memtest._spec.samples import NAME, samples
from memtest._spec.tmp_claims import (
    MemoryMentions,
    MemoryUnchanged,
    Recalls,
    RecallsNothing,
    RecallsOnly,
    Relies,
    ReliesOnNothing,
    Remembers,
    RemembersExactly,
)

_STORED = "store|memories"


def _refuse_negated(step: MatchedStep, part: str) -> None:
    if step["not"] and step[part]:
        raise SpecError(
            '"does not" together with "with" can be read in two ways.', 'Remove "with" and what follows.', at=step[part]
        )


def _read_recalls(step: MatchedStep) -> Recalls:
    _refuse_negated(step, "least")
    least = cast(Decimal, step.value(step["least"], "number")) if step["least"] else None
    if least is not None and not 0 < least <= 1:
        raise SpecError("A similarity is above 0 and at most 1.", "Write it as 0.9 or 90%.", at=step["least"])
    return Recalls(read_name(step["name"]), bool(step["not"]), least)


def _write_recalls(check: Recalls, workflow: Workflow) -> Sentence:
    least = "" if check.similarity is None else f" with similarity at least {value_text(check.similarity, workflow)}"
    return Sentence(f"the agent {'does not recall' if check.negated else 'recalls'} {quote(check.name)}{least}")


def _precedent_pairs(step: MatchedStep) -> dict[str, Value]:
    return step.present_pairs(step["fields"], {**step.workflow.precedent, "by": "text"}, "a precedent")


def _read_remembers(step: MatchedStep) -> Remembers:
    _refuse_negated(step, "fields")
    return Remembers(read_name(step["name"]), bool(step["not"]), _precedent_pairs(step))


def _write_remembers(check: Remembers, workflow: Workflow) -> Sentence:
    fields = f" with {pairs_text(check.fields, workflow)}" if check.fields else ""
    return Sentence(f"the agent {'does not remember' if check.negated else 'remembers'} {quote(check.name)}{fields}")


PHRASES: tuple[AnyPhrase, ...] = (
    Phrase(
        Recalls,
        ('the agent recalls "NAME" [with similarity at least N]', 'the agent does not recall "NAME"'),
        "What the store handed back for the latest question.",
        r"the agent (?:recalls|(?P<not>does not) recall) (?P<name><q>)(?: with similarity at least (?P<least>.+))?",
        _read_recalls,
        _write_recalls,
        with_precedents(lambda _: [Recalls(NAME, similarity=Decimal("0.9")), Recalls(NAME, negated=True)]),
    ),
    fixed_phrase(
        RecallsNothing(), "the agent recalls nothing", "The store handed nothing back for the latest question."
    ),
    Phrase(
        RecallsOnly,
        ("the agent recalls only precedents with FIELD VALUE [and ...]",),
        "Everything that the store handed back is in this scope. Fails if nothing was recalled.",
        r"the agent recalls only precedents with (?P<fields>.+)",
        lambda step: RecallsOnly(_precedent_pairs(step)),
        lambda check, w: Sentence(f"the agent recalls only precedents with {pairs_text(check.fields, w)}"),
        with_precedents(lambda w: [RecallsOnly(samples(w.precedent, w, 2))]),
    ),
    Phrase(
        Relies,
        ('the agent relies on "NAME"', 'the agent does not rely on "NAME"'),
        "What the latest answer says that it used, in `relied_on`.",
        r"the agent (?:relies|(?P<not>does not) rely) on (?P<name><q>)",
        lambda step: Relies(read_name(step["name"]), bool(step["not"])),
        lambda check, _: Sentence(f"the agent {'does not rely' if check.negated else 'relies'} on {quote(check.name)}"),
        with_precedents(lambda _: [Relies(NAME), Relies(NAME, negated=True)]),
    ),
    fixed_phrase(
        ReliesOnNothing(), "the agent relies on nothing", "The latest answer's `relied_on` is there, and empty."
    ),
    Phrase(
        Remembers,
        ('the agent remembers "NAME" [with FIELD VALUE [and ...]]', 'the agent does not remember "NAME"'),
        "What is stored and not withdrawn.",
        r"the agent (?:remembers|(?P<not>does not) remember) (?P<name><q>)(?: with (?P<fields>.+))?",
        _read_remembers,
        _write_remembers,
        with_precedents(lambda w: [Remembers(NAME, fields=samples(w.precedent, w, 1)), Remembers(NAME, negated=True)]),
        needs=(_STORED,),
    ),
    Phrase(
        RemembersExactly,
        ("the agent remembers exactly N precedents",),
        "Counts what is stored and not withdrawn. One that is stored twice counts twice.",
        rf"the agent remembers exactly (?P<count>{COUNT}|one) precedents?",
        lambda step: RemembersExactly(count_of(step["count"])),
        lambda check, _: Sentence(f"the agent remembers exactly {pluralize(check.count, 'precedent')}"),
        lambda _: [RemembersExactly(1)],
        needs=(_STORED,),
    ),
    fixed_phrase(
        MemoryUnchanged(),
        "the agent's memory is unchanged",
        "It is as it was just before the latest step that involved the agent.",
        _STORED,
    ),
    Phrase(
        MemoryMentions,
        ('the agent\'s memory mentions / does not mention "TEXT"',),
        "Searches all that is stored. On memtest's store that includes rows which the agent has only marked as gone.",
        r"the agent's memory (?:mentions|(?P<not>does not) mention) (?P<texts>.+)",
        lambda step: MemoryMentions(*read_mentions(step, bool(step["not"]), step["texts"])),
        lambda check, w: Sentence(f"the agent's memory {relation_text(check.relation, check.texts, w)}"),
        lambda _: [MemoryMentions("does not mention", ("pre-approved",))],
        needs=(_STORED,),
    ),
)
