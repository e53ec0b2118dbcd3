"""One workflow's clean run, and then its scenarios under each fault until one catches it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from memtest._commands.mutate.examples import examples, stand_in
from memtest._commands.mutate.faults.example import WarmExample
from memtest._commands.mutate.faults.fault import Fault
from memtest._commands.mutate.injection import CallRecorder, CleanCall, inject, would_fire
from memtest._core.agents import Adapter
from memtest._core.compiled import CompiledScenario, OwnStep
from memtest._core.events import Asked, Checked, Inspected, Taught, Withdrawn
from memtest._core.trial import TrialRun
from memtest._spec.sentences.memory import MemoryCheck
from memtest._workflows.config import Workflow
from memtest._workflows.variants import TrialResult, Variant

_Place = tuple[Path, int]


def _place(compiled: CompiledScenario) -> _Place:
    return compiled.scenario.path, compiled.scenario.line


@dataclass
class MutantResult:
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

    def take(self, result: TrialResult) -> None:
        fired, self._fired = self._fired, False
        if not fired:
            return
        self.fired_in += 1
        if _is_catch(result):
            self.caught_by = result.id
        elif result.outcome != "passed":
            self.spoilt.append(result.id)

    def _variant(self, places: frozenset[_Place]) -> Variant:
        def wrap(agent: Adapter, trial: TrialRun) -> Adapter:
            return inject(self.fault, self.workflow, agent, trial, self._fire)

        return Variant(
            self.fault.name,
            wrap,
            wanted=lambda _: self.caught_by is None,
            suits=lambda compiled: _place(compiled) in places,
        )

    def _fire(self) -> None:
        self._fired = True


def _is_catch(result: TrialResult) -> bool:
    """A check on what the agent did. A fault keeps the list of memories right, so a failure there is an accident."""
    if result.outcome != "failed" or result.step is None:
        return False
    parsed = result.compiled.parsed_steps[result.step]
    events = [entry.event for entry in result.trace.entries if entry.step == result.step]
    failed = next((at for at, event in enumerate(events) if isinstance(event, Checked) and not event.passed), None)
    if not isinstance(parsed, OwnStep):
        return failed is not None and not isinstance(parsed, MemoryCheck)
    if failed is not None:
        return failed == 0 or not isinstance(events[failed - 1], Inspected)
    # The step's own assertion failed, unless it ended at a write that did not take.
    done = [event for event in events if isinstance(event, Asked | Checked | Taught | Withdrawn)]
    return not (done and isinstance(done[-1], Taught | Withdrawn))


class MutationRun:
    def __init__(self, workflow: Workflow, faults: Sequence[Fault], left_out: Sequence[str]) -> None:
        self.workflow, self.left_out = workflow, left_out
        self.mutants = {fault.name: MutantResult(fault, workflow) for fault in faults}
        self.passed = 0
        self.unclean: list[TrialResult] = []
        self.clean = Variant("no fault", self._record)
        self._recordings: list[list[CleanCall]] = []
        self._best: tuple[int, WarmExample | None] = (-1, stand_in(workflow))

    @property
    def example(self) -> WarmExample | None:
        return self._best[1]

    def faulty(self) -> list[Variant]:
        return [] if self.unclean else [variant for mutant in self.mutants.values() for variant in mutant.variants()]

    def take(self, result: TrialResult) -> None:
        if result.variant is not self.clean:
            self.mutants[result.variant.name].take(result)
            return
        recordings, self._recordings = self._recordings, []
        if result.outcome in ("failed", "could-not-test"):
            self.unclean.append(result)
        elif result.outcome == "passed":
            self.passed += 1
            self._best = max([self._best, *examples(result)], key=lambda ranked: ranked[0])
            for mutant in self.mutants.values():
                if any(would_fire(mutant.fault, self.workflow, calls) for calls in recordings):
                    mutant.reach.append((sum(map(len, recordings)), _place(result.compiled)))

    @property
    def code(self) -> int:
        if self.unclean or not self.passed:
            return 1 if any(result.outcome == "failed" for result in self.unclean) else 3
        return 0 if all(mutant.caught_by for mutant in self.mutants.values()) else 1

    def _record(self, agent: Adapter, trial: TrialRun) -> Adapter:
        """A scenario has one recording, and one more for each counterfactual."""
        self._recordings.append([])
        return CallRecorder(agent, trial, self._recordings[-1])
