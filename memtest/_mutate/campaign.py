"""One workflow's clean run, and then its scenarios under each fault until one catches it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from memtest._faults.example import Example
from memtest._faults.fault import Fault
from memtest._model.agents import Adapter
from memtest._model.claims import MemoryCheck
from memtest._model.events import Asked, Checked, Inspected, Taught, Withdrawn
from memtest._model.workflow import Workflow
from memtest._mutate.examples import examples, stand_in
from memtest._mutate.sites import Call, Recorder, planted, would_fire
from memtest._spec.lint import OwnStep, Plan
from memtest._trial.env import Env
from memtest._trial.played import Played, Variant

_Place = tuple[Path, int]


def _place(plan: Plan) -> _Place:
    return plan.scenario.path, plan.scenario.line


@dataclass
class Hunt:
    """What has become of one fault."""

    fault: Fault
    workflow: Workflow
    reach: list[tuple[int, _Place]] = field(default_factory=list)
    """The scenarios in which it would fire, each with its cost in calls."""
    caught_by: str | None = None
    fired_in: int = 0
    spoilt: list[str] = field(default_factory=list)
    """The scenarios that it stopped without a catch, as by a crash."""
    _fired: bool = False

    def variants(self) -> Iterator[Variant]:
        """A variant's scenarios run in the order of their files, so the cheap ones get variants of their own."""
        places, count = [place for _, place in sorted(self.reach)], 1
        while places:
            yield self._variant(frozenset(places[:count]))
            places, count = places[count:], count * 2

    def take(self, played: Played) -> None:
        fired, self._fired = self._fired, False
        if not fired:
            return
        self.fired_in += 1
        if _is_catch(played):
            self.caught_by = played.id
        elif played.outcome != "passed":
            self.spoilt.append(played.id)

    def _variant(self, places: frozenset[_Place]) -> Variant:
        def wrap(agent: Adapter, env: Env) -> Adapter:
            return planted(self.fault, self.workflow, agent, env, self._fire)

        return Variant(
            self.fault.name, wrap, wanted=lambda _: self.caught_by is None, suits=lambda plan: _place(plan) in places
        )

    def _fire(self) -> None:
        self._fired = True


def _is_catch(played: Played) -> bool:
    """A check on what the agent did. A fault keeps the list of memories right, so a failure there is an accident."""
    if played.outcome != "failed" or played.step is None:
        return False
    meaning = played.plan.meanings[played.step]
    events = [entry.event for entry in played.trace.entries if entry.step == played.step]
    failed = next((at for at, event in enumerate(events) if isinstance(event, Checked) and not event.passed), None)
    if not isinstance(meaning, OwnStep):
        return failed is not None and not isinstance(meaning, MemoryCheck)
    if failed is not None:
        return failed == 0 or not isinstance(events[failed - 1], Inspected)
    # The step's own assertion failed, unless it ended at a write that did not take.
    done = [event for event in events if isinstance(event, Asked | Checked | Taught | Withdrawn)]
    return not (done and isinstance(done[-1], Taught | Withdrawn))


class Campaign:
    def __init__(self, workflow: Workflow, faults: Sequence[Fault], left_out: Sequence[str]) -> None:
        self.workflow, self.left_out = workflow, left_out
        self.hunts = {fault.name: Hunt(fault, workflow) for fault in faults}
        self.passed = 0
        self.unclean: list[Played] = []
        self.clean = Variant("no fault", self._record)
        self._recordings: list[list[Call]] = []
        self._best: tuple[int, Example | None] = (-1, stand_in(workflow))

    @property
    def example(self) -> Example | None:
        return self._best[1]

    def faulty(self) -> list[Variant]:
        return [] if self.unclean else [variant for hunt in self.hunts.values() for variant in hunt.variants()]

    def take(self, played: Played) -> None:
        if played.variant is not self.clean:
            self.hunts[played.variant.name].take(played)
            return
        recordings, self._recordings = self._recordings, []
        if played.outcome in ("failed", "could-not-test"):
            self.unclean.append(played)
        elif played.outcome == "passed":
            self.passed += 1
            self._best = max([self._best, *examples(played)], key=lambda ranked: ranked[0])
            for hunt in self.hunts.values():
                if any(would_fire(hunt.fault, self.workflow, calls) for calls in recordings):
                    hunt.reach.append((sum(map(len, recordings)), _place(played.plan)))

    @property
    def code(self) -> int:
        if self.unclean or not self.passed:
            return 1 if any(played.outcome == "failed" for played in self.unclean) else 3
        return 0 if all(hunt.caught_by for hunt in self.hunts.values()) else 1

    def _record(self, agent: Adapter, env: Env) -> Adapter:
        """A scenario has one recording, and one more for each counterfactual."""
        self._recordings.append([])
        return Recorder(agent, env, self._recordings[-1])
