"""The answers that changed between two runs of one scenario."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from memtest._conversations.matching import BLANK, values_in
from memtest._core.redaction import MASK
from memtest._results.record import ScenarioRecord, TrialRecord
from memtest._results.recorded_events import RecordedAnswer, read_event

_RECALLED = "what was recalled"


@dataclass(frozen=True)
class ChangedAnswer:
    scenario: ScenarioRecord
    question: int
    field: str
    old: Sequence[Any]
    """Each value that a trial gave, the commonest first."""
    new: Sequence[Any]


def changed_answers(
    old: ScenarioRecord, new: ScenarioRecord, free_text: Collection[str], sayings: Collection[str]
) -> Iterator[ChangedAnswer]:
    """A field has changed if no trial of one run gave a value that a trial of the other gave.

    Free text is not compared by its words. In its place go the facts that it states, and what was recalled for it.
    `sayings` are the sentences of `[facts]` that tell a value.
    """
    before, after = (_answers_by_question(scenario, free_text, sayings) for scenario in (old, new))
    for question in sorted(before.keys() & after.keys()):
        answers = (*after[question], *before[question])
        for field in dict.fromkeys(name for answer in answers for name in answer):
            if field == _RECALLED and not all(field in answer for answer in answers):
                continue
            was = Counter(json.dumps(answer.get(field), sort_keys=True) for answer in before[question])
            now = Counter(json.dumps(answer.get(field), sort_keys=True) for answer in after[question])
            # What only one of the records redacts must not be shown from the other.
            if was.keys().isdisjoint(now) and not any(MASK in text for text in (*was, *now)):
                values = ([json.loads(text) for text, _ in side.most_common()] for side in (was, now))
                yield ChangedAnswer(new, question, field, *values)


def _answers_by_question(
    scenario: ScenarioRecord, free_text: Collection[str], sayings: Collection[str]
) -> dict[int, list[Mapping[str, Any]]]:
    answers: defaultdict[int, list[Mapping[str, Any]]] = defaultdict(list)
    for trial in scenario.trials:
        for question, answer in enumerate(_comparable_answers(trial, free_text, sayings), 1):
            if answer is not None:
                answers[question].append(answer)
    return answers


def _comparable_answers(
    trial: TrialRecord, free_text: Collection[str], sayings: Collection[str]
) -> Iterator[dict[str, Any] | None]:
    """One for each question. None if its event cannot be read."""
    told: set[str] = set()
    # A row's own name may be made up afresh in each run, so it goes by the teaching or the question that wrote it.
    origins: dict[str, str] = {}
    question = 0
    for event in trial.trace:
        if event["kind"] == "taught":
            origins.update((name, name) for name in _names(event["data"].get("precedents")))
        if event["kind"] != "asked":
            continue
        question += 1
        if not isinstance(asked := read_event(event), RecordedAnswer):
            yield None
            continue
        message = str(asked.case.get("message", ""))
        told.update(_values_told(message, sayings))
        answer = {name: value for name, value in asked.answer.items() if name not in free_text}
        for name in free_text if sayings else ():
            text = str(asked.answer.get(name, ""))
            # A reply may or may not repeat what it has just been told.
            stated = sorted(set(values_in(text, told)) - set(values_in(message, told)))
            answer[f"facts in the {name}"] = MASK if MASK in text + message else stated
        if free_text and isinstance(recalled := event["data"].get("recalled"), list):
            answer[_RECALLED] = sorted({origins[name] for name in _names(recalled) if name in origins})
        written = _names(event["data"].get("wrote"))
        origins.update((name, f"what question {question} wrote") for name in written)
        yield answer


def _names(rows: object) -> list[str]:
    return [str(row.get("name")) for row in rows if isinstance(row, Mapping)] if isinstance(rows, list) else []


def _values_told(message: str, sayings: Collection[str]) -> Iterator[str]:
    for saying in sayings:
        start, _, end = saying.partition(BLANK)
        found = re.fullmatch(f"{re.escape(start)}(.+){re.escape(end)}", message.strip(), re.IGNORECASE)
        if found and found[1].strip():
            yield found[1]
