"""The sentences about how the agent and its memory start, restart, fail and are upgraded."""

from dataclasses import dataclass

from memtest._core.errors import CouldNotTest, SpecError
from memtest._core.events import Loaded, Noted
from memtest._core.steps import Action, ScenarioState
from memtest._core.stored_memory import NAMESPACE, StoredMemory, with_namespace
from memtest._core.trial import TrialRun
from memtest._core.words import pluralize
from memtest._spec.grammar import COUNT, Sentence, count_of, quote, read_name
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
        _fail_after(0, trial)
        trial.add(Noted("The memory became unavailable"))


@dataclass(frozen=True)
class MemoryFailsLater(MemoryOutage):
    writes: int

    def perform(self, trial: TrialRun) -> None:
        _fail_after(self.writes, trial)
        trial.add(Noted(f"The memory will fail after {pluralize(self.writes, 'write')}"))


def _fail_after(writes: int, trial: TrialRun) -> None:
    if trial.workflow.own_memory and (trial.workflow.over_http or not trial.workflow.watches_memory):
        raise CouldNotTest("memtest cannot make an agent's own memory unavailable, unless it watches its library.")
    trial.store.unavailable, trial.store.writes_left = writes == 0, writes or None


@dataclass(frozen=True)
class MemoryRecovers(Action):
    outdates_answer = True
    involves_agent = False

    def resolve(self, state: ScenarioState) -> Action:
        changes = [action for action in state.actions if isinstance(action, MemoryOutage | MemoryRecovers)]
        state.require(
            bool(changes) and isinstance(changes[-1], MemoryOutage),
            "The agent's memory is not unavailable, so this step would do nothing.",
            "Remove it, or make the memory fail first.",
        )
        return self

    def perform(self, trial: TrialRun) -> None:
        trial.store.unavailable, trial.store.writes_left = False, None
        trial.add(Noted("The memory became available again"))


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
        "Until it is available again, each call that the agent makes to the store fails.",
        "store",
    ),
    Phrase(
        MemoryFailsLater,
        ("the agent's memory fails after N writes",),
        'The store takes that many more writes, and is then unavailable. Use "tries to teach" for what it may cut off.',
        rf"the agent's memory fails after (?P<count>{COUNT}|one) writes?",
        lambda step: MemoryFailsLater(count_of(step["count"])),
        lambda action, _: Sentence(f"the agent's memory fails after {pluralize(action.writes, 'write')}"),
        lambda _: [MemoryFailsLater(1)],
        needs=("store",),
    ),
    fixed_phrase(MemoryRecovers(), "the agent's memory is available again", "Ends an outage of the store.", "store"),
    fixed_phrase(Upgrade(), "the agent's memory is upgraded", "Has the agent migrate what is stored.", "upgrade"),
)
