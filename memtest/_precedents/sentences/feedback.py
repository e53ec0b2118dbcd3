"""The sentences in which a person reviews the latest answer."""

import re
from dataclasses import dataclass, field, replace
from datetime import timedelta

from memtest._core import limits
from memtest._core.agents import Feedback
from memtest._core.errors import CheckFailed, SpecError
from memtest._core.events import latest_answer
from memtest._core.fields import field_named
from memtest._core.steps import Action, ScenarioState
from memtest._core.trial import TrialRun
from memtest._core.values import Fields, Value, same
from memtest._core.words import field_label
from memtest._precedents.config import PrecedentWorkflow
from memtest._precedents.edges import fresh_values
from memtest._spec.grammar import (
    COUNT,
    QUOTED,
    MatchedStep,
    Sentence,
    count_of,
    field_pattern,
    quote,
    read_name,
    unquote,
    value_text,
)
from memtest._spec.phrase import AnyPhrase, Phrase
from memtest._spec.samples import samples
from memtest._spec.sentences.clock import Pause

# Far from the numbers that a scenario's own cases are likely to have.
_FRESH_NUMBERS = 900_000


@dataclass(frozen=True)
class Review(Action):
    """With no `changes`, it confirms the answer."""

    outdates_answer = True
    history_role = "event"
    by: str
    changes: Fields = field(default_factory=dict)
    note: str = ""
    times: int = 1
    may_refuse: bool = False
    names: tuple[str, ...] = field(default=(), compare=False)
    """One for each time. A scenario's reviews are called "Review 1", "Review 2" and so on."""

    def resolve(self, state: ScenarioState[PrecedentWorkflow]) -> Action:
        state.require(
            any(action.gets_answer for action in reversed(state.actions)),
            "The agent has not answered anything yet, so there is nothing to review.",
            f'Put a question first, such as "When the agent receives the usual {state.workflow.case}".',
        )
        names = self.names
        if not names:
            earlier = sum(action.times for action in state.actions if isinstance(action, Review))
            names = tuple(review_name(earlier + number) for number in range(1, self.times + 1))
        for name in names:
            state.introduce(name)
        return replace(self, names=names)

    def perform(self, trial: TrialRun[PrecedentWorkflow]) -> None:
        """The step takes one second, which its reviews share so that no two have the same time."""
        began, asked = trial.now, latest_answer(trial.trace)
        # Each time must say the same, whatever the agent answers once it has begun to learn.
        verdict = self.changes or decided_fields(asked.answer, trial.workflow)
        for position, name in enumerate(self.names):
            if position:
                asked = trial.agent.ask(_next_case(trial))
            right = {**asked.answer, **verdict}
            reviewed = trial.agent.review(
                Feedback(name, self.by, dict(asked.case), dict(asked.answer), right, self.note)
            )
            trial.add(reviewed)
            trial.tick(timedelta(seconds=1) // self.times)
            has_authority = any(same(self.by, teacher) for teacher in trial.workflow.teachers)
            if reviewed.refusal is not None and has_authority and not self.may_refuse:
                raise CheckFailed(f"the review by {self.by} accepted", f"refused: {reviewed.refusal}")
        trial.set_clock(began)
        trial.tick()

    @property
    def calls(self) -> int:
        return 2 * self.times - 1

    def planned(self, case: Fields, answer: Fields) -> list[Feedback]:
        """What a rule is to hear of it, where no agent is run."""
        right = {**answer, **self.changes}
        return [Feedback(name, self.by, dict(case), dict(answer), right, self.note) for name in self.names]

    def without(self, precedent: str) -> Action:
        others = tuple(name for name in self.names if name != precedent)
        return replace(self, names=others, times=len(others)) if others else Pause()


def review_name(number: int) -> str:
    return f"Review {number}"


def decided_fields(answer: Fields, workflow: PrecedentWorkflow) -> dict[str, Value]:
    """An answer without its free text and scores."""
    return {name: value for name, value in answer.items() if not workflow.varying_type("answer", name)}


def _next_case(trial: TrialRun[PrecedentWorkflow]) -> Fields:
    """The case that was first reviewed in this step, but for the fields that must be new in every case."""
    case, scope = latest_answer(trial.trace).case, trial.workflow.scope
    if scope is None:
        return case
    fresh = fresh_values(scope, case, _FRESH_NUMBERS + len(trial.trace.entries))
    return {name: fresh.get(name, value) for name, value in case.items()}


def _read_changes(step: MatchedStep) -> dict[str, Value]:
    """`the decision to "approved" and the account to "Travel"`."""
    text, kinds = step["changes"], step.workflow.answer
    change = re.compile(
        rf"the (?P<field>{field_pattern(kinds)}|[^\"]+?) to (?P<value>(?:{QUOTED}|[^\"])+?)"
        rf"(?:(?:,? and|,) (?=the (?:{field_pattern(kinds)}) to )|$)",
        re.IGNORECASE | re.DOTALL,
    )
    changes: dict[str, Value] = {}
    position = 0
    while position < len(text):
        if not (found := change.match(text, position)):
            fix = 'Write each correction as "the FIELD to VALUE", joined by "and".'
            raise SpecError("This correction cannot be read.", fix, at=text[position:])
        name = field_named(found["field"], kinds, "the answer")
        if name in changes:
            raise SpecError(f"The {field_label(name)} is corrected twice.", "Keep only one.", at=found[0])
        changes[name] = step.value(step.note(name, found["value"]), kinds[name])
        position = found.end()
    return changes


def _read(step: MatchedStep) -> Review:
    written = step["times"] or step["later_times"]
    if step["times"] and step["later_times"]:
        raise SpecError("The number of times is given twice.", "Keep only one.", at=step["later_times"])
    times = count_of(written) if written else 1
    if not 1 <= times <= limits.TABLE_ROWS:
        fix = f"The limit is {limits.TABLE_ROWS:,}, and the least is 1."
        raise SpecError(f"A review cannot be made {times:,} times.", fix, at=written)
    may_refuse = bool(step["tries"] or step["tries_too"])
    return Review(read_name(step["who"]), _read_changes(step), unquote(step["note"]), times, may_refuse)


def _write(review: Review, workflow: PrecedentWorkflow) -> Sentence:
    changes = [f"the {field_label(name)} to {value_text(value, workflow)}" for name, value in review.changes.items()]
    verb = "correct" if changes else "confirm"
    words = [quote(review.by), f"tries to {verb}" if review.may_refuse else f"{verb}s"]
    words.append(" and ".join(changes) or "the answer")
    if review.note:
        words.append(f"with the note {quote(review.note)}")
    if review.times > 1:
        words.append(f"{review.times:,} times")
    return Sentence(" ".join(words))


def _samples(workflow: PrecedentWorkflow) -> list[Review]:
    if not workflow.answer:
        return []
    by = workflow.teachers[0] if workflow.teachers else "Team Lead"
    changes = samples(workflow.answer, workflow, 1)
    return [Review(by), Review(by, changes, "As agreed"), Review(by, changes, times=3)]


PHRASES: tuple[AnyPhrase, ...] = (
    Phrase(
        Review,
        (
            '"WHO" confirms the answer [N times]',
            '"WHO" corrects the FIELD to VALUE [and the FIELD to VALUE] [with the note "TEXT"] [N times]',
        ),
        'Gives feedback on the latest answer. With "N times", the case is sent again before each further review. '
        'A refusal fails the step if `taught_by` lists the reviewer; with "tries to", it never does.',
        r"(?P<who><q>) (?:(?:confirms|(?P<tries>tries) to confirm) the answer"
        r"|(?:corrects|(?P<tries_too>tries) to correct) (?P<changes>the .+? to .+?))"
        rf"(?:,? (?P<times>{COUNT}) times?)?(?:,? with the note (?P<note><q>))?(?:,? (?P<later_times>{COUNT}) times?)?",
        _read,
        _write,
        _samples,
        needs=("feedback",),
    ),
)
