"""Checks on which precedents the latest answer recalled and relied on."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from memtest._core.errors import CheckFailed, CouldNotTest
from memtest._core.events import Asked, Evidence, Inspected, Loaded, Recalled, Trace
from memtest._core.values import format_fields, format_value, same
from memtest._core.words import fold, join_words
from memtest._core.workflow import Workflow
from memtest._spec.sentences.answers import Judges, latest_answer
from memtest._spec.sentences.memory import held_precedents, mismatches
from memtest._spec.tmp_claims import Recalls, RecallsNothing, RecallsOnly, Relies, ReliesOnNothing


def recalls(check: Recalls, trace: Trace, workflow: Workflow) -> Evidence:
    asked = latest_answer(trace)
    recalled, evidence = _recalled(asked)
    if check.negated:
        if any(same(name, check.name) for name in _touched(asked)):
            raise CheckFailed(f'no recall of "{check.name}"', names_text(_touched(asked)))
        if evidence == "self-reported":
            _require_known(asked.reported or (), "recalled", trace)
        return evidence
    hits = [one for one in recalled if same(one.name, check.name)]
    if not hits:
        raise CheckFailed(f'"{check.name}" recalled', names_text(one.name for one in recalled))
    if check.similarity is not None:
        scores = [one.similarity for one in hits if one.similarity is not None]
        if not scores:
            raise CouldNotTest(
                f'"{check.name}" was recalled with no similarity. Only a recall from a store of memtest\'s has one.'
            )
        # Vectors are 32-bit, so a text's cosine with itself can be 0.9999999.
        if not round(max(scores), 5) >= float(check.similarity):
            raise CheckFailed(f"similarity at least {format_value(check.similarity)}", f"{max(scores):.4f}")
    return evidence


def recalls_nothing(check: RecallsNothing, trace: Trace, workflow: Workflow) -> Evidence:
    asked = latest_answer(trace)
    if touched := _touched(asked):
        raise CheckFailed("nothing recalled", names_text(touched))
    return _recalled(asked)[1]


def recalls_only(check: RecallsOnly, trace: Trace, workflow: Workflow) -> Evidence:
    asked = latest_answer(trace)
    recalled, evidence = _recalled(asked)
    expected = f"only precedents with {format_fields(check.fields)}"
    if not recalled:
        raise CheckFailed(expected, "nothing recalled")
    known = _fields_by_name(trace)
    for name in _touched(asked):
        if fold(name) in known and (wrong := mismatches(check.fields, known[fold(name)])):
            raise CheckFailed(expected, f'"{name}" with {wrong}')
    if unknown := [name for name in _touched(asked) if fold(name) not in known]:
        raise CouldNotTest(f"The agent recalled {names_text(unknown)}, whose fields memtest cannot see.")
    return evidence


def relies(check: Relies, trace: Trace, workflow: Workflow) -> Evidence:
    relied_on = _relied_on(trace)
    if any(same(name, check.name) for name in relied_on) == check.negated:
        raise CheckFailed(f'{"no " if check.negated else ""}reliance on "{check.name}"', names_text(relied_on))
    if check.negated:
        _require_known(relied_on, "relied_on", trace)
    return "self-reported"


def relies_on_nothing(check: ReliesOnNothing, trace: Trace, workflow: Workflow) -> Evidence:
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
    return asked.recalled, "self-reported" if asked.observed is None else "observed"


def _touched(asked: Asked) -> list[str]:
    """All that came to mind, by any evidence: what the agent relied on, it must have recalled from somewhere."""
    return [*(one.name for one in asked.observed or ()), *(asked.reported or ()), *(asked.relied_on or ())]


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
    known: dict[str, Mapping[str, Any]] = {fold(one.name): one.fields for one in held}
    return known | {fold(name): {**taught.fields, "by": taught.by} for name, taught in trace.taught().items()}


JUDGES: Judges = {
    Recalls: recalls,
    RecallsNothing: recalls_nothing,
    RecallsOnly: recalls_only,
    Relies: relies,
    ReliesOnNothing: relies_on_nothing,
}
