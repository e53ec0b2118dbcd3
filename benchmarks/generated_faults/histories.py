"""The steps of a history, and how one is played to an agent without memtest."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

from benchmarks.generated_faults import storage
from memtest import Precedent, Refused

START = datetime(2024, 7, 15, 12, tzinfo=UTC)


@dataclass(frozen=True)
class Teach:
    name: str
    by: str
    fields: dict


@dataclass(frozen=True)
class Withdraw:
    name: str
    by: str = "Finance Lead"


@dataclass(frozen=True)
class Restart:
    pass


@dataclass(frozen=True)
class SetClock:
    now: datetime


@dataclass(frozen=True)
class Ask:
    invoice: dict


History = list[Teach | Withdraw | Restart | SetClock | Ask]


class PlainEnv:
    """The part of `memtest.Env` that these agents use."""

    namespace = "played directly"

    def __init__(self) -> None:
        self.time = START

    def now(self) -> datetime:
        return self.time


def play(agent_class: type, history: History) -> Iterator[tuple[int, bool]]:
    """For each question, yield its position in the history and whether it was granted. A crash ends the history."""
    env = PlainEnv()
    storage.drop(env.namespace)
    try:
        agent = agent_class(env)
        agent.reset()
        for position, step in enumerate(history):
            try:
                if isinstance(step, Ask):
                    yield position, agent.ask(dict(step.invoice))["decision"] == "approved"
                elif isinstance(step, Teach):
                    agent.teach(Precedent(step.name, step.by, dict(step.fields)))
                elif isinstance(step, Withdraw):
                    agent.withdraw(step.name, step.by)
                elif isinstance(step, Restart):
                    agent = agent_class(env)
                else:
                    env.time = step.now
            except Refused:
                continue
    except Exception:  # A mutant may raise anything, and a crash is not a wrong answer.
        return


def count_calls(history: History) -> int:
    """The opening reset and each teaching, withdrawal, restart and question. Setting the clock is no call."""
    return 1 + len([step for step in history if not isinstance(step, SetClock)])


@dataclass(frozen=True)
class Difference:
    """A history that ends with a wrong answer."""

    history: History
    granted: bool


class Example:
    """A history with the sound agent's answers."""

    def __init__(self, sound: type, history: History) -> None:
        self.history = history
        self.answers = dict(play(sound, history))
        if len(self.answers) != len([step for step in history if isinstance(step, Ask)]):
            raise RuntimeError(f"The sound agent {sound.__name__} crashed on {history}")

    def difference(self, agent_class: type) -> Difference | None:
        for position, granted in play(agent_class, self.history):
            if granted != self.answers[position]:
                return Difference(self.history[: position + 1], granted)
        return None
