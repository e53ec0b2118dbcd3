"""The scenarios at a path, and what must be kept out of anything that is made of them."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from memtest._commands.only_workflow import only_workflow
from memtest._commands.run.spec_index import ScenarioEntry
from memtest._commands.situations.held_out import HeldOutQuestions
from memtest._commands.situations.reading import Situation, situations_in
from memtest._commands.stand_ins import StandIns
from memtest._commands.suite import Suite
from memtest._core.compiled import CompiledScenario, OwnStep
from memtest._core.errors import CouldNotTest
from memtest._core.redaction import Redactor
from memtest._core.scenario import Labels
from memtest._workflows.variants import TrialResult, Variant


class ScenarioLibrary:
    """The whole workflow is read, since its held-out scenarios and its secrets may be in other files than `path`.

    Scenarios that `plays` names are run once if they have steps of the user's, to see what those steps do.
    """

    def __init__(
        self, suite: Suite, path: Path, command: str, plays: Callable[[Labels], bool] = lambda _: False
    ) -> None:
        self.workflow = workflow = only_workflow(suite, path, command)
        index = suite.checked([workflow.folder])
        whole = [entry for one in index.workflows() if one.folder == workflow.folder for entry in index.entries(one)]
        place = path.resolve()
        is_all = workflow.folder.resolve().is_relative_to(place)
        self.entries = [one for one in whole if is_all or one.compiled.scenario.path.resolve().is_relative_to(place)]
        held_out = [entry for entry in whole if entry.compiled.scenario.labels.held_out]
        self._played: dict[tuple[Path, int], TrialResult] = {}
        self._play(suite, [entry for entry in [*self.entries, *held_out] if plays(entry.compiled.scenario.labels)])
        self.held_out = HeldOutQuestions(workflow.scope)
        for entry in held_out:
            self.held_out.add(self._situations(entry))
        redactor = Redactor(workflow.redact, [secret for entry in whole for secret in entry.redactor.secrets])
        self.stand_ins = StandIns(workflow, redactor.also([result.actions for result in self._played.values()]))

    def situations(self, entry: ScenarioEntry) -> Iterator[tuple[Situation, bool]]:
        """Each with whether it, or a question in its history, is a near copy of a held-out one."""
        is_near = False
        for situation in self._situations(entry):
            is_near = is_near or self.held_out.is_near(situation)
            yield situation, is_near

    def _situations(self, entry: ScenarioEntry) -> list[Situation]:
        result = self._played.get(_place(entry.compiled))
        return list(situations_in(entry.compiled, self.workflow, result.done if result else ()))

    def _play(self, suite: Suite, entries: Sequence[ScenarioEntry]) -> None:
        if not (wanted := {_place(entry.compiled): entry for entry in entries if entry.compiled.has_own_steps}):
            return
        variant = Variant(suits=lambda compiled: _place(compiled) in wanted)

        def keep(result: TrialResult) -> None:
            self._played[_place(result.compiled)] = result

        suite.run([self.workflow.folder], keep, lambda _: [variant])
        for place, entry in wanted.items():
            if entry.compiled.scenario.labels.held_out and _has_unseen_steps(entry.compiled, self._played.get(place)):
                raise CouldNotTest(
                    f"{entry.id} stopped before a step of your own, so memtest cannot tell what would be a copy of it. "
                    "Name an agent that gets to its end, with --agent."
                )


def _place(compiled: CompiledScenario) -> tuple[Path, int]:
    return compiled.scenario.path, compiled.scenario.line


def _has_unseen_steps(compiled: CompiledScenario, result: TrialResult | None) -> bool:
    if result is not None and result.outcome == "passed":
        return False
    reached = result.step + (result.outcome == "failed") if result and result.step is not None else 0
    return any(isinstance(parsed, OwnStep) for parsed in compiled.parsed_steps[reached:])
