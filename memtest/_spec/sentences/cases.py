"""The sentences that describe a case, and put it to the agent."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from memtest._core.steps import Action, ScenarioState
from memtest._core.trial import TrialRun
from memtest._core.values import Fields, Value
from memtest._core.workflow import BaseWorkflow
from memtest._spec.grammar import MatchedStep, Sentence, fields_table, pairs_text
from memtest._spec.phrase import AnyPhrase, M, Phrase
from memtest._spec.samples import samples


@dataclass(frozen=True)
class Question(Action):
    """Any way of asking the agent. Each resolves to an `Ask`."""

    asks = True
    gets_answer = True
    history_role = "event"


@dataclass(frozen=True)
class Ask(Question):
    case: Fields

    def perform(self, trial: TrialRun) -> None:
        trial.add(trial.agent.ask(self.case))


@dataclass(frozen=True)
class DefineUsual(Action):
    outdates_answer = True
    sets_stage = True
    history_role = "implied"
    involves_agent = False
    fields: Fields

    def resolve(self, state: ScenarioState) -> Action:
        state.usual = self.fields
        return self

    def perform(self, trial: TrialRun) -> None:
        pass


@dataclass(frozen=True)
class AskUsual(Question):
    changes: Fields = field(default_factory=dict)
    removed: tuple[str, ...] = ()

    def resolve(self, state: ScenarioState) -> Action:
        changed = {**require_usual(state), **self.changes}
        return Ask({name: value for name, value in changed.items() if name not in self.removed})


def require_usual(state: ScenarioState) -> Fields:
    noun = state.workflow.case
    state.require(
        state.usual is not None,
        f"This scenario never says what the usual {noun} is.",
        f'Add "Given the usual {noun} is:" with a table of its fields, above this step or in the Background.',
        f"usual {noun}",
    )
    return state.usual or {}


def _with_cases(make: Callable[[BaseWorkflow], Sequence[M]]) -> Callable[[BaseWorkflow], Sequence[M]]:
    return lambda workflow: make(workflow) if workflow.fields else []


def _case(step: MatchedStep) -> dict[str, Value]:
    return step.fields(step.workflow.fields, f"the {step.workflow.case}")


def changed_usual(step: MatchedStep) -> AskUsual:
    pairs = step.pairs(step["changes"], step.workflow.fields, f"the {step.workflow.case}")
    changes = {name: value for name, value in pairs.items() if value is not None}
    return AskUsual(changes, tuple(name for name in pairs if name not in changes))


def _write_usual(action: AskUsual, workflow: BaseWorkflow) -> Sentence:
    changes = pairs_text(action.changes, workflow, action.removed)
    return Sentence(f"the agent receives the usual {workflow.case}" + (f" but with {changes}" if changes else ""))


PHRASES: tuple[AnyPhrase, ...] = (
    Phrase(
        DefineUsual,
        ("the usual CASE is:",),
        "Describes the case that later steps send, whole or with a change.",
        r"the usual <case> is",
        lambda step: DefineUsual(_case(step)),
        lambda action, w: Sentence(f"the usual {w.case} is:", fields_table(action.fields, w.fields, w)),
        _with_cases(lambda w: [DefineUsual(samples(w.fields, w))]),
    ),
    Phrase(
        AskUsual,
        ("the agent receives the usual CASE [but with FIELD VALUE [and no FIELD]...]",),
        "Asks the agent. A good hostile case is one visible change to a case that is known to pass.",
        r"the agent receives the usual <case>(?:,? but with (?!(?:.+ and )?these [^\"]+$)(?P<changes>.+))?",
        changed_usual,
        _write_usual,
        _with_cases(lambda w: [AskUsual(), AskUsual(samples(w.fields, w, 1), tuple(w.fields)[1:2])]),
    ),
    Phrase(
        Ask,
        ("the agent receives this CASE:",),
        "Asks the agent about a case that owes nothing to the usual one.",
        r"the agent receives this <case>",
        lambda step: Ask(_case(step)),
        lambda action, w: Sentence(f"the agent receives this {w.case}:", fields_table(action.case, w.fields, w)),
        _with_cases(lambda w: [Ask(samples(w.fields, w, 2))]),
    ),
)
