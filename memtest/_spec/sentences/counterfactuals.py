"""The Then sentence about what the answer would have been without a precedent, or without memory."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from memtest._core.errors import SpecError
from memtest._core.events import Asked, Evidence, Replayed, Trace
from memtest._core.steps import Action, Check, ScenarioState
from memtest._core.trial import TrialRun
from memtest._core.words import fold
from memtest._core.workflow import BaseWorkflow
from memtest._spec.grammar import MatchedStep, Sentence, quote, read_name
from memtest._spec.phrase import AnyPhrase, Phrase
from memtest._spec.relations import WOULD
from memtest._spec.samples import SAMPLE_NAME
from memtest._spec.sentences.answers import Compare, compare_text, comparisons, read_compare
from memtest._spec.sentences.lifecycle import StartSaved, WipeMemory


@dataclass(frozen=True)
class Without(Check):
    """The latest answer as it would be without one precedent or, with no name, without any memory."""

    about_answer = True

    name: str | None
    compare: Compare

    def resolve(self, state: ScenarioState) -> Check:
        state.require_answer()
        if self.name is None:
            return self
        name = state.known(self.name, before_question=True)
        if any(isinstance(action, StartSaved) and name in action.names for action in state.actions):
            raise SpecError(
                f'"{name}" comes from a saved memory, so there is no teaching to leave out.',
                'Write "without memory", or teach it in this scenario.',
                at=self.name,
            )
        return replace(self, name=name)

    def verify(self, trial: TrialRun) -> None:
        # The replay waits for the end: its fresh trial would reset an agent's own memory under this one.
        trial.defer(partial(self._replay, trial, tuple(trial.state.actions)))

    def judge(self, trace: Trace, workflow: BaseWorkflow) -> Evidence:
        self.compare.judge(trace, workflow)
        return "counterfactual"

    def _replay(self, trial: TrialRun, history: Sequence[Action], number: int) -> None:
        with TrialRun(trial.runtime, f"{trial.label} without {number}", wrap=trial.wrap, watch=False) as other:
            for action in self._altered(history):
                other.do(action)
        if asked := other.trace.latest(Asked):
            trial.add(Replayed("memory" if self.name is None else f'"{self.name}"', asked))
        trial.record_verdict(lambda: self.judge(other.trace, trial.workflow))

    def _altered(self, history: Sequence[Action]) -> list[Action]:
        """The history up to its last question, less one precedent or, with no name, with a reset before that."""
        last = max(position for position, action in enumerate(history) if action.gets_answer)
        if self.name is None:
            return [*history[:last], WipeMemory(), history[last]]
        kept = [action.without(self.name) for action in history[:last]]
        return [*filter(None, kept), history[last]]


def _read_without(step: MatchedStep) -> Without:
    relation = next(plain for plain, would in WOULD.items() if would == fold(step["relation"]))
    return Without(read_name(step["name"]) if step["name"] else None, read_compare(step, relation))


def _write_without(check: Without, workflow: BaseWorkflow) -> Sentence:
    missing = "memory" if check.name is None else quote(check.name)
    return Sentence(f"without {missing} {compare_text(check.compare, workflow, would=True)}")


def _counterfactuals(workflow: BaseWorkflow) -> list[Without]:
    negative = [compare for compare in comparisons(workflow) if compare.negated][:1]
    return [
        Without(name, compare)
        for compare in negative
        for name in ([SAMPLE_NAME] if workflow.precedent else []) + [None]
    ]


PHRASES: tuple[AnyPhrase, ...] = (
    Phrase(
        Without,
        ('without "NAME" / memory the FIELD would [not] be / mention VALUE',),
        "Replays the scenario in a fresh trial: without that teaching, or with memory reset just before the question.",
        rf"without (?:(?P<name><q>)|memory),? the (?P<field><answer>) "
        rf"(?P<relation>{'|'.join(map(re.escape, WOULD.values()))}) (?P<value>.+)",
        _read_without,
        _write_without,
        _counterfactuals,
    ),
)
