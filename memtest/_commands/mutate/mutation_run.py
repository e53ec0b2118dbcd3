"""One workflow's clean run, and then its scenarios under each fault until one catches it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from memtest._commands.mutate.examples import examples, made_up
from memtest._commands.mutate.faults.example import WarmExample
from memtest._commands.mutate.faults.fault import Fault
from memtest._commands.mutate.injection import CallRecorder, CleanCall, inject, would_fire
from memtest._commands.mutate.suggestions import Suggestion
from memtest._commands.scenarios import WorkflowSpecs
from memtest._core.agents import Adapter
from memtest._core.compiled import CompiledScenario, OwnStep
from memtest._core.events import Asked, Checked, Inspected, Taught, Withdrawn
from memtest._core.trial import TrialRun
from memtest._spec.sentences.memory import MemoryCheck
from memtest._workflows.config import Workflow
from memtest._workflows.variants import TrialResult, Variant

_Place = tuple[Path, int]

_MOST_EXAMPLES = 3
"""Of each rank."""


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
    suggestion: Suggestion = field(default_factory=Suggestion)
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
        if _is_catch(result, in_memory_too=bool(self.fault.fact)):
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


def _is_catch(result: TrialResult, in_memory_too: bool) -> bool:
    """A check on what the agent did.

    Most faults keep the list of memories right, so a failure there is an accident. Those of [facts] do not hide.
    """
    if result.outcome != "failed" or result.step is None:
        return False
    parsed = result.compiled.parsed_steps[result.step]
    events = [entry.event for entry in result.trace.entries if entry.step == result.step]
    failed = next((at for at, event in enumerate(events) if isinstance(event, Checked) and not event.passed), None)
    if failed is not None and in_memory_too:
        return True
    if not isinstance(parsed, OwnStep):
        return failed is not None and not isinstance(parsed, MemoryCheck)
    if failed is not None:
        return failed == 0 or not isinstance(events[failed - 1], Inspected)
    # The step's own assertion failed, unless it ended at a write that did not take.
    done = [event for event in events if isinstance(event, Asked | Checked | Taught | Withdrawn)]
    return not (done and isinstance(done[-1], Taught | Withdrawn))


class MutationRun:
    def __init__(self, specs: WorkflowSpecs, faults: Sequence[Fault], left_out: Sequence[str]) -> None:
        workflow = specs.workflow
        self.specs, self.workflow, self.left_out = specs, workflow, left_out
        self.selected = bool(workflow.facts) and not specs.entries
        """Whether it has a part in the result. With [facts], it needs no scenario."""
        self.mutants = {fault.name: MutantResult(fault, workflow) for fault in faults}
        self.passed = 0
        self.doubt: str | None = None
        """Why [scope], from which the faults come, may not be the firm's rule."""
        self.unclean: list[TrialResult] = []
        self.clean = Variant("no fault", self._record)
        self._recordings: list[list[CleanCall]] = []
        self._examples: dict[int, list[WarmExample]] = {}

    def examples(self) -> list[WarmExample]:
        """Best first."""
        found = [example for rank in sorted(self._examples, reverse=True) for example in self._examples[rank]]
        return [*found, *made_up(self.workflow)]

    @property
    def is_measured(self) -> bool:
        """Whether the suite passed with no fault, so that faults could be tried."""
        return not self.unclean and (self.passed > 0 or not self.specs.entries)

    def missed(self) -> list[MutantResult]:
        return [mutant for mutant in self.mutants.values() if not (mutant.caught_by or mutant.suggestion.is_no_fault)]

    @property
    def knows_the_rule(self) -> bool:
        """Otherwise there are only the general faults, and to catch them all says little."""
        return bool(self.workflow.scope or self.workflow.facts)

    def faulty(self) -> list[Variant]:
        return [] if self.unclean else [variant for mutant in self.mutants.values() for variant in mutant.variants()]

    def take(self, result: TrialResult) -> None:
        self.selected = True
        if result.variant is not self.clean:
            self.mutants[result.variant.name].take(result)
            return
        recordings, self._recordings = self._recordings, []
        if result.outcome in ("failed", "could-not-test"):
            self.unclean.append(result)
        elif result.outcome == "passed":
            self.passed += 1
            for rank, example in examples(result):
                kept = self._examples.setdefault(rank, [])
                if len(kept) < _MOST_EXAMPLES and example not in kept:
                    kept.append(example)
            for mutant in self.mutants.values():
                if any(would_fire(mutant.fault, self.workflow, calls) for calls in recordings):
                    mutant.reach.append((sum(map(len, recordings)), _place(result.compiled)))

    @property
    def code(self) -> int:
        if not self.is_measured:
            return 1 if any(result.outcome == "failed" for result in self.unclean) else 3
        if self.missed():
            return 1
        return 0 if self.knows_the_rule else 3

    def _record(self, agent: Adapter, trial: TrialRun) -> Adapter:
        """A scenario has one recording, and one more for each counterfactual."""
        self._recordings.append([])
        return CallRecorder(agent, trial, self._recordings[-1])
