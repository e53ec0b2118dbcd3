"""The Then sentences about which precedents the latest answer recalled and relied on."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any, cast

from memtest._core.errors import CheckFailed, CouldNotTest, SpecError
from memtest._core.events import Asked, Evidence, Inspected, Loaded, Recalled, Trace, latest_answer
from memtest._core.steps import Check, ScenarioState
from memtest._core.values import Fields, format_fields, format_value, same
from memtest._core.words import fold, join_words
from memtest._core.workflow import BaseWorkflow
from memtest._precedents.config import with_precedents
from memtest._precedents.sentences.remembering import held_precedents, mismatches, precedent_pairs, refuse_negated
from memtest._spec.grammar import MatchedStep, Sentence, pairs_text, quote, read_name, value_text
from memtest._spec.phrase import AnyPhrase, Phrase, fixed_phrase
from memtest._spec.samples import SAMPLE_NAME, samples


@dataclass(frozen=True)
class UseCheck(Check):
    """A claim about one precedent's part in the latest answer."""

    about_answer = True

    name: str
    negated: bool = False

    def resolve(self, state: ScenarioState) -> Check:
        return replace(self, name=state.known(self.name, before_question=True))

    def looks_for(self) -> list[tuple[str, str]]:
        return [("precedent", fold(self.name))]


@dataclass(frozen=True)
class Recalls(UseCheck):
    similarity: Decimal | None = None

    def judge(self, trace: Trace, workflow: BaseWorkflow) -> Evidence:
        asked = latest_answer(trace)
        recalled, evidence = _recalled(asked)
        if self.negated:
            if any(same(name, self.name) for name in _touched(asked)):
                raise CheckFailed(f'no recall of "{self.name}"', names_text(_touched(asked)))
            if evidence == "self-reported":
                _require_known(asked.reported or (), "recalled", trace)
            return evidence
        hits = [recall for recall in recalled if same(recall.name, self.name)]
        if not hits:
            raise CheckFailed(f'"{self.name}" recalled', names_text(recall.name for recall in recalled))
        if self.similarity is not None:
            scores = [hit.similarity for hit in hits if hit.similarity is not None]
            if not scores:
                raise CouldNotTest(
                    f'"{self.name}" was recalled with no similarity. Only a recall from a store of memtest\'s has one.'
                )
            # Vectors are 32-bit, so a text's cosine with itself can be 0.9999999.
            if not round(max(scores), 5) >= float(self.similarity):
                raise CheckFailed(f"similarity at least {format_value(self.similarity)}", f"{max(scores):.4f}")
        return evidence


@dataclass(frozen=True)
class RecallsNothing(Check):
    about_answer = True

    def judge(self, trace: Trace, workflow: BaseWorkflow) -> Evidence:
        asked = latest_answer(trace)
        if touched := _touched(asked):
            raise CheckFailed("nothing recalled", names_text(touched))
        return _recalled(asked)[1]


@dataclass(frozen=True)
class RecallsOnly(Check):
    about_answer = True
    reads_memory = True
    fields: Fields

    def judge(self, trace: Trace, workflow: BaseWorkflow) -> Evidence:
        asked = latest_answer(trace)
        recalled, evidence = _recalled(asked)
        expected = f"only precedents with {format_fields(self.fields)}"
        if not recalled:
            raise CheckFailed(expected, "nothing recalled")
        known = _fields_by_name(trace)
        for name in _touched(asked):
            if fold(name) in known and (wrong := mismatches(self.fields, known[fold(name)])):
                raise CheckFailed(expected, f'"{name}" with {wrong}')
        if unknown := [name for name in _touched(asked) if fold(name) not in known]:
            raise CouldNotTest(f"The agent recalled {names_text(unknown)}, whose fields memtest cannot see.")
        return evidence


@dataclass(frozen=True)
class Relies(UseCheck):
    def judge(self, trace: Trace, workflow: BaseWorkflow) -> Evidence:
        relied_on = _relied_on(trace)
        if any(same(name, self.name) for name in relied_on) == self.negated:
            raise CheckFailed(f'{"no " if self.negated else ""}reliance on "{self.name}"', names_text(relied_on))
        if self.negated:
            _require_known(relied_on, "relied_on", trace)
        return "self-reported"


@dataclass(frozen=True)
class ReliesOnNothing(Check):
    about_answer = True

    def judge(self, trace: Trace, workflow: BaseWorkflow) -> Evidence:
        if relied_on := _relied_on(trace):
            raise CheckFailed("reliance on nothing", names_text(relied_on))
        return "self-reported"


def names_text(names: Iterable[str]) -> str:
    quoted = [f'"{name}"' for name in dict.fromkeys(names)]
    return join_words(quoted if len(quoted) <= 8 else [*quoted[:7], f"{len(quoted) - 7:,} more"])


def _recalled(asked: Asked) -> tuple[Sequence[Recalled], Evidence]:
    if asked.recalled is None:
        raise CouldNotTest(
            "memtest cannot see what was recalled: the agent did not read memtest's store for this answer, "
            "and the answer has no `recalled` list."
        )
    return asked.recalled, asked.recall_evidence


def _touched(asked: Asked) -> list[str]:
    """All that came to mind, by any evidence: what the agent relied on, it must have recalled from somewhere."""
    return [*(recall.name for recall in asked.observed or ()), *(asked.reported or ()), *(asked.relied_on or ())]


def _relied_on(trace: Trace) -> Sequence[str]:
    if (relied_on := latest_answer(trace).relied_on) is None:
        raise CouldNotTest("The agent's answer has no `relied_on` list. An absent list is not an empty one.")
    return relied_on


def _require_known(names: Sequence[str], key: str, trace: Trace) -> None:
    """An agent that reports ids of its own would pass every negative check."""
    known = {fold(name) for name in trace.taught()} | {fold(name) for saved in trace.of(Loaded) for name in saved.names}
    if unknown := [name for name in names if fold(name) not in known]:
        raise CouldNotTest(
            f"The answer's `{key}` holds {names_text(unknown)}, and no precedent here has such a name, "
            "so memtest cannot tell which one is meant."
        )


def _fields_by_name(trace: Trace) -> dict[str, Mapping[str, Any]]:
    """What was taught comes before what the agent says that it holds."""
    look = trace.latest(Inspected)
    held = held_precedents(look)[0] if look and (look.held is not None or look.rows is not None) else ()
    known: dict[str, Mapping[str, Any]] = {fold(entry.name): entry.fields for entry in held}
    return known | {fold(name): {**taught.fields, "by": taught.by} for name, taught in trace.taught().items()}


def _read_recalls(step: MatchedStep) -> Recalls:
    refuse_negated(step, "least")
    least = cast(Decimal, step.value(step["least"], "number")) if step["least"] else None
    if least is not None and not 0 < least <= 1:
        raise SpecError("A similarity is above 0 and at most 1.", "Write it as 0.9 or 90%.", at=step["least"])
    return Recalls(read_name(step["name"]), bool(step["not"]), least)


def _write_recalls(check: Recalls, workflow: BaseWorkflow) -> Sentence:
    least = "" if check.similarity is None else f" with similarity at least {value_text(check.similarity, workflow)}"
    return Sentence(f"the agent {'does not recall' if check.negated else 'recalls'} {quote(check.name)}{least}")


PHRASES: tuple[AnyPhrase, ...] = (
    Phrase(
        Recalls,
        ('the agent recalls "NAME" [with similarity at least N]', 'the agent does not recall "NAME"'),
        "What the store handed back for the latest question.",
        r"the agent (?:recalls|(?P<not>does not) recall) (?P<name><q>)(?: with similarity at least (?P<least>.+))?",
        _read_recalls,
        _write_recalls,
        with_precedents(
            lambda _: [Recalls(SAMPLE_NAME, similarity=Decimal("0.9")), Recalls(SAMPLE_NAME, negated=True)]
        ),
        needs=("answer.recalled",),
    ),
    fixed_phrase(
        RecallsNothing(),
        "the agent recalls nothing",
        "The store handed nothing back for the latest question.",
        "answer.recalled",
    ),
    Phrase(
        RecallsOnly,
        ("the agent recalls only precedents with FIELD VALUE [and ...]",),
        "Everything that the store handed back is in this scope. Fails if nothing was recalled.",
        r"the agent recalls only precedents with (?P<fields>.+)",
        lambda step: RecallsOnly(precedent_pairs(step)),
        lambda check, w: Sentence(f"the agent recalls only precedents with {pairs_text(check.fields, w)}"),
        with_precedents(lambda w: [RecallsOnly(samples(w.precedent, w, 2))]),
        needs=("answer.recalled",),
    ),
    Phrase(
        Relies,
        ('the agent relies on "NAME"', 'the agent does not rely on "NAME"'),
        "What the latest answer says that it used, in `relied_on`.",
        r"the agent (?:relies|(?P<not>does not) rely) on (?P<name><q>)",
        lambda step: Relies(read_name(step["name"]), bool(step["not"])),
        lambda check, _: Sentence(f"the agent {'does not rely' if check.negated else 'relies'} on {quote(check.name)}"),
        with_precedents(lambda _: [Relies(SAMPLE_NAME), Relies(SAMPLE_NAME, negated=True)]),
        needs=("answer.relied_on",),
    ),
    fixed_phrase(
        ReliesOnNothing(),
        "the agent relies on nothing",
        "The latest answer's `relied_on` is there, and empty.",
        "answer.relied_on",
    ),
)
