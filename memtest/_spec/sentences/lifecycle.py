"""The sentences about how the agent and its memory start, restart, fail and are upgraded."""

from dataclasses import dataclass

from memtest._core.errors import CouldNotTest, SpecError
from memtest._core.events import Loaded, Noted
from memtest._core.steps import Action, ScenarioState
from memtest._core.stored_memory import NAMESPACE, StoredMemory, with_namespace
from memtest._core.trial import TrialRun
from memtest._spec.grammar import Sentence, quote, read_name
from memtest._spec.phrase import AnyPhrase, Phrase, fixed_phrase
from memtest._spec.saved_memory import read_memory


def _require_start(state: ScenarioState) -> None:
    if state.begun:
        raise SpecError(
            "The agent has already started, so this step would not be true.",
            "Move it above every step that teaches, asks or loads a memory.",
        )


@dataclass(frozen=True)
class StartEmpty(Action):
    history_role = "implied"
    involves_agent = False

    def resolve(self, state: ScenarioState) -> Action:
        _require_start(state)
        return self

    def perform(self, trial: TrialRun) -> None:
        pass


@dataclass(frozen=True)
class StartSaved(Action):
    stored: StoredMemory
    names: tuple[str, ...] = ()
    """Each precedent that it holds, withdrawn or not."""
    file: str = ""

    def resolve(self, state: ScenarioState) -> Action:
        _require_start(state)
        for name in self.names:
            state.introduce(name)
        return self

    def perform(self, trial: TrialRun) -> None:
        trial.agent.load(with_namespace(self.stored, NAMESPACE, trial.namespace))
        trial.add(Loaded(self.names, self.file))


@dataclass(frozen=True)
class Restart(Action):
    outdates_answer = True
    history_role = "event"

    def perform(self, trial: TrialRun) -> None:
        trial.agent.call("restart")
        trial.add(Noted("The agent was restarted"))


@dataclass(frozen=True)
class MemoryOutage(Action):
    outdates_answer = True
    unsaved = "while the memory was unavailable"
    involves_agent = False

    def perform(self, trial: TrialRun) -> None:
        if trial.workflow.own_memory:
            raise CouldNotTest("memtest cannot make an agent's own memory unavailable.")
        trial.store.unavailable = True
        trial.add(Noted("The memory became unavailable"))


@dataclass(frozen=True)
class Upgrade(Action):
    outdates_answer = True

    def perform(self, trial: TrialRun) -> None:
        trial.agent.call("upgrade")
        trial.add(Noted("The memory was upgraded"))


@dataclass(frozen=True)
class WipeMemory(Action):
    """Reset the memory in mid-trial and build the agent anew. No sentence does this; "without memory" does."""

    def perform(self, trial: TrialRun) -> None:
        trial.add(trial.agent.wipe())


PHRASES: tuple[AnyPhrase, ...] = (
    fixed_phrase(StartEmpty(), "the agent starts with an empty memory", "Always so; this says it aloud."),
    Phrase(
        StartSaved,
        ('the agent starts with the memory saved in "FILE"',),
        "Loads what an earlier release stored, in that release's schema.",
        r"the agent starts with the memory saved in (?P<file><q>)",
        lambda step: StartSaved(*read_memory(step.file(step["file"])), read_name(step["file"])),
        lambda action, _: Sentence(f"the agent starts with the memory saved in {quote(action.file)}"),
        lambda _: [StartSaved(StoredMemory(export=[]), file="memory-v1.json")],
        needs=("store|import_memory",),
    ),
    fixed_phrase(
        Restart(), "the agent is restarted", "Builds the agent anew. Only what it has stored lasts.", "restart"
    ),
    fixed_phrase(
        MemoryOutage(),
        "the agent's memory is unavailable",
        "For the rest of the scenario, each call that the agent makes to the store fails.",
        "store",
    ),
    fixed_phrase(Upgrade(), "the agent's memory is upgraded", "Has the agent migrate what is stored.", "upgrade"),
)
